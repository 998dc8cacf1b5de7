"""Exact nearest-neighbour search, with a separate set of examples at each image position."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .images import Array

PILE = 6


def _pick(values: Array, indices: Array) -> Array:
    """``np.take_along_axis`` on the last axis, but several times faster."""
    starts = np.arange(0, values.size, values.shape[-1]).reshape(*values.shape[:-1], 1)
    return values.take(indices + starts)


def smallest(distances: Array, count: int) -> tuple[Array, Array]:
    """Return the indices and values of the ``count`` smallest along the last axis, in order."""
    *positions, total = distances.shape
    piles = total // PILE
    if piles < 4 * count:
        best = np.argpartition(distances, count - 1)[..., :count]
    else:
        # Deal the examples into piles. The winners must lie in the piles with the smallest
        # minima, or among the few left over, and a minimum is far quicker than a partition.
        minima = distances[..., : piles * PILE].reshape(*positions, PILE, piles).min(axis=-2)
        chosen = np.argpartition(minima, count - 1)[..., :count, None] + piles * np.arange(PILE)
        spare = np.broadcast_to(np.arange(piles * PILE, total), (*positions, total % PILE))
        shortlist = np.concatenate([chosen.reshape(*positions, -1), spare], axis=-1)
        ranks = np.argpartition(_pick(distances, shortlist), count - 1)[..., :count]
        best = _pick(shortlist, ranks)
    values = _pick(distances, best)
    order = values.argsort()
    return _pick(best, order), _pick(values, order)


@dataclass(frozen=True, repr=False)
class Index:
    """Keys laid out so that one matrix product measures the distance to them all."""

    table: Array  # (*positions, key size + 1, examples); the extra row is the squared length

    @classmethod
    def of(cls, keys: Array) -> Self:
        """Index keys of shape ``(examples, *positions, key size)``. There may be no positions."""
        table = np.empty((*keys.shape[1:-1], keys.shape[-1] + 1, len(keys)), np.float32)
        table[..., :-1, :] = np.moveaxis(keys, 0, -1)
        table[..., -1, :] = np.moveaxis(np.einsum("...k,...k", keys, keys), 0, -1)
        return cls(table)

    def __len__(self) -> int:
        return self.table.shape[-1]

    @property
    def keys(self) -> Array:
        """The keys, as they were given."""
        return np.moveaxis(self.table[..., :-1, :], -1, 0)

    def distances(self, query: Array) -> Array:
        """Return squared distances (..., examples) from queries (..., key size)."""
        # ‖k − q‖² = (−2q, 1)·(k, ‖k‖²) + ‖q‖²
        probe = np.concatenate(
            [-2 * query, np.ones_like(query[..., :1])], axis=-1, dtype=np.float32
        )
        shared = self.table.ndim == 2
        distances = probe @ self.table if shared else (probe[..., None, :] @ self.table)[..., 0, :]
        distances += np.sum(query**2, axis=-1, keepdims=True)
        return distances
