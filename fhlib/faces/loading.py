"""Loading a named face set, or a folder of photos."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

import numpy as np

from .._cache import PUBLIC, cached
from ..downloads import NAMED_SETS, folder_of, is_downloaded, manifest
from ..images import as_bytes, as_float, checksum
from ..resample import downsample
from .identity import remember
from .portraits import LANDMARK_COLUMNS, Portrait, crop_all
from .sets import FaceSet

_DEFAULT: ContextVar[FaceSet | None] = ContextVar("default faces", default=None)


@contextmanager
def default_faces(faces: FaceSet | None) -> Iterator[None]:
    """Make ``load_faces()`` return these faces, for the length of a block."""
    token = _DEFAULT.set(faces or _DEFAULT.get())
    try:
        yield
    finally:
        _DEFAULT.reset(token)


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
    if not source and (default := _DEFAULT.get()):
        return default
    source = source or os.environ.get("FHLIB_FACES") or "orl"
    name, own = str(source), source not in NAMED_SETS
    if not own:
        portraits, skipped = _named_portraits(name), dict[str, str]()
        crops = cached(crop_all, portraits, public=True)
    elif (folder := Path(source).expanduser()).is_dir():
        from .folders import read_folder  # Only folders need the finder, which is slow to import.

        portraits, crops, skipped = read_folder(folder)
    else:
        raise ValueError(f"{name!r} is not a folder or a face set ({', '.join(NAMED_SETS)}).")
    remember(name, portraits, crops, own=own)
    people = np.array([portrait.person for portrait in portraits])
    is_test = np.array([portrait.is_test for portrait in portraits])
    faces = FaceSet.split(
        name, as_float(crops), people, is_test, portraits=portraits, skipped=skipped
    )
    if not own:  # Samples are drawn for the small test faces, so those may be cached too.
        small = [*downsample(faces.test), *downsample(faces.test, scale=8)]
        PUBLIC.update(checksum(as_bytes(face)) for face in [*crops, *small])
    return faces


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
