import warnings

import numpy as np
import pytest
from answers import answers_test
from numpy.linalg import cholesky
from scipy import linalg, special, stats
from scipy.spatial.distance import cdist
from sklearn.mixture import GaussianMixture

from fhlib.exercises import report


def log_density(points, mean, covariance):
    return stats.multivariate_normal(mean, covariance).logpdf(points)


def log_density_by_cholesky(points, mean, covariance):
    factor = cholesky(covariance)
    noise = linalg.solve_triangular(factor, (points - mean).T, lower=True)
    return stats.norm.logpdf(noise).sum(axis=0) - np.log(np.diag(factor)).sum()


def log_density_in_a_loop(points, mean, covariance, invert=np.linalg.inv, volume=1, constant=1):
    rest = volume * np.log(np.linalg.det(covariance)) + constant * len(mean) * np.log(2 * np.pi)
    matrix = invert(covariance)
    return [-((x - mean) @ matrix @ (x - mean) + rest) / 2 for x in points]


def logs(points, weights, means, covariances):
    kernels = zip(weights, means, covariances)
    return np.column_stack([np.log(w) + log_density(points, m, s) for w, m, s in kernels])


def shares(*inputs):
    scores = logs(*inputs)
    return np.exp(scores - special.logsumexp(scores, axis=1, keepdims=True))


def shares_after_shifting(*inputs, axis=1):
    scores = np.exp(logs(*inputs) - logs(*inputs).max(axis=axis, keepdims=True))
    return scores / scores.sum(axis=1)[:, None]


def shares_from_densities(points, weights, means, covariances):
    densities = [
        stats.multivariate_normal(*kernel).pdf(points) for kernel in zip(means, covariances)
    ]
    scores = weights * np.transpose(densities)
    return scores / scores.sum(axis=1, keepdims=True)


def refit(points, shares, floor, bias=True, where=np.eye):
    means = [np.average(points, axis=0, weights=share) for share in shares.T]
    spreads = [np.cov(points.T, aweights=share, bias=bias) for share in shares.T]
    return shares.mean(axis=0), np.array(means), spreads + floor * where(points.shape[1])


def refit_by_moments(points, shares, floor):
    unit = shares / shares.sum(axis=0)
    means = unit.T @ points
    second = np.einsum("nj,na,nb->jab", unit, points, points)
    outer = means[:, :, None] * means[:, None]
    return shares.mean(axis=0), means, second - outer + floor * np.eye(points.shape[1])


def refit_in_a_loop(points, shares, floor, root=np.sqrt, count=np.sum):
    weights, means, covariances = [], [], []
    for share in shares.T:
        weights.append(share.mean())
        means.append(share @ points / share.sum())
        offsets = root(share)[:, None] * (points - means[-1])
        covariances.append(offsets.T @ offsets / count(share) + floor * np.eye(points.shape[1]))
    return [weights, means, covariances]


def em(points, start, rounds, floor):
    mixture = refit(points, start, floor)
    for _ in range(rounds - 1):
        mixture = refit(points, shares(points, *mixture), floor)
    return mixture


def em_by_recursion(points, start, rounds, floor):
    if rounds > 1:
        start = shares(points, *em_by_recursion(points, start, rounds - 1, floor))
    return refit_by_moments(points, start, floor)


def em_by_sklearn(points, start, rounds, floor):
    weights, means, covariances = refit(points, start, floor)
    first = {"weights_init": weights, "means_init": means, "init_params": "random"}
    first["precisions_init"] = np.linalg.inv(covariances)
    model = GaussianMixture(len(weights), max_iter=rounds - 1, tol=0, reg_covar=floor, **first)
    with warnings.catch_warnings(action="ignore"):
        model.fit(points)
    return model.weights_, model.means_, model.covariances_


def draw(weights, means, covariances, count, rng, factor=cholesky, noise="standard_normal"):
    factors = [factor(covariance) for covariance in covariances]
    chosen = rng.choice(len(means), count, p=weights)
    return [means[j] + factors[j] @ getattr(rng, noise)(2) for j in chosen]


def draw_in_groups(weights, means, covariances, count, rng):
    groups = zip(means, covariances, rng.multinomial(count, weights))
    return np.concatenate([rng.multivariate_normal(*group) for group in groups])


def draw_one_noise(weights, means, covariances, count, rng):
    chosen = rng.choice(len(means), count, p=weights)
    return means[chosen] + cholesky(covariances)[chosen] @ rng.standard_normal(2)


def draw_a_blend(weights, means, covariances, count, rng):
    return sum(
        w * rng.multivariate_normal(m, s, count) for w, m, s in zip(weights, means, covariances)
    )


def from_factors(sampler, **settings):
    return lambda w, m, factors, *rest: sampler(w, m, factors @ factors.mT, *rest, **settings)


def crowd(weights, means, factors, count, rng, blend=False):
    draws = means + np.einsum("kab,nkb->nka", factors, rng.standard_normal((count, *means.shape)))
    if blend:
        return np.average(draws, axis=1, weights=weights)
    return np.sum(rng.multinomial(1, weights, count)[..., None] * draws, axis=1)


