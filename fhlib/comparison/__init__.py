"""The one way to score a method: on aligned faces or on whole photos, alone or against another."""

from .scenes import Scene, make_scenes, score_photos
from .scores import Score, paired, rank, table
from .scoring import score

__all__ = ["Scene", "Score", "make_scenes", "paired", "rank", "score", "score_photos", "table"]
