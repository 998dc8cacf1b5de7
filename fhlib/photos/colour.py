"""From the numbers in a file to sRGB, whichever way the file says what they mean."""

import io
from contextlib import suppress

import numpy as np
from PIL import ExifTags, Image, ImageCms

from ..images import Array, as_bytes

Tag = ExifTags.Base

# HEIC, AVIF and PNG may give their colours as two code points of ITU-T H.273, with no profile.
_HDR_CURVES = {16: "PQ", 18: "HLG"}
_ORDINARY_CURVES = (1, 2, 4, 6, 13, 14, 15)
_ORDINARY_PRIMARIES = (1, 2, 5, 6, 7)
_TO_SRGB = {  # In linear light: BT.2020 and Display P3.
    9: [[1.6605, -0.5876, -0.0729], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1188]],
    12: [[1.2249, -0.2249, 0.0], [-0.0421, 1.0421, 0.0], [-0.0196, -0.0786, 1.0982]],
}
_SAMPLES = "has a sample format that is not supported"


class Unsupported(ValueError):
    """An undamaged file whose values would be misread. The message follows the file's name."""


def _from_code_points(pixels: Array, primaries: int, curve: int) -> Array:
    if curve not in _ORDINARY_CURVES or primaries not in (*_ORDINARY_PRIMARIES, *_TO_SRGB):
        raise Unsupported(f"has a rare colour space (primaries {primaries}, transfer {curve})")
    if primaries in _ORDINARY_PRIMARIES or pixels.ndim == 2:
        return pixels
    levels = np.linspace(0, 1, 256, dtype=np.float32)
    light = np.where(levels > 0.04045, ((levels + 0.055) / 1.055) ** 2.4, levels / 12.92)
    between = (light[1:] + light[:-1]) / 2
    matrix = np.array(_TO_SRGB[primaries], np.float32)
    return np.stack(
        [between.searchsorted(light[row] @ matrix.T).astype(np.uint8) for row in pixels]
    )


def sample_bits(tags: dict, default: int = 1) -> int:
    """Return how many bits a TIFF stores of each sample."""
    return int(np.max(tags.get(Tag.BitsPerSample, default)))


def refuse_rare_samples(tags: dict) -> None:
    """Refuse a TIFF whose samples have no agreed white, or lie in an order that Pillow misreads."""
    bits, kind = sample_bits(tags), np.max(tags.get(Tag.SampleFormat, 1))
    colour = tags.get(Tag.SamplesPerPixel, 1) > 1
    if kind == 3 and bits == 32 and not colour:
        return
    if kind != 1 or bits not in ((8, 16) if colour else (1, 2, 4, 8, 12, 16)):
        name = {1: "unsigned integer", 2: "signed integer", 3: "floating-point"}.get(kind, "rare")
        raise Unsupported(f"{_SAMPLES} ({bits}-bit {name})")
    if colour and bits == 16 and tags.get(Tag.PlanarConfiguration) == 2:
        raise Unsupported(f"{_SAMPLES} (16-bit colour, stored plane by plane)")


def refuse_unused_bits(brightest: float) -> None:
    """Refuse 16-bit samples that all fit in 14, as a scanner's 10, 12 or 14 bits do."""
    if brightest < 2**14:
        raise Unsupported(f"{_SAMPLES} (16-bit, but its values use 14 bits or fewer)")


def _deep_grey(image: Image.Image) -> Array:
    """Return grey of over 8 bits as floats, since Pillow's ``convert`` would clip it."""
    tags = getattr(image, "tag_v2", {})
    values = np.asarray(image, dtype=np.float32)
    # An array of 8-bit levels becomes mode I in Pillow, and nothing says that 255 is its white.
    if image.mode == "I" and image.format != "PPM":
        raise Unsupported(f"{_SAMPLES} (32-bit signed integer)")
    white = 1 if image.mode == "F" else 2 ** sample_bits(tags, 16) - 1
    if white == 2**16 - 1:
        refuse_unused_bits(values.max())
    if not (-white <= values.min() and values.max() <= 2 * white):
        span = f"from {values.min():.4g} to {values.max():.4g}, not from 0 to 1"
        raise Unsupported(f"{_SAMPLES} (floating-point, {span})")
    grey = (values / np.float32(white)).clip(0, 1)
    return 1 - grey if tags.get(Tag.PhotometricInterpretation) == 0 else grey


def _is_grey(rgb: Array) -> bool:
    # A few rows are enough to tell of most photos that they are in colour.
    return all((part[..., :2] == part[..., 1:]).all() for part in (rgb[::64], rgb))


def _through_profile(image: Image.Image, profile: bytes) -> Image.Image:
    with suppress(ImageCms.PyCMSError, OSError):  # Like viewers, ignore a profile that is unusable.
        srgb = ImageCms.createProfile("sRGB")
        image = (
            ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB") or image
        )
    return image


def srgb_pixels(image: Image.Image, code_points: tuple[int, int] = (1, 13)) -> Array:
    """Return an image of any mode as grey or RGB, with alpha last if any of it is transparent.

    The result is uint8, or float32 for plain grey of more bits. ``code_points`` are the primaries
    and the transfer curve, which a colour profile overrules.
    """
    if code_points[1] in _HDR_CURVES:
        raise Unsupported(f"is an HDR photo ({_HDR_CURVES[code_points[1]]})")
    profile, alpha = image.info.get("icc_profile"), None
    if image.mode.startswith(("I", "F")):
        grey = _deep_grey(image)
        if "transparency" in image.info:
            alpha = (np.asarray(image) != image.info["transparency"]) * np.uint8(255)
        elif not profile:
            return _from_code_points(grey, *code_points)
        image = Image.fromarray(as_bytes(grey))
    elif image.has_transparency_data:
        image = image.convert("RGBA")
        alpha = np.asarray(image.getchannel("A"))
    if image.mode not in ("L", "RGB", "CMYK", "LAB"):
        image = image.convert("RGB")

    pixels = np.asarray(image if image.mode in ("L", "RGB") else image.convert("RGB"))
    if pixels.ndim == 3 and _is_grey(pixels):
        pixels = pixels[..., 1]
    if isinstance(profile, bytes) and profile:
        # The profile's header names the colour space that it takes.
        source = image.convert("L") if profile[16:20] == b"GRAY" else image
        rgb = np.asarray(_through_profile(source, profile).convert("RGB"))
        pixels = rgb if pixels.ndim == 3 else rgb[..., 1]
    else:
        pixels = _from_code_points(pixels, *code_points)
    return pixels if alpha is None or alpha.min() == 255 else np.dstack([pixels, alpha])
