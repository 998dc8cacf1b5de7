"""The exercises of chapters 06 to 09."""

from collections.abc import Callable

import numpy as np
from numpy.linalg import cholesky, norm, solve
from scipy.spatial.distance import cdist

from ..images import Array, flatten
from ..metrics import psnr
from ..resample import bicubic, downsample, nearest
from .judging import Exercise


def _ridge(inputs: Array, outputs: Array, ridge: Array | float) -> Array:
    return solve(inputs.T @ inputs + ridge, inputs.T @ outputs)


def _matches(gallery: Array, names: Array, probes: Array, true_names: Array) -> Array:
    return names[cdist(probes, gallery).argmin(axis=1)] == true_names


def _line_up(rng: np.random.Generator) -> tuple[Array, ...]:
    gallery = rng.normal(size=(8, 3))
    probes = gallery.repeat(5, axis=0) + rng.normal(0, 0.5, (40, 3))
    return gallery, np.arange(8) // 2, probes, np.arange(40) // 10


def _round_trip(grey: Array, enlarge: Callable[[Array], Array]) -> Array:
    return psnr(grey, enlarge(downsample(grey)).clip(0, 1))


EXERCISES = {
    "gaussian_sample": Exercise(
        lambda rng: (rng.normal(size=4), np.cov(rng.normal(size=(4, 9))), rng.normal(size=4)),
        lambda mean, covariance, noise: mean + cholesky(covariance) @ noise,
        {
            "Multiply by the Cholesky factor, not by the covariance.": lambda m, c, z: m + c @ z,
            "That uses the factor's transpose. Put the noise on the right.": lambda m, c, z: (
                m + z @ cholesky(c)
            ),
        },
        "np.linalg.cholesky returns L with LLᵀ equal to the covariance.",
    ),
    "nearest_face": Exercise(
        lambda rng: (rng.random((4, 3)), rng.random((25, 4, 3))),
        lambda face, gallery: norm(flatten(gallery - face), axis=1).argmin(),
        {
            "That is the farthest face.": lambda face, gallery: norm(
                flatten(gallery - face), axis=1
            ).argmax(),
            "Square the differences before adding them.": lambda face, gallery: (
                flatten(gallery - face).sum(1).argmin()
            ),
        },
        "Sum the squared differences over the last two axes, and return an index.",
    ),
    "walk": Exercise(
        lambda rng: (*rng.normal(size=(2, 5)), rng.uniform(0.2, 0.8)),
        lambda a, b, t: np.cos(t * np.pi / 2) * a + np.sin(t * np.pi / 2) * b,
        {
            "That is the straight line, whose middle is too close to the mean.": lambda a, b, t: (
                (1 - t) * a + t * b
            ),
            "At t = 0 the walk must be at the start.": lambda a, b, t: (
                np.sin(t * np.pi / 2) * a + np.cos(t * np.pi / 2) * b
            ),
        },
        "The angle runs from 0 to π/2 as t runs from 0 to 1.",
    ),
    "pixel_shuffle": Exercise(
        lambda rng: (rng.random((3, 2, 16)),),
        lambda blocks: blocks.reshape(3, 2, 4, 4).swapaxes(1, 2).reshape(12, 8),
        {
            "A plain reshape scatters each block. Swap the two middle axes first.": lambda b: (
                b.reshape(12, 8)
            )
        },
        "Go by way of the shape (rows, 4, cols, 4).",
    ),
    "ridge_map": Exercise(
        lambda rng: (rng.normal(size=(9, 4)), rng.normal(size=(9, 3)), 0.7),
        lambda x, y, ridge: _ridge(x, y, ridge * np.eye(4)),
        {
            "The ridge goes on the diagonal only: multiply it by np.eye.": _ridge,
            "That is plain least squares. Add the ridge.": lambda x, y, _: _ridge(x, y, 0),
        },
        "Solve (UᵀU + ρI) W = UᵀV, where U holds the inputs and V the outputs.",
    ),
    "mirror_average": Exercise(
        lambda rng: (lambda low: nearest(low).cumsum(axis=-1), rng.random((2, 3, 2))),
        lambda f, low: (f(low) + f(low[..., ::-1])[..., ::-1]) / 2,
        {
            "Mirror the second result back before averaging.": lambda f, low: (
                (f(low) + f(low[..., ::-1])) / 2
            ),
            "That turns a stack's faces upside down. Mirror the last axis.": lambda f, low: (
                (f(low) + f(low[:, ::-1])[:, ::-1]) / 2
            ),
        },
        "low[..., ::-1] is the mirror image.",
    ),
    "coverage": Exercise(
        lambda rng: (*rng.normal(size=(2, 5, 8, 6)), rng.uniform(0.5, 1, (8, 6))),
        lambda truth, mean, deviation: np.mean(abs(truth - mean) <= 1.96 * deviation),
        {
            "An error can go either way: take its absolute value.": lambda t, m, d: np.mean(
                t - m <= 1.96 * d
            ),
            "A 95% interval reaches 1.96 deviations, not one.": lambda t, m, d: np.mean(
                abs(t - m) <= d
            ),
        },
        "Return the share of pixels, between 0 and 1.",
    ),
    "swap_detail": Exercise(
        lambda rng: tuple(rng.random((2, 8, 12))),
        lambda host, donor: donor + nearest(downsample(host - donor)),
        {
            "Host and donor are swapped: it must shrink to the host.": lambda h, d: (
                h + nearest(downsample(d - h))
            ),
            "Remove the host's own detail too.": lambda h, d: h + d - nearest(downsample(d)),
        },
        "Take the donor, subtract its block means, and add the host's.",
    ),
    "recognition_rate": Exercise(
        _line_up,
        lambda *args: _matches(*args).mean(),
        {
            "Return a share between 0 and 1, not a count.": lambda *args: _matches(*args).sum(),
            "Compare names, not gallery indices.": lambda gallery, _, *probes: _matches(
                gallery, np.arange(8), *probes
            ).mean(),
        },
        "For each probe, find the nearest gallery row and look up its name.",
    ),
    "eye_gap": Exercise(
        lambda rng: (rng.uniform(0, 30, (3, 2)),),
        lambda landmarks: norm(landmarks[1] - landmarks[0]),
        {
            "A head may be tilted: count the difference in y too.": lambda points: abs(
                points[1, 0] - points[0, 0]
            )
        },
        "The eyes are rows 0 and 1.",
    ),
    "add_brightness": Exercise(
        lambda rng: (rng.random((4, 5, 3)), rng.normal(0, 0.3, (4, 5))),
        lambda colour, detail: (colour + detail[..., None]).clip(0, 1),
        {
            "Clip the result to 0–1.": lambda colour, detail: colour + detail[..., None],
            "Add all of the detail to each channel, not a third.": lambda c, d: (
                c + d[..., None] / 3
            ).clip(0, 1),
        },
        "Add the same detail[..., None] to each channel, without the luma weights.",
    ),
    "round_trip": Exercise(
        lambda rng: (rng.random((14, 19)), lambda low: 9 * bicubic(low) - 4),
        lambda grey, enlarge: _round_trip(grey[:12, :16], enlarge),
        {
            "Trim the bottom and the right, so landmarks stay put.": lambda grey, f: _round_trip(
                grey[2:, 3:], f
            )
        },
        "Trim the rows and columns to multiples of 4 first, and clip the enlargement.",
    ),
}
