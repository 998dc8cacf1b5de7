"""Eigenfaces: the Gaussian prior over whole faces (Liu et al., Eq. 13–14)."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import linalg

from .images import Array, as_grey, flatten, require_count


def _eigenpairs(matrix: Array) -> tuple[Array, Array]:
    """Return a symmetric matrix's eigenvalues, largest first, and its eigenvectors as rows."""
    # In float32, LAPACK's error is as large as the gaps between the later eigenvalues, so two
    # builds of it would keep different eigenfaces.
    values, vectors = linalg.eigh(matrix.astype(float).T, driver="evd", overwrite_a=True)
    return values[::-1], vectors.T[::-1].astype(matrix.dtype)


def _normalise(vector: Array) -> None:
    """Scale a vector in place to length 1, with its largest entry positive so that signs repeat."""
    # A set with mirror images has ties of opposite signs. The first wins, or each machine's
    # rounding would decide.
    sizes = np.abs(vector)
    largest = np.argmax(sizes >= 0.999 * sizes.max())
    vector /= np.copysign(np.linalg.norm(vector), vector[largest])


def _principal_axes(images: Array) -> tuple[Array, Callable[[int], Array]]:
    """Decompose FᵀF, where the rows of F are centred images (n, rows, cols).

    Returns
    -------
    values
        Its eigenvalues, largest first.
    leading
        ``leading(r)`` computes its first r eigenvectors, as (r, rows, cols).
    """
    rows = flatten(images)
    # FFᵀ and FᵀF have the same non-zero eigenvalues, so decompose the smaller one.
    use_gram = len(rows) < rows.shape[1]
    values, vectors = _eigenpairs(rows @ rows.T if use_gram else rows.T @ rows)

    def leading(count: int) -> Array:
        # If v is an eigenvector of FFᵀ, then Fᵀv is one of FᵀF.
        axes = vectors[:count] @ rows if use_gram else vectors[:count].copy()
        for axis in axes:
            _normalise(axis)
        return axes.reshape(count, *images.shape[1:])

    return values, leading


def _with_right_half(left: Array, sign: int) -> Array:
    """Complete the left halves of symmetric (+1) or antisymmetric (−1) eigenfaces."""
    whole = np.concatenate([left, sign * left[..., ::-1]], axis=-1)
    whole /= 2**0.5
    return whole


def _rank_to_keep(
    values: Array, images: int, dtype: np.dtype, rank: int | None, exact: bool
) -> int:
    """Return how many of the eigenvalues to keep: none that is mere rounding error."""
    if rank is not None:
        require_count("rank", rank, 1)
    rounding = 8 * np.finfo(dtype).eps * values.max()
    supported = min(int(np.sum(values > rounding)), images - 1)
    if supported == 0:
        raise ValueError("The images are all the same, so they have no eigenfaces.")
    if rank is not None and rank > supported and exact:
        raise ValueError(
            f"rank={rank} is more than these {images} images support ({supported}). "
            "Lower the rank, or use more faces, samples or jitter."
        )
    return min(rank or supported, supported)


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
    """The diagonal of Λ, (rank,)."""
    total_variance: float
    """The variance of the training images, in the kept directions and all others."""

    @classmethod
    def fit(cls, images: Array, *, rank: int | None = None, exact: bool = True) -> Self:
        """Find μ, B and Λ by principal component analysis (§3.3).

        Parameters
        ----------
        images : (n, rows, cols)
            The training faces.
        rank
            r. By default, all that the images support, which is at most n − 1.
        exact
            If False, a rank that the images cannot support is lowered instead of refused.
        """
        images = as_grey(images)
        if images.ndim != 3 or len(images) < 2:
            raise ValueError(f"Eigenfaces need a stack of two or more images, got {images.shape}.")
        mean = images.mean(axis=0, dtype=np.float64).astype(images.dtype)
        values, leading = _principal_axes(images - mean)
        keep = _rank_to_keep(values, len(images), images.dtype, rank, exact)
        variances = values / (len(images) - 1)
        return cls(mean, leading(keep), variances[:keep], float(variances.sum()))

    @classmethod
    def fit_with_mirrors(
        cls, images: Array, *, rank: int | None = None, exact: bool = True
    ) -> Self:
        """Return what :meth:`fit` finds in the images and their mirror images, four times sooner.

        An image is a symmetric part plus an antisymmetric one, and mirroring negates only the
        second. Over both copies the two are therefore uncorrelated, and each has eigenfaces of
        its own. That makes two problems of half the size, and the work grows as the cube.
        """
        images = as_grey(images)
        if images.ndim != 3 or images.shape[-1] % 2:
            return cls.fit(np.concatenate([images, images[..., ::-1]]), rank=rank, exact=exact)
        count, half = len(images), images.shape[2] // 2
        left, right = images[..., :half], images[..., ::-1][..., :half]
        centre = (left + right).mean(axis=0, dtype=np.float64).astype(images.dtype)
        symmetric_values, symmetric = _principal_axes(left + right - centre)
        antisymmetric_values, antisymmetric = _principal_axes(left - right)

        values = np.concatenate([symmetric_values, antisymmetric_values])
        keep = _rank_to_keep(values, 2 * count, images.dtype, rank, exact)
        order = np.argsort(-values, kind="stable")[:keep]
        is_symmetric = order < len(symmetric_values)
        basis = np.empty((keep, *images.shape[1:]), images.dtype)
        basis[is_symmetric] = _with_right_half(symmetric(is_symmetric.sum()), +1)
        basis[~is_symmetric] = _with_right_half(antisymmetric(keep - is_symmetric.sum()), -1)
        mean = np.hstack([centre, centre[:, ::-1]]) / 2
        variances = values / (2 * count - 1)
        return cls(mean, basis, variances[order], float(variances.sum()))

    @property
    def rank(self) -> int:
        """The number of eigenfaces, r."""
        return len(self.variances)

    def truncate(self, rank: int) -> Self:
        """Keep the ``rank`` leading eigenfaces."""
        require_count("rank", rank, 1, self.rank, "Fit more eigenfaces to go higher.")
        return replace(self, basis=self.basis[:rank], variances=self.variances[:rank])

    def project(self, images: Array) -> Array:
        """Return the coefficients X = Bᵀ(I − μ) of Eq. 13.

        Parameters
        ----------
        images : (..., rows, cols)

        Returns
        -------
        (..., rank)
        """
        return flatten(as_grey(images, shape=self.mean.shape) - self.mean) @ flatten(self.basis).T

    def reconstruct(self, coefficients: Array) -> Array:
        """Return the face BX + μ of Eq. 13.

        Parameters
        ----------
        coefficients : (..., r)
            X. With r below the rank, the leading eigenfaces are used.

        Returns
        -------
        (..., rows, cols)
        """
        coefficients = np.asarray(coefficients, self.basis.dtype)
        return self.mean + np.tensordot(coefficients, self.basis[: coefficients.shape[-1]], 1)

    def __repr__(self) -> str:
        return f"<{self.rank} eigenfaces of shape {self.mean.shape}>"
