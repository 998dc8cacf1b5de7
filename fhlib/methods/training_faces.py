"""The faces that a method learns from."""

from pathlib import Path

from numpy.typing import ArrayLike

from ..faces import FaceSet, load_faces
from ..images import Array, as_grey, as_image

Faces = FaceSet | ArrayLike | None
"""A face set, a stack of aligned training faces, or None for ``load_faces()``."""


def training_faces(faces: Faces) -> tuple[Array, str]:
    """Return the stack (n, rows, cols) to learn from, and a name for it."""
    faces = load_faces() if faces is None else faces
    if isinstance(faces, str | Path):
        raise ValueError(f"Expected faces, got a name. Pass fhlib.load_faces({str(faces)!r}).")
    if not isinstance(faces, FaceSet):
        train = as_image(as_grey(faces))
        if train.ndim != 3 or len(train) == 0:
            raise ValueError(f"Expected a stack of faces (n, rows, cols), got shape {train.shape}.")
        return train, f"{len(train)} faces"
    if len(faces.train) == 0:
        raise ValueError(f"{faces.name} has no training split. Fit on another set and test on it.")
    return as_image(faces.train), faces.name
