"""The layers that the network, the flow sampler and the finder are all made of.

Features are (..., rows, cols, channels). :mod:`fhlib.training` registers PyTorch's forms of
``convolve``, ``relu`` and ``sample_map``, so a model that is written once both trains and runs.
"""

from collections.abc import Mapping
from functools import singledispatch

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..images import Array

Weights = Mapping[str, Array]
"""A model's arrays by name. The layer ``x`` has a kernel ``x`` and a bias ``x_bias``."""
STRIP_SIZE = 200_000
"""About how many numbers a convolution lays out at once."""


@singledispatch
def convolve(features: Array, kernel: Array, bias: Array) -> Array:
    """Filter every channel and add the results up, padding with 0.

    Parameters
    ----------
    features : (..., rows, cols, inputs)
    kernel : (size, size, inputs, outputs)
        The size is odd.
    bias : (outputs,)

    Returns
    -------
    (..., rows, cols, outputs)
    """
    *stack, rows, cols, inputs = features.shape
    size, rim = len(kernel), len(kernel) // 2
    if rim:
        padded = np.zeros((*stack, rows + 2 * rim, cols + 2 * rim, inputs), features.dtype)
        padded[..., rim:-rim, rim:-rim, :] = features
        features = sliding_window_view(padded, (size, size, inputs), axis=(-3, -2, -1))
    matrix = kernel.reshape(size * size * inputs, -1)
    result = np.empty((*stack, rows, cols, matrix.shape[1]), np.result_type(features, kernel))
    # With each pixel's window laid out as a row, filtering is a matrix product. Laying out a few
    # lines or pictures at a time keeps those rows in the processor's cache.
    step = max(STRIP_SIZE // features[0].size, 1)
    for start in range(0, len(result), step):
        windows = features[start : start + step].reshape(-1, len(matrix))
        np.matmul(windows, matrix, out=result[start : start + step].reshape(len(windows), -1))
    result += bias
    return result


@singledispatch
def relu(features: Array) -> Array:
    """Replace negative values by 0."""
    return np.maximum(features, 0)


@singledispatch
def sample_map(position_map: Array, points: Array) -> Array:
    """Interpolate a (rows, cols, channels) map bilinearly at (x, y) points; outside it is 0."""
    padded = np.pad(position_map, ((1, 2), (1, 2), (0, 0)))
    points = np.clip(points + 1, 0, np.add(position_map.shape[1::-1], 1))
    x, y = np.moveaxis(points.astype(int), -1, 0)
    across, down = np.moveaxis((points % 1).astype(np.float32), -1, 0)[..., None]
    upper = padded[y, x] * (1 - across) + padded[y, x + 1] * across
    lower = padded[y + 1, x] * (1 - across) + padded[y + 1, x + 1] * across
    return upper * (1 - down) + lower * down


def layer(weights: Weights, name: str, features: Array) -> Array:
    """Convolve with the kernel and the bias that bear a name."""
    return convolve(features, weights[name], weights[f"{name}_bias"])
