"""The global face: the likeliest one that agrees with the small pixels (Liu et al., §3.3).

:class:`GlobalSolver` takes any linear camera. For an aligned face that is the block average. For
a face in a photo it is a :class:`PhotoCamera`, and :class:`PhotoSolver` adds a model of the noise.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import fft, linalg, sparse

from .eigenfaces import Eigenfaces
from .geometry import SHAPE, TEMPLATE, affine_between, pixel_grid, rescale, transform
from .images import GREY, Array, as_grey, flatten
from .resample import Camera, blur

_LEAST_VARIANCE = 1e-13
"""Replaces σ² = 0, as a share of the small face's variance. It changes only a system that
is singular, which happens near r = M, and gives that one the limit σ → 0."""

PHOTO_RANK = 500
"""The most eigenfaces that are used on a photo. The covariance K stands for all the others."""
RESIDUAL_VARIANCE = 500 * GREY**2
"""K's variance in each pixel."""
RESIDUAL_LENGTH = 3
"""The distance, in the photo's pixels, over which K's correlation falls by a factor of e."""
NOISE_LEVELS = np.geomspace(2.5, 40, 17, dtype=np.float32) * GREY
"""The σ that a photo may have. JPEG's errors are smooth and go undetected, so it is never 0."""
CONTRASTS = np.geomspace(1 / 32, 8, 17, dtype=np.float32)
"""The factors k by which a face's variance may differ from the training faces'."""
FREEDOM = 4
"""The degrees of freedom of Student's t."""


def _offsets(low: Array, low_mean: Array) -> Array:
    """Return I_L − Aμ, the right side of Eq. 16, as (..., M)."""
    return flatten(as_grey(low, shape=low_mean.shape) - low_mean)


@dataclass(frozen=True, repr=False)
class GlobalModel:
    """The solution for one rank and one σ², multiplied out into a single linear map."""

    mean: Array
    """μ, (rows, cols)."""
    low_mean: Array
    """Aμ."""
    gain: Array
    """(M, rows, cols): what each small pixel adds to the large face."""

    def __call__(self, low: Array) -> Array:
        """Return the global face I_H^g (..., rows, cols) for a small face or a stack, unclipped."""
        faces = np.tensordot(_offsets(low, self.low_mean), self.gain, 1)
        faces += self.mean
        return faces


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
    def of(cls, space: Eigenfaces, camera: Callable[[Array], Array] | None = None) -> Self:
        """Prepare for a camera; by default, the 4 × 4 box average.

        Parameters
        ----------
        space
            μ, B and Λ.
        camera
            A, which gives C = AB: any linear function of a large face, or of a stack.
        """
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
        low_rank = len(seen) < seen.shape[1]
        system = seen @ seen.T if low_rank else seen.T @ seen
        system[np.diag_indices_from(system)] += max(variance, _LEAST_VARIANCE * system.trace())
        factor = np.linalg.cholesky(system).T, False
        solved = linalg.cho_solve(
            factor, seen @ offsets.T if low_rank else offsets.T, check_finite=False
        )
        return (solved if low_rank else seen @ solved).T * deviations

    def coefficients(self, low: Array, *, rank: int | None = None, variance: float = 0) -> Array:
        """Return the most probable coefficients: Eq. 26, or at σ² = 0 Eq. 23 or Eq. 27.

        Parameters
        ----------
        low : (small rows, small cols) or (n, small rows, small cols)
            I_L.
        rank
            r. By default, every eigenface.
        variance
            σ².

        Returns
        -------
        (r,) or (n, r)
            X*.
        """
        offsets = _offsets(low, self.low_mean)
        solved = self._solve(offsets.reshape(-1, offsets.shape[-1]), rank, variance)
        return solved.reshape(*offsets.shape[:-1], solved.shape[-1])

    def __call__(self, low: Array, *, rank: int | None = None, variance: float = 0) -> Array:
        """Return the global face BX* + μ (Eq. 13), unclipped. See :meth:`coefficients`."""
        return self.space.reconstruct(self.coefficients(low, rank=rank, variance=variance))

    def freeze(self, *, rank: int | None = None, variance: float = 0) -> GlobalModel:
        """Solve once for every input, at one r and σ², so that each face costs one product."""
        responses = self._solve(np.eye(self.low_mean.size), rank, variance)
        basis = self.space.basis[: responses.shape[1]]
        gain = np.tensordot(responses.astype(basis.dtype), basis, 1)
        return GlobalModel(self.space.mean, self.low_mean, gain)


def _interpolation_matrix(points: Array) -> sparse.csr_array:
    """Return the (n, N) matrix that reads the template bilinearly at n points, repeating the edge."""
    rows, cols = SHAPE
    x, y = points.clip(0, [cols - 1, rows - 1]).T
    left, top = np.minimum(x.astype(int), cols - 2), np.minimum(y.astype(int), rows - 2)
    across, down = x - left, y - top
    weights = [(1 - across) * (1 - down), across * (1 - down), (1 - across) * down, across * down]
    pixels = (top * cols + left)[:, None] + [0, 1, cols, cols + 1]
    row_starts = 4 * np.arange(len(points) + 1)
    return sparse.csr_array(
        (np.column_stack(weights).ravel(), pixels.ravel(), row_starts), (len(points), rows * cols)
    )


