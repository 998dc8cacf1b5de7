"""The exercises of chapters 00 to 05."""

from collections.abc import Callable

import numpy as np
from numpy.linalg import norm, solve

from ..images import Array
from ..metrics import psnr
from ..resample import bicubic, blur, downsample, nearest
from .judging import Exercise


def _gain(truth: Array, enlarge: Callable[[Array], Array], top: float = 1) -> float:
    low = downsample(truth)
    mine, plain = (psnr(truth, f(low).clip(1 - top, top)).mean() for f in (enlarge, bicubic))
    return mine - plain


def _soft(c: Array, precisions: Array, offset: Array, weight: float) -> Array:
    return solve(c.T @ c + weight * np.diag(precisions), c.T @ offset)


def _errors(solver: Callable[..., Array], low: Array, truth: Array, options: list[float]) -> Array:
    return np.array([np.mean((solver(low, variance=v) - truth) ** 2) for v in options])


def _slopes(image: Array) -> Array:
    return np.stack([slope.ravel() for slope in np.gradient(image)[::-1]], axis=1)


def _weights(query: Array, neighbours: Array, ridge: float) -> Array:
    offsets = neighbours - query
    return solve(offsets @ offsets.T + ridge * np.eye(len(offsets)), np.ones(len(offsets)))


def _landmark_error(found: Array, true: Array) -> float:
    return norm(found - true, axis=1).mean() * 9 / norm(true[1] - true[0])


def _correlation(one: Array, other: Array) -> float:
    return np.corrcoef(one.ravel(), other.ravel())[0, 1]


