"""Shrinking a face, and the ways to enlarge one that learn nothing."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image
from scipy import ndimage, sparse

from .images import Array, as_float, each, require_count


def low_shape(shape: tuple[int, ...], scale: int) -> tuple[int, int]:
    """Return the rows and columns that are left after shrinking by ``scale``."""
    require_count("scale", scale, 1)
    rows, cols = shape[-2:]
    if rows % scale or cols % scale:
        raise ValueError(
            f"scale={scale} must divide both the rows and the columns, got shape {shape}. "
            "Crop the image, and convert a colour image to grey first."
        )
    return rows // scale, cols // scale


def downsample(image: ArrayLike, *, scale: int = 4) -> Array:
    """Average each ``scale`` × ``scale`` block: the operator A of Liu et al., Eq. 2.

    >>> downsample([[0.0, 1.0], [0.5, 0.5]], scale=2)
    array([[0.5]])
    """
    image = as_float(image)
    rows, cols = low_shape(image.shape, scale)
    blocks = image.reshape(*image.shape[:-2], rows, scale, cols, scale)
    return blocks.mean(axis=-3).mean(axis=-1)


def nearest(low: ArrayLike, *, scale: int = 4) -> Array:
    """Repeat each pixel as a ``scale`` × ``scale`` block."""
    return as_float(low).repeat(scale, axis=-2).repeat(scale, axis=-1)


def bicubic(low: ArrayLike, *, scale: int = 4) -> Array:
    """Enlarge with Pillow's bicubic filter, the baseline of every score.

    >>> bicubic(np.zeros((32, 24))).shape
    (128, 96)
    """
    require_count("scale", scale, 1)
    low = as_float(low).astype(np.float32, copy=False)
    size = (low.shape[-1] * scale, low.shape[-2] * scale)
    return each(
        lambda one: np.array(Image.fromarray(one).resize(size, Image.Resampling.BICUBIC)), low
    )


def spline(low: ArrayLike, *, scale: int = 4) -> Array:
    """Enlarge with the interpolating cubic B-spline."""
    require_count("scale", scale, 1)
    # Without grid_mode SciPy lines up the corner pixels' centres, which shifts the picture.
    return each(
        lambda one: ndimage.zoom(one, scale, order=3, mode="reflect", grid_mode=True), as_float(low)
    )


def back_project(low: ArrayLike, *, scale: int = 4, rounds: int = 10) -> Array:
    """Enlarge, then keep adding the enlarged error until the result shrinks back to ``low``."""
    low = as_float(low)
    high = bicubic(low, scale=scale)
    for _ in range(rounds):
        high += bicubic(low - downsample(high, scale=scale), scale=scale)
    return high


def blur(image: Array, sigma: float) -> Array:
    """Apply a Gaussian filter to an image, or to each image of a stack."""
    return ndimage.gaussian_filter(image, sigma, axes=(-2, -1), mode="nearest")


@dataclass(frozen=True)
class Camera:
    """How a large face becomes a small one: ``low = rows @ high @ cols.T``.

    The learned methods take a camera, so they also fit data that were not box-averaged.
    """

    rows: Array
    cols: Array

    @classmethod
    def box(cls, shape: tuple[int, ...], scale: int = 4) -> Self:
        """Return the camera that does what :func:`downsample` does."""
        rows, cols = (np.eye(n).repeat(scale, axis=1) / scale for n in low_shape(shape, scale))
        return cls(rows, cols)

    def __call__(self, high: Array) -> Array:
        return self.rows.astype(high.dtype) @ high @ self.cols.T.astype(high.dtype)

    @property
    def scale(self) -> int:
        return self.rows.shape[1] // self.rows.shape[0]

    @property
    def matrix(self) -> sparse.csr_array:
        """The M × N matrix A of Eq. 3, which acts on flattened images."""
        return sparse.kron(sparse.csr_array(self.rows), sparse.csr_array(self.cols), format="csr")
