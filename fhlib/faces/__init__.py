"""Face sets: aligned 96×128 faces, split so that no person is in both halves."""

from ..downloads import NAMED_SETS
from .loading import load_faces
from .sets import FaceSet

__all__ = ["NAMED_SETS", "FaceSet", "load_faces"]
