"""Eigenfaces: the Gaussian prior over whole faces (Liu et al., Eq. 13–14)."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import linalg

from .images import Array, flatten, require_count


@dataclass(frozen=True, repr=False)
class Eigenfaces:
    """The principal components of a stack of images.

    Examples
    --------
    >>> images = np.random.default_rng(0).random((5, 4, 3), dtype=np.float32)
    >>> space = Eigenfaces.fit(images)
    >>> space.rank, np.allclose(space.reconstruct(space.project(images)), images, atol=1e-5)
    (4, True)
    """

    mean: Array
    """μ, of shape (rows, cols)."""
    basis: Array
    """The columns of B as images, (rank, rows, cols): orthonormal, largest variance first."""
    variances: Array
    """The diagonal of Λ."""
    total_variance: float
    """The variance of the training images, in the kept directions and all others."""

    @classmethod
    def fit(cls, images: Array, *, rank: int | None = None, exact: bool = True) -> Self:
        """Find the ``rank`` leading components; by default, all that the images support.

        With ``exact=False``, a rank that they cannot support is lowered instead of refused.
        """
        if images.ndim != 3 or len(images) < 2:
            raise ValueError(f"Eigenfaces need a stack of two or more images, got {images.shape}.")
        if rank is not None:
            require_count("rank", rank, 1)
        mean = images.mean(axis=0, dtype=np.float64).astype(images.dtype)
        centred = flatten(images - mean)
        # XXᵀ and XᵀX have the same non-zero eigenvalues, so decompose the smaller one.
        few_images = len(centred) < centred.shape[1]
        gram = centred @ centred.T if few_images else centred.T @ centred
        values, vectors = linalg.eigh(gram, driver="evd", overwrite_a=True, check_finite=False)
        rounding = 8 * np.finfo(values.dtype).eps * values[-1]
        supported = min(int(np.sum(values > rounding)), len(images) - 1)
        if supported == 0:
            raise ValueError("The images are all the same, so they have no eigenfaces.")
        if rank is not None and rank > supported and exact:
            raise ValueError(
                f"rank={rank} is more than these {len(images)} images support ({supported}). "
                "Lower the rank, or use more faces, samples or jitter."
            )
        keep = min(rank or supported, supported)
        leading = np.ascontiguousarray(vectors[:, ::-1][:, :keep].T)
        basis = leading @ centred if few_images else leading
        for vector in basis:  # Unit length, with the largest pixel positive so signs repeat.
            vector /= np.copysign(np.linalg.norm(vector), vector[np.abs(vector).argmax()])
        variances = values[::-1].astype(np.float64) / (len(images) - 1)
        return cls(mean, basis.reshape(keep, *mean.shape), variances[:keep], float(variances.sum()))

    @property
    def rank(self) -> int:
        """The number of eigenfaces, r."""
        return len(self.variances)

    def truncate(self, rank: int) -> Self:
        """Keep the ``rank`` leading eigenfaces."""
        require_count("rank", rank, 1, self.rank, "Fit more eigenfaces to go higher.")
        return replace(self, basis=self.basis[:rank], variances=self.variances[:rank])

    def project(self, images: Array) -> Array:
        """Return the coefficients X = Bᵀ(I − μ)."""
        return flatten(images - self.mean) @ flatten(self.basis).T

    def reconstruct(self, coefficients: Array) -> Array:
        """Return the face BX + μ. Fewer coefficients than the rank use the leading eigenfaces."""
        coefficients = np.asarray(coefficients, self.basis.dtype)
        return self.mean + np.tensordot(coefficients, self.basis[: coefficients.shape[-1]], 1)

    def __repr__(self) -> str:
        return f"<{self.rank} eigenfaces of shape {self.mean.shape}>"
