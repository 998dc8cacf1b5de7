"""Condensing training blocks into a small dictionary (Zhang and Cham, §5)."""

import warnings

import numpy as np
from scipy import sparse

from .images import Array, Seed, require_count
from .search import Index

MAX_SIZE = 1000
"""Affinity propagation takes quadratic time and memory, so the size has a limit."""


def exemplars(points: Array, size: int, *, rng: Seed = 0) -> Array:
    """Pick about ``size`` of the points as exemplars, by affinity propagation.

    That algorithm takes a preference for exemplars instead of a number of them, so the preference
    is adjusted over a few runs. The result has between 1 and 1.2 times ``size`` if they succeed.

    Parameters
    ----------
    points : (n, d)

    Returns
    -------
    (about size, d)
    """
    from sklearn.cluster import affinity_propagation  # Slow to import, and only fits need it.
    from sklearn.exceptions import ConvergenceWarning

    seed = int(np.random.default_rng(rng).integers(2**31))
    similarity = -Index.of(points).distances(points)
    to_nearest = -np.partition(similarity, -2)[:, -2]  # The largest is a point's own, which is 0.
    preference = -2 * np.quantile(to_nearest, 1 - size / len(points))
    for _ in range(4):
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            chosen, _ = affinity_propagation(
                similarity, preference=preference, damping=0.7, max_iter=100, random_state=seed
            )
        if size <= len(chosen) <= 1.2 * size:
            break
        preference *= (max(len(chosen), 1) / (1.1 * size)) ** 1.7
    return points[chosen] if len(chosen) else points[:size]


def condense(low: Array, high: Array, size: int, *, rng: Seed = 0) -> tuple[Array, Array]:
    """Replace pairs of blocks by at most ``size`` pairs, each the mean of a cluster.

    The paper keeps the exemplars themselves. Their sharp halves are too noisy to gain
    anything over the spline, and the means are not.

    Parameters
    ----------
    low, high : (n, d)
        Interpolated blocks, which are clustered, and the sharp ones that go with them.

    Returns
    -------
    low, high : (at most size, d)
        The dictionary Φ.
    """
    require_count("size", size, 1, MAX_SIZE, "size=None keeps every block.")
    if len(low) <= size:
        return low, high
    rng = np.random.default_rng(rng)
    sample = np.unique(rng.choice(low, min(len(low), max(4 * size, 400)), replace=False), axis=0)
    index = Index.of(sample if len(sample) <= size else exemplars(sample, size, rng=rng))
    parts = np.array_split(low, len(low) // 2000 + 1)
    cluster = np.concatenate([index.distances(part).argmin(axis=1) for part in parts])
    counts = np.bincount(cluster)
    kept = np.argsort(-counts, kind="stable")[: min(size, np.count_nonzero(counts))]
    averaging = sparse.csr_array((1 / counts[cluster], (cluster, np.arange(len(low)))))[kept]
    return (averaging @ low).astype(np.float32), (averaging @ high).astype(np.float32)
