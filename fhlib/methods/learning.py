"""The slow part of each fit. It is cached, so each function takes only what changes its result."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from .._cache import cached
from .._progress import progress
from ..baker_kanade import BakerKanade
from ..constraints import GlobalModel, GlobalSolver, PhotoSolver
from ..dct_inference import BlockLearner
from ..eigenfaces import Eigenfaces
from ..geometry import augment
from ..images import GREY, Array, require_count
from ..markov import MarkovNetwork
from ..resample import Camera

SAMPLES = 4400
"""Training samples after augmentation: as many as Liu et al. had faces."""
WIDE_JITTER = 7.0
"""Pixels of jitter for the eigenfaces. It takes this much to span 2,000 useful directions."""
SEED = 0
SHARED_RANK = 2500
"""Eigenfaces are fitted once at this rank, and every lower rank reuses them."""


def _room_for_mirrors(train: Array, count: int) -> bool:
    """Whether ``count`` samples can hold every face, and the mirror image of every sample."""
    return count % 2 == 0 and count >= 2 * len(train)


def _unmirrored_half(train: Array, count: int, jitter: float, seed: int) -> Array:
    """Return the faces and jittered copies that, with their mirror images, make ``count``."""
    samples = augment(train, count // 2 + len(train), jitter=jitter, rng=seed)
    return np.delete(samples, np.s_[len(train) : 2 * len(train)], axis=0)


def _eigenfaces(train: Array, samples: int, jitter: float, seed: int, rank: int) -> Eigenfaces:
    with progress("Fitting eigenfaces", total=2) as bar:
        if _room_for_mirrors(train, samples):
            fit, images = (
                Eigenfaces.fit_with_mirrors,
                _unmirrored_half(train, samples, jitter, seed),
            )
        else:
            fit, images = Eigenfaces.fit, augment(train, samples, jitter=jitter, rng=seed)
        bar.update()
        return fit(images, rank=rank, exact=False)


def eigenfaces(
    train: Array, *, rank: int | None, samples: int, jitter: float, seed: int
) -> Eigenfaces:
    """Learn the first ``rank`` eigenfaces of the augmented faces, or with None all of them."""
    require_count("samples", samples, 2)
    if rank is not None:
        require_count("rank", rank, 1, samples - 1, f"{samples} samples support no more.")
    space = cached(_eigenfaces, train, samples, float(jitter), seed, max(rank or 0, SHARED_RANK))
    if rank is not None and rank > space.rank:
        raise ValueError(
            f"rank={rank} is more than these {len(train)} faces support ({space.rank}). "
            "Lower the rank, or use more faces, samples or jitter."
        )
    return space.truncate(rank or space.rank)


def markov_network(
    train: Array,
    camera: Camera,
    smooth: Callable[[Array], Array],
    *,
    examples: int,
    key_size: int,
    jitter: float,
    seed: int,
    store_mirrors: bool = True,
) -> MarkovNetwork:
    """Learn the detail that ``smooth`` leaves out.

    Without ``store_mirrors`` the network takes half the memory, but searches twice for each face.
    """
    require_count("examples", examples, 1)
    with progress("Fitting the Markov network", total=2) as bar:
        mirrors = False
        if not _room_for_mirrors(train, examples):
            truth = augment(train, examples, jitter=jitter, rng=seed)
        else:  # These are the first of the eigenfaces' samples.
            truth = _unmirrored_half(train, examples, jitter, seed)
            symmetric_camera = np.allclose(camera.cols, camera.cols[::-1, ::-1])
            mirrors = symmetric_camera and not store_mirrors
            if not mirrors:
                truth = np.concatenate([truth, truth[..., ::-1]])
        bar.update()
        # Learn what is missing after *inferring* a face. A projection misses far less.
        inferred = smooth(camera(truth))
        network = MarkovNetwork.fit(inferred, truth, scale=camera.scale, key_size=key_size)
        return replace(network, mirrors=mirrors)


def global_and_local(
    train: Array,
    camera: Camera,
    *,
    rank: int,
    variance: float,
    samples: int,
    examples: int,
    key_size: int,
    jitter: float,
    seed: int,
) -> tuple[GlobalModel, MarkovNetwork, PhotoSolver]:
    """Learn the two steps of Liu et al., and the form of the first that is for photos."""
    space = eigenfaces(train, rank=rank, samples=samples, jitter=jitter, seed=seed)
    smooth = GlobalSolver.of(space, camera).freeze(variance=variance)
    low = camera(train[:10])
    if (
        variance == 0
        and rank >= low[0].size
        and np.abs(camera(smooth(low)) - low).max() > GREY / 20
    ):
        raise ValueError(
            f"With rank={rank} the small pixels cannot be met exactly. "
            "Raise the rank, use more varied faces, or use soft."
        )
    learn = partial(markov_network, examples=examples, key_size=key_size, jitter=jitter, seed=seed)
    return smooth, learn(train, camera, smooth), PhotoSolver.of(space, soft=variance > 0)


def block_dictionary(
    train: Array,
    camera: Camera,
    *,
    size: int | None,
    by_position: bool,
    domain: str,
    samples: int,
    jitter: float,
    seed: int,
) -> BlockLearner:
    """Learn Zhang and Cham's dictionary."""
    with progress("Fitting dct", total=2) as bar:
        high = augment(train, samples, jitter=jitter, rng=seed)
        bar.update()
        return BlockLearner.fit(
            camera(high), high, size=size, by_position=by_position, domain=domain, rng=seed
        )


def parent_structures(
    train: Array, camera: Camera, *, prior_weight: float, samples: int, jitter: float, seed: int
) -> BakerKanade:
    """Learn Baker and Kanade's pyramids."""
    with progress("Fitting baker-kanade", total=2) as bar:
        high = augment(train, samples, jitter=jitter, rng=seed)
        bar.update()
        return BakerKanade.fit(high, camera, prior_weight=prior_weight)
