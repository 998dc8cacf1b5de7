"""PSNR of each method that the chapter compares, and of the two-layer network.

Regression and the two layers exist only in the chapter, so this runs the chapter's own cells.
"""

import os
from collections.abc import Iterator
from typing import Any
from unittest import mock

import fhlib
from fhlib.classroom import course
from fhlib.images import Array

CELLS = (
    "cell-01",
    "cell-03",
    "cell-20",
    "ridge-code",
    "cell-05",
    "predict-code",
    "train-stub",
    "train-run",
)


def measure(faces: fhlib.FaceSet) -> Iterator[tuple[str, Array]]:
    (chapter,) = (path for path in course.chapters() if path.name.startswith("07"))
    sources = {cell.id: cell.source for cell in course.read(chapter).cells}
    names: dict[str, Any] = {}
    with mock.patch.dict(os.environ, FHLIB_FACES=faces.name):
        for cell in CELLS:
            exec(sources[cell], names)
    yield from names["scores"].items()
    yield "one linear rule", names["linear_scores"]
    yield "two layers", names["progress"][max(names["progress"])]
