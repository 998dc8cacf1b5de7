"""Results measured on Congress and shipped as numbers, for questions that ORL cannot settle."""

import json
from dataclasses import dataclass

import numpy as np

from .._storage import RESULTS
from ..images import Array
from ..metrics import mean_interval


@dataclass(frozen=True, repr=False)
class StoredScores:
    """Scores of the Congress test people. ``scores[label]`` has one value for each person."""

    rows: dict[str, Array]

    def __getitem__(self, label: str) -> Array:
        if label not in self.rows:
            raise KeyError(f"Nothing is stored as {label!r}. There is: {', '.join(self.rows)}.")
        return self.rows[label]

    def paired(self, first: str, second: str) -> tuple[float, float]:
        """Return by how much ``first`` exceeds ``second``, and the 95% margin over people."""
        differences = self[first] - self[second]
        return mean_interval(differences, np.arange(len(differences)))

    def __repr__(self) -> str:
        return f"<stored Congress scores: {', '.join(self.rows)}>"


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
    rows = json.loads(files[chapter].read_text(encoding="utf-8"))
    return StoredScores({label: np.array(values) for label, values in rows.items()})