RIGHT = {
    "draw_crowd": [crowd, from_factors(draw), from_factors(draw_in_groups)],
    "gaussian_log_density": [log_density, log_density_by_cholesky, log_density_in_a_loop],
    "em_shares": [shares, shares_after_shifting, lambda *x: special.softmax(logs(*x), axis=-1)],
    "em_refit": [refit, refit_by_moments, refit_in_a_loop],
    "run_em": [em, em_by_recursion, em_by_sklearn],
    "gaussian_sample": [
        lambda m, s, z: m + cholesky(s) @ z,
        lambda m, s, z: z @ linalg.cholesky(s) + m,
        lambda m, s, z: m + (linalg.cholesky(s, lower=True) * z).sum(axis=1),
    ],
    "draw_from_mixture": [draw, draw_in_groups, lambda *x: draw(*x, factor=linalg.sqrtm)],
    "walk": [
        lambda a, b, t: np.cos(np.pi * t / 2) * a + np.sin(np.pi * t / 2) * b,
        lambda a, b, t: (1j**t * (a - 1j * b)).real,
        lambda a, b, t: np.sin(np.radians([90 - 90 * t, 90 * t])) @ [a, b],
    ],
    "nearest_face": [
        lambda face, gallery: ((gallery - face) ** 2).sum(axis=(1, 2)).argmin(),
        lambda face, gallery: cdist([face.ravel()], gallery.reshape(len(gallery), -1)).argmin(),
        lambda face, g: min(range(len(g)), key=lambda i: np.linalg.norm(g[i] - face)),
    ],
}
SLIPS = {
    "draw_crowd": [
        (lambda *inputs: crowd(*inputs, blend=True), "Not mended yet"),
        (lambda w, *rest: crowd(np.full(3, 1 / 3), *rest, blend=True), "blend"),
        (lambda w, *rest: crowd(np.full(3, 1 / 3), *rest), "weights"),
        (lambda w, *rest: crowd([1, 0, 0], *rest), "one component"),
        (from_factors(draw, factor=np.copy), "spread"),
    ],
    "gaussian_log_density": [
        (lambda *x: log_density_in_a_loop(*x, invert=np.copy), "inverse"),
        (lambda *x: log_density_in_a_loop(*x, volume=0), "determinant"),
        (lambda *x: log_density_in_a_loop(*x, constant=0), "last term"),
    ],
    "em_shares": [
        (lambda x, w, *rest: shares(x, np.ones(len(w)), *rest), "prior"),
        (lambda *x: special.softmax(logs(*x), axis=0), "axis 1"),
        (shares_from_densities, "round to zero"),
        (lambda *x: shares_after_shifting(*x, axis=None), "each row's own"),
    ],
    "em_refit": [
        (lambda x, s, floor: refit(x, s, 0), "Add floor"),
        (lambda *x: refit(*x, where=np.ones), "diagonal alone"),
        (lambda *x: refit(*x, bias=False), "bias=True"),
        (lambda *x: refit_in_a_loop(*x, root=np.copy), "twice"),
        (lambda *x: refit_in_a_loop(*x, count=len), "its own count"),
    ],
    "run_em": [
        (lambda x, s, rounds, floor: em(x, s, rounds + 1, floor), "too often"),
        (lambda x, s, rounds, floor: em(x, s, rounds - 1, floor), "too seldom"),
        (lambda x, s, rounds, floor: refit(x, s, floor), "first refit"),
    ],
    "gaussian_sample": [
        (lambda m, s, z: m + s @ z, "not by the covariance"),
        (lambda m, s, z: m + linalg.cholesky(s) @ z, "transpose"),
        (lambda m, s, z: cholesky(s) @ z, "mean"),
    ],
    "draw_from_mixture": [
        (lambda w, *rest: draw(None, *rest), "weights"),
        (lambda w, *rest: draw([1, 0, 0], *rest), "one component"),
        (lambda *x: draw(*x, factor=np.copy), "spread"),
        (lambda *x: draw(*x, factor=linalg.cholesky), "spread"),
        (lambda *x: draw(*x, noise="random"), "off centre"),
        (draw_one_noise, "fresh noise"),
        (draw_a_blend, "blend"),
    ],
    "walk": [
        (lambda a, b, t: a + t * (b - a), "straight line"),
        (lambda a, b, t: (1j**t * (b - 1j * a)).real, "at the start"),
        (lambda a, b, t: np.cos(np.pi * t) * a + np.sin(np.pi * t) * b, "half a circle"),
    ],
    "nearest_face": [
        (lambda face, g: ((g - face) ** 2).sum(axis=(1, 2)).argmax(), "farthest"),
        (lambda face, g: (g - face).sum(axis=(1, 2)).argmin(), "Square"),
        (lambda face, g: g[((g - face) ** 2).sum(axis=(1, 2)).argmin()], "index"),
    ],
}
test_answers = answers_test("06", RIGHT, SLIPS)


@pytest.mark.parametrize("seed", range(20))
def test_right_draws_pass_whatever_their_random_numbers(seed):
    def answer(*inputs):
        return draw_in_groups(*inputs[:-1], np.random.default_rng(seed))

    assert report("draw_from_mixture", {"draw_from_mixture": answer})[0]
