"""Shrinking a face, and the ways to enlarge one that learn nothing."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image
from scipy import ndimage, sparse

from .images import Array, as_float, as_grey, each, require_count

PROJECTIONS = 10
"""Rounds of back-projection. The result then matches a box camera's input within 0.1 grey levels."""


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
    """Average each block of pixels: I_L = A·I_H (Liu et al., Eq. 2–3).

    Parameters
    ----------
    image : (..., rows, cols)
        I_H: a grey image, or a stack.
    scale
        s, the side of a block. It must divide the rows and the columns.

    Returns
    -------
    (..., rows / s, cols / s)
        I_L.

    Examples
    --------
    >>> downsample([[0.0, 1.0], [0.5, 0.5]], scale=2)
    array([[0.5]])
    """
    image = as_grey(image)
    rows, cols = low_shape(image.shape, scale)
    blocks = image.reshape(*image.shape[:-2], rows, scale, cols, scale)
    return blocks.mean(axis=-3).mean(axis=-1)


def nearest(low: ArrayLike, *, scale: int = 4) -> Array:
    """Enlarge by repeating each pixel as a block: s²·Aᵀ·I_L.

    Parameters
    ----------
    low : (..., rows, cols)
        I_L: a grey image, or a stack.
    scale
        s, the enlargement.

    Returns
    -------
    (..., rows × s, cols × s)
    """
    require_count("scale", scale, 1)
    return as_grey(low).repeat(scale, axis=-2).repeat(scale, axis=-1)


def invisible(image: Array, scale: int = 4) -> Array:
    """Subtract each block's mean. This projects onto the null space of A."""
    return image - nearest(downsample(image, scale=scale), scale=scale)


def bicubic(low: ArrayLike, *, scale: int = 4) -> Array:
    """Enlarge with Pillow's bicubic filter, the baseline of every score.

    Parameters
    ----------
    low : (..., rows, cols)
        I_L: a grey image, or a stack.
    scale
        s, the enlargement.

    Returns
    -------
    (..., rows × s, cols × s)
        Float32, unclipped.

    Examples
    --------
    >>> bicubic(np.zeros((32, 24))).shape
    (128, 96)
    """
    require_count("scale", scale, 1)
    low = as_grey(low).astype(np.float32, copy=False)
    size = (low.shape[-1] * scale, low.shape[-2] * scale)
    return each(
        lambda one: np.array(Image.fromarray(one).resize(size, Image.Resampling.BICUBIC)), low
    )


def spline(low: ArrayLike, *, scale: int = 4) -> Array:
    """Enlarge with the interpolating cubic B-spline, as Zhang and Cham do (§2).

    Parameters
    ----------
    low : (..., rows, cols)
        I_L: a grey image, or a stack.
    scale
        s, the enlargement.

    Returns
    -------
    (..., rows × s, cols × s)
        Unclipped.
    """
    require_count("scale", scale, 1)
    # Without grid_mode SciPy lines up the corner pixels' centres, which shifts the picture.
    return each(
        lambda one: ndimage.zoom(one, scale, order=3, mode="reflect", grid_mode=True), as_grey(low)
    )


def blur(image: ArrayLike, sigma: float) -> Array:
    """Apply a Gaussian filter, repeating the edge.

    Parameters
    ----------
    image : (..., rows, cols)
        A grey image, or a stack.
    sigma
        The filter's standard deviation, in pixels.

    Returns
    -------
    (..., rows, cols)
    """
    if not 0 <= sigma < np.inf:
        raise ValueError(f"The blur's sigma must be zero or positive, got {sigma}.")
    return ndimage.gaussian_filter(as_grey(image), sigma, axes=(-2, -1), mode="nearest")


