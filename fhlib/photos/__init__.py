"""Photos in and out: any common format in, an upright sRGB array to work on, PNG or JPEG out."""

import io
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from ..images import Array, as_bytes, as_float, as_image
from .colour import srgb_pixels
from .decoding import decode
from .encoding import save
from .listing import survey
from .metadata import Metadata

LUMA = np.array([0.299, 0.587, 0.114], np.float32)
"""The shares of red, green and blue in brightness."""
_BAND = 64
"""Rows that are made grey at a time, which spares a float copy of a large photo."""


def read_photo(source: str | Path | io.BytesIO) -> Array:
    """Read a photo upright and in sRGB, as float32 in 0–1.

    Parameters
    ----------
    source
        A JPEG, PNG, HEIC, AVIF, WebP, TIFF, GIF, BMP, PNM or JPEG 2000 file, or its bytes.

    Returns
    -------
    (rows, cols) or (rows, cols, channels)
        Colour has 3 channels. Transparency adds a last one, which makes 2 or 4. Of an animation
        or a file of several pages, the first.

    Raises
    ------
    ValueError
        If the file is empty, damaged, not an image or over 100 megapixels, or if it could be
        misread: camera RAW, HDR, or samples that do not say which value is white.
    """
    pixels, _ = decode(source)
    return as_float(pixels)


def _one_photo(photo: ArrayLike) -> Array:
    """Check a photo's layout, and leave its values in the type that they have."""
    array = srgb_pixels(photo) if isinstance(photo, Image.Image) else np.asarray(photo)
    if array.ndim not in (2, 3) or array.size == 0 or np.atleast_3d(array).shape[2] > 4:
        raise ValueError(
            f"Expected one photo, (rows, cols) or (rows, cols, 1–4), got shape {array.shape}."
        )
    return array[..., 0] if array.shape[2:] == (1,) else array


def as_photo(photo: ArrayLike) -> Array:
    """Return one photo as float32, laid out as :func:`read_photo` does.

    Parameters
    ----------
    photo : (rows, cols) or (rows, cols, 1–4)
        uint8, uint16, floats in 0–1, or a Pillow image of any mode.
    """
    array = _one_photo(photo)
    return as_image(array.reshape(len(array), -1)).reshape(array.shape)  # Checked as if grey.


def photo_bytes(photo: ArrayLike) -> Array:
    """Return what :func:`as_photo` does, rounded to uint8. One that is uint8 is not copied."""
    array = _one_photo(photo)
    return array if array.dtype == np.uint8 else as_bytes(as_photo(array))


def _luma(photo: Array) -> Array:
    channels = photo.shape[2]
    luma = photo[..., :3] @ LUMA if channels > 2 else photo[..., 0]
    return luma if channels == 3 else 0.5 + (luma - 0.5) * photo[..., -1]


def brightness(photo: ArrayLike) -> Array:
    """Return a photo's luma, (rows, cols). What is transparent is mid-grey, so it stays hidden."""
    array = _one_photo(photo)
    if array.ndim == 2:
        return as_photo(array)
    grey = np.empty(array.shape[:2], np.float32)
    for top in range(0, len(array), _BAND):
        grey[top : top + _BAND] = _luma(as_photo(array[top : top + _BAND]))
    return grey


def write_photo(path: str | Path, photo: ArrayLike, *, overwrite: bool = False) -> None:
    """Save a photo, whole or not at all. Its only metadata says that its detail is synthesised.

    Parameters
    ----------
    path
        A name that ends in ``.png``, ``.jpg`` or ``.jpeg``.
    photo : (rows, cols) or (rows, cols, 1–4)
        uint8, uint16, floats in 0–1, or a Pillow image. The file has 8 bits a channel.
    overwrite
        Whether a file of that name may be replaced.
    """
    save(Path(path), photo_bytes(photo), Metadata(), overwrite=overwrite)


def photos_in(folder: Path) -> list[Path]:
    """List the photos in a folder and its subfolders, but not hidden files or fhlib's results."""
    return survey(folder).photos
