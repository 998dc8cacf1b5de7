"""Cutting an image into overlapping patches, one for each small pixel, and back."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .images import Array

OVERLAP = 2
"""Columns or rows that neighbouring patches share."""


def pad(image: Array) -> Array:
    """Add the one-pixel border that the outermost patches reach into."""
    return np.pad(image, [(0, 0)] * (image.ndim - 2) + [(1, 1), (1, 1)], mode="edge")


def windows(padded: Array, scale: int) -> Array:
    """View a padded image as its patches, without copying."""
    size = scale + OVERLAP
    return sliding_window_view(padded, (size, size), axis=(-2, -1))[..., ::scale, ::scale, :, :]


def cut(image: Array, *, scale: int = 4) -> Array:
    """Return the patch around each ``scale`` × ``scale`` block (Liu et al., Eq. 30).

    >>> cut(np.zeros((128, 96))).shape
    (32, 24, 6, 6)
    """
    return windows(pad(image), scale)


def blend(patches: Array) -> Array:
    """Lay (rows, cols, size, size) patches into one image, averaging where they overlap."""
    rows, cols, size, _ = patches.shape
    scale = size - OVERLAP
    total, count = np.zeros((2, rows * scale + OVERLAP, cols * scale + OVERLAP), patches.dtype)
    for y, x in np.ndindex(size, size):
        where = np.s_[y : y + rows * scale : scale, x : x + cols * scale : scale]
        total[where] += patches[:, :, y, x]
        count[where] += 1
    return (total / count)[1:-1, 1:-1]
