"""A result's file: its pixels, a note that they are synthesised, and the photo's date and DPI."""

import io
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, PngImagePlugin

from .._storage import replacing
from ..images import Array
from .metadata import Metadata

NOTICE = "Enlarged by fhlib. The detail in faces is synthesised: a guess, not evidence of identity."
JPEG_QUALITY = 90
_PNG_HEADER = 33
"""Bytes of a PNG's signature and first chunk. Each later chunk has its length, then its name."""


def has_transparency(pixels: Array) -> bool:
    """Tell whether a photo's last channel is alpha."""
    return pixels.shape[2:] in ((2,), (4,))


def _by_pillow(pixels: Array, metadata: Metadata, kind: str, **options: Any) -> bytes:
    exif = Image.Exif()
    if kind == "JPEG":
        exif[ExifTags.Base.ImageDescription] = NOTICE
    if metadata.taken:
        exif[ExifTags.IFD.Exif] = dict(metadata.taken)
    if exif:
        options["exif"] = exif
    if metadata.dpi:
        options["dpi"] = metadata.dpi
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind, **options)
    return file.getvalue()


def _png(pixels: Array, metadata: Metadata) -> bytes:
    """Return a PNG with libvips's pixel chunks and Pillow's metadata chunks.

    Pillow tries every filter on every row, so it takes over twice as long. libvips would add a
    resolution and EXIF tags that the photo never had.
    """
    import pyvips  # Slow to load, and reading a photo does not need it.

    text = PngImagePlugin.PngInfo()
    text.add_text("Description", NOTICE)
    dot = _by_pillow(np.zeros((1, 1), np.uint8), metadata, "PNG", pnginfo=text)
    rows, cols, channels = np.atleast_3d(pixels).shape
    image = pyvips.Image.new_from_memory(
        np.ascontiguousarray(pixels).data, cols, rows, channels, "uchar"
    )
    image = image.copy(interpretation="srgb" if channels > 2 else "b-w")
    png = image.pngsave_buffer(compression=2, filter="up")
    metadata_chunks = dot[_PNG_HEADER : dot.rindex(b"IDAT") - 4]
    pixel_chunks = memoryview(png)[png.index(b"IDAT", _PNG_HEADER) - 4 :]
    return b"".join([png[:_PNG_HEADER], metadata_chunks, pixel_chunks])


def encode(pixels: Array, name: str, metadata: Metadata) -> bytes:
    """Return uint8 pixels as a PNG or a JPEG, whichever ``name`` ends in."""
    if name.lower().endswith(".png"):
        return _png(pixels, metadata)
    if not name.lower().endswith((".jpg", ".jpeg")):
        raise ValueError(f"The name must end in .png, .jpg or .jpeg: {name}")
    if has_transparency(pixels):
        raise ValueError(f"JPEG cannot hold transparency, so the name must end in .png: {name}")
    return _by_pillow(pixels, metadata, "JPEG", quality=JPEG_QUALITY, optimize=True)


def save(path: Path, pixels: Array, metadata: Metadata, *, overwrite: bool = False) -> None:
    """Write what :func:`encode` returns, whole or not at all."""
    content = encode(pixels, path.name, metadata)
    if path.exists() and not overwrite:
        raise FileExistsError(f"{path} exists. Choose another name.")
    with replacing(path) as scratch:
        scratch.write_bytes(content)
