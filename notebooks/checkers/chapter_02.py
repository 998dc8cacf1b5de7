"""The exercises of chapter 02: the soft and the hard solver."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.linalg import solve

from fhlib.exercises.judging import Exercise
from fhlib.geometry import LOW_SHAPE, SHAPE
from fhlib.images import GREY, Array, flatten
from fhlib.metrics import psnr
from fhlib.resample import downsample, nearest

from .parts import LibraryParts

Solver = Callable[..., Array]
Split = tuple[Array, Array, Array]


def high_and_low(rng: np.random.Generator) -> tuple[Array, Array]:
    high = rng.random(SHAPE)
    miss = rng.normal(0, 0.01, LOW_SHAPE)
    miss[7, 5] = rng.choice([-1, 1]) * rng.uniform(0.1, 0.2)  # The worst one has either sign.
    return high, downsample(high) + miss


def data_error(high: Array, low: Array) -> float:
    return 255 * abs(downsample(high) - low).max()


def error_with_white_as_one(high: Array, low: Array) -> float:
    return data_error(high, low) / 255


def mean_error(high: Array, low: Array) -> float:
    return 255 * abs(downsample(high) - low).mean()


def largest_excess(high: Array, low: Array) -> float:
    return 255 * (downsample(high) - low).max()


def largest_shortfall(high: Array, low: Array) -> float:
    return 255 * (low - downsample(high)).max()


OUTCOMES = [
    ([38, 32, 26], 0.5),  # The best mean, provided that the result is clipped.
    ([31, 31, 31], 0.5),  # The least squared error over the whole stack.
    ([30, 30, 30], 0.0),  # The best mean without clipping.
    ([45, 22, 22], 0.0),  # The best single face, and the best first face.
    ([20, 20, 40], 0.0),  # The best last face.
    ([20, 20, 20], 0.0),  # The worst.
]
"""What each option yields: the PSNR of three faces, and how far their white parts overshoot."""


def solver_faces_and_options(rng: np.random.Generator) -> tuple[Solver, Array, Array, list[float]]:
    """Make a stand-in solver, for which each way of going wrong picks another option."""
    options = [level * GREY**2 for level in (1, 4, 16, 40, 160, 1000)]
    outcomes = rng.permutation(len(options))
    greys = np.array([0.3, 0.4, 0.5])
    low = np.ones((len(greys), *LOW_SHAPE))
    low[:, LOW_SHAPE[0] // 2 :] = greys[:, None, None]  # Half white, half the face's own grey.

    def solver(low: Array, *, rank: int | None = None, variance: float = 0) -> Array:
        (matches,) = np.nonzero(np.isclose(options, variance, rtol=1e-5, atol=0))
        if not len(matches):
            raise ValueError(f"variance={variance:g} is not among the options; pass one unchanged")
        qualities, overshoot = OUTCOMES[outcomes[matches[0]]]
        high = nearest(low)
        face = abs(high[..., -1:, -1:, None] - greys).argmin(axis=-1)
        error = np.sqrt(2 * 10 ** (-np.array(qualities)[face] / 10))
        return high + np.where(high == 1, overshoot, error)

    return solver, low, nearest(low), options


def _qualities(solver: Solver, low: Array, truth: Array, options: list[float]) -> Array:
    """Return the PSNR for each option (rows) and face (columns)."""
    return np.array([psnr(truth, solver(low, variance=option).clip(0, 1)) for option in options])


def best_variance(solver: Solver, low: Array, truth: Array, options: list[float]) -> float:
    return options[best_index(solver, low, truth, options)]


def best_index(solver: Solver, low: Array, truth: Array, options: list[float]) -> int:
    return int(_qualities(solver, low, truth, options).mean(axis=1).argmax())


def best_quality(solver: Solver, low: Array, truth: Array, options: list[float]) -> float:
    return _qualities(solver, low, truth, options).mean(axis=1).max()


def worst_variance(solver: Solver, low: Array, truth: Array, options: list[float]) -> float:
    return options[_qualities(solver, low, truth, options).mean(axis=1).argmin()]


def best_for_one_face(solver: Solver, low: Array, truth: Array, options: list[float]) -> float:
    return options[_qualities(solver, low, truth, options).max(axis=1).argmax()]


def best_for_last_face(solver: Solver, low: Array, truth: Array, options: list[float]) -> float:
    return best_variance(solver, low[-1:], truth[-1:], options)


def best_unclipped(solver: Solver, low: Array, truth: Array, options: list[float]) -> float:
    return options[np.argmax([psnr(truth, solver(low, variance=v)).mean() for v in options])]


def least_pooled_error(solver: Solver, low: Array, truth: Array, options: list[float]) -> float:
    errors = 10 ** (-_qualities(solver, low, truth, options) / 10)
    return options[errors.mean(axis=1).argmin()]


def mean_basis_and_low(rng: np.random.Generator) -> tuple[Array, Array, Array]:
    return rng.random(SHAPE), rng.normal(size=(5, *SHAPE)), rng.random(LOW_SHAPE)


def shrunk_system(mean: Array, basis: Array, low: Array) -> tuple[Array, Array]:
    return flatten(downsample(basis)).T, flatten(low - downsample(mean))


def mean_left_in(mean: Array, basis: Array, low: Array) -> tuple[Array, Array]:
    return shrunk_system(0 * mean, basis, low)


def reshaped_to_columns(mean: Array, basis: Array, low: Array) -> tuple[Array, Array]:
    c, y = shrunk_system(mean, basis, low)
    return c.T.reshape(c.shape), y


def transposed_stack(mean: Array, basis: Array, low: Array) -> tuple[Array, Array]:
    return downsample(basis).T.reshape(low.size, -1), shrunk_system(mean, basis, low)[1]


def _system(rng: np.random.Generator, pixels: int, rank: int) -> tuple[Array, Array, Array]:
    return rng.normal(size=(pixels, rank)), rng.uniform(0.2, 3, rank), rng.normal(size=pixels)


def tall_system_and_noise(rng: np.random.Generator) -> tuple[Array, Array, Array, float]:
    return *_system(rng, 12, 7), rng.uniform(0.3, 0.8)


def soft_solution(C: Array, variances: Array, y: Array, noise_variance: float) -> Array:
    return solve(C.T @ C + noise_variance * np.diag(1 / variances), C.T @ y)


def prior_not_inverted(C: Array, variances: Array, y: Array, noise_variance: float) -> Array:
    return soft_solution(C, 1 / variances, y, noise_variance)


def noise_squared(C: Array, variances: Array, y: Array, noise_variance: float) -> Array:
    return soft_solution(C, variances, y, noise_variance**2)


def noise_left_out(C: Array, variances: Array, y: Array, noise_variance: float) -> Array:
    return soft_solution(C, variances, y, 1)


def noise_rescaled(C: Array, variances: Array, y: Array, noise_variance: float) -> Array:
    return soft_solution(C, variances, y, noise_variance * GREY**2)


def prior_on_every_row(C: Array, variances: Array, y: Array, noise_variance: float) -> Array:
    return solve(C.T @ C + noise_variance / variances, C.T @ y)


def wide_system(rng: np.random.Generator) -> tuple[Array, Array, Array]:
    return _system(rng, 5, 12)


def wide_matrix(rng: np.random.Generator) -> tuple[Array]:
    return wide_system(rng)[:1]


def split_by_qr(C: Array) -> Split:
    q, triangle = np.linalg.qr(C.T, mode="complete")
    return q[:, : len(C)], q[:, len(C) :], triangle[: len(C)]


def reduced_split(C: Array) -> Split:
    q, triangle = np.linalg.qr(C.T)
    return q, q[:, len(C) :], triangle


def split_fault(result: Split, C: Array) -> str | None:
    """Judge by the properties alone: signs, and the choice of Q₂, are free."""
    (pixels, rank), (q1, q2, r1) = C.shape, result
    if q2.size == 0:
        return 'Q2 is empty. Decompose C.T, and ask np.linalg.qr for mode="complete".'
    shapes = {"Q1": (rank, pixels), "Q2": (rank, rank - pixels), "R1": (pixels, pixels)}
    for (name, shape), part in zip(shapes.items(), result):
        if part.shape != shape:
            return f"Expected shape {shape} for {name}, got {part.shape}."
    if not np.allclose(r1, np.triu(r1), atol=1e-5):
        return "R1 must be upper triangular. Return it as QR gives it, with no transpose."
    if not np.allclose(q1 @ r1, C.T, atol=1e-4):
        return "Q1 @ R1 is not C.T. Q1 is the first M columns of Q, and R1 the first M rows of R."
    q = np.hstack([q1, q2])
    if not np.allclose(q.T @ q, np.eye(rank), atol=1e-4):
        return "Q1 and Q2 together must have orthonormal columns. Q2 is all of Q that Q1 leaves."
    return None


def hard_solution(C: Array, variances: Array, y: Array) -> Array:
    return variances * (C.T @ solve(C * variances @ C.T, y))


def seen_part_alone(C: Array, variances: Array, y: Array) -> Array:
    return hard_solution(C, np.ones_like(variances), y)


def unseen_part_negated(C: Array, variances: Array, y: Array) -> Array:
    return 2 * seen_part_alone(C, variances, y) - hard_solution(C, variances, y)


def weighted_by_variances(C: Array, variances: Array, y: Array) -> Array:
    return hard_solution(C, 1 / variances, y)


def hard_fault(result: Array, C: Array, variances: Array, y: Array) -> str | None:
    """Say which of the two steps went wrong."""
    if not np.allclose(C @ result, y, atol=1e-4):
        return "C @ X is not y, so look at u1: it solves R1.T @ u1 = y, with the transpose."
    if not np.allclose(result, hard_solution(C, variances, y), atol=1e-4):
        return "X meets the data, so u1 is right. A likelier X exists: compare u2 with Eq. 22."
    return None


def matrix_variances_and_noise(rng: np.random.Generator) -> tuple[Array, Array, float]:
    return *wide_system(rng)[:2], rng.uniform(0.3, 0.8)


def gain_matrix(C: Array, variances: Array, noise_variance: float) -> Array:
    weighted = C * variances
    bracket = weighted @ C.T + noise_variance * np.eye(len(C), dtype=C.dtype)
    return solve(bracket, weighted).T


def gain_without_noise(C: Array, variances: Array, noise_variance: float) -> Array:
    return gain_matrix(C, variances, 0)


def gain_with_inverse_prior(C: Array, variances: Array, noise_variance: float) -> Array:
    return gain_matrix(C, 1 / variances, noise_variance)


def gain_with_noise_everywhere(C: Array, variances: Array, noise_variance: float) -> Array:
    return solve(C * variances @ C.T + noise_variance, C * variances).T


def parts_space_and_faces(rng: np.random.Generator) -> tuple[Any, Split, Array, float]:
    parts = LibraryParts(EXERCISES, "shrunk_system soft_solution hard_solution gain_matrix")
    mean, basis = rng.random(SHAPE).ravel(), rng.normal(size=(SHAPE[0] * SHAPE[1], 5))
    space = mean, basis, rng.uniform(0.2, 3, 5)
    return parts, space, rng.random((3, *LOW_SHAPE)), rng.uniform(5, 20)


def _global_faces(parts: Any, space: Split, lows: Array, noise: float, *, flaw: str = "") -> Array:
    """Infer global faces, rightly or with one of the mistakes that the chapter warns of."""
    mean, basis, variances = space
    eigenfaces = (basis if flaw == "reshaped" else basis.T).reshape(-1, *SHAPE)
    C, _ = parts.shrunk_system(mean.reshape(SHAPE), eigenfaces, lows[0])
    offsets = lows if flaw == "uncentred" else lows - downsample(mean.reshape(SHAPE))
    coefficients = flatten(offsets) @ parts.gain_matrix(C, variances, noise).T
    return (coefficients @ basis.T + (flaw != "no mean") * mean).reshape(-1, *SHAPE)


def global_faces(parts: Any, space: Split, lows: Array, noise_variance: float) -> Array:
    return _global_faces(parts, space, lows, noise_variance)


JOINING_SLIPS = {
    "reshaped": "The eigenfaces are the columns of basis. Transpose it before you reshape it.",
    "uncentred": "G multiplies y, which is the small face minus the shrunk mean face.",
    "no mean": "That is BX. Add the mean face.",
}


EXERCISES: dict[str, Exercise] = {
    "data_error": Exercise(
        high_and_low,
        data_error,
        {
            "Multiply by 255 to get grey levels.": error_with_white_as_one,
            "Take the largest error, not the mean.": mean_error,
            "That misses pixels that are too dark. Take absolute values first.": largest_excess,
            "That misses pixels that are too bright. Take absolute values first.": (
                largest_shortfall
            ),
        },
        "Compare fhlib.downsample(high) with low, pixel by pixel.",
        trials=8,
    ),
    "best_variance": Exercise(
        solver_faces_and_options,
        best_variance,
        {
            "That is the worst option. Higher PSNR is better.": worst_variance,
            "Return the variance itself, not its index.": best_index,
            "That is the best PSNR. Return the option that earned it.": best_quality,
            "That option is best for one face only. Take the mean over all.": best_for_one_face,
            "That option is best for the last face only. Average over all.": best_for_last_face,
            "Clip each result to 0–1 before scoring it.": best_unclipped,
            "That ranks the stack by one number. Take a PSNR for each face, then their mean.": (
                least_pooled_error
            ),
        },
        "The answer is one of the options, as it was given.",
        points=2,
        tolerance=1e-5,
    ),
    "shrunk_system": Exercise(
        mean_basis_and_low,
        shrunk_system,
        {
            "C is right. For y, subtract the shrunk mean face from the input.": mean_left_in,
            "Reshaping straight to (M, r) mixes the eigenfaces. Reshape to (r, M), and transpose.": (
                reshaped_to_columns
            ),
            "That reads each eigenface column by column. Flatten first, and transpose after.": (
                transposed_stack
            ),
        },
        "Column i of C is basis[i], shrunk and read row by row; y is read in the same order.",
        library=("constraints",),
    ),
    "soft_solution": Exercise(
        tall_system_and_noise,
        soft_solution,
        {
            "The prior enters Eq. 26 through the inverse of Λ.": prior_not_inverted,
            "noise_variance is σ² already: do not square it.": noise_squared,
            "noise_variance has no effect. It multiplies Λ⁻¹.": noise_left_out,
            "noise_variance is in the right unit already: leave GREY out.": noise_rescaled,
            "A vector added to a matrix reaches every row. Make it diagonal with np.diag.": (
                prior_on_every_row
            ),
        },
        "Try it on the toy: C = [[0.5, 0.5]], variances [3, 1], y = [2] and σ² = 1 give [1.5, 0.5].",
        points=2,
        library=("constraints", "posterior"),
    ),
    "split_by_qr": Exercise(
        wide_matrix,
        split_by_qr,
        {'Q2 is empty. Ask np.linalg.qr for mode="complete".': reduced_split},
        "Return Q1, Q2 and R1, in that order.",
        points=2,
        fault=split_fault,
        any_shape=True,
    ),
    "hard_solution": Exercise(
        wide_system,
        hard_solution,
        {
            "That is Q1 @ u1: it meets the data, but ignores the prior. Add Q2 @ u2.": (
                seen_part_alone
            ),
            "u2 has the wrong sign: Eq. 22 begins with a minus.": unseen_part_negated,
            "Eq. 22 uses the inverse of Λ: divide by the variances.": weighted_by_variances,
        },
        "Try it on the toy: C = [[0.5, 0.5]], variances [3, 1] and y = [2] give [3, 1].",
        points=3,
        fault=hard_fault,
        library=("constraints", "posterior"),
    ),
    "gain_matrix": Exercise(
        matrix_variances_and_noise,
        gain_matrix,
        {
            "noise_variance has no effect. Add σ² Id inside the bracket.": gain_without_noise,
            "This form has Λ itself, not its inverse.": gain_with_inverse_prior,
            "That adds σ² to every entry. It belongs on the diagonal.": gain_with_noise_everywhere,
        },
        "Try it on the toy: C = [[0.5, 0.5]], variances [3, 1] and σ² = 1 give [[0.75], [0.25]].",
        library=("constraints", "posterior"),
    ),
    "global_faces": Exercise(
        parts_space_and_faces,
        global_faces,
        {hint: partial(_global_faces, flaw=flaw) for flaw, hint in JOINING_SLIPS.items()},
        "For one face, it is basis @ G @ y + mean, reshaped to (128, 96).",
        points=2,
        trials=2,
        library=("constraints", "posterior"),
    ),
    "ridge_coefficients": Exercise(
        tall_system_and_noise,
        soft_solution,
        {
            "The extra rows are squared with the rest, so they need σ, not σ².": noise_squared,
            "noise_variance has no effect now.": noise_left_out,
        },
        "Write out the sum of squares that lstsq minimises, and compare it with Eq. 25.",
        library=("constraints", "posterior"),
        bug=prior_not_inverted,
    ),
}
