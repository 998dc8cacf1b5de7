"""One photo of a face set, before it is cropped."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .._progress import progress
from .._threads import thread_pool
from ..geometry import align
from ..images import Array, as_bytes
from ..photos import brightness
from ..photos.decoding import decode

LANDMARK_COLUMNS = [
    f"{part}_{axis}" for part in ("left_eye", "right_eye", "mouth") for axis in "xy"
]


def read_grey(path: Path) -> Array:
    """Read a whole photo as 8-bit grey."""
    pixels, _ = decode(path)
    return as_bytes(brightness(pixels))


@dataclass(frozen=True)
class Portrait:
    """A photo of one person, and where their face is."""

    path: Path
    person: str
    landmarks: Array
    """(3, 2), in the upright photo's pixels."""
    is_test: bool
    doubt: str = ""
    """Why its folder does not show who this is, if it does not."""

    def grey(self) -> Array:
        """Read the whole photo as 8-bit grey."""
        return read_grey(self.path)

    def crop(self) -> Array:
        """Read the aligned 96×128 face."""
        return align(self.grey(), self.landmarks)


def crop_all(portraits: list[Portrait]) -> Array:
    """Return every portrait's aligned face in 8 bits: (n, 128, 96)."""
    with thread_pool() as pool:
        crops = progress("Aligning", pool.map(Portrait.crop, portraits), len(portraits))
        return np.stack([as_bytes(crop) for crop in crops])
