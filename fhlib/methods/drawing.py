"""Many samples from each input."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from .._cache import cached
from .._progress import progress
from .._threads import thread_pool
from ..downloads import NAMED_SETS
from ..images import Array, as_image, require_count
from ..network.flow import Flow
from .model import Model


def _draw(low: Array, sampler: Flow, count: int) -> Array:
    seeds = range(sampler.seed, sampler.seed + count)
    with thread_pool(2) as pool:
        samples = pool.map(lambda seed: replace(sampler, seed=seed)(low), seeds)
        return np.array(list(progress("Sampling", samples, count)))


def draw_samples(model: Model, low: ArrayLike, count: int) -> Array:
    """Run a sampler with ``count`` seeds, from its own upwards.

    The samples of a named set's test faces are cached.

    Parameters
    ----------
    model
        A model whose result depends on a seed: ``fit("flow")``.
    low : (..., rows, cols)
        One small aligned face, or a stack of them.
    count
        The number of samples for each.

    Returns
    -------
    (count, ..., 128, 96)
        The samples. Each shrinks to its input.
    """
    require_count("count", count, 1)
    if not hasattr(model.algorithm, "seed"):
        raise ValueError(f'{model.method} gives one result for each input. Use fit("flow").')
    sets = str(model.trained_on).split(", ")
    published = isinstance(model.algorithm, Flow) and set(sets) <= set(NAMED_SETS)
    low = as_image(low, shape=model.low_shape)
    return (
        cached(_draw, low, model.algorithm, count)
        if published
        else _draw(low, model.algorithm, count)
    )