EXERCISES = {
    "block_average": Exercise(
        lambda rng: (rng.random((12, 24)), int(rng.integers(2, 5))),
        lambda image, s: downsample(image, scale=s),
        {
            "That is each block's sum. Take its mean.": lambda image, s: (
                s * s * downsample(image, scale=s)
            ),
            "That keeps one pixel of each block. Average all of them.": lambda image, s: image[
                ::s, ::s
            ],
            "The reshape mixes far-apart pixels. The block's size comes second in each pair.": (
                lambda image, s: image.reshape(s, 12 // s, s, 24 // s).mean(axis=(0, 2))
            ),
        },
        "Reshape to (rows // scale, scale, cols // scale, scale), and average axes 1 and 3.",
    ),
    "decibels": Exercise(
        lambda rng: tuple(rng.random((2, 8, 6))),
        psnr,
        {
            "Use the base-10 logarithm, np.log10.": lambda a, b: psnr(a, b) * np.log(10),
            "White is 1 here, not 255.": lambda a, b: psnr(a, b) + 20 * np.log10(255),
            "The sign is flipped: a small error gives a high score.": lambda a, b: -psnr(a, b),
        },
        "Take the mean of the squared differences first, then its logarithm.",
    ),
    "gain_over_bicubic": Exercise(
        lambda rng: (nearest(rng.random((3, 4, 4)).round()), lambda low: 1.5 * bicubic(low) - 0.25),
        _gain,
        {
            "Subtract the other way round: better than bicubic is positive.": lambda t, f: (
                -_gain(t, f)
            ),
            "Clip both results to 0–1 before scoring them.": lambda t, f: _gain(t, f, 2),
        },
        "Downsample, enlarge both ways, clip to 0–1, and subtract the two mean PSNRs.",
    ),
    "face_coefficients": Exercise(
        lambda rng: (rng.random(12), rng.random(12), np.linalg.qr(rng.random((12, 4)))[0]),
        lambda face, mean, basis: (face - mean) @ basis,
        {"Subtract the mean face before projecting.": lambda face, mean, basis: face @ basis},
        "The eigenfaces are the columns of B, so multiply by its transpose.",
    ),
    "rank_for": Exercise(
        lambda rng: (2.0 ** np.array([4, 3, 2, 1, 0, 0]), rng.choice([0.75, 0.875, 0.9])),
        lambda v, share: np.searchsorted(v.cumsum(), share * v.sum()) + 1,
        {
            "One too few: an index starts at 0, but a count starts at 1.": (
                lambda v, share: np.searchsorted(v.cumsum(), share * v.sum())
            ),
        },
        "Divide the cumulative sum by the total. Reaching the share exactly is enough.",
    ),
    "strangeness": Exercise(
        lambda rng: (rng.normal(size=6), rng.uniform(0.2, 3, 6)),
        lambda x, v: np.mean(x**2 / v),
        {
            "Take the mean, so that 1 is typical at any rank.": lambda x, v: np.sum(x**2 / v),
            "The variances are already squared.": lambda x, v: np.mean((x / v) ** 2),
        },
        "Square each coefficient, divide it by its variance, and average.",
    ),
    "data_error": Exercise(
        lambda rng: (rng.random((8, 12)), rng.random((2, 3))),
        lambda high, low: 255 * abs(downsample(high) - low).max(),
        {
            "Multiply by 255 to get grey levels.": lambda high, low: abs(
                downsample(high) - low
            ).max(),
            "Take the largest error, not the mean.": lambda high, low: (
                255 * abs(downsample(high) - low).mean()
            ),
        },
        "Downsample, subtract, and take the largest absolute value.",
    ),
    "soft_solution": Exercise(
        lambda rng: (rng.normal(size=(7, 4)), rng.uniform(0.2, 3, 4), rng.normal(size=7), 0.6),
        lambda c, v, offset, s2: _soft(c, 1 / v, offset, s2),
        {
            "The prior enters through the inverse of Λ.": _soft,
            "noise_variance is σ² already: do not square it.": lambda c, v, offset, s2: _soft(
                c, 1 / v, offset, s2**2
            ),
        },
        "Build the r × r matrix CᵀC + σ²Λ⁻¹, and use np.linalg.solve.",
    ),
    "best_variance": Exercise(
        lambda rng: (
            lambda low, variance: nearest(low) * variance,
            (low := rng.random((2, 3))),
            nearest(low) * rng.choice([0.3, 0.55]),
            [0.1, 0.3, 0.55, 0.9],
        ),
        lambda *args: args[3][_errors(*args).argmin()],
        {
            "That is the worst option. Higher PSNR is better.": lambda *args: args[3][
                _errors(*args).argmax()
            ],
            "Return the variance itself, not its index.": lambda *args: _errors(*args).argmin(),
        },
        "Call solver(low, variance=v) with each option unchanged, and score it against the truth.",
    ),
    "overlap_cost": Exercise(
        lambda rng: tuple(rng.random((2, 6, 6))),
        lambda left, right: np.sum((left[:, -2:] - right[:, :2]) ** 2),
        {
            "Those are rows. Side-by-side patches share columns.": lambda a, b: np.sum(
                (a[-2:] - b[:2]) ** 2
            ),
            "The left patch's last columns meet the right patch's first.": lambda a, b: np.sum(
                (a[:, :2] - b[:, -2:]) ** 2
            ),
        },
        "Subtract the two 6 × 2 strips, square, and sum.",
    ),
    "message": Exercise(
        lambda rng: (rng.random(5), rng.random((5, 5))),
        lambda knowledge, cost: (knowledge[:, None] + cost).min(axis=0),
        {
            "The sender's labels are the rows: add knowledge[:, None].": lambda k, cost: (
                k + cost
            ).min(axis=0),
            "Minimise over the sender's labels, axis 0.": lambda k, cost: (k[:, None] + cost).min(
                axis=1
            ),
            "These are energies, so the best is the smallest.": lambda k, cost: (
                k[:, None] + cost
            ).max(axis=0),
        },
        "For each of the receiver's labels, find the sender's cheapest way to go with it.",
    ),
    "top_mean": Exercise(
        lambda rng: (rng.random((3, 2, 8, 6, 6)), int(rng.integers(2, 7))),
        lambda patches, count: patches[:, :, :count].mean(axis=2),
        {
            "That averages all the candidates. Keep the first count.": lambda p, count: p.mean(
                axis=2
            ),
            "The best candidates come first, not last.": lambda p, count: p[:, :, -count:].mean(
                axis=2
            ),
        },
        "The candidates lie along axis 2.",
    ),
    "landmark_error": Exercise(
        lambda rng: tuple(rng.uniform(0, 30, (2, 3, 2))),
        _landmark_error,
        {
            "Rescale, so that the true eyes are 9 pixels apart.": lambda a, b: norm(
                a - b, axis=1
            ).mean(),
            "Use the true eye distance, not the found one.": lambda a, b: _landmark_error(b, a),
        },
        "Each row is one (x, y) point. Average the three distances.",
    ),
    "shift_step": Exercise(
        lambda rng: tuple(blur(rng.random((2, 10, 8)), 1)),
        lambda image, goal: np.linalg.lstsq(_slopes(image), (goal - image).ravel())[0],
        {
            "np.gradient gives the y slope first, and a point is (x, y).": (
                lambda image, goal: np.linalg.lstsq(_slopes(image), (goal - image).ravel())[0][::-1]
            ),
            "The sign is flipped: the step should explain goal − image.": (
                lambda image, goal: np.linalg.lstsq(_slopes(image), (image - goal).ravel())[0]
            ),
        },
        "D has one row for each pixel, and two columns: the image's x and y slopes.",
    ),
    "basin_share": Exercise(
        lambda rng: (lambda start: start * 0.5, rng.normal(0, 1.6, (40, 3, 2)), np.zeros((3, 2))),
        lambda align, starts, true: np.mean(
            [norm(align(s) - true, axis=1).mean() < 1 for s in starts]
        ),
        {
            "Return a share between 0 and 1, not a count.": (
                lambda align, starts, true: sum(
                    norm(align(s) - true, axis=1).mean() < 1 for s in starts
                )
            ),
            "Judge where align ends, not where it starts.": (
                lambda align, starts, true: np.mean(norm(starts - true, axis=2).mean(axis=1) < 1)
            ),
        },
        "A start succeeds if its final landmarks' mean distance, not rescaled, is under 1.",
    ),
    "keep_leading": Exercise(
        lambda rng: (rng.normal(size=(2, 3, 64)), int(rng.integers(2, 30))),
        lambda coefficients, count: coefficients * (np.arange(64) < count),
        {
            "One too many: DC counts as the first.": lambda c, count: c * (np.arange(64) <= count),
            "Keep all 64 places, and set the rest to zero.": lambda c, count: c[..., :count],
        },
        "The coefficients lie along the last axis.",
    ),
    "mixing_weights": Exercise(
        lambda rng: (rng.normal(size=6), rng.normal(size=(4, 6)), 0.3),
        lambda *args: _weights(*args) / _weights(*args).sum(),
        {
            "Divide by their sum, so that they add up to one.": _weights,
            "Add the ridge to G's diagonal.": lambda q, n, _: (
                _weights(q, n, 0) / _weights(q, n, 0).sum()
            ),
        },
        "G is k × k, built from the neighbours minus the query. Use the ridge as it is given.",
    ),
    "neighbour_correlation": Exercise(
        lambda rng: (np.diff(rng.normal(size=(3, 4, 6, 64)), axis=2), int(rng.integers(1, 9))),
        lambda c, which: _correlation(c[:, :, :-1, which], c[:, :, 1:, which]),
        {
            "Keep the sign.": lambda c, which: abs(
                _correlation(c[:, :, :-1, which], c[:, :, 1:, which])
            ),
            "That pairs each block with the one below. Columns are axis 2.": (
                lambda c, which: _correlation(c[:, :-1, :, which], c[:, 1:, :, which])
            ),
        },
        "Flatten all blocks but the last column, and all but the first; then use np.corrcoef.",
    ),
}
