"""What counts as an image, checked once at the library's public edge."""

import hashlib
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from ._threads import thread_pool

Array = NDArray[Any]
Seed = int | np.random.Generator

GREY = 1 / 255
"""One grey level of an 8-bit image, in the library's 0–1 units."""
_PLAIN_MODES = ("L", "LA", "RGB", "RGBA", "I", "F")


def _as_array(image: ArrayLike) -> Array:
    """Return an image's numbers, and refuse those that are not brightnesses, such as a palette's."""
    for one in image if isinstance(image, list | tuple) else [image]:
        if isinstance(one, Image.Image) and one.mode.partition(";")[0] not in _PLAIN_MODES:
            raise ValueError(
                f"The pixels of an image in mode {one.mode} are not brightnesses. "
                'Convert it first, with image.convert("L").'
            )
    array = np.asarray(image)
    if array.ndim < 2 or 0 in array.shape[-2:]:
        raise ValueError(
            f"Expected an image (rows, columns) or a stack of them, got shape {array.shape}."
        )
    return array


def require_grey(image: ArrayLike) -> Array:
    """Return an image or stack with its numbers unchanged, and refuse a colour one.

    Only the shape can tell (rows, cols, channels) from a stack (n, rows, cols). It is taken for
    colour if it ends in 8 or more pixels of 1 to 4 values, since no face is that narrow.
    """
    array = _as_array(image)
    if array.ndim > 2 and array.shape[-1] <= 4 and array.shape[-2] >= 8:
        raise ValueError(
            f"Expected a grey image (rows, columns) or a stack of them, but shape {array.shape} "
            "looks like colour. Take fhlib.photos.brightness(image), or make a stack of its "
            "channels with np.moveaxis(image, -1, 0)."
        )
    return array


def as_float(image: ArrayLike) -> Array:
    """Return an image or stack, grey or colour, as floats. 8- and 16-bit integers become 0–1.

    >>> as_float(np.array([[0, 255]], dtype=np.uint8))
    array([[0., 1.]], dtype=float32)
    """
    array = _as_array(image)
    if array.dtype.kind == "f":
        return array if array.itemsize >= 4 else array.astype(np.float32)
    if array.dtype.kind == "u" and array.itemsize <= 2:
        return array / np.float32(np.iinfo(array.dtype).max)
    raise ValueError(
        f"Cannot tell which value is white in an array of {array.dtype}. "
        "Pass uint8, uint16, or floats in 0–1 (divide 0–255 values by 255)."
    )


def as_grey(image: ArrayLike, *, shape: tuple[int, ...] | None = None) -> Array:
    """Return a grey image or stack as floats of any range. ``shape`` is its (rows, cols), if known."""
    if shape is None:
        return as_float(require_grey(image))
    array = as_float(image)
    if array.shape[-2:] != shape:
        raise ValueError(
            f"Expected {shape[0]} rows and {shape[1]} columns, or a stack (n, {shape[0]}, "
            f"{shape[1]}), got shape {array.shape}. Pass grey, aligned faces, rows first; "
            "fhlib.downsample makes small ones from large ones."
        )
    return array


def as_image(image: ArrayLike, *, shape: tuple[int, ...] | None = None) -> Array:
    """Return an image or stack as float32, if its values are finite and near 0–1.

    They may lie in −1…2, because noise and unclipped stages overshoot. With a ``shape``,
    it must be grey, and have those rows and columns.
    """
    array = as_float(image) if shape is None else as_grey(image, shape=shape)
    array = array.astype(np.float32, copy=False)
    darkest, brightest = array.min(initial=0), array.max(initial=0)
    if not np.isfinite([darkest, brightest]).all():
        raise ValueError("The image holds NaN or infinity. Replace them, e.g. with np.nan_to_num.")
    if darkest < -1 or brightest > 2:
        raise ValueError(
            f"Expected floats in 0–1, got {array.min():.4g} to {array.max():.4g}. "
            "Divide 0–255 values by 255, or clip an overshoot with np.clip(image, 0, 1)."
        )
    return array


def as_bytes(image: Array) -> Array:
    """Return an image as uint8. Floats are clipped to 0–1 and rounded."""
    if image.dtype == np.uint8:
        return image
    if image.dtype.kind in "iu":
        image = as_float(image)
    return (np.clip(image, 0, 1) * 255 + 0.5).astype(np.uint8)


def checksum(*arrays: ArrayLike) -> str:
    """Return the SHA-256 of some arrays' bytes."""
    return hashlib.sha256(b"".join(np.asarray(array).tobytes() for array in arrays)).hexdigest()


def flatten(images: Array) -> Array:
    """Read each image as one long vector."""
    return images.reshape(*images.shape[:-2], images.shape[-2] * images.shape[-1])


def each(function: Callable[[Array], Array], images: Array, *, threads: int = 1) -> Array:
    """Apply a function of one image to an image, or to every image of a stack.

    More ``threads`` help only if the function spends its time in large array operations.
    """
    if images.ndim == 2:
        return function(images)
    stack = images.reshape(-1, *images.shape[-2:])
    if len(stack) == 0:
        raise ValueError(f"The stack holds no images: its shape is {images.shape}.")
    first = function(stack[0])
    results = np.empty((len(stack), *first.shape), first.dtype)
    results[0] = first
    with thread_pool(threads) as pool:
        for index, result in enumerate((pool.map if threads > 1 else map)(function, stack[1:]), 1):
            results[index] = result
    return results.reshape(*images.shape[:-2], *first.shape)


def require_count(name: str, value: int, least: int, most: float = np.inf, why: str = "") -> None:
    """Refuse a setting that is not a whole number in its range."""
    if not isinstance(value, int | np.integer) or not least <= value <= most:
        span = f"of at least {least}" if most == np.inf else f"from {least} to {most}"
        raise ValueError(f"{name} must be a whole number {span}, got {value!r}. {why}".strip())
