"""A prior over small faces, to draw random ones from (Liu et al., §6.2)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg, special

from .eigenfaces import Eigenfaces
from .images import Array, Seed, require_count

FLOOR = 1e-4
"""Added to the diagonal of each covariance, so that a kernel with few faces cannot collapse."""


@dataclass(frozen=True, repr=False)
class FaceMixture:
    """A mixture of Gaussians over the leading eigenface coefficients."""

    space: Eigenfaces
    """The eigenfaces of the small faces."""
    weights: Array
    """(kernels,), heaviest first, summing to one."""
    means: Array
    """(kernels, rank)."""
    factors: Array
    """(kernels, rank, rank): the lower Cholesky factor of each covariance."""

    @classmethod
    def fit(cls, low: Array, *, rank: int = 40, kernels: int = 6, seed: int = 0) -> Self:
        """Estimate the mixture from a stack of small faces, by expectation–maximisation.

        Parameters
        ----------
        low : (n, rows, cols)
            The small training faces, I_L.
        rank, kernels
            The numbers of eigenfaces and of Gaussians. The defaults are those of §6.2.
        seed
            Chooses the clustering from which the iterations start.
        """
        from sklearn.mixture import GaussianMixture  # Slow to import, and only fits need it.

        require_count("kernels", kernels, 1, len(low), "Each needs at least one face.")
        space = Eigenfaces.fit(low, rank=rank)
        mixture = GaussianMixture(kernels, reg_covar=FLOOR, random_state=seed)
        mixture.fit(space.project(low).astype(float))
        order = np.argsort(-mixture.weights_)
        factors = np.linalg.cholesky(mixture.covariances_[order])
        return cls(space, mixture.weights_[order], mixture.means_[order], factors)

    def log_density(self, low: Array) -> Array:
        """Return log Pr(X), where X is a face's coefficients. Higher is more probable.

        Parameters
        ----------
        low : (..., rows, cols)
            A small face, or a stack of them.

        Returns
        -------
        (...)
            One value for each face.
        """
        coefficients = self.space.project(low).reshape(-1, self.space.rank)
        scores = []
        for weight, mean, factor in zip(self.weights, self.means, self.factors):
            whitened = linalg.solve_triangular(factor, (coefficients - mean).T, lower=True)
            log_volume = np.log(np.sqrt(2 * np.pi) * np.diag(factor)).sum()
            scores.append(np.log(weight) - log_volume - np.sum(whitened**2, axis=0) / 2)
        return special.logsumexp(scores, axis=0).reshape(low.shape[:-2])

    def sample(
        self, count: int, *, kernel: int | None = None, temperature: float = 1.0, rng: Seed = 0
    ) -> Array:
        """Draw ``count`` small faces.

        Parameters
        ----------
        kernel
            The kernel to draw from. By default each face picks one, by the weights.
        temperature
            Multiplies the standard deviations: 0 gives a kernel's mean face.

        Returns
        -------
        (count, rows, cols)
            Samples of I_L, clipped to 0–1.
        """
        rng = np.random.default_rng(rng)
        chosen = rng.choice(len(self.weights), count, p=self.weights)
        if kernel is not None:
            require_count("kernel", kernel, 0, len(self.weights) - 1)
            chosen[:] = kernel
        noise = rng.standard_normal((count, self.space.rank, 1))
        coefficients = self.means[chosen] + temperature * (self.factors[chosen] @ noise)[..., 0]
        return self.space.reconstruct(coefficients).clip(0, 1)
