"""One photo and all that has been done to it: the state of chapter 09's app, with no widgets."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np
from PIL import Image

from ..enhancing import MAX_ENLARGED, SCALE, Enhancement, Window, window_of
from ..finding import Face, find_faces
from ..geometry import rescale
from ..images import Array
from ..methods import Model
from ..photos import photo_bytes
from ..photos.decoding import decode
from ..photos.encoding import save
from ..photos.metadata import Metadata
from ..photos.zooming import true_pixels
from ..plots import ORANGE, outline, thumbnail

PANEL = (240, 290)
"""The most pixels across and down of each picture in a comparison."""
_JPEG_BLOCK = 8
_MARGIN = 2


@dataclass(eq=False)
class Mark:
    """A face as it was found, and how far the user has moved each of its landmarks."""

    found: Array
    nudges: Array = field(default_factory=lambda: np.zeros((3, 2)))

    @property
    def face(self) -> Face:
        return Face(self.found + self.nudges)

    @property
    def frame(self) -> list[float]:
        """(x, y, width, height) of a square round the head, from the photo's top left corner."""
        landmarks = self.face.landmarks
        side = 2.2 * np.linalg.norm(landmarks - np.roll(landmarks, 1, axis=0), axis=1).mean()
        return [*(landmarks.mean(axis=0) + 0.5 - side / 2).tolist(), float(side), float(side)]


@dataclass(eq=False)
class Workbench:
    """A photo, its faces, and which of them is selected. A new photo gets a new workbench."""

    name: str
    photo: Array
    metadata: Metadata
    marks: list[Mark]
    notes: list[str]
    selected: int = 0

    @classmethod
    def of(cls, name: str, pixels: Array, metadata: Metadata) -> Self:
        """Find the faces in a photo's true pixels."""
        photo, zoom = true_pixels(photo_bytes(pixels))
        faces = find_faces(photo)
        marks = [Mark(face.landmarks) for face in faces]
        notes: list[str] = []
        return cls(name, photo, metadata.enlarged(1 / zoom.factor), marks, notes)

    @classmethod
    def open(cls, file: Path | io.BytesIO) -> Self:
        """Read a file, or an upload that has a ``name``."""
        return cls.of(Path(file.name).name, *decode(file))

    @property
    def mark(self) -> Mark:
        """The selected face."""
        return self.marks[self.selected]

    @property
    def is_huge(self) -> bool:
        """Whether only a face can be saved, and not the whole photo."""
        return self.photo.shape[0] * self.photo.shape[1] > MAX_ENLARGED

    def add(self, box: Sequence[float]) -> None:
        """Add and select the face in an (x, y, width, height). It replaces a mark of the same face."""
        # No head is this wide, so the rest of the photo is not searched again.
        (face,) = find_faces(self.photo, boxes=[box], smallest=2 * max(self.photo.shape) + 6)
        apart = [np.linalg.norm((mark.found - face.landmarks).mean(axis=0)) for mark in self.marks]
        if apart and min(apart) < face.eye_distance / 2:
            self.selected = int(np.argmin(apart))
            self.marks[self.selected] = Mark(face.landmarks)
        else:
            self.selected = len(self.marks)
            self.marks.append(Mark(face.landmarks))

    def drop(self) -> None:
        """Forget the selected face."""
        del self.marks[self.selected]
        self.selected = max(min(self.selected, len(self.marks) - 1), 0)
        self.notes = [note for note in self.notes if not note.startswith("Face")]  # Renumbered.

    def nudge(self, nudges: Array) -> None:
        """Move the selected face's landmarks from where they were found, if they remain a face's."""
        Face(self.mark.found + nudges)
        self.mark.nudges = nudges

    def _around(self) -> Window:
        """Return the part of the photo round the selected face. It stays put under a nudge."""
        return window_of(Face(self.mark.found), self.photo.shape)

    def _preview(self, model: Model) -> Array:
        """Enhance the selected face from its surroundings alone, quickly enough for a slider."""
        rows, cols = self._around()
        # The network knows where JPEG's blocks lie by counting from the corner.
        top, left = (span.start // _JPEG_BLOCK * _JPEG_BLOCK for span in (rows, cols))
        part = self.photo[top : rows.stop + _MARGIN, left : cols.stop + _MARGIN]
        face = Face(self.mark.face.landmarks - [left, top])
        window = np.s_[rows.start - top : rows.stop - top, cols.start - left : cols.stop - left]
        return Enhancement.of(part, [face], model).enlarge(window)

    def marked(self) -> tuple[str, Array]:
        """Return a titled panel of the selected face's pixels, with its landmarks."""
        rows, cols = window = self._around()
        pixels, zoom = thumbnail(self.photo[window], PANEL)
        triangle = rescale(self.mark.face.landmarks - [cols.start, rows.start], zoom)
        return "your pixels", outline(pixels, (triangle, ORANGE))

    def results(self, *models: Model) -> list[tuple[str, Array]]:
        """Return a titled panel of each model's result, the size of :meth:`marked`."""
        if self.mark.face.status != "enhanced":
            return []
        size = self.marked()[1].shape[1::-1]
        return [
            (model.method, np.asarray(Image.fromarray(self._preview(model)).resize(size)))
            for model in models
        ]

    def suggested_name(self) -> str:
        """Return the name that ``fhlib enhance`` would give to what :meth:`save` writes."""
        return f"{self.name}.{f'face{self.selected + 1:02}' if self.is_huge else 'x4'}.png"

    def save(self, path: Path, model: Model) -> str:
        """Write the enlarged photo, or the selected face of a huge one, and say what was written."""
        if not self.is_huge:
            faces, what = [mark.face for mark in self.marks], self.name
            result = Enhancement.of(self.photo, faces, model).enlarge()
        elif self.marks and self.mark.face.status == "enhanced":
            faces, what = [self.mark.face], f"face {self.selected + 1} of {self.name}"
            result = Enhancement.of(self.photo, faces, model).enlarge(self._around())
        else:
            raise ValueError(
                f"{self.name} is over 4 megapixels, so only an enhanced face can be saved. "
                "Select one or add one."
            )
        save(path, result, self.metadata.enlarged(SCALE))
        count = sum(face.status == "enhanced" for face in faces)
        how = f"{counted(count)} enhanced by {model.method}" if count else "no face enhanced"
        size = f"{result.shape[1]}×{result.shape[0]} pixels"
        return f"Wrote {path.resolve()}: {what} at {size}, with {how}."


def counted(faces: int) -> str:
    """Return a number of faces in words."""
    return {0: "no face", 1: "1 face"}.get(faces, f"{faces} faces")
