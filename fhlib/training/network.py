"""Training the network: its weights with gradients, and its loss."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import islice
from typing import Any, Self, cast

import numpy as np
import torch
from torch import Tensor

from ..geometry import LOW_SHAPE
from ..images import Array
from ..network import (
    PHOTO_FEATURES,
    Network,
    inner_face,
    photo_features,
    standardise,
    standardise_by_face,
    template_coordinates,
)
from ..network.layers import sample_map
from ..resample import bicubic, nearest
from ..training_pairs import Batch
from .descent import Descent, Learner, new_layer

FACE_SHARE = 0.75
"""In a photo, this share of the loss is the inner face's. Hair and collars would dominate it."""


def _untrained(channels: int, blocks: int, shape: tuple[int, ...], seed: int) -> Network:
    rng, gain = np.random.default_rng(seed), 0.6
    inner = [new_layer("", 3, channels, channels, rng, gain)[""] for _ in range(2 * blocks)]
    return Network(
        position_map=np.zeros((*shape, channels)),
        block_map=rng.normal(0, 0.1, (8, 8, channels)),
        photo_weights=rng.normal(0, 0.05, (PHOTO_FEATURES, channels)),
        blocks=np.reshape(inner, (blocks, 2, 3, 3, channels, channels)),
        block_biases=np.zeros((blocks, 2, channels)),
        **new_layer("first", 5, 1, channels, rng, gain),
        **new_layer("last", 3, channels, 16, rng, 0.05 * gain),  # Start close to plain bicubic.
    )


class Trainable(Learner):
    """The weights of a :class:`fhlib.network.Network`, in a form that has gradients."""

    def __init__(
        self,
        channels: int = 48,
        blocks: int = 8,
        shape: tuple[int, ...] = LOW_SHAPE,
        seed: int = 0,
        *,
        start: Network | None = None,
    ) -> None:
        weights = asdict(start or _untrained(channels, blocks, shape, seed))
        channels = len(weights["first_bias"])
        weights["photo_weights"] = weights["photo_weights"] + np.zeros((PHOTO_FEATURES, channels))
        # Muon takes each kernel alone.
        for block, (one, other) in enumerate(weights.pop("blocks")):
            weights |= {f"block{block}a": one, f"block{block}b": other}
        super().__init__(weights, bfloat16=False)

    @classmethod
    def of(cls, network: Network) -> Self:
        """Start from a trained network's weights."""
        return cls(start=network)

    @staticmethod
    def _network(weights: dict[str, Any]) -> dict[str, Any]:
        count = len(weights["block_biases"])
        blocks = [[weights.pop(f"block{block}{half}") for half in "ab"] for block in range(count)]
        return weights | {"blocks": blocks}

    def export(self) -> Network:
        """Copy the weights into the NumPy network."""
        weights = self._network(self.arrays())
        return Network(**{name: np.array(array) for name, array in weights.items()})

    def __call__(
        self,
        low: Array,
        landmarks: Array | None = None,
        trust: Array | None = None,
        large: Array | None = None,
    ) -> Tensor:
        """Predict what bicubic lacks, for a stack of small pictures. See :class:`Batch`."""
        network: Any = Network(**self._network(self.weights()))
        place, (standard, contrast) = network.position_map, standardise(low)
        if landmarks is not None:
            trust = np.ones(len(low)) if trust is None else trust
            points, in_photo = template_coordinates(low.shape[1:], landmarks), trust < 1
            place = cast(Tensor, sample_map(place.float(), points))
            place = place.to(self.dtype) * self.tensor(trust[:, None, None, None])
            if in_photo.any():
                features = photo_features(low, landmarks, large) * in_photo[:, None, None, None]
                place = place + self.tensor(features) @ network.photo_weights
                by_face = standardise_by_face(low[in_photo], points[in_photo])
                standard[in_photo], contrast[in_photo] = by_face
        detail = network.layers(self.tensor(standard), place.contiguous())
        return detail.float() * torch.from_numpy(contrast)


def losses(model: Trainable, batch: Batch) -> Tensor:
    """Return the log of each example's mean squared error, which is its PSNR but for a factor."""
    predicted = model(batch.low, batch.landmarks, batch.trust, batch.large)
    squares = (predicted - torch.from_numpy(batch.high - bicubic(batch.low))).square()

    def log_mean(weights: Array) -> Tensor:
        weights = weights / (weights.sum(axis=(1, 2), keepdims=True) + np.float32(1e-9))
        return ((squares * torch.from_numpy(weights)).sum(dim=(1, 2)) + 1e-5).log10()

    inside = np.ones(batch.high.shape, np.float32)
    if batch.inside is not None:
        inside *= batch.inside
    if batch.landmarks is None or batch.trust is None:
        return log_mean(inside)
    face = nearest(inner_face(template_coordinates(batch.low.shape[1:], batch.landmarks)))
    share = torch.from_numpy(FACE_SHARE * (batch.trust < 1)).float()
    return (1 - share) * log_mean(inside) + share * log_mean(inside * face)


def train(
    model: Trainable,
    batches: Iterator[tuple[Array, ...]],
    *,
    steps: int,
    bfloat16: bool | None = None,
    rate: float = 1e-2,
) -> Iterator[float]:
    """Improve ``model`` in place, yielding each step's mean PSNR on its batch.

    A batch is (small faces, large faces), or a :class:`fhlib.training_pairs.Batch`.
    By default, ``bfloat16`` is used on processors that have it.
    """
    model.use_bfloat16(bfloat16)
    descent = Descent(model, steps=steps, rate=rate)
    for batch in islice(batches, steps):
        yield -10 * descent.step(losses(model, Batch(*batch)).mean())
    model.use_bfloat16(False)
