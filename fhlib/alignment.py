"""Locating a small face to a fraction of a pixel (Liu et al., §5).

The six numbers of the affine warp (Eq. 34) are held as the three places in the photo to
which it sends the template's landmarks. That is a linear change of variables, and gives them
all one unit.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ._threads import one_thread
from .eigenfaces import Eigenfaces
from .geometry import (
    LOW_SHAPE,
    LOW_TEMPLATE,
    affine_between,
    as_landmarks,
    eye_distance,
    move,
    pixel_grid,
    transform,
    warp,
)
from .images import Array, Seed, flatten, require_count
from .resample import blur

METRICS = ("ppca", "printed")
INNER_FACE = (
    np.linalg.norm((pixel_grid(LOW_SHAPE) - [11.5, 17.5]) / [9.5, 12], axis=1) <= 1
).reshape(LOW_SHAPE)
"""The m template pixels that count: an ellipse that leaves out hair and background."""


def blend_of(points: Array) -> Array:
    """Write points of the template as weighted sums of its three landmarks.

    An affine map keeps those weights, so W(z, p) is ``blend_of(z) @ p``, and they are also
    ∂W/∂p (Eq. 39).

    Parameters
    ----------
    points : (m, 2)
        Places z on the 24×32 template, as (x, y).

    Returns
    -------
    (m, 3)
        The weights of the left eye, the right eye and the mouth. Each row sums to 1.

    Examples
    --------
    >>> between_the_eyes = LOW_TEMPLATE[:2].mean(axis=0, keepdims=True)
    >>> np.allclose(blend_of(between_the_eyes), [[0.5, 0.5, 0]])
    True
    """
    return transform(affine_between(LOW_TEMPLATE, np.eye(3)), points).astype(np.float32)


BLEND = blend_of(pixel_grid(LOW_SHAPE)[INNER_FACE.ravel()])
"""(m, 3): the landmarks' weights at each pixel of the inner face."""

# Two linear forms of the landmarks that are zero when the warp has no stretch and no shear.
_LINEAR = affine_between(LOW_TEMPLATE, np.eye(6).reshape(6, 3, 2))
_DISTORTION = np.stack([_LINEAR[:, 0, 0] - _LINEAR[:, 1, 1], _LINEAR[:, 0, 1] + _LINEAR[:, 1, 0]])
_FINE, _MARGIN = 3, 8  # Samples to a template pixel, and template pixels around the face.
_DAMPING = 1e-3 * np.eye(6)  # Keeps Eq. 40 solvable where the photo is blank.
SCATTER = (1.0, 1.0, 0.05, 0.06)
"""The deviations of a restart's shift in x and y, its angle and its zoom (Fig. 8)."""


def normalise(pixels: Array) -> tuple[Array, Array]:
    """Give each crop zero mean and unit variance, so that exposure does not matter.

    Parameters
    ----------
    pixels : (..., m)

    Returns
    -------
    crops : (..., m)
    deviations : (..., 1)
        What each was divided by.
    """
    centred = pixels - pixels.mean(axis=-1, keepdims=True)
    deviation = np.sqrt(np.mean(centred**2, axis=-1, keepdims=True) + 1e-8)
    return centred / deviation, deviation


def pixel_changes(slopes: Array, blend: Array = BLEND) -> Array:
    """Return how fast each cropped pixel changes with each parameter: ∇I ∂W/∂p of Eq. 37.

    Parameters
    ----------
    slopes : (2, n, m)
        ∇I at the m pixels of n crops, x first.
    blend : (m, 3)
        ∂W/∂p.

    Returns
    -------
    (n, 6, m)
        The paper's Dᵀ. Its rows are the left eye's x and y, the right eye's, and the mouth's.
    """
    by_crop = slopes.swapaxes(0, 1)[:, None]  # (n, 1, 2, m)
    by_landmark = blend.T[:, None]  # (3, 1, m)
    return (by_crop * by_landmark).reshape(len(by_crop), 6, -1)


