"""Training the network. Only this package needs PyTorch.

The scripts ``benchmarks/train_*.py`` use it to remake the network, the finder and the flow sampler.
"""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..geometry import LOW_SHAPE
from ..images import Array
from ..network import (
    Network,
    inner_face,
    standardise,
    standardise_by_face,
    template_coordinates,
)
from ..resample import bicubic, nearest
from ..training_pairs import Batch
from .descent import as_arrays, descend, new_layer, parameter

FACE_SHARE = 0.6
"""In a photo, this share of the loss is the inner face's. Hair and collars would drown it."""


def _template_points(low: Array, landmarks: Array) -> Array:
    return np.stack([template_coordinates(low.shape[1:], one) for one in landmarks])


def _untrained(channels: int, blocks: int, shape: tuple[int, ...], seed: int) -> Network:
    rng, gain = np.random.default_rng(seed), 0.6
    inner = [new_layer("", 3, channels, channels, rng, gain)[""] for _ in range(2 * blocks)]
    return Network(
        position_map=np.zeros((*shape, channels)),
        block_map=rng.normal(0, 0.1, (8, 8, channels)),
        blocks=np.reshape(inner, (blocks, 2, 3, 3, channels, channels)),
        block_biases=np.zeros((blocks, 2, channels)),
        **new_layer("first", 5, 1, channels, rng, gain),
        **new_layer("last", 3, channels, 16, rng, 0.05 * gain),  # Start close to plain bicubic.
    )


class Trainable(nn.Module):
    """The weights of a :class:`fhlib.network.Network`, in a form that has gradients."""

    def __init__(
        self,
        channels: int = 48,
        blocks: int = 8,
        shape: tuple[int, ...] = LOW_SHAPE,
        seed: int = 0,
    ) -> None:
        super().__init__()
        self._start_from(_untrained(channels, blocks, shape, seed))

    def _start_from(self, network: Network) -> None:
        weights, channels = asdict(network), len(network.first_bias)
        self.shapes = {name: array.shape for name, array in weights.items()}
        # Each inner kernel is kept as a matrix with a row per output, which is what Muon updates.
        kernels = weights.pop("blocks").reshape(-1, 9 * channels, channels)
        self.inner = nn.ParameterList(parameter(kernel.T) for kernel in kernels)
        self.outer = nn.ParameterDict({name: parameter(a.ravel()) for name, a in weights.items()})

    @classmethod
    def of(cls, network: Network) -> Self:
        """Start from a trained network's weights."""
        model = cls()
        model._start_from(network)
        return model

    def _weights(self, dtype: torch.dtype = torch.float32) -> dict[str, Any]:
        flat = {**self.outer, "blocks": torch.stack([kernel.T for kernel in self.inner])}
        return {name: flat[name].to(dtype).reshape(shape) for name, shape in self.shapes.items()}

    def export(self) -> Network:
        """Copy the weights into the NumPy network."""
        return Network(**as_arrays(self._weights()))

    def forward(
        self,
        low: Array,
        landmarks: Array | None = None,
        trust: Array | None = None,
        *,
        dtype: torch.dtype = torch.float32,
    ) -> Tensor:
        """Predict what bicubic lacks, for a stack of small pictures.

        A ``trust`` below 1 marks a face in a photo, and 1 an aligned one.
        """
        place = self.outer["position_map"].reshape(self.shapes["position_map"])
        standard, contrast = standardise(low)
        if landmarks is not None:
            trust = np.ones(len(low)) if trust is None else trust
            points, in_photo = _template_points(low, landmarks), trust < 1
            grid = torch.from_numpy(2 * points / np.subtract(place.shape[1::-1], 1) - 1).float()
            maps = place.permute(2, 0, 1).expand(len(low), -1, -1, -1)
            place = functional.grid_sample(maps, grid, align_corners=True).permute(0, 2, 3, 1)
            place = place * torch.from_numpy(trust).float()[:, None, None, None]
            standard[in_photo], contrast[in_photo] = standardise_by_face(
                low[in_photo], points[in_photo]
            )
        inputs: Any = torch.from_numpy(standard).to(dtype), place.to(dtype).contiguous()
        detail: Any = Network(**self._weights(dtype)).layers(*inputs)
        return detail.float() * torch.from_numpy(contrast)


def _loss(model: Trainable, batch: Batch, bfloat16: bool) -> Tensor:
    low, high, *whereabouts = batch
    predicted = model(low, *whereabouts, dtype=torch.bfloat16 if bfloat16 else torch.float32)
    squares = (predicted - torch.from_numpy(high - bicubic(low))).square() + 1e-6
    whole = squares.mean(dim=(1, 2)).log10()
    if not whereabouts:
        return whole.mean()
    landmarks, trust = whereabouts
    weights = nearest(inner_face(_template_points(low, landmarks))) / 16
    face = (squares * torch.from_numpy(weights)).sum(dim=(1, 2)).log10()
    return whole.lerp(face, torch.from_numpy(FACE_SHARE * (trust < 1)).float()).mean()


def train(
    model: Trainable,
    batches: Iterator[Batch],
    *,
    steps: int,
    bfloat16: bool = False,
    rate: float = 1e-2,
) -> Iterator[float]:
    """Improve ``model`` in place, yielding each step's mean PSNR on its batch.

    The loss is the mean log of each image's squared error, which is PSNR but for a factor.
    The inner kernels learn by Muon, which evens out the singular values of each step.
    ``bfloat16`` is much faster on processors that have it, and much slower on the others.
    """
    losses = (_loss(model, batch, bfloat16) for batch in batches)
    for loss in descend(model.parameters(), losses, steps=steps, rate=rate):
        yield -10 * loss
