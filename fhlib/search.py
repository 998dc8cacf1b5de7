"""Exact nearest-neighbour search, with a separate set of examples at each image position.

Measuring the distance to every example and sorting is too slow for a slider. So :class:`Index`
gets all the distances from one matrix product, and :func:`smallest` rules out most examples
before it sorts.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .images import Array, require_count


def _upper_bound(distances: Array, count: int) -> Array:
    """Return, for each row of distances, a value that its ``count`` smallest cannot exceed.

    Split the row into groups, and take each group's minimum. The ``count``-th smallest minimum
    has ``count`` distances at or below it, so it is such a value. It is also tight, since few of
    the smallest share a group, and a minimum is far quicker than a sort.
    """
    rows, total = distances.shape
    groups = min(6 * count, total)
    grouped = distances[:, : total - total % groups].reshape(rows, total // groups, groups)
    return np.partition(grouped.min(axis=1), count - 1)[:, count - 1, None]


def _sort_shortlist(distances: Array, shortlisted: Array, count: int) -> Array:
    """Return the flat indices (rows, count) of each row's smallest, among those shortlisted."""
    places = np.flatnonzero(shortlisted)
    lengths = np.bincount(places // distances.shape[1], minlength=len(distances))[:, None]
    if lengths.min(initial=count) < count:
        raise ValueError("The distances hold NaN. Do the images?")
    # The rows' shortlists differ in length. Fill each up with infinity, so one sort does them all.
    shape = (len(distances), lengths.max(initial=count))
    table = np.full(shape, np.inf, np.promote_types(distances.dtype, np.float32))
    table[np.arange(table.shape[1]) < lengths] = np.nan_to_num(distances.take(places))
    starts = lengths.cumsum(axis=0) - lengths
    return places[starts + table.argsort()[:, :count]]


def smallest(distances: Array, count: int) -> tuple[Array, Array]:
    """Return the indices and values of the ``count`` smallest distances, nearest first.

    Parameters
    ----------
    distances : (..., examples)
    count
        k, at most the number of examples.

    Returns
    -------
    indices, values : (..., k)

    Examples
    --------
    >>> smallest(np.array([5.0, 1.0, 3.0]), 2)
    (array([1, 2]), array([1., 3.]))
    """
    *positions, total = distances.shape
    require_count("count", count, 1, total)
    rows = distances.reshape(-1, total)
    shortlisted = rows <= _upper_bound(rows, count)
    best = _sort_shortlist(rows, shortlisted, count).reshape(*positions, count)
    return best % total, rows.take(best)


@dataclass(frozen=True, repr=False)
class Index:
    """Keys laid out so that one matrix product measures the distance to them all.

    The squared distance from a query q to a key k is ‖k‖² − 2q·k + ‖q‖². Store each key's ‖k‖²
    as one more of its numbers, and the first two terms are a dot product with (−2q, 1).
    """

    table: Array
    """(..., key size + 1, examples). Examples come last, so a search reads memory in order."""

    @classmethod
    def of(cls, keys: Array) -> Self:
        """Index some keys.

        Parameters
        ----------
        keys : (examples, ..., key size)
            Any middle axes are positions, each with examples of its own.
        """
        table = np.empty((*keys.shape[1:-1], keys.shape[-1] + 1, len(keys)), np.float32)
        table[..., :-1, :] = np.moveaxis(keys, 0, -1)
        table[..., -1, :] = np.einsum("...ke,...ke->...e", table[..., :-1, :], table[..., :-1, :])
        return cls(table)

    def __len__(self) -> int:
        return self.table.shape[-1]

    @property
    def keys(self) -> Array:
        """The keys, as they were given."""
        return np.moveaxis(self.table[..., :-1, :], -1, 0)

    def _without_query_norm(self, query: Array) -> Array:
        """Return ‖k‖² − 2q·k for every key: (..., examples)."""
        ones = np.ones_like(query[..., :1])
        extended = np.concatenate([-2 * query, ones], axis=-1, dtype=np.float32)
        if self.table.ndim == 2:  # Every query has the same examples.
            return extended @ self.table
        return (extended[..., None, :] @ self.table)[..., 0, :]

    def distances(self, query: Array) -> Array:
        """Return squared distances (..., examples) from queries (..., key size)."""
        distances = self._without_query_norm(query)
        distances += np.sum(query**2, axis=-1, keepdims=True)
        return distances

    def nearest(self, query: Array, count: int) -> tuple[Array, Array]:
        """Return ``smallest(self.distances(query), count)``: indices and distances, (..., k)."""
        # ‖q‖² is the same for every example, so only the nearest need it added.
        best, distances = smallest(self._without_query_norm(query), count)
        distances += np.sum(query**2, axis=-1, keepdims=True)
        return best, distances
