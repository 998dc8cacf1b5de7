"""The patch Markov network, which adds local detail to a smooth face (Liu et al., §3.4)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .eigenfaces import Eigenfaces
from .images import GREY, Array, as_grey, flatten, require_count
from .patches import OVERLAP, blend, cut, pad, windows
from .propagation import Grid, propagate
from .resample import blur, low_shape
from .search import Index, smallest

KEY_SIZE = 8
"""Principal components kept of each key."""
CANDIDATES = 20
"""Candidate patches at each node, as in the paper."""
ROUNDS = 4
"""Rounds of messages. More lower the energy a little further, but do not raise the PSNR."""
AGREEMENT = 1.0
"""The weight of the overlaps' energy against the keys'."""


def mid_band(smooth: Array, *, scale: int = 4) -> Array:
    """Return a face minus its Gaussian blur (Eq. 29), with σ = 2 at scale 4.

    Parameters
    ----------
    smooth : (..., rows, cols)
        I_H^g: a smooth face, or a stack.
    scale
        s. The blur's σ is s / 2.

    Returns
    -------
    (..., rows, cols)
        The paper's I_M^g.
    """
    smooth = as_grey(smooth)
    return smooth - blur(smooth, scale / 2)


def key_patches(smooth: Array, *, scale: int = 4) -> Array:
    """Return the patches of the mid band, by which residues are looked up.

    A face (..., rows, cols) gives (..., rows / s, cols / s, s + 2, s + 2).
    """
    return cut(mid_band(smooth, scale=scale), scale=scale)


def squared_distances(one: Array, other: Array) -> Array:
    """Return ‖a − b‖² from each of k strips (..., k, rows, cols) to each of k others: (..., k, k).

    Written as ‖a‖² − 2a·b + ‖b‖², all the pairs take one matrix product.
    """
    one, other = flatten(one), flatten(other)
    distances = one @ np.ascontiguousarray(-2 * other.mT)
    distances += np.vecdot(one, one)[..., :, None]
    distances += np.vecdot(other, other)[..., None, :]
    return distances


def _in_grey_levels(residues: Array) -> Array:
    """Round residues to int8, which takes a quarter of the memory."""
    return np.rint(residues / GREY).clip(-127, 127).astype(np.int8)


@dataclass(frozen=True, repr=False)
class Candidates:
    """The k candidate residue patches at each node, the best match first."""

    patches: Array
    """(rows, cols, k, size, size)."""
    distances: Array
    """(rows, cols, k): the squared distance between each one's key and the query's (Eq. 32)."""

    def grid(self, agreement: float = AGREEMENT) -> Grid:
        """Return the energies of Eq. 30: −log φ (Eq. 32) and −log ψ (Eq. 33).

        Parameters
        ----------
        agreement
            σ_φ² / σ_ψ²: the weight of the overlaps against the keys.
        """
        if not 0 <= agreement < np.inf:
            raise ValueError(f"agreement must be zero or positive, got {agreement}.")
        # The overlap of each patch with its right neighbour, and with the one below.
        left, right = self.patches[:, :-1, ..., -OVERLAP:], self.patches[:, 1:, ..., :OVERLAP]
        upper, lower = self.patches[:-1, ..., -OVERLAP:, :], self.patches[1:, ..., :OVERLAP, :]
        across = agreement * squared_distances(left.mT, right.mT)
        down = agreement * squared_distances(upper, lower)
        return Grid(self.distances, across, down)

    def with_mirrored(self, other: "Candidates", count: int) -> "Candidates":
        """Keep the best ``count`` of these and of ``other``, found for the face's mirror image."""
        patches = np.concatenate([self.patches, other.patches[:, ::-1, ..., ::-1]], axis=2)
        distances = np.concatenate([self.distances, other.distances[:, ::-1]], axis=2)
        best, distances = smallest(distances, count)
        y, x, _ = np.indices(best.shape, sparse=True)  # type: ignore[misc]
        return Candidates(patches[y, x, best], distances)

    def residue(self, labels: Array) -> Array:
        """Return I_H^l, made of the candidate that ``labels`` (rows, cols) picks at each node."""
        y, x = np.indices(labels.shape)
        return blend(self.patches[y, x, labels])

    def mean_residue(self) -> Array:
        """Return the detail image made of the mean of all the candidates at each node."""
        return blend(self.patches.mean(axis=2))


