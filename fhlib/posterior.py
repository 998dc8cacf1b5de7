"""All the faces that fit one small picture: the global model's Gaussian posterior."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .constraints import GlobalModel, GlobalSolver
from .eigenfaces import Eigenfaces
from .images import Array, Seed, flatten, require_count
from .resample import back_project, downsample, invisible

NULL_SPACE_SHARE = 15 / 16
"""What is left of white noise's variance when each 4 × 4 block's mean is removed."""


def invisible_part(image: Array, *, scale: int = 4) -> Array:
    """Return the part of an image that downsamples to zero, with no block edges added.

    Parameters
    ----------
    image : (..., rows, cols)
    scale
        The side of the camera's blocks, s.

    Returns
    -------
    (..., rows, cols)
        The image minus a smooth one with the same block means: a member of A's null space.

    Examples
    --------
    >>> image = np.random.default_rng(0).random((8, 8))
    >>> bool(np.abs(downsample(invisible_part(image))).max() < 1e-6)
    True
    """
    return invisible(image - back_project(downsample(image, scale=scale), scale=scale), scale)


@dataclass(frozen=True, repr=False)
class Posterior:
    """The distribution of the large face given the small one, at scale 4.

    Its coefficients X are Gaussian, with mean Gy and covariance Λ − GCΛ, where
    G = ΛCᵀ(CΛCᵀ + σ² Id)⁻¹. That mean is Eq. 26 of Liu et al., or Eq. 23 when σ² = 0.
    """

    space: Eigenfaces
    mean: GlobalModel
    """The most probable face, as a function of the small one."""
    leftover: float
    """The variance of the discarded eigenfaces, spread evenly over the null space of A."""
    variance: float = 0
    """σ², the variance of the noise in a small pixel."""

    @classmethod
    def of(cls, space: Eigenfaces, *, variance: float = 0) -> Self:
        """Prepare the posterior for every input at once.

        Parameters
        ----------
        space
            The prior: μ, B and Λ. The hard constraint needs a rank r above M, the number of
            small pixels.
        variance
            σ², in 0–1 units. Zero gives the hard constraint.
        """
        solver = GlobalSolver.of(space)
        pixels = solver.low_mean.size
        if variance == 0:
            require_count("rank", space.rank, pixels + 1, why="With fewer, no freedom is left.")
        leftover = (space.total_variance - space.variances.sum()) / (space.mean.size - pixels)
        return cls(space, solver.freeze(variance=variance), max(float(leftover), 0), variance)

    def sample(self, low: Array, count: int, *, rng: Seed = 0) -> Array:
        """Draw faces from the posterior.

        The model's error on a face drawn from its own prior, and photographed by its own noisy
        camera, is a draw of its error on any face. So we add such errors to the mean.

        Parameters
        ----------
        low : (rows / 4, cols / 4)
            The small face, I_L.
        count
            How many to draw.
        rng
            A seed or a generator.

        Returns
        -------
        (count, rows, cols)
            The faces, unclipped. When σ² = 0, each one downsamples to ``low``.
        """
        require_count("count", count, 1)
        rng = np.random.default_rng(rng)
        draws = rng.standard_normal((count, self.space.rank)) * np.sqrt(self.space.variances)
        prior_faces = self.space.reconstruct(draws)
        leftover = rng.standard_normal(prior_faces.shape, np.float32) * self.leftover**0.5
        photo = downsample(prior_faces)
        photo += rng.standard_normal(photo.shape, np.float32) * self.variance**0.5
        return self.mean(low) + (prior_faces - self.mean(photo)) + invisible(leftover)

    def deviation(self) -> Array:
        """Return each pixel's posterior standard deviation, as (rows, cols), for any input."""
        from_leftover = self.leftover * NULL_SPACE_SHARE
        from_noise = self.variance * np.sum(self.mean.gain**2, axis=0, dtype=np.float64)
        total = from_leftover + from_noise
        for start in range(0, self.space.rank, 250):  # A few eigenfaces at a time saves memory.
            basis = self.space.basis[start : start + 250]
            missed = basis - np.tensordot(flatten(downsample(basis)), self.mean.gain, 1)
            total += np.tensordot(self.space.variances[start : start + 250], missed**2, 1)
        return np.sqrt(total).astype(np.float32)
