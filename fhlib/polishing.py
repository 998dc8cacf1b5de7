"""A last correction to a face's landmarks, learned by regression. This goes beyond the papers.

Alignment finds the most face-like crop, which pulls an unusual face towards the average one.
Regression is instead trained to find the landmarks themselves.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .alignment import Surroundings, normalise
from .geometry import LOW_TEMPLATE
from .images import Array, Seed


def _features(around: Surroundings, local: Array) -> Array:
    """The normalised inner face, and the strength of its edges, which holds for any colouring."""
    pixels, slopes = around.sample(local)
    face, deviation = normalise(pixels)
    return np.concatenate([face, *(1.5 * np.sqrt(np.abs(slopes / deviation)))], axis=-1)


@dataclass(frozen=True, repr=False)
class Polisher:
    """A linear map from a slightly misplaced inner face to the move that would place it."""

    mean: Array
    weights: Array  # (features, 6)

    @classmethod
    def fit(cls, low: Array, *, ridge: float = 0.1, rng: Seed = 0) -> Self:
        """Learn from a stack of aligned 24×32 faces, by misplacing each a few times."""
        rng = np.random.default_rng(rng)
        errors = rng.normal(0, 0.3, (len(low), 20, 3, 2)) + rng.normal(0, 0.2, (len(low), 20, 1, 2))
        views = [
            _features(Surroundings.of(face, LOW_TEMPLATE), LOW_TEMPLATE + error)
            for face, error in zip(low, errors)
        ]
        seen = np.concatenate(views).astype(float)
        mean = seen.mean(axis=0)
        seen -= mean
        gram = seen.T @ seen + ridge * len(seen) * np.eye(len(mean))
        return cls(mean, np.linalg.solve(gram, -seen.T @ errors.reshape(-1, 6)))

    def __call__(self, grey: Array, landmarks: Array, *, rounds: int = 4) -> Array:
        """Correct landmarks that are already within about a pixel of the truth."""
        around, local = Surroundings.of(grey, landmarks), LOW_TEMPLATE[None]
        for _ in range(rounds):
            seen = _features(around, local)
            local = local + ((seen - self.mean) @ self.weights).reshape(3, 2)
        return around.to_photo(local[0])
