"""Training the flow sampler: predict the straight line from a noise to a true residue."""

from collections.abc import Iterator
from itertools import count

import numpy as np
import torch
from torch import Tensor

from fhlib.geometry import LOW_SHAPE, LOW_TEMPLATE
from fhlib.images import Array, as_float
from fhlib.network import inner_face, template_coordinates
from fhlib.network.flow import (
    TIME_FEATURES,
    Flow,
    context,
    describe,
    gaussian_velocity,
    u_net,
)
from fhlib.resample import downsample, invisible, nearest
from fhlib.training.descent import Learner, new_layer

BATCH = 16
AT_START = 0.15
"""The share of examples that are taken at time 0, where the flow learns the mean."""
STAGES = {"fine_in": 1, "middle_in": 1, "coarse": 3, "middle_out": 2, "fine_out": 2}
"""The residual blocks at each stage of the U-Net. Those on the coarse grid cost the least."""
FACE_WEIGHT = 5
"""How much more a pixel of the inner face counts in the loss than one of the hair or the wall."""


def new_weights(
    rng: np.random.Generator, fine: int = 48, middle: int = 80, coarse: int = 128
) -> dict[str, Array]:
    """Return an untrained U-Net with so many channels at each level."""

    def timed(name: str, inputs: int, outputs: int, gain: float = 1) -> dict[str, Array]:
        by_time = {
            f"{name}_{part}": np.zeros((TIME_FEATURES, outputs)) for part in ("scale", "shift")
        }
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


def losses(
    learner: Learner, flow: Flow, faces: Array, inside: Array, seed: int, start: int = 0
) -> Iterator[Tensor]:
    """Yield the loss of one batch after another, from step ``start`` on.

    ``flow`` supplies the base and the unit. ``faces`` are aligned, and ``inside`` tells which of
    their pixels to score.
    """
    on_face = nearest(inner_face(template_coordinates(LOW_SHAPE, LOW_TEMPLATE)))
    importance = 1 + (FACE_WEIGHT - 1) * on_face / on_face.max()
    bases = np.empty(faces.shape, np.float16)
    for index, face in enumerate(faces):
        bases[index] = flow.base(downsample(face, scale=flow.scale))
    for step in count(start):
        rng = np.random.default_rng([seed, step])
        chosen, side = rng.integers(len(faces), size=BATCH), rng.choice([-1, 1])
        high, base = as_float(faces[chosen, :, ::side]), as_float(bases[chosen, :, ::side])
        unit = flow.unit(downsample(high, scale=flow.scale))
        residue = (high - base) / unit
        noise = invisible(rng.standard_normal(high.shape, np.float32), flow.scale)
        # One time from each of BATCH equal spans steadies the gradient.
        spread = (np.arange(BATCH) + rng.random(BATCH)) / BATCH
        time = ((spread - AT_START) / (1 - AT_START)).clip(0).astype(np.float32)[:, None, None]
        time **= 1.5  # Features take their shape early, so early times are drawn more often.
        state = (1 - time) * noise + time * residue
        wanted = residue - noise - gaussian_velocity(state, time)
        inputs = map(learner.tensor, describe(state, time, context(base, unit)))
        predicted: Tensor = u_net(learner.weights(), *inputs)  # type: ignore[assignment]
        weights = torch.from_numpy(importance * inside[chosen, :, ::side])
        squares = (predicted.float() - torch.from_numpy(wanted)).square()
        yield (weights * squares).sum() / weights.sum()
