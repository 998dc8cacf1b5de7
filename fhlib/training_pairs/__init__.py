"""Pairs of small and large faces to train on, degraded as photos really are."""

from typing import NamedTuple

from ..images import Array
from .cameras import degrade

__all__ = ["Batch", "degrade"]


class Batch(NamedTuple):
    """Stacks of examples. Aligned faces need only the first two."""

    low: Array
    high: Array
    landmarks: Array | None = None
    trust: Array | None = None
    """The position map's strength: 1 for an aligned face, and less in a photo."""
    inside: Array | None = None
    large: Array | None = None
    """For a soft face, the damaged picture that ``low`` was shrunk from. Otherwise bicubic."""
