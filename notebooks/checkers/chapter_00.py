"""The exercises of chapter 00: shrinking and scoring."""

from collections.abc import Callable

import numpy as np

from fhlib.exercises.judging import Exercise
from fhlib.geometry import SHAPE
from fhlib.images import Array
from fhlib.metrics import psnr
from fhlib.resample import bicubic, downsample, nearest

Enlarge = Callable[[Array], Array]


def image_and_scale(rng: np.random.Generator) -> tuple[Array, int]:
    return rng.random(SHAPE), int(rng.choice([2, 8, 4]))


def block_average(image: Array, scale: int) -> Array:
    return downsample(image, scale=scale)


def block_sum(image: Array, scale: int) -> Array:
    return scale**2 * block_average(image, scale)


def block_corner(image: Array, scale: int) -> Array:
    return image[::scale, ::scale]


def far_apart_average(image: Array, scale: int) -> Array:
    rows, cols = image.shape
    return image.reshape(scale, rows // scale, scale, cols // scale).mean(axis=(0, 2))


def always_by_four(image: Array, scale: int) -> Array:
    return downsample(image)


def truth_and_result(rng: np.random.Generator) -> tuple[Array, Array]:
    truth = rng.uniform(0.3, 0.7, SHAPE)
    return truth, truth + rng.uniform(0.02, 0.3) * rng.uniform(-1, 1, SHAPE)


def decibels(truth: Array, result: Array) -> Array:
    return psnr(truth, result)


def natural_logarithm(truth: Array, result: Array) -> Array:
    return psnr(truth, result) * np.log(10)


def peak_of_255(truth: Array, result: Array) -> Array:
    return psnr(truth, result) + 20 * np.log10(255)


def summed_error(truth: Array, result: Array) -> Array:
    return psnr(truth, result) - 10 * np.log10(truth.size)


def root_of_error(truth: Array, result: Array) -> Array:
    return psnr(truth, result) / 2


def faces_and_enlarger(rng: np.random.Generator) -> tuple[Array, Enlarge]:
    """Make blocks of unequal contrast: some overshoot 0–1 when enlarged, and PSNRs differ."""

    def more_contrast(low: Array) -> Array:
        return 1.5 * bicubic(low) - 0.25

    rows, cols = SHAPE
    blocks = rng.choice([-0.5, 0.5], (3, rows // 4, cols // 4))
    return nearest(0.5 + blocks * np.reshape([1, 0.6, 0.2], (3, 1, 1))), more_contrast


def _enlarged(truth: Array, enlarge: Enlarge) -> tuple[Array, Array]:
    low = downsample(truth)
    return enlarge(low), bicubic(low)


def _lead(truth: Array, mine: Array, plain: Array) -> float:
    return np.mean(psnr(truth, mine) - psnr(truth, plain))


def gain_over_bicubic(truth: Array, enlarge: Enlarge) -> float:
    mine, plain = _enlarged(truth, enlarge)
    return _lead(truth, mine.clip(0, 1), plain.clip(0, 1))


def bicubic_minus_mine(truth: Array, enlarge: Enlarge) -> float:
    return -gain_over_bicubic(truth, enlarge)


def neither_clipped(truth: Array, enlarge: Enlarge) -> float:
    return _lead(truth, *_enlarged(truth, enlarge))


def bicubic_unclipped(truth: Array, enlarge: Enlarge) -> float:
    mine, plain = _enlarged(truth, enlarge)
    return _lead(truth, mine.clip(0, 1), plain)


def mine_unclipped(truth: Array, enlarge: Enlarge) -> float:
    mine, plain = _enlarged(truth, enlarge)
    return _lead(truth, mine, plain.clip(0, 1))


def one_psnr_for_the_stack(truth: Array, enlarge: Enlarge) -> float:
    mine, plain = (np.vstack(list(stack.clip(0, 1))) for stack in _enlarged(truth, enlarge))
    return _lead(np.vstack(list(truth)), mine, plain)


EXERCISES: dict[str, Exercise] = {
    "block_average": Exercise(
        image_and_scale,
        block_average,
        {
            "That is each block's sum. Take its mean.": block_sum,
            "That keeps one pixel of each block. Average all of them.": block_corner,
            "The reshape mixes far-apart pixels. The block's size comes second in each pair.": (
                far_apart_average
            ),
            "That always shrinks by 4. Use scale.": always_by_four,
        },
        "Reshape to (rows // scale, scale, cols // scale, scale), and average axes 1 and 3.",
        library=("downsample", "Camera"),
    ),
    "decibels": Exercise(
        truth_and_result,
        decibels,
        {
            "Use the base-10 logarithm, np.log10.": natural_logarithm,
            "White is 1 here, not 255.": peak_of_255,
            "That sums the squared differences. Take their mean.": summed_error,
            "That is half the value. Take no square root, or else write 20 for 10.": root_of_error,
        },
        "Square the differences, then average them, and take the logarithm last.",
        library=("psnr",),
    ),
    "gain_over_bicubic": Exercise(
        faces_and_enlarger,
        gain_over_bicubic,
        {
            "Subtract the other way round: better than bicubic is positive.": bicubic_minus_mine,
            "Clip both results to 0–1 before scoring them.": neither_clipped,
            "Bicubic overshoots 0–1 as well. Clip its result too.": bicubic_unclipped,
            "Clip the result of enlarge too.": mine_unclipped,
            "That is one PSNR for the whole stack. Take one for each face, then their mean.": (
                one_psnr_for_the_stack
            ),
        },
        "Both enlargers get fhlib.downsample(truth), and both are scored against truth.",
        library=("metrics.gain",),
    ),
}
