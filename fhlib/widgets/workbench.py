"""One photo and all that has been done to it: the state of chapter 09's app, with no widgets."""

import io
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Self

import numpy as np

from ..batch.pictures import crop_scale
from ..enhancing import SCALES, Enhancement, Window, choose_scale, window_of
from ..finding import Face, find_faces, measure
from ..images import Array
from ..methods import Model
from ..photos import photo_bytes
from ..photos.decoding import decode
from ..photos.encoding import save
from ..photos.metadata import Metadata
from ..photos.zooming import true_pixels

FACE_ONLY = 0
"""In place of a scale: save the selected face, and not the whole photo."""
_JPEG_BLOCK = 8
_MARGIN = 4
"""As far as a slider moves a landmark."""


@dataclass(eq=False)
class Workbench:
    """A photo and its faces. They are numbered from 1, and each keeps its number."""

    name: str
    photo: Array
    metadata: Metadata
    scale: int
    found: dict[int, Face]
    """Each face as the finder placed it."""
    faces: dict[int, Face]
    """Each face as the user has corrected it."""
    dropped: list[int] = field(default_factory=list)
    selected: int | None = None

    @classmethod
    def of(cls, name: str, pixels: Array, metadata: Metadata) -> Self:
        """Find the faces in a photo's true pixels, and select the first."""
        photo, zoom = true_pixels(photo_bytes(pixels))
        metadata = metadata.enlarged(1 / zoom.factor)
        found = dict(enumerate(find_faces(photo), 1))
        scale, first = choose_scale(photo.shape), min(found, default=None)
        return cls(name, photo, metadata, scale, found, dict(found), selected=first)

    @classmethod
    def open(cls, file: Path | io.BytesIO) -> Self:
        """Read a file, or an upload that has a ``name``."""
        return cls.of(Path(file.name).name, *decode(file))

    def kept(self) -> dict[int, Face]:
        """Return the faces that have not been dropped."""
        return {number: face for number, face in self.faces.items() if number not in self.dropped}

    def scales(self) -> list[int]:
        """List the scales at which the whole photo can be saved."""
        return [scale for scale in SCALES if scale <= choose_scale(self.photo.shape)]

    def add(self, box: Sequence[float]) -> None:
        """Add and select the face in an (x, y, width, height). A known face keeps its number."""
        # No head is this wide, so the rest of the photo is not searched again.
        (face,) = find_faces(self.photo, boxes=[box], smallest=2 * max(self.photo.shape) + 6)
        same = (
            number
            for number, known in self.found.items()
            if np.linalg.norm((known.landmarks - face.landmarks).mean(0)) < face.eye_distance / 2
        )
        self.selected = number = next(same, len(self.found) + 1)
        self.found[number] = self.faces[number] = face
        self.dropped = [other for other in self.dropped if other != number]

    def select(self, number: int) -> None:
        """Select a face, or else the nearest in number that has not been dropped."""
        self.selected = min(self.kept(), key=lambda kept: abs(kept - number - 0.1), default=None)

    def drop(self, number: int) -> None:
        """Leave a face as it is in the photo."""
        if number in self.kept():
            self.dropped.append(number)
            self.select(number)

    def undo_drop(self) -> None:
        """Bring back the face that was dropped last, with its corrections."""
        if self.dropped:
            self.selected = self.dropped.pop()

    def window(self, number: int) -> Window:
        """Return the part of the photo round a face. It stays put under a nudge."""
        return window_of(self.found[number], self.photo.shape)

    def _surroundings(self, number: int) -> tuple[Array, int, int]:
        """Return a face's window with a margin, and its left and top. It is quick to work on."""
        rows, cols = window = self.window(number)
        # The network knows where JPEG's blocks lie by counting from the corner.
        top, left = (max(span.start - _MARGIN, 0) // _JPEG_BLOCK * _JPEG_BLOCK for span in window)
        return self.photo[top : rows.stop + _MARGIN, left : cols.stop + _MARGIN], left, top

    def nudge(self, number: int, nudges: Array) -> None:
        """Move a face's landmarks by (3, 2) pixels from where they were found."""
        part, *corner = self._surroundings(number)
        landmarks = self.found[number].landmarks + nudges
        self.faces[number] = replace(measure(part, landmarks - corner), landmarks=landmarks)

    def preview(self, number: int, model: Model) -> Array:
        """Return a face's window, enhanced from its surroundings alone."""
        rows, cols = window = self.window(number)
        part, left, top = self._surroundings(number)
        face = replace(self.faces[number], landmarks=self.faces[number].landmarks - [left, top])
        inner = np.s_[rows.start - top : rows.stop - top, cols.start - left : cols.stop - left]
        return Enhancement.of(part, [face], model, scale=crop_scale(window)).enlarge(inner)

    def suggested_name(self) -> str:
        """Return an unused name, in the style of ``fhlib enhance``, for what :meth:`save` writes."""
        ending = f"face{self.selected or 0:02}" if self.scale == FACE_ONLY else f"x{self.scale}"
        names = (f"{self.name}{f'-{n}' if n > 1 else ''}.{ending}.png" for n in count(1))
        return next(name for name in names if not os.path.lexists(name))

    def save(self, path: Path, model: Model) -> str:
        """Write the enlarged photo, or the selected face, and say what was written."""
        if self.scale != FACE_ONLY:
            faces, window, scale, what = list(self.kept().values()), None, self.scale, self.name
        elif self.selected:
            faces, window = [self.faces[self.selected]], self.window(self.selected)
            scale, what = crop_scale(window), f"face {self.selected} of {self.name}"
        else:
            raise ValueError("No face is selected. Add one, or save the whole photo.")
        result = Enhancement.of(self.photo, faces, model, scale=scale).enlarge(window)
        save(path, result, self.metadata.enlarged(scale))
        enhanced = counted(sum(face.status == "enhanced" for face in faces))
        size = f"{result.shape[1]}×{result.shape[0]} pixels"
        return (
            f"Wrote {path.resolve()}: {what} at {size}, with {enhanced} enhanced by {model.method}."
        )


def counted(faces: int) -> str:
    """Return a number of faces in words."""
    return {0: "no face", 1: "1 face"}.get(faces, f"{faces} faces")
