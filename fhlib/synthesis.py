"""A prior over small faces, to draw random ones from (Liu et al., §6.2)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .eigenfaces import Eigenfaces
from .images import Array, Seed, require_count


@dataclass(frozen=True, repr=False)
class FaceMixture:
    """A mixture of Gaussians over the leading eigenface coefficients."""

    space: Eigenfaces
    weights: Array  # (kernels,), heaviest first
    means: Array  # (kernels, rank)
    factors: Array  # (kernels, rank, rank): Cholesky factors of the covariances

    @classmethod
    def fit(cls, low: Array, *, rank: int = 40, kernels: int = 6, seed: int = 0) -> Self:
        """Estimate the mixture from a stack of small faces, by expectation–maximisation."""
        from sklearn.mixture import GaussianMixture  # Slow to import, and only fits need it.

        space = Eigenfaces.fit(low, rank=rank)
        mixture = GaussianMixture(kernels, reg_covar=1e-4, random_state=seed)
        mixture.fit(space.project(low).astype(float))
        order = np.argsort(-mixture.weights_)
        factors = np.linalg.cholesky(mixture.covariances_[order])
        return cls(space, mixture.weights_[order], mixture.means_[order], factors)

    def sample(
        self, count: int, *, kernel: int | None = None, temperature: float = 1.0, rng: Seed = 0
    ) -> Array:
        """Draw ``count`` small faces, from one kernel or from all by their weights.

        ``temperature`` multiplies the standard deviations: 0 gives a kernel's mean face.
        """
        rng = np.random.default_rng(rng)
        chosen = rng.choice(len(self.weights), count, p=self.weights)
        if kernel is not None:
            require_count("kernel", kernel, 0, len(self.weights) - 1)
            chosen[:] = kernel
        noise = rng.standard_normal((count, self.space.rank, 1))
        coefficients = self.means[chosen] + temperature * (self.factors[chosen] @ noise)[..., 0]
        return self.space.reconstruct(coefficients).clip(0, 1)
