"""Each quiz's key against the library, a numerical solver or brute force."""

import re
from itertools import product

import numpy as np
import pytest
from fhlib.notebooks.quizzes import CALCULATIONS, WHY, quiz
from scipy import linalg, ndimage, optimize, stats
from scipy.fft import dctn
from scipy.spatial import distance
from skimage.color import rgb2yuv, yuv2rgb

import fhlib
from fhlib import geometry, metrics, photos
from fhlib.classroom.quizzes import MOST_VARIANTS
from fhlib.cli import main
from fhlib.exercises import BY_CHAPTER


def least(function):
    return optimize.minimize_scalar(function).x


def peak_signal_to_noise(error, bicubic):
    ours, theirs = (
        fhlib.psnr(np.zeros((8, 8)), np.full((8, 8), e / 255)) for e in (error, bicubic)
    )
    return ours, ours - theirs


def null_space(rows, cols, scale):
    matrix = fhlib.Camera.box((rows * scale, cols * scale), scale).matrix.toarray()
    rank = np.linalg.matrix_rank(matrix)
    return rank, matrix.shape[1] - rank


def projection(a, b, c, d):
    basis = np.array([[1, 1, 1, 1], [1, 1, -1, -1]]).T / 2
    coefficients, (error,), *_ = np.linalg.lstsq(basis, np.array([a, b, c, d]) - 5)
    return *coefficients, error


def mahalanobis(first, second, x, y):
    covariance = np.diag([first, second, 1])
    apart = distance.mahalanobis([x, y, 0], [0, 0, 0], np.linalg.inv(covariance))
    return np.linalg.eigvalsh(covariance)[-1] / np.trace(covariance), apart**2


def soft_constraint(prior, c, noise, y):
    return [least(lambda x, v=v: x**2 / prior + (c * x - y) ** 2 / v) for v in (noise, 1e-8)]


def hard_constraint(first, second, y):
    best = least(lambda x: x**2 / first + (y - x) ** 2 / second)
    return best, y - best


def min_sum(a, b, c, change):
    unary, pair = np.array([[0, a], [b, 0], [0, c]]), change * (1 - np.eye(2))
    energies = [
        unary[range(3), [i, j, k]].sum() + pair[i, j] + pair[j, k]
        for i, j, k in product((0, 1), repeat=3)
    ]
    return (unary[0] + pair[:, 1]).min(), min(energies)


def bilateral_filter(centre, near, far):
    values, spatial = np.array([centre - near, centre, centre + far]), np.array([1, 2, 1])
    weights = spatial * stats.norm.pdf(values, centre, 10)
    return np.average(values, weights=weights), np.average(values, weights=spatial)


def gauss_newton(a, b, first, last):
    return [least(lambda p: np.sum(([first, 1, last] + p * np.array([a, 2, -b])) ** 2))]


def affine_warp(left, width, tilt, x, y):
    source = np.array([[0, 0], [40, 0], [0, 40.0]])
    target = np.array([[left, 20], [left + width, 20 + tilt], [left - 4, 32.0]])
    return geometry.transform(geometry.affine_between(source, target), np.array([[x, y]]))[0]


def dct_energy(dark, step):
    coefficients = dctn(
        np.tile([dark, dark, dark + step, dark + step], (4, 1)), norm="ortho"
    ).ravel()
    return coefficients[0], np.sum(coefficients[1:] ** 2)


def embedding(x, y, first, second):
    weight = least(lambda w: (x - 6 * w) ** 2 + (y - 2 * w) ** 2)
    return 1 - weight, weight, (1 - weight) * first + weight * second


def responsibility(tenths, mean, x):
    joint = np.array([tenths, 10 - tenths]) * stats.norm.pdf(x, [0, mean])
    return [joint[0] / joint.sum()]


def cholesky_sample(a, b, c, noise):
    return 10 + np.linalg.cholesky([[a**2, a * b], [a * b, b**2 + c**2]]) @ [1, noise]


def backpropagation(x, a, b, target):
    def loss(p):
        return (p[1] * max(p[0] * x, 0) + 5 * max(p[2] * x, 0) - target) ** 2 / 2

    start = np.array([a, b, -1.0])
    return start - 0.01 * optimize.approx_fprime(start, loss)


