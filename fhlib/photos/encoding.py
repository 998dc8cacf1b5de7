"""A result's file: its pixels, a note that they are synthesised, and the photo's date and DPI."""

import io
import zlib
from pathlib import Path
from typing import Any

from PIL import ExifTags, Image, PngImagePlugin

from .._storage import replacing
from ..images import Array
from .metadata import Metadata

NOTICE = "Enlarged by fhlib. The detail in faces is synthesised: a guess, not evidence of identity."
JPEG_QUALITY = 90


def has_transparency(pixels: Array) -> bool:
    """Tell whether a photo's last channel is alpha."""
    return pixels.shape[2:] in ((2,), (4,))


def encode(pixels: Array, name: str, metadata: Metadata) -> bytes:
    """Return uint8 pixels as a PNG or a JPEG, whichever ``name`` ends in."""
    exif = Image.Exif()
    if metadata.taken:
        exif[ExifTags.IFD.Exif] = dict(metadata.taken)
    options: dict[str, Any]
    if name.lower().endswith(".png"):
        text = PngImagePlugin.PngInfo()
        text.add_text("Description", NOTICE)
        # On a photo, looking only for runs is both quicker and smaller than zlib's usual search.
        options = {"format": "PNG", "pnginfo": text, "compress_type": zlib.Z_RLE}
    elif name.lower().endswith((".jpg", ".jpeg")):
        if has_transparency(pixels):
            raise ValueError(f"JPEG cannot hold transparency, so the name must end in .png: {name}")
        exif[ExifTags.Base.ImageDescription] = NOTICE
        options = {"format": "JPEG", "quality": JPEG_QUALITY, "optimize": True}
    else:
        raise ValueError(f"The name must end in .png, .jpg or .jpeg: {name}")
    if exif:
        options["exif"] = exif
    if metadata.dpi:
        options["dpi"] = metadata.dpi
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, **options)
    return file.getvalue()


def save(path: Path, pixels: Array, metadata: Metadata, *, overwrite: bool = False) -> None:
    """Write what :func:`encode` returns, whole or not at all."""
    content = encode(pixels, path.name, metadata)
    if path.exists() and not overwrite:
        raise FileExistsError(f"{path} exists. Choose another name.")
    with replacing(path) as scratch:
        scratch.write_bytes(content)