@dataclass(frozen=True, repr=False)
class Surroundings:
    """The photo around a first guess, resampled once at the template's scale, with its slopes.

    A search takes some 500 crops. One resampling in advance makes each of them a table look-up.
    Points in it are *local*: in that frame, the guess is the template.
    """

    table: Array
    """(3, rows, cols): the photo I, ∂I/∂x and ∂I/∂y, at three samples to a template pixel."""
    guess: Array
    """(3, 2): the first guess, in the photo's pixels."""

    @classmethod
    def of(cls, grey: Array, guess: Array) -> Self:
        """Cut the surroundings of a face from a photo.

        Parameters
        ----------
        grey : (rows, cols)
            The photo I.
        guess : (3, 2)
            Left eye, right eye and mouth, as (x, y) in its pixels.
        """
        guess = as_landmarks(guess)
        shape = tuple((n + 2 * _MARGIN) * _FINE for n in LOW_SHAPE)
        fine = warp(grey, affine_between((LOW_TEMPLATE + _MARGIN) * _FINE, guess), shape)
        # A large face has detail that the small training faces lack, so blur that away.
        shrink = float(eye_distance(guess) / eye_distance(LOW_TEMPLATE))
        fine = blur(fine, 0.4 * _FINE * np.sqrt(max(1 - shrink**-2, 0)))
        down, across = np.gradient(fine, 1 / _FINE)
        return cls(np.stack([fine, across, down]), guess)

    def to_photo(self, local: Array) -> Array:
        """Map local points (..., n, 2) to the photo's pixels."""
        return transform(affine_between(LOW_TEMPLATE, self.guess), local)

    def to_local(self, points: Array) -> Array:
        """Undo :meth:`to_photo`."""
        return transform(affine_between(self.guess, LOW_TEMPLATE), points)

    def sample(self, local: Array, blend: Array = BLEND) -> tuple[Array, Array]:
        """Take n crops through the warp of Eq. 34.

        Parameters
        ----------
        local : (n, 3, 2)
            Where each crop puts the eyes and mouth: the paper's p.
        blend : (m, 3)
            The template pixels z to take, from :func:`blend_of`. By default, the inner face.

        Returns
        -------
        pixels : (n, m)
            I(W(z, p)).
        slopes : (2, n, m)
            ∇I at the same places, x first.
        """
        _, rows, cols = self.table.shape
        x, y = (np.moveaxis(local, -1, 0).astype(np.float32) + _MARGIN) * _FINE @ blend.T
        x, y = x.clip(0, cols - 1), y.clip(0, rows - 1)
        col, row = np.rint(x), np.rint(y)
        nearest = flatten(self.table).take((row * cols + col).astype(np.intp), axis=1)
        value, slopes = nearest[0], nearest[1:]
        # Interpolate to first order, from the nearest sample and its gradient.
        return value + (slopes[0] * (x - col) + slopes[1] * (y - row)) / _FINE, slopes


