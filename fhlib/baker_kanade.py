"""Baker and Kanade's hallucination: copy gradients from the best-matching training pixels."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.linalg import LinearOperator, cg

from .images import Array, as_bytes, as_float, as_grey, each
from .resample import Camera, bicubic, blur
from .search import Index

LEVELS = 3
PRIOR_WEIGHT = 0.01
"""The weight of the copied gradients against the small pixels."""


def pyramid_features(low: Array) -> list[Array]:
    """Return five features of each pixel, for each level of a Gaussian pyramid.

    They are the Laplacian and, at half weight, the first and second derivatives in x and y.
    Each level counts half as much as the one below. A pixel's *parent structure* is its own
    features with those of the coarser pixels above it.

    Parameters
    ----------
    low : (..., rows, cols)
        I_L: a small grey face, or a stack.

    Returns
    -------
    list of (..., rows / 2^level, cols / 2^level, 5)
    """
    low, levels = as_grey(low), []
    for level in range(LEVELS):
        smooth = blur(low, 1)
        derivatives = [
            ndimage.correlate1d(low, kernel, axis, mode="nearest") / 2
            for kernel in ([-1, 0, 1], [1, -2, 1])
            for axis in (-1, -2)
        ]
        levels.append(np.stack([low - smooth, *derivatives], axis=-1) / 2**level)
        low = smooth[..., ::2, ::2]
    return levels


def gradient_matrix(shape: tuple[int, ...]) -> sparse.csr_array:
    """Return ∇: each pixel's difference to its right neighbour, then to the one below."""
    down, across = (sparse.eye_array(n - 1, n, k=1) - sparse.eye_array(n - 1, n) for n in shape)
    rows, cols = (sparse.eye_array(n) for n in shape)
    return sparse.vstack([sparse.kron(rows, across), sparse.kron(down, cols)], format="csr")


@dataclass(frozen=True, repr=False)
class BakerKanade:
    """Training faces, their pyramids, and the operators of the MAP solve."""

    levels: list[Index]
    faces: Array  # uint8
    scale: int
    shrink: sparse.csr_array  # A
    gradient: sparse.csr_array  # ∇
    laplacian: sparse.dia_array  # ∇ᵀ∇
    prior_weight: float

    @classmethod
    def fit(cls, high: Array, camera: Camera, *, prior_weight: float = PRIOR_WEIGHT) -> Self:
        """Index the parent structures of the training faces.

        Parameters
        ----------
        high : (n, rows, cols)
            The large training faces.
        camera
            A.
        prior_weight
            How much the copied gradients count against the small pixels.
        """
        high = as_grey(high)
        if not prior_weight > 0:
            raise ValueError(f"prior_weight must be positive, got {prior_weight}.")
        levels = [Index.of(features) for features in pyramid_features(camera(high))]
        gradient = gradient_matrix(high.shape[1:])
        laplacian = (gradient.T @ gradient).todia()
        return cls(
            levels, as_bytes(high), camera.scale, camera.matrix, gradient, laplacian, prior_weight
        )

    def sources(self, low: Array) -> Array:
        """Return, for each small pixel, the training face with the nearest parent structure."""
        *finer, total = (index.distances(x) for index, x in zip(self.levels, pyramid_features(low)))
        for distances in reversed(finer):
            for y, x in np.ndindex(2, 2):  # Each of a parent's four children inherits its distance.
                children = distances[y::2, x::2]
                children += total[: children.shape[0], : children.shape[1]]
            total = distances
        return total.argmin(axis=-1)

    def predicted_gradients(self, low: Array) -> Array:
        """Copy each block's gradients from its source, in the order of :func:`gradient_matrix`."""
        source = self.sources(low).repeat(self.scale, axis=0).repeat(self.scale, axis=1)
        y, x = np.ogrid[: source.shape[0], : source.shape[1]]
        here = as_float(self.faces[source, y, x])
        across = as_float(self.faces[source[:, :-1], y, x[:, 1:]]) - here[:, :-1]
        down = as_float(self.faces[source[:-1], y[1:], x]) - here[:-1]
        return np.concatenate([across.ravel(), down.ravel()])

    def _solve(self, low: Array) -> Array:
        """Minimise ‖Ax − low‖² + prior_weight · ‖∇x − predicted‖² by conjugate gradients."""
        start, transposed, weight = bicubic(low, scale=self.scale), self.shrink.T, self.prior_weight
        # The normal equations: (AᵀA + weight · ∇ᵀ∇)x = Aᵀlow + weight · ∇ᵀpredicted.
        normal = LinearOperator(
            self.laplacian.shape,
            lambda x: transposed @ (self.shrink @ x) + weight * (self.laplacian @ x),
            dtype=float,
        )
        target = transposed @ low.ravel() + weight * (
            self.gradient.T @ self.predicted_gradients(low)
        )
        solution, _ = cg(normal, target, start.ravel(), rtol=1e-5)
        return solution.reshape(start.shape).astype(np.float32)

    def __call__(self, low: Array) -> Array:
        """Enlarge a face or a stack, unclipped: (..., rows, cols) grows by the scale."""
        return each(self._solve, as_grey(low, shape=self.levels[0].table.shape[:2]), threads=2)
