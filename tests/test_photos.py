"""Files as people have them: each must give the faces and the colours of a clean PNG."""

import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageCms

import fhlib
from fhlib import samples
from fhlib.images import as_bytes
from fhlib.photos import brightness

CLEAN = as_bytes(samples.astronaut(3))[:80]
PICTURE = Image.fromarray(CLEAN)


def turned(path, orientation, undo):
    exif = Image.Exif()
    exif[0x0112] = orientation
    PICTURE.transpose(undo).save(path, exif=exif.tobytes(), quality=95)


def display_p3(path):
    """Convert with the published matrix, and attach sRGB's profile with P3's primaries."""
    linear = np.where(CLEAN > 10, ((CLEAN / 255 + 0.055) / 1.055) ** 2.4, CLEAN / 255 / 12.92)
    linear = (
        linear @ np.array([[0.8225, 0.1775, 0], [0.0332, 0.9668, 0], [0.0171, 0.0724, 0.9105]]).T
    )
    encoded = np.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear)
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    primaries = {
        b"rXYZ": (0.5151, 0.2412, -0.0011),
        b"gXYZ": (0.292, 0.6922, 0.0419),
        b"bXYZ": (0.1571, 0.0666, 0.7841),
    }
    for tag, xyz in primaries.items():
        (offset,) = struct.unpack_from(">I", profile, profile.index(tag) + 4)
        struct.pack_into(">3i", profile, offset + 8, *(round(65536 * v) for v in xyz))
    Image.fromarray(as_bytes(encoded)).save(path, icc_profile=bytes(profile))


T = Image.Transpose
COLOUR = {
    **{
        f"a.{kind}": lambda p: PICTURE.save(p, quality=95)
        for kind in ("JPG", "jpeg", "heic", "avif", "webp")
    },
    **{f"a.{kind}": PICTURE.save for kind in ("tiff", "gif", "bmp")},
    **{
        f"phone.{kind}": lambda p: turned(p, 6, T.ROTATE_90)
        for kind in ("jpg", "heic", "avif", "webp", "png")
    },
    "phone.tif": lambda p: PICTURE.transpose(T.ROTATE_90).save(p, tiffinfo={0x0112: 6}),
    "upside down.jpg": lambda p: turned(p, 3, T.ROTATE_180),
    "selfie.jpg": lambda p: turned(p, 5, T.TRANSPOSE),
    "照片 1.png": PICTURE.save,
    "palette.png": PICTURE.quantize().save,
    "opaque.png": PICTURE.convert("RGBA").save,
    "cmyk.jpg": lambda p: PICTURE.convert("CMYK").save(p, quality=95),
    "cmyk.tif": PICTURE.convert("CMYK").save,
    "really a jpeg.png": lambda p: PICTURE.save(p, "JPEG", quality=95),
    "bad profile.png": lambda p: PICTURE.save(p, icc_profile=b"nonsense"),
    "p3.png": display_p3,
}
GREY_PICTURE = PICTURE.convert("L")
DEEP = Image.fromarray(np.asarray(GREY_PICTURE).astype(np.uint16) * 257)
GREY = {
    **{f"grey.{kind}": GREY_PICTURE.save for kind in ("png", "gif", "pgm")},
    "grey.webp": lambda p: GREY_PICTURE.save(p, lossless=True),
    **{f"deep.{kind}": DEEP.save for kind in ("png", "tif", "pgm")},
}


@pytest.fixture(scope="module")
def reference():
    (face,) = fhlib.find_faces(CLEAN)
    return face.landmarks


@pytest.mark.parametrize("name", COLOUR | GREY)
def test_the_same_face_and_colours_as_a_clean_png(name, tmp_path, reference):
    (COLOUR | GREY)[name](tmp_path / name)
    photo, expected = (
        fhlib.read_photo(tmp_path / name),
        CLEAN if name in COLOUR else np.asarray(GREY_PICTURE),
    )
    assert (photo.shape, photo.dtype) == (expected.shape, np.float32)
    assert np.abs(255 * photo - expected).mean() < (0.6 if name == "p3.png" or name in GREY else 4)
    (face,) = fhlib.find_faces(photo)
    assert np.abs(face.landmarks - reference).max() < 0.4


@pytest.mark.parametrize("mode", ["RGBA", "LA"])
def test_transparency_stays(mode, tmp_path, reference):
    picture, alpha = PICTURE.convert(mode), np.full(CLEAN.shape[:2], 255, np.uint8)
    alpha[:, :12] = 0
    picture.putalpha(Image.fromarray(alpha))
    picture.save(tmp_path / "a.png")
    photo = fhlib.read_photo(tmp_path / "a.png")
    (face,) = fhlib.find_faces(photo)
    assert np.abs(face.landmarks - reference).max() < 0.4
    result = fhlib.enhance(photo, [face])
    assert result.shape == (320, 384, len(mode))
    assert result[:, :36, -1].max() == 0 and result[:, 60:, -1].min() == 1


def test_a_palette_colour_can_be_transparent(tmp_path):
    picture = PICTURE.quantize()
    picture.save(tmp_path / "a.gif", transparency=0)
    assert np.array_equal(
        fhlib.read_photo(tmp_path / "a.gif")[..., 3] == 0, np.asarray(picture) == 0
    )


def test_a_face_under_transparency_stays_hidden():
    assert np.ptp(brightness(np.dstack([CLEAN, np.zeros_like(CLEAN[..., 0])]))) == 0


@pytest.mark.parametrize("kind", ["jpg", "png", "heic", "avif", "webp", "tif", "gif", "bmp"])
@pytest.mark.parametrize("share", [0, 0.02, 0.6])
def test_a_truncated_file_is_named(kind, share, tmp_path):
    path = tmp_path / f"cut.{kind}"
    PICTURE.save(path)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(ValueError, match=rf"cut\.{kind} is .*damaged"):
        fhlib.read_photo(path)


@pytest.mark.parametrize("side", [10_001, 60_000])
def test_a_huge_photo_is_refused_from_its_header(side, tmp_path):
    path = tmp_path / "huge.png"
    PICTURE.save(path)
    content = bytearray(path.read_bytes())
    struct.pack_into(">II", content, 16, side, side)
    struct.pack_into(">I", content, 29, zlib.crc32(content[12:29]))
    path.write_bytes(content)
    with pytest.raises(ValueError, match="100 megapixels"):
        fhlib.read_photo(path)