@dataclass(frozen=True, repr=False, eq=False)
class Camera:
    """How a large face becomes a small one: the A of Liu et al., Eq. 2–3.

    It acts on rows and columns separately: ``low = rows @ high @ cols.T``. Make one with
    :meth:`box` or :meth:`gaussian`, or from two matrices of your own.

    Examples
    --------
    >>> camera = Camera.gaussian((128, 96), scale=8, sigma=3)
    >>> camera(np.ones((128, 96))).shape
    (16, 12)
    """

    rows: Array
    """(small rows, large rows): how much each large row adds to each small one."""
    cols: Array
    """(small columns, large columns): the same for the columns."""
    sigma: float | None = None
    """The lens's blur, in large pixels: 0 for :meth:`box`, and None for matrices of your own."""

    def __post_init__(self) -> None:
        for name in ("rows", "cols"):
            object.__setattr__(self, name, matrix := np.asarray(getattr(self, name), float))
            if matrix.ndim != 2 or not 0 < len(matrix) <= matrix.shape[1]:
                raise ValueError(f"A camera's {name} are (small, large), got {matrix.shape}.")

    @classmethod
    def box(cls, shape: tuple[int, ...], scale: int = 4) -> Self:
        """Return the camera that does what :func:`downsample` does, for images of ``shape``."""
        return cls.gaussian(shape, scale=scale, sigma=0)

    @classmethod
    def gaussian(cls, shape: tuple[int, ...], scale: int = 4, *, sigma: float) -> Self:
        """Return a camera with a blurry lens: :func:`blur`, then :func:`downsample`.

        Parameters
        ----------
        shape
            The rows and columns of a large image.
        scale
            The side of the block that one small pixel averages.
        sigma
            The standard deviation of the blur, in large pixels.
        """
        small = low_shape(shape, scale)
        if not 0 <= sigma <= max(shape[-2:]):
            raise ValueError(
                f"The blur's sigma must be from 0 to {max(shape[-2:])} large pixels, got {sigma}."
            )

        def along(count: int) -> Array:
            average = np.eye(count).repeat(scale, axis=1) / scale
            if sigma == 0:
                return average
            return average @ ndimage.gaussian_filter(
                np.eye(count * scale), (sigma, 0), mode="nearest"
            )

        return cls(along(small[0]), along(small[1]), float(sigma))

    @classmethod
    def four_frames(cls, shape: tuple[int, ...]) -> Self:
        """Return a camera that takes four frames at scale 4, half a small pixel apart.

        Their pixels are interleaved into one image at scale 2, so ``low[1::2, 1::2]`` is one frame.
        """

        def along(count: int) -> Array:
            starts = 2 * np.arange(count) - 1
            covered = np.clip(starts[:, None] + np.arange(4), 0, 2 * count - 1)  # Repeat the edge.
            return np.eye(2 * count)[covered].mean(axis=1)

        rows, cols = low_shape(shape, 2)
        return cls(along(rows), along(cols))

    def __call__(self, high: ArrayLike) -> Array:
        """Photograph a large image (rows, cols), or a stack of them: I_L = A·I_H."""
        high = as_float(high)
        if high.shape[-2:] != self.shape:
            raise ValueError(f"{self} takes grey images of shape {self.shape}, got {high.shape}.")
        return self.rows.astype(high.dtype) @ high @ self.cols.T.astype(high.dtype)

    @property
    def shape(self) -> tuple[int, int]:
        """The rows and columns of a large image."""
        return self.rows.shape[1], self.cols.shape[1]

    @property
    def low_shape(self) -> tuple[int, int]:
        """The rows and columns of a small image."""
        return len(self.rows), len(self.cols)

    @property
    def scale(self) -> int:
        """How many large rows there are to a small one."""
        return self.shape[0] // self.low_shape[0]

    @property
    def matrix(self) -> sparse.csr_array:
        """The M × N matrix A of Eq. 3, which acts on flattened images."""
        return sparse.kron(sparse.csr_array(self.rows), sparse.csr_array(self.cols), format="csr")

    def resized(self, shape: tuple[int, ...]) -> Self:
        """Return the same lens and pixel size, for large images of another ``shape``."""
        if tuple(shape[-2:]) == self.shape:
            return self
        if self.sigma is None:
            raise ValueError(f"{self} takes images of shape {self.shape} only, got {shape[-2:]}.")
        return self.gaussian(shape, self.scale, sigma=self.sigma)

    def __repr__(self) -> str:
        lens = "custom" if self.sigma is None else f"σ = {self.sigma:g}" if self.sigma else "box"
        return f"<{lens} camera at scale {self.scale}>"


def back_project(
    low: ArrayLike, *, scale: int = 4, rounds: int = PROJECTIONS, camera: Camera | None = None
) -> Array:
    """Enlarge, then keep adding the enlarged error until the result shrinks back to ``low``.

    Parameters
    ----------
    low : (..., rows, cols)
        A small grey image I_L, or a stack.
    scale
        The enlargement.
    rounds
        How often to add bicubic(I_L − A·I_H) to I_H. Through a blurry lens, more rounds undo
        more of the blur, and raise more of the noise.
    camera
        A, if it is not the box average. Its scale replaces ``scale``.

    Returns
    -------
    (..., rows × scale, cols × scale)
    """
    require_count("rounds", rounds, 0)
    low, scale = as_grey(low), camera.scale if camera else scale
    high = bicubic(low, scale=scale)
    shrink: Callable[[Array], Array] = partial(downsample, scale=scale)
    if camera and camera.sigma != 0:  # A box needs no matrices, which are slow on a large photo.
        shrink = camera.resized(high.shape)
    for _ in range(rounds):
        high += bicubic(low - shrink(high), scale=scale)
    return high
