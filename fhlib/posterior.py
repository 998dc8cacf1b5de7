"""All the faces that fit one small picture: the global model's Gaussian posterior."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .constraints import GlobalModel, GlobalSolver
from .eigenfaces import Eigenfaces
from .images import Array, Seed, require_count
from .resample import back_project, downsample, nearest


def invisible_part(image: Array, *, scale: int = 4) -> Array:
    """Return the part of an image that downsamples to zero, with no block edges added.

    >>> image = np.random.default_rng(0).random((8, 8))
    >>> bool(np.abs(downsample(invisible_part(image))).max() < 1e-6)
    True
    """
    rest = image - back_project(downsample(image, scale=scale), scale=scale)
    return rest - nearest(downsample(rest, scale=scale), scale=scale)


@dataclass(frozen=True, repr=False)
class Posterior:
    """The posterior under the hard constraint, at scale 4."""

    space: Eigenfaces
    mean: GlobalModel
    """The most probable face, as a function of the small one."""
    leftover: float
    """The variance of the discarded eigenfaces, shared out over the null space of A."""

    @classmethod
    def of(cls, space: Eigenfaces) -> Self:
        """Prepare the posterior of eigenfaces whose rank exceeds the number of small pixels."""
        solver = GlobalSolver.of(space)
        seen = solver.low_mean.size
        require_count("rank", space.rank, seen + 1, why="With fewer, no freedom is left.")
        leftover = (space.total_variance - space.variances.sum()) / (space.mean.size - seen)
        return cls(space, solver.freeze(), max(float(leftover), 0))

    def sample(self, low: Array, count: int, *, rng: Seed = 0) -> Array:
        """Draw ``count`` faces that all downsample to ``low``, unclipped.

        The model's error on a face drawn from its own prior is a draw of its error on any face.
        """
        rng = np.random.default_rng(rng)
        draws = rng.standard_normal((count, self.space.rank)) * np.sqrt(self.space.variances)
        prior = self.space.reconstruct(draws)
        grain = rng.standard_normal(prior.shape, np.float32) * self.leftover**0.5
        grain -= nearest(downsample(grain))
        return self.mean(low) + (prior - self.mean(downsample(prior))) + grain

    def deviation(self) -> Array:
        """Return each pixel's posterior standard deviation. It is the same for every input."""
        variance = np.full(self.space.mean.shape, self.leftover * 15 / 16)
        for start in range(0, self.space.rank, 250):
            basis = self.space.basis[start : start + 250]
            missed = basis - np.tensordot(
                downsample(basis).reshape(len(basis), -1), self.mean.gain, 1
            )
            variance += np.tensordot(self.space.variances[start : start + 250], missed**2, 1)
        return np.sqrt(variance).astype(np.float32)
