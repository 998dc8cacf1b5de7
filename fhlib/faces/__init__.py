"""Face sets: aligned 96×128 faces, split so that no person is in both halves."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np

from .._cache import cached
from ..downloads import folder_of, is_downloaded, manifest
from ..images import Array, as_float
from .portraits import LANDMARK_COLUMNS, Portrait, crop_all

NAMED_SETS = ("orl", "congress", "fairface", "london")


@dataclass(frozen=True, repr=False)
class FaceSet:
    """Faces of shape (n, 128, 96), and the name of the person in each."""

    name: str
    train: Array
    test: Array
    train_people: Array
    test_people: Array
    portraits: Sequence[Portrait] = ()
    """The photos behind the faces."""
    skipped: dict[str, str] = field(default_factory=dict)
    """For a folder: each photo, subfolder or link that was left out, and why."""

    @classmethod
    def split(cls, name: str, faces: Array, people: Array, is_test: Array, **more: object) -> Self:
        """Make a set from faces, their people, and a flag for each test face."""
        return cls(name, faces[~is_test], faces[is_test], people[~is_test], people[is_test], **more)  # type: ignore[arg-type]

    def validation(self, fold: int = 0) -> Self:
        """Hold out a fifth of the training people as the test half. Tune settings on this."""
        held_out = np.isin(self.train_people, np.unique(self.train_people)[fold::5])
        return self.split(f"{self.name} (validation)", self.train, self.train_people, held_out)

    def examples(self, count: int) -> Array:
        """Return ``count`` test faces, going round the people before any is shown twice."""
        if len(self.test) == 0:
            raise ValueError(f"{self.name} has no test faces. A set needs at least two people.")
        people = self.test_people
        turn = [np.count_nonzero(people[:i] == person) for i, person in enumerate(people)]
        return self.test[np.resize(np.argsort(turn, kind="stable"), count)]

    def __repr__(self) -> str:
        train, test = (len(set(people)) for people in (self.train_people, self.test_people))
        return (
            f"<{self.name}: {len(self.train)} training faces of {train} people, "
            f"{len(self.test)} test faces of {test} others>"
        )


def load_faces(source: str | Path | None = None) -> FaceSet:
    """Load a face set.

    Parameters
    ----------
    source
        ``"orl"`` (embedded), ``"congress"``, ``"fairface"``, ``"london"``, or a folder of photos.
        The default is the variable ``FHLIB_FACES``, or else ORL. Nothing is ever downloaded here.

    Examples
    --------
    >>> load_faces("orl")
    <orl: 350 training faces of 35 people, 50 test faces of 5 others>
    """
    source = source or os.environ.get("FHLIB_FACES") or "orl"
    skipped: dict[str, str] = {}
    if isinstance(source, str) and source in NAMED_SETS:
        portraits = _named_portraits(source)
        crops = cached(crop_all, portraits)
    elif (folder := Path(source).expanduser()).is_dir():
        from .folders import read_folder  # Only folders need the finder, which is slow to import.

        portraits, crops, skipped = read_folder(folder)
    else:
        raise ValueError(
            f"{str(source)!r} is not a folder or a face set ({', '.join(NAMED_SETS)})."
        )
    people = np.array([portrait.person for portrait in portraits])
    is_test = np.array([portrait.is_test for portrait in portraits])
    return FaceSet.split(
        str(source), as_float(crops), people, is_test, portraits=portraits, skipped=skipped
    )


def _named_portraits(name: str) -> list[Portrait]:
    if not is_downloaded(name):
        raise FileNotFoundError(
            f"The {name} faces are not on this machine. Run: fhlib download {name}"
        )
    folder = folder_of(name)
    return [
        Portrait(
            folder / row["file"],
            row["person"],
            np.array([float(row[column]) for column in LANDMARK_COLUMNS]).reshape(3, 2),
            row["split"] == "test",
        )
        for row in manifest(name)
    ]
