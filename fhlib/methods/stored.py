"""Results shipped as numbers, for questions that ORL's five test people cannot settle."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from .._storage import RESULTS
from ..images import Array
from ..metrics import mean_interval


@dataclass(frozen=True, repr=False)
class StoredScores:
    """Scores of one set of people. ``scores[label]`` has one value for each person."""

    rows: dict[str, Array]

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read a JSON file that maps each label to a list of scores."""
        rows = json.loads(path.read_text(encoding="utf-8"))
        return cls({label: np.array(values) for label, values in rows.items()})

    def __getitem__(self, label: str) -> Array:
        if label not in self.rows:
            raise KeyError(f"Nothing is stored as {label!r}. There is: {', '.join(self.rows)}.")
        return self.rows[label]

    def paired(self, first: str, second: str) -> tuple[float, float]:
        """Return by how much ``first`` exceeds ``second``, and the 95% margin over people."""
        differences = self[first] - self[second]
        return mean_interval(differences, np.arange(len(differences)))

    def __repr__(self) -> str:
        return f"<stored scores: {', '.join(self.rows)}>"


def congress_scores(chapter: str) -> StoredScores:
    """Return what a chapter's study measured on Congress, with no download and no fitting.

    ``python benchmarks/congress.py CHAPTER`` measures it again.

    Parameters
    ----------
    chapter
        The chapter's two digits.

    Examples
    --------
    >>> lead, margin = congress_scores("00").paired("hard", "bicubic")
    >>> lead > margin > 0
    True
    """
    files = {path.stem.removeprefix("congress_"): path for path in RESULTS.glob("congress_*.json")}
    if chapter not in files:
        raise ValueError(f"No scores are stored for {chapter!r}. Choose from: {sorted(files)}.")
    return StoredScores.read(files[chapter])


def cross_validation_scores() -> StoredScores:
    """Return each method's PSNR for ORL's 35 training people, from five-fold cross-validation.

    ``python benchmarks/cross_validation.py`` measures it again.
    """
    return StoredScores.read(RESULTS / "orl_cross_validation.json")
