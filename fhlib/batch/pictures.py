"""The pictures that are made of each face: its crop, and its three panels on the sheet."""

from collections.abc import Sequence

import numpy as np

from .._sheets import sheet
from ..enhancing import SCALE, Enhancement, window_of
from ..finding import Face
from ..geometry import LOW_SHAPE, LOW_TEMPLATE, SHAPE, TEMPLATE, affine_between, rescale, warp
from ..images import Array

LARGEST_CROP = 250_000
"""The most pixels of a face's crop that are enlarged, if enhancing has nothing to add to it."""


def face_crop(photo: Array, face: Face, enhancement: Enhancement) -> tuple[Array, int]:
    """Return the part of the result around a face, and how many times it was enlarged."""
    window = window_of(face, photo.shape)
    rows, cols = photo[window].shape[:2]
    if face.status != "enhanced" and rows * cols > LARGEST_CROP:
        return photo[window], 1
    return enhancement.enlarge(window), SCALE


def aligned_views(photo: Array, face: Face, enhancement: Enhancement) -> tuple[Array, Array, Array]:
    """Return a face on the template: the input pixels, their bicubic enlargement, the result.

    Parameters
    ----------
    photo : (rows, cols) or (rows, cols, channels)
        The photo that ``face`` was found in and ``enhancement`` was made of.

    Returns
    -------
    (32, 24), (128, 96) and (128, 96)
        Each upright, and with the photo's channels.
    """
    low = warp(photo, affine_between(LOW_TEMPLATE, face.landmarks), LOW_SHAPE)
    if face.status != "enhanced":
        plain = warp(photo, affine_between(TEMPLATE, face.landmarks), SHAPE)
        return low, plain, plain
    rows, cols = window = window_of(face, photo.shape)
    affine = affine_between(TEMPLATE, rescale(face.landmarks - [cols.start, rows.start], SCALE))
    plain, result = (
        warp(enhancement.enlarge(window, plain=flag), affine, SHAPE) for flag in (True, False)
    )
    return low, plain, result


def contact_sheet(
    photo: Array, faces: Sequence[Face], enhancement: Enhancement, method: str
) -> Array:
    """Lay out every face's :func:`aligned_views`, in about as many rows as columns."""
    panels: list[tuple[str, Array]] = []
    for number, face in enumerate(faces, 1):
        titles = (f"face {number}", "bicubic", method if face.status == "enhanced" else face.status)
        panels += zip(titles, aligned_views(photo, face, enhancement))
    across = 3 * round(np.sqrt(len(faces) / 2) + 0.2)
    rows = [panels[start : start + across] for start in range(0, len(panels), across)]
    caption = "Hallucinated detail is a guess, not evidence."
    return np.asarray(sheet(*rows, caption=caption, height=256 if len(faces) < 5 else 128))