@dataclass(frozen=True, repr=False)
class PhotoCamera:
    """The A that takes a face on the 96×128 template to a photo's own pixels.

    It warps the face to its place in the enlarged photo, and then shrinks that. So the photo is
    never resampled. With the landmarks of ``LOW_TEMPLATE``, it is the aligned camera.
    """

    matrix: sparse.csr_array
    """A: a row for each pixel of the photo, and a column for each pixel of the template."""
    coverage: Array
    """(rows, cols): 1 on the face, falling to nearly 0 where the template ends."""

    @classmethod
    def of(cls, landmarks: Array, camera: Camera) -> Self:
        """Place the template in a photo.

        Parameters
        ----------
        landmarks : (3, 2)
            In the photo's pixels.
        camera
            What shrinks the enlarged photo to the photo.
        """
        to_template = affine_between(rescale(landmarks, camera.scale), TEMPLATE)
        warp = _interpolation_matrix(transform(to_template, pixel_grid(camera.shape)))
        places = transform(affine_between(landmarks, TEMPLATE), pixel_grid(camera.low_shape))
        half = np.subtract(SHAPE[::-1], 1) / 2
        radius = np.linalg.norm(places / half - 1, axis=1).reshape(camera.low_shape)
        coverage = np.interp(radius, [0.8, 1], [1, 0.001])
        return cls((camera.matrix @ warp).astype(np.float32), coverage.astype(np.float32))

    def __call__(self, faces: Array) -> Array:
        """Photograph a face (128, 96), or a stack (n, 128, 96)."""
        pixels = (self.matrix @ flatten(faces).T).T
        return pixels.reshape(*faces.shape[:-2], *self.coverage.shape)


def _dct(images: Array) -> Array:
    return fft.dctn(images, axes=(-2, -1), norm="ortho")


def residual_spectrum(shape: tuple[int, ...]) -> Array:
    """Return the variance of each DCT coefficient, where correlation is exp(−distance / length)."""
    down, across = (np.pi * np.arange(side, dtype=np.float32) / side for side in shape)
    power = (1 + RESIDUAL_LENGTH**2 * (down[:, None] ** 2 + across**2)) ** -1.5
    return RESIDUAL_VARIANCE * power / power.mean()


def relative_noise(offsets: Array, face_variances: Array, coverage: float) -> Array:
    """Estimate the noise's variance at each frequency, divided by the face's contrast k.

    White noise σ² and k are chosen by marginal likelihood. Print dots are not white: they make
    peaks in the spectrum. So the likelihood is Student's t, which a few peaks do not sway, and
    the noise is then raised wherever the power is over twice the expected.

    Parameters
    ----------
    offsets : (rows, cols)
        The DCT of I_L − Aμ. Its coefficients are taken as independent, each with the variance
        k · ``face_variances`` + ``coverage`` · σ².
    face_variances : (rows, cols)
    coverage
        The share of the noise's variance that fading the photo's rim has left.

    Returns
    -------
    (rows, cols)
    """
    contrast, white = (grid.reshape(-1, 1, 1) for grid in np.meshgrid(CONTRASTS, NOISE_LEVELS**2))
    variances = contrast * face_variances + coverage * white
    misfit = (FREEDOM + 1) * np.log(1 + offsets**2 / ((FREEDOM - 2) * variances))
    best = np.argmin(np.sum(np.log(variances) + misfit, axis=(1, 2)))
    excess = blur(offsets**2 / variances[best], 1.5)  # The power found, over that expected.
    return np.maximum(excess / 2, 1) * white[best] / contrast[best]


@dataclass(frozen=True, repr=False)
class PhotoSolver:
    """The global face for a photo's own pixels.

    A photo can have more pixels than the eigenfaces can meet. So its pixels get the covariance
    CΛCᵀ + K + σ² Id, where K is a smooth random residual. The DCT makes K + σ² Id diagonal.
    Dividing by its deviations leaves white noise of variance 1, and Eq. 26 applies as it stands.
    """

    space: Eigenfaces
    soft: bool
    """Whether σ is estimated for each face. Otherwise it is 0, and every pixel is kept."""

    @classmethod
    def of(cls, space: Eigenfaces, *, soft: bool) -> Self:
        """Keep the leading eigenfaces, in the types and the memory order that make A·B quick."""
        basis = np.ascontiguousarray(np.moveaxis(space.basis[:PHOTO_RANK], 0, -1))
        variances = space.variances[:PHOTO_RANK].astype(np.float32)
        return cls(replace(space, basis=np.moveaxis(basis, -1, 0), variances=variances), soft)

    def __call__(self, photo: Array, camera: PhotoCamera) -> tuple[Array, Array]:
        """Solve for one face.

        Parameters
        ----------
        photo : (rows, cols)
            I_L: the grey pixels around the face.
        camera
            A.

        Returns
        -------
        face : (128, 96)
            I_H^g, on the template.
        denoised : (rows, cols)
            The photo without its estimated noise.
        """
        solver = GlobalSolver.of(self.space, lambda faces: _dct(camera.coverage * camera(faces)))
        observed, residual = _dct(camera.coverage * photo), residual_spectrum(photo.shape)
        noise = np.zeros_like(residual)
        if self.soft:
            coverage = float(np.mean(camera.coverage**2))
            variances = np.sum(solver.seen**2, axis=0).reshape(photo.shape) + coverage * residual
            noise = relative_noise(observed - solver.low_mean, variances, coverage)
        deviations = np.sqrt(residual + noise)
        whitened = GlobalSolver(
            self.space, solver.low_mean / deviations, solver.seen / deviations.ravel()
        )
        face = whitened(observed / deviations, variance=1)
        # What the face leaves unexplained is residual plus noise. A Wiener filter finds the noise.
        unexplained = _dct(photo - camera(face))
        return face, photo - fft.idctn(unexplained * noise / (residual + noise), norm="ortho")
