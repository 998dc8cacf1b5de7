"""Training the flow sampler: predict the straight line from a noise to a true residue."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from ..geometry import LOW_SHAPE, SHAPE, TEMPLATE, affine_between, move, warp
from ..images import Array, as_bytes, as_float
from ..network.flow import (
    HANDS,
    STAGES,
    Flow,
    context,
    describe,
    gaussian_velocity,
    u_net,
)
from ..resample import downsample, invisible
from .descent import Learner, new_layer

AT_START = 0.2
"""The share of examples that are taken at time 0, where the flow learns the mean."""


def new_weights(
    rng: np.random.Generator, fine: int = 48, middle: int = 64, coarse: int = 80
) -> dict[str, Array]:
    """Return an untrained U-Net with so many channels at each level."""

    def timed(name: str, inputs: int, outputs: int, gain: float = 1) -> dict[str, Array]:
        by_time = {f"{name}_{part}": np.zeros((HANDS, outputs)) for part in ("scale", "shift")}
        return new_layer(name, 3, inputs, outputs, rng, gain) | by_time

    weights = timed("first", 33, fine) | timed("last", fine, 16, 0.05)
    weights["position_map"] = np.zeros((*LOW_SHAPE, fine))
    for stage, blocks in STAGES.items():
        channels = {"fine": fine, "middle": middle, "coarse": coarse}[stage.partition("_")[0]]
        for block in range(blocks):
            weights |= timed(f"{stage}{block}a", channels, channels)
            weights |= new_layer(f"{stage}{block}b", 3, channels, channels, rng, 0.3)
    for name, inputs, outputs, gain in (
        ("to_middle", 4 * fine, middle, 1),
        ("to_coarse", 4 * middle, coarse, 1),
        ("from_coarse", coarse, 4 * middle, 0.3),
        ("from_middle", middle, 4 * fine, 0.3),
        ("middle_mirror", middle, middle, 0.1),
        ("fine_mirror", fine, fine, 0.1),
    ):
        weights |= new_layer(name, 1, inputs, outputs, rng, gain)
    return weights


def views(photos: Sequence[tuple[Array, Array]], count: int, rng: np.random.Generator) -> Array:
    """Crop ``count`` nearly aligned 8-bit faces from (grey photo, landmarks) pairs, in turn."""
    faces = np.empty((count, *SHAPE), np.uint8)
    for index in range(count):
        photo, landmarks = photos[index % len(photos)]
        target = move(TEMPLATE, rng.normal(0, 0.8, 2), rng.normal(0, 0.025), rng.normal(1, 0.03))
        face = warp(photo, affine_between(target + rng.normal(0, 0.4, (3, 2)), landmarks), SHAPE)
        faces[index] = as_bytes(face.clip(0, 1) ** np.exp(rng.normal(0, 0.2)))
    return faces


def losses(
    learner: Learner, flow: Flow, faces: Array, rng: np.random.Generator, size: int = 16
) -> Iterator[Tensor]:
    """Yield the loss of one batch after another. ``flow`` supplies the base and the unit."""
    bases = np.empty(faces.shape, np.float16)
    for index, face in enumerate(faces):
        bases[index] = flow.base(downsample(face, scale=flow.scale))
    while True:
        chosen, side = rng.integers(len(faces), size=size), rng.choice([-1, 1])
        high, base = as_float(faces[chosen, :, ::side]), as_float(bases[chosen, :, ::side])
        unit = flow.unit(downsample(high, scale=flow.scale))
        residue = (high - base) / unit
        noise = invisible(rng.standard_normal(high.shape, np.float32), flow.scale)
        # One time from each of `size` equal spans steadies the gradient.
        spread = (np.arange(size) + rng.random(size)) / size
        time = ((spread - AT_START) / (1 - AT_START)).clip(0).astype(np.float32)[:, None, None]
        state = (1 - time) * noise + time * residue
        wanted = residue - noise - gaussian_velocity(state, time)
        inputs = map(learner.tensor, describe(state, time, context(base, unit)))
        predicted: Tensor = u_net(learner.weights(), *inputs)  # type: ignore[assignment]
        yield (predicted.float() - torch.from_numpy(wanted)).square().mean()