def convolutions(layers, side, channels):
    reached = np.eye(101)[50]
    for _ in range(layers):
        reached = ndimage.convolve(reached, np.ones(side))
    weights, biases = np.ones((layers, channels, channels, side, side)), np.ones((layers, channels))
    return np.count_nonzero(reached), weights.size + biases.size


def posterior(first, second, y):
    x = np.linspace(-30, 30, 2001)
    density = stats.norm.pdf(x, 0, first**0.5) * stats.norm.pdf(2 * y - x, 0, second**0.5)
    mean = np.average(x, weights=density)
    return mean, np.average((x - mean) ** 2, weights=density)


def consistency(a, b, seen):
    proposal, camera = np.array([a, b, 20, 28.0]), np.full((1, 4), 0.25)
    basis = linalg.null_space(camera)
    nearest = proposal + np.linalg.pinv(camera) @ (seen - camera @ proposal)
    return (basis @ basis.T @ proposal)[0], nearest[0]


def luma_detail(red, green, luma):
    pixel = np.full((9, 9, 3), [red, green, 80]) / 255
    changed = rgb2yuv(pixel)
    changed[..., 0] = luma / 255
    return 255 * photos.brightness(pixel)[0, 0], 255 * yuv2rgb(changed)[0, 0, 0]


def pixel_centres(x, scale):
    return geometry.rescale([x, 0], scale)[:1]


def flow_path(noise, data, t):
    state = noise
    for _ in range(2):
        state += (data - state) / 2
    slope, start = np.polyfit([0, 1], [noise, data], 1)
    return start + slope * t, slope, state


def mean_or_sample(tenths, dark, gap):
    values = np.repeat([dark, dark + gap], [tenths, 10 - tenths])
    return values.var(), np.mean((values[:, None] - values) ** 2)


def paired_interval(lead, spread, within):
    leads = np.add.outer([lead - spread, lead + spread, lead], [-within, within]) / 10
    return metrics.mean_interval(leads.ravel(), list("aabbcc"))


def ridge_regression(x, y, shared, ridge):
    return [least(lambda w: (w - 3) ** 2 + (w * x - y) ** 2 + ridge * (w - shared) ** 2)]


EVERY = {one.ask.__name__: one for chapter in CALCULATIONS.values() for one in chapter}


@pytest.mark.parametrize("name", EVERY)
def test_the_key_is_right(name):
    options = EVERY[name].options()
    for chosen in np.random.default_rng(0).choice(options, 15, replace=False):
        answers = list(EVERY[name].ask(**chosen)[1].values())
        assert answers == pytest.approx(list(globals()[name](**chosen)), abs=2e-4), chosen


@pytest.mark.parametrize("chapter", BY_CHAPTER)
def test_no_two_variants_have_the_same_numbers(chapter):
    *calculations, why = zip(*(quiz(chapter, variant, 7) for variant in range(MOST_VARIANTS)))
    assert calculations and set(why) == {WHY[chapter]}
    assert all(len(dict(variants)) == MOST_VARIANTS for variants in calculations)


def test_the_command_writes_sheets_and_a_key_that_its_seed_repeats(tmp_path, capsys):
    def written(folder, *options):
        assert main(["handout", str(tmp_path / folder), "--quizzes", "3", *options]) == 0
        return {path.name: path.read_text("utf-8") for path in (tmp_path / folder).rglob("*.*")}

    first = written("first")
    assert len(first) == 24 and all(page.count("<section>") == 3 for page in first.values())
    assert not any("$" in page or "<code>" in page for page in first.values()), "a formula is raw"
    seed = re.search(r"--seed (\d+)", first["00_start_here-key.html"])[1]
    assert seed not in first["00_start_here.html"]
    for variant in range(3):
        question, answer = quiz("00", variant, int(seed))[0]
        assert question in first["00_start_here.html"].split("<section>")[variant + 1]
        assert answer in first["00_start_here-key.html"].split("<section>")[variant + 1]
    assert written("again", "--seed", seed) == first != written("other")
    assert written("first") == first

    assert main(["handout", str(tmp_path / "first"), "--chapters", "00"]) == 1
    assert "-key.html was already there" in capsys.readouterr().err


@pytest.mark.parametrize("count", ["0", "51"])
def test_too_few_or_too_many_variants_are_refused(count, tmp_path, capsys):
    assert main(["handout", str(tmp_path), "--quizzes", count]) != 0
    assert "1 to 50" in capsys.readouterr().err and not list(tmp_path.iterdir())
