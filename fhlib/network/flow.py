"""A rectified flow that draws sharp faces, each of which shrinks to the same small pixels.

A smooth *base* face already fits the small pixels. The flow supplies what the base lacks: it
carries white noise (time 0) to such a residue (time 1), along paths that it was trained to
keep straight. Liu, Gong and Liu, *Flow Straight and Fast* (2023).
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count, takewhile

import numpy as np

from .._threads import one_thread
from ..geometry import SHAPE
from ..images import Array, each
from ..patches import fold, unfold
from ..resample import invisible, nearest
from . import standardise
from .layers import Weights, layer, relu

NOISE = 0.12
"""The starting noise, as a share of the face's contrast.

It is about as strong as the finest detail and weaker than the residue as a whole, so that
evenly spaced steps are spent where texture forms.
"""
EMPHASIS = 2.1
"""How far the position map is turned up once a sample is under way.

So small a U-Net averages over what it is unsure of, and leaves eyes half drawn. A stronger map
acts like the guidance of larger models: features come out whole, and samples a little more
typical than they should.
"""
TIME_FEATURES = 8
"""The time is given to the U-Net as this many cosines, its time embedding."""


def within_range(face: Array, scale: int) -> Array:
    """Bring a face into 0–1 without moving any block's mean, as clipping alone would."""
    if face.min() >= 0 and face.max() <= 1:
        return face
    blocks = fold(face[..., None], scale)
    means = blocks.mean(axis=-1, keepdims=True)
    # The clipped block's mean grows with a shift, so halving an interval finds the right one.
    lowest, highest = np.full_like(means, -1), np.full_like(means, 1)
    for _ in range(16):
        shift = (lowest + highest) / 2
        too_dark = (blocks + shift).clip(0, 1).mean(axis=-1, keepdims=True) < means
        lowest, highest = np.where(too_dark, shift, lowest), np.where(too_dark, highest, shift)
    return unfold((blocks + shift).clip(0, 1), scale)[..., 0]


def _timed(weights: Weights, name: str, features: Array, embedding: Array) -> Array:
    """Convolve, then scale and shift each channel by an amount that depends on the time."""
    scale, shift = (embedding @ weights[f"{name}_{part}"] for part in ("scale", "shift"))
    return layer(weights, name, features) * (1 + scale) + shift


def _stage(weights: Weights, name: str, features: Array, embedding: Array) -> Array:
    """Run the residual blocks of one stage, as many as the weights have."""
    for block in takewhile(lambda block: f"{name}{block}a" in weights, count()):
        hidden = relu(_timed(weights, f"{name}{block}a", features, embedding))
        features = features + layer(weights, f"{name}{block}b", hidden)
    return features


def _with_other_side(weights: Weights, name: str, features: Array) -> Array:
    """Show each place its mirror image across the nose, so that the two eyes can agree."""
    backwards = list(range(features.shape[-2]))[::-1]
    return features + layer(weights, name, features[..., backwards, :])


def u_net(weights: Weights, inputs: Array, embedding: Array) -> Array:
    """Work down through grids of 32×24, 16×12 and 8×6, which sees the whole face, and back up.

    Parameters
    ----------
    inputs : (..., 32, 24, 33)
    embedding : (..., 1, 1, 8)
        Both come from :func:`describe`.

    Returns
    -------
    (..., 128, 96)
        What :func:`gaussian_velocity` lacks.
    """
    fine = _timed(weights, "first", inputs, embedding) + weights["position_map"]
    fine = _stage(weights, "fine_in", fine, embedding)
    middle = _stage(weights, "middle_in", layer(weights, "to_middle", fold(fine, 2)), embedding)
    coarse = _stage(weights, "coarse", layer(weights, "to_coarse", fold(middle, 2)), embedding)
    middle = _with_other_side(weights, "middle_mirror", middle)
    middle = middle + unfold(layer(weights, "from_coarse", coarse), 2)
    middle = _stage(weights, "middle_out", middle, embedding)
    fine = _with_other_side(weights, "fine_mirror", fine)
    fine = fine + unfold(layer(weights, "from_middle", middle), 2)
    fine = _stage(weights, "fine_out", fine, embedding)
    return unfold(_timed(weights, "last", fine, embedding), 4)[..., 0]


def context(base: Array, unit: Array) -> Array:
    """Fold a base face (..., 128, 96) onto the fine grid, as 16 details and their block's mean."""
    blocks = fold(base[..., None], 4)
    means = blocks.mean(axis=-1)
    details = (blocks - means[..., None]) / (2 * unit[..., None])
    return np.concatenate([details, standardise(means)[0][..., None]], axis=-1)


def describe(state: Array, time: Array, seen: Array) -> tuple[Array, Array]:
    """Return the U-Net's inputs and embedding. ``time`` is (..., 1, 1); ``seen`` is a :func:`context`."""
    # At time 0 the state is pure noise. Hiding it then makes one step give the mean, whatever the seed.
    shown = state * np.sqrt(time) / (1 + time)
    inputs = np.concatenate([fold(shown[..., None], 4), seen], axis=-1)
    return inputs, np.cos(np.pi * time[..., None] * np.arange(TIME_FEATURES, dtype=np.float32))


def gaussian_velocity(state: Array, time: Array) -> Array:
    """Return the velocity that would be right if the residue were white noise too."""
    return state * (2 * time - 1) / (time**2 + (1 - time) ** 2)


@dataclass(frozen=True, repr=False)
class Flow:
    """A sampler of aligned faces. ``dataclasses.replace(flow, seed=1)`` draws another face."""

    weights: Weights
    enlarge: Callable[[Array], Array]
    """Makes the smooth guess that the flow builds on."""
    scale: int
    steps: int = 1
    seed: int = 0

    def base(self, low: Array) -> Array:
        """Return the smooth guess, corrected so that it shrinks to ``low`` exactly."""
        return invisible(self.enlarge(low), self.scale) + nearest(low, scale=self.scale)

    def unit(self, low: Array) -> Array:
        """Return the grey value, as (..., 1, 1), that 1 stands for in a state."""
        return NOISE * standardise(low)[1]

    def velocity(self, state: Array, time: float, low: Array) -> Array:
        """Return the velocity v of one state (128, 96) at a time t, before any projection."""
        return self._velocity(state, time, context(self.base(low), self.unit(low)))

    def _velocity(self, state: Array, time: float, seen: Array) -> Array:
        state, now = state.astype(np.float32, copy=False), np.full((1, 1), time, np.float32)
        emphasis = EMPHASIS if time > 0 else 1  # The first step aims at the mean.
        weights = {**self.weights, "position_map": emphasis * self.weights["position_map"]}
        return gaussian_velocity(state, now) + u_net(weights, *describe(state, now, seen))

    def path(self, low: Array) -> Array:
        """Follow the flow by Euler steps, and return the (steps + 1, 128, 96) faces on the way."""
        base, unit = self.base(low), self.unit(low)
        seen = context(base, unit)
        noise = np.random.default_rng(self.seed).standard_normal(SHAPE).astype(np.float32)
        states = [invisible(noise, self.scale)]
        for step in range(self.steps):
            velocity = self._velocity(states[-1], step / self.steps, seen)
            states.append(states[-1] + invisible(velocity, self.scale) / self.steps)
        return base + unit * np.array(states)

    def __call__(self, low: Array) -> Array:
        """Draw a face for a small aligned one, or for each of a stack."""
        with one_thread():
            return each(lambda one: within_range(self.path(one)[-1], self.scale), low, threads=2)
