"""Training the network. This is the only module that needs PyTorch."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from .geometry import LOW_SHAPE
from .images import Array
from .network import Network, standardise, template_coordinates
from .resample import bicubic
from .training_pairs import Batch


class Trainable(nn.Module):
    """:class:`fhlib.network.Network` again, in a form that has gradients."""

    def __init__(
        self, channels: int = 48, blocks: int = 6, shape: tuple[int, int] = LOW_SHAPE, seed: int = 0
    ) -> None:
        super().__init__()
        torch.manual_seed(seed)
        self.position_map = nn.Parameter(torch.zeros(1, channels, *shape))
        self.first = nn.Conv2d(1, channels, 5, padding=2)
        self.inner = nn.ModuleList(
            nn.Conv2d(channels, channels, 3, padding=1) for _ in range(2 * blocks)
        )
        self.last = nn.Conv2d(channels, 16, 3, padding=1)
        with torch.no_grad():  # Start close to plain bicubic.
            for parameter in self.last.parameters():
                parameter.mul_(0.05)

    def forward(
        self, low: Array, landmarks: Array | None = None, trust: Array | None = None
    ) -> Tensor:
        """Predict what bicubic lacks, for a stack of small pictures."""
        place: Tensor = self.position_map
        if landmarks is not None:
            points = np.stack([template_coordinates(low.shape[1:], one) for one in landmarks])
            grid = torch.from_numpy(2 * points / np.subtract(place.shape[:1:-1], 1) - 1).float()
            place = functional.grid_sample(
                place.expand(len(low), -1, -1, -1), grid, align_corners=True
            )
        if trust is not None:
            place = place * torch.from_numpy(trust).float()[:, None, None, None]
        standard, contrast = map(torch.from_numpy, standardise(low))
        features = self.first(standard[:, None])
        features = (features + place.to(features.dtype)).contiguous(
            memory_format=torch.channels_last
        )
        for one, two in zip(self.inner[::2], self.inner[1::2]):
            features = features + two(functional.relu(one(features)))
        return functional.pixel_shuffle(self.last(features).float(), 4)[:, 0] * contrast

    def export(self) -> Network:
        """Copy the weights into the NumPy network."""
        state = {name: value.numpy().copy() for name, value in self.state_dict().items()}

        def kernel(layer: str) -> Array:
            return np.ascontiguousarray(state[f"{layer}.weight"].transpose(2, 3, 1, 0))

        pairs = [(f"inner.{i}", f"inner.{i + 1}") for i in range(0, len(self.inner), 2)]
        return Network(
            position_map=np.ascontiguousarray(state["position_map"][0].transpose(1, 2, 0)),
            first=kernel("first"),
            first_bias=state["first.bias"],
            blocks=np.array([[kernel(layer) for layer in pair] for pair in pairs]),
            block_biases=np.array([[state[f"{layer}.bias"] for layer in pair] for pair in pairs]),
            last=kernel("last"),
            last_bias=state["last.bias"],
        )


def train(
    model: Trainable,
    batches: Iterator[Batch],
    *,
    steps: int,
    rate: float = 2e-3,
    decay: float = 0.05,
    bfloat16: bool = False,
) -> Iterator[float]:
    """Improve ``model`` in place, yielding each step's mean PSNR on its batch.

    The loss is the mean log of each image's squared error, which is PSNR but for a factor.
    ``bfloat16`` is much faster on processors that have it, and much slower on the others.
    """
    model.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW(
        model.parameters(), rate, (0.9, 0.99), weight_decay=decay, fused=True
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (1 + steps / 50), 1 - step / steps)
    )
    for _ in range(steps):
        low, high, *whereabouts = next(batches)
        with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
            predicted = model(low, *whereabouts)
        error = predicted - torch.from_numpy(high - bicubic(low))
        loss = (error.square().mean(dim=(1, 2)) + 1e-6).log10().mean()
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 0.5)
        optimiser.step()
        schedule.step()
        yield -10 * loss.item()