@dataclass(frozen=True, repr=False)
class Aligner:
    """A Gaussian model of the small inner face, and the search for its most probable crop.

    Its Σ⁻¹ is ``flat``·Id + B·diag(``weights``)·Bᵀ.
    """

    mean: Array
    """(m,): μ."""
    basis: Array
    """(rank, m): Bᵀ, the paper's small eigenfaces as rows."""
    weights: Array
    """(rank,): the diagonal of Λ⁻¹, less ``flat``."""
    flat: float
    """The inverse variance of what lies outside the eigenspace. It is 0 in Eq. 41."""
    stiffness: float
    tether: float

    @classmethod
    def fit(
        cls,
        low: Array,
        *,
        rank: int = 10,
        metric: str = "ppca",
        stiffness: float = 3000,
        tether: float = 8,
    ) -> Self:
        """Learn μ and Σ⁻¹ of Eq. 35.

        Parameters
        ----------
        low : (faces, 32, 24)
            Aligned small faces.
        rank
            The number of eigenfaces, which the paper leaves open.
        metric
            ``"printed"`` is Eq. 41. It ignores what lies outside the eigenspace,
            so give it a rank of 80 or more. ``"ppca"`` (probabilistic PCA) gives those
            directions their mean variance, and aligns as well with 10.
        stiffness
            The weight of a penalty on squared stretch and shear. The paper has none.
        tether
            The same for a landmark's squared distance from the first guess.
        """
        if metric not in METRICS:
            raise ValueError(f"Unknown metric {metric!r}. Choose from: {', '.join(METRICS)}.")
        crops, _ = normalise(low[:, INNER_FACE])
        space = Eigenfaces.fit(crops[:, None], rank=rank)
        leftover = (space.total_variance - space.variances.sum()) / (space.mean.size - rank)
        flat = float(1 / leftover) if metric == "ppca" else 0.0
        weights = (1 / space.variances - flat).astype(np.float32)
        return cls(space.mean[0], flatten(space.basis), weights, flat, stiffness, tether)

    def _products(self, rows: Array) -> Array:
        """Return rows · Σ⁻¹ · rowsᵀ for a stack (n, k, m), without forming the m × m matrix."""
        inside = (rows.reshape(-1, rows.shape[-1]) @ self.basis.T).reshape(*rows.shape[:-1], -1)
        return self.flat * (rows @ rows.mT) + (inside * self.weights) @ inside.mT

    def _prior(self, local: Array) -> tuple[Array, Array]:
        """Return each warp's offset d from the guess (n, 6), and the matrix P of its penalty dᵀPd."""
        penalty = self.stiffness * _DISTORTION.T @ _DISTORTION + self.tether * np.eye(6)
        return (local - LOW_TEMPLATE).reshape(-1, 6), penalty

    def crop(self, around: Surroundings, local: Array) -> Array:
        """Return I(W(z, p)) on the inner face, normalised: (n, m) for landmarks (n, 3, 2)."""
        return normalise(around.sample(local)[0])[0]

    def linearise(self, around: Surroundings, local: Array) -> tuple[Array, Array]:
        """Return :meth:`crop` (n, m), and its derivative by p (n, 6, m): Eq. 37."""
        pixels, slopes = around.sample(local)
        crop, deviation = normalise(pixels)
        changes = pixel_changes(slopes)
        # Normalising cancels any change of brightness or of contrast, so project both out of D.
        changes -= changes.mean(axis=-1, keepdims=True)
        contrast_changes = changes @ crop[..., None] / crop.shape[-1]
        changes -= contrast_changes * crop[:, None]
        return crop, changes / deviation[..., None]

    def cost(self, around: Surroundings, local: Array) -> Array:
        """Say how unlike an aligned face each of n crops is: Eq. 35, plus the warp's penalty.

        Parameters
        ----------
        around
            The photo near the face.
        local : (n, 3, 2)
            Where each crop puts the eyes and mouth: the paper's p.

        Returns
        -------
        (n,)
            The paper's J.
        """
        error = self.crop(around, local) - self.mean
        offset, penalty = self._prior(local)
        return self._products(error[:, None])[:, 0, 0] + np.sum(offset @ penalty * offset, axis=-1)

    def step(self, around: Surroundings, local: Array) -> Array:
        """Take one Lucas–Kanade step (Eq. 40) from each of n starts.

        Parameters
        ----------
        around
            The photo near the face, with its slopes ∇I.
        local : (n, 3, 2)
            Where each start puts the eyes and mouth: the paper's p.

        Returns
        -------
        (n, 3, 2)
            p + Δp (Eq. 36).
        """
        crop, changes = self.linearise(around, local)
        error = self.mean - crop
        # With μ − crop as a seventh row under Dᵀ, one product holds both sides of Eq. 40.
        products = self._products(np.concatenate([changes, error[:, None]], axis=1))
        hessian = products[:, :6, :6]  # DᵀΣ⁻¹D
        descent = products[:, :6, 6]  # DᵀΣ⁻¹(μ − crop)
        # The warp's penalty is quadratic in p already, so it adds to both with no approximation.
        offset, penalty = self._prior(local)
        hessian = hessian + penalty + _DAMPING
        descent = descent - offset @ penalty
        return local + np.linalg.solve(hessian, descent[..., None]).reshape(-1, 3, 2)

    def search(
        self,
        around: Surroundings,
        *,
        rounds: int = 4,
        starts: int = 20,
        steps: int = 6,
        rng: Seed = 0,
    ) -> Array:
        """Run Lucas–Kanade from random starts, and keep the result of least cost (Fig. 8).

        Parameters
        ----------
        around
            The photo near the face.
        rounds
            The paper's n iterations. Each draws its starts around the best result so far.
        starts
            Its m samples in each round. The first is that best result itself.
        steps
            Lucas–Kanade steps from each start.

        Returns
        -------
        (3, 2)
            p*, as local landmarks.
        """
        require_count("starts", starts, 1)
        rng = np.random.default_rng(rng)
        best, least = LOW_TEMPLATE, np.inf
        for _ in range(rounds):
            draws = rng.normal(0, SCATTER, (starts, 4))
            draws[0] = 0
            local = move(best, shift=draws[:, :2], angle=draws[:, 2], zoom=1 + draws[:, 3])
            for _ in range(steps):
                local = self.step(around, local)
            costs = self.cost(around, local)
            if costs.min() < least:
                best, least = local[costs.argmin()], costs.min()
        return best

    def __call__(self, grey: Array, guess: Array, *, rng: Seed = 0) -> Array:
        """Align one face: all of §5.

        Parameters
        ----------
        grey : (rows, cols)
            The photo I.
        guess : (3, 2)
            Rough landmarks, as (x, y) in its pixels.

        Returns
        -------
        (3, 2)
            The landmarks, in the same pixels.
        """
        around = Surroundings.of(grey, guess)
        with one_thread():
            return around.to_photo(self.search(around, rng=rng))
