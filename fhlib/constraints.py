"""The global face: the likeliest one that agrees with the small pixels (Liu et al., §3.3)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg

from .eigenfaces import Eigenfaces
from .images import Array, flatten
from .resample import Camera


@dataclass(frozen=True, repr=False)
class GlobalModel:
    """The solution for one rank and one σ², multiplied out into a single linear map."""

    mean: Array
    low_mean: Array
    gain: Array  # (M, rows, cols): what each small pixel adds to the large face

    def __call__(self, low: Array) -> Array:
        """Return the global face, unclipped."""
        return self.mean + np.tensordot(flatten(low - self.low_mean), self.gain, 1)


@dataclass(frozen=True, repr=False)
class GlobalSolver:
    """Eigenfaces together with what the camera sees of them, ready for any rank and σ².

    ``variance`` below is σ², the variance of the noise in each small pixel, in 0–1 units.
    Zero gives the hard constraint when the rank is at least M, the number of small pixels,
    and the least-squares limit of Eq. 27 when it is less.
    """

    space: Eigenfaces
    low_mean: Array
    """Aμ."""
    seen: Array
    """(CΛ^½)ᵀ, of shape (rank, M): each eigenface shrunk, times its standard deviation."""

    @classmethod
    def of(cls, space: Eigenfaces, camera: Camera | None = None) -> Self:
        """Prepare for a camera; by default, the 4 × 4 box average."""
        camera = camera or Camera.box(space.mean.shape)
        seen = flatten(camera(space.basis)) * np.sqrt(space.variances)[:, None]
        return cls(space, camera(space.mean), seen)

    def _solve(self, offsets: Array, rank: int | None, variance: float) -> Array:
        if not 0 <= variance < np.inf:
            raise ValueError(f"variance must be zero or positive, got {variance}.")
        deviations = np.sqrt((self.space if rank is None else self.space.truncate(rank)).variances)
        seen = self.seen[: len(deviations)]
        # Eq. 26 is an r × r system. For r ≥ M, the equal form ΛCᵀ(CΛCᵀ + σ²I)⁻¹ is smaller,
        # and at σ = 0 it is the hard constraint of Eq. 23.
        few = len(seen) < seen.shape[1]
        system = seen @ seen.T if few else seen.T @ seen
        system[np.diag_indices_from(system)] += variance
        try:
            factor = np.linalg.cholesky(system).T, False
        except np.linalg.LinAlgError:
            raise ValueError(
                f"With rank={len(seen)} the small pixels cannot be met exactly. "
                "Give a positive variance, or use more varied faces."
            ) from None
        solved = linalg.cho_solve(
            factor, seen @ offsets.T if few else offsets.T, check_finite=False
        )
        return (solved if few else seen @ solved).T * deviations

    def coefficients(self, low: Array, *, rank: int | None = None, variance: float = 0) -> Array:
        """Return the most probable X for a small face, or for each of a stack (n, rows, cols)."""
        return self._solve(flatten(low - self.low_mean), rank, variance)

    def __call__(self, low: Array, *, rank: int | None = None, variance: float = 0) -> Array:
        """Return the global face BX + μ, unclipped."""
        return self.space.reconstruct(self.coefficients(low, rank=rank, variance=variance))

    def freeze(self, *, rank: int | None = None, variance: float = 0) -> GlobalModel:
        """Solve once for every possible input, so that each face costs one product."""
        responses = self._solve(np.eye(self.low_mean.size), rank, variance)
        basis = self.space.basis[: responses.shape[1]]
        gain = np.tensordot(responses.astype(basis.dtype), basis, 1)
        return GlobalModel(self.space.mean, self.low_mean, gain)