@dataclass(frozen=True, repr=False)
class MarkovNetwork:
    """Training residues, and a short key for each of their patches.

    Whole keys and patches would take 375 MB for 1,700 examples. Keys are therefore cut to
    their leading principal components, and residues stay images, in whole grey levels.
    """

    key_space: Eigenfaces
    index: Index
    residues: Array  # (examples, rows × scale + 2, cols × scale + 2), int8
    scale: int
    mirrors: bool = False
    """Whether the examples' mirror images are candidates too. They need no memory: to search them
    for a face is to search the examples for its mirror image."""

    @classmethod
    def fit(cls, smooth: Array, truth: Array, *, scale: int = 4, key_size: int = KEY_SIZE) -> Self:
        """Store what each smooth face lacks, under the keys of its mid band.

        Parameters
        ----------
        smooth, truth : (n, rows, cols)
            Each example's smooth face, and its true one. Their difference is the paper's Y_H^l.
        scale
            s. There is a node for each s × s block.
        key_size
            Principal components kept of each key.
        """
        smooth, truth = as_grey(smooth), as_grey(truth)
        if truth.ndim != 3 or smooth.shape != truth.shape:
            raise ValueError(f"Expected two stacks alike, got {smooth.shape} and {truth.shape}.")
        rows, cols = low_shape(truth.shape, scale)
        size = scale + OVERLAP
        require_count("key_size", key_size, 1, size**2)
        sample = key_patches(smooth[:: max(len(smooth) // 50, 1)], scale=scale)
        key_space = Eigenfaces.fit(sample.reshape(-1, size, size), rank=key_size, exact=False)
        keys = np.empty((len(truth), rows, cols, key_space.rank), np.float32)
        residues = np.empty((len(truth), *pad(truth[0]).shape), np.int8)
        for start in range(0, len(truth), 32):  # All the patches at once would fill the memory.
            part = slice(start, start + 32)
            keys[part] = key_space.project(key_patches(smooth[part], scale=scale))
            residues[part] = _in_grey_levels(pad(truth[part] - smooth[part]))
        return cls(key_space, Index.of(keys), residues, scale)

    def _keys(self, smooth: Array) -> Array:
        """Return one smooth face's short keys: (rows, cols, key size)."""
        shape = tuple(side - OVERLAP for side in self.residues.shape[1:])
        if (smooth := as_grey(smooth, shape=shape)).ndim != 2:
            raise ValueError(f"Expected one face of shape {shape}, got a stack {smooth.shape}.")
        return self.key_space.project(key_patches(smooth, scale=self.scale))

    def distances(self, smooth: Array) -> Array:
        """Return the squared key distance to every stored example at each node: (rows, cols, n)."""
        return self.index.distances(self._keys(smooth))

    def candidates(self, smooth: Array, *, count: int = CANDIDATES) -> Candidates:
        """Find Ω(m, n) of Eq. 31: each node's best-matching patches from the same position.

        Parameters
        ----------
        smooth : (rows, cols)
            I_H^g.
        count
            k. It replaces the paper's tolerance ε, which would leave some nodes with none.
        """
        require_count("candidates", count, 1, len(self.residues) * (1 + self.mirrors))
        found = self._search(smooth, count)
        if self.mirrors:
            return found.with_mirrored(self._search(np.fliplr(smooth), count), count)
        return found

    def _search(self, smooth: Array, count: int) -> Candidates:
        """Find the nearest keys at each node, and cut those examples' residues at that node."""
        examples, distances = self.index.nearest(self._keys(smooth), min(count, len(self.index)))
        y, x, _ = np.indices(examples.shape, sparse=True)  # type: ignore[misc]
        patches = windows(self.residues, self.scale)[examples, y, x]
        return Candidates(patches * np.float32(GREY), distances)

    def __call__(
        self,
        smooth: Array,
        *,
        count: int = CANDIDATES,
        rounds: int = ROUNDS,
        agreement: float = AGREEMENT,
    ) -> Array:
        """Return the I_H^l that maximises Eq. 30, for one smooth face (rows, cols)."""
        candidates = self.candidates(smooth, count=count)
        return candidates.residue(propagate(candidates.grid(agreement), rounds=rounds)[-1])
