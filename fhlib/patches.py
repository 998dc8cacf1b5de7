"""Cutting an image into overlapping patches, one for each small pixel, or into blocks, and back."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .images import Array, require_count, require_grey

OVERLAP = 2
"""Columns or rows that neighbouring patches share."""


def pad(image: Array) -> Array:
    """Add the one-pixel border that the outermost patches reach into."""
    image = require_grey(image)
    return np.pad(image, [(0, 0)] * (image.ndim - 2) + [(1, 1), (1, 1)], mode="edge")


def windows(padded: Array, scale: int) -> Array:
    """View a padded image as its patches, without copying."""
    require_count("scale", scale, 1)
    size = scale + OVERLAP
    return sliding_window_view(padded, (size, size), axis=(-2, -1))[..., ::scale, ::scale, :, :]


def cut(image: Array, *, scale: int = 4) -> Array:
    """Return the patch around each ``scale`` × ``scale`` block (Liu et al., Eq. 30).

    Parameters
    ----------
    image : (..., rows, cols)
        A grey image, or a stack.
    scale
        s. A patch is its block and a border of one pixel.

    Returns
    -------
    (..., rows / s, cols / s, s + 2, s + 2)
        The paper's I(m, n), for each small pixel (m, n).

    Examples
    --------
    >>> cut(np.zeros((128, 96))).shape
    (32, 24, 6, 6)
    """
    return windows(pad(image), scale)


def _join(pieces: Array) -> Array:
    """Lay pieces (count, size, ...) end to end, averaging where they overlap, without the border."""
    count, size, *rest = pieces.shape
    scale = size - OVERLAP
    total = np.zeros((count * scale + OVERLAP, *rest), np.promote_types(pieces.dtype, np.float32))
    counts = np.zeros((len(total), *[1] * len(rest)), total.dtype)
    for offset in range(size):
        where = slice(offset, offset + count * scale, scale)
        total[where] += pieces[:, offset]
        counts[where] += 1
    return (total / counts)[1:-1]


def blend(patches: Array) -> Array:
    """Undo :func:`cut`: lay patches into one image, averaging where they overlap.

    Parameters
    ----------
    patches : (rows, cols, s + 2, s + 2)

    Returns
    -------
    (rows × s, cols × s)
    """
    if patches.ndim != 4 or not OVERLAP < patches.shape[2] == patches.shape[3]:
        raise ValueError(f"Expected square patches (rows, cols, size, size), got {patches.shape}.")
    strips = _join(patches.transpose(0, 2, 1, 3))  # (large rows, cols, size)
    return np.ascontiguousarray(_join(strips.transpose(1, 2, 0)).T)


def fold(features: Array, side: int) -> Array:
    """Make each ``side`` × ``side`` block of (..., rows, cols, channels) one pixel of more channels."""
    *stack, rows, cols, channels = features.shape
    blocks = features.reshape(*stack, rows // side, side, cols // side, side * channels)
    return blocks.swapaxes(-3, -2).reshape(*stack, rows // side, cols // side, side**2 * channels)


def unfold(features: Array, side: int) -> Array:
    """Undo :func:`fold`. This is also called a pixel shuffle."""
    *stack, rows, cols, channels = features.shape
    blocks = features.reshape(*stack, rows, cols, side, channels // side)
    return blocks.swapaxes(-3, -2).reshape(*stack, rows * side, cols * side, channels // side**2)
