"""An endless supply of (small, large) pairs for the network, as photos really are."""

import io
from collections.abc import Iterable, Iterator

import numpy as np
from PIL import Image

from .geometry import SHAPE, TEMPLATE, affine_between, eye_distance, move, rescale, warp
from .images import Array, as_bytes, as_float
from .resample import blur, downsample

Batch = tuple[Array, Array, Array]
"""Small faces, large faces, and landmarks in the small faces' pixels."""

SLACK = 4  # A view has this many spare pixels on each side, so it can be cut at every phase.


def degrade(
    high: Array,
    *,
    softness: float = 0,
    noise: float = 0,
    quality: int | None = None,
    rng: np.random.Generator,
) -> Array:
    """Photograph a large grey picture badly: blur, shrink by 4, add noise, save as 8 bits.

    ``softness`` is the blur's σ in large pixels, ``noise`` a standard deviation, and
    ``quality`` a JPEG quality.
    """
    low = downsample(blur(high, softness))
    low = as_bytes(low + rng.normal(0, noise, low.shape))
    if quality is not None:
        file = io.BytesIO()
        Image.fromarray(low).save(file, "JPEG", quality=quality)
        low = np.asarray(Image.open(file))
    return as_float(low)


def _view(photo: Array, landmarks: Array, aligned: bool, rng: np.random.Generator) -> Batch:
    if aligned:
        target = move(TEMPLATE, rng.normal(0, 0.5, 2), rng.normal(0, 0.03), rng.normal(1, 0.04))
    else:
        # Few photos have the pixels for eyes over 14 small pixels apart, so those are rare.
        eyes = 4 * np.exp(rng.uniform(*np.log((5, 14) if rng.random() < 0.93 else (14, 24))))
        shift = TEMPLATE.mean(axis=0) - landmarks.mean(axis=0) + rng.normal(0, eyes / 8, 2)
        target = move(landmarks, shift, rng.normal(0, 0.15), eyes / eye_distance(landmarks))
    shape = (SHAPE[0] + 2 * SLACK, SHAPE[1] + 2 * SLACK)
    view = warp(photo, affine_between(target + SLACK, landmarks), shape)
    return as_bytes(view), target + SLACK, np.array(aligned)


def _pair(view: Array, target: Array, aligned: Array, rng: np.random.Generator) -> Batch:
    left, top = SLACK + rng.integers(-2, 3, 2) if aligned else rng.integers(0, 2 * SLACK + 1, 2)
    high, target = (
        as_float(view[top : top + SHAPE[0], left : left + SHAPE[1]]),
        target - [left, top],
    )
    if rng.random() < 0.5:
        high, target = high[:, ::-1], (target * [-1, 1] + [SHAPE[1] - 1, 0])[[1, 0, 2]]
    high = high ** np.float32(np.exp(rng.normal(0, 0.25))) * np.float32(rng.uniform(0.7, 1))
    landmarks = rescale(target, 1 / 4)
    if aligned:
        return downsample(high), high, landmarks
    spoil = rng.random(3) < [0.15, 0.25, 0.35]
    low = degrade(
        high,
        softness=spoil[0] * rng.uniform(0, 2.5),
        noise=spoil[1] * rng.uniform(0, 0.03),
        quality=int(rng.integers(40, 96)) if spoil[2] else None,
        rng=rng,
    )
    error = rng.uniform(0, 0.05) * eye_distance(landmarks)
    return low, high, landmarks + rng.normal(0, error, (3, 2))


def batches(
    photos: Iterable[tuple[Array, Array]], *, views: int, size: int = 16, seed: int = 0
) -> Iterator[Batch]:
    """Yield batches for ever, from (grey photo, landmarks) pairs.

    Each photo is resampled ``views`` times. Two views in five are nearly aligned and stay
    clean. The others take any size and tilt, have inexact landmarks, and may be blurred,
    noisy or compressed.
    """
    rng = np.random.default_rng(seed)
    pool = [_view(*photo, index % 5 % 2 == 1, rng) for photo in photos for index in range(views)]
    while True:
        pairs = [_pair(*pool[int(i)], rng) for i in rng.integers(len(pool), size=size)]
        low, high, landmarks = zip(*pairs)
        yield np.stack(low), np.stack(high), np.stack(landmarks)
