"""What every training shares: PyTorch's forms of the layers, weights with gradients, the optimiser."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..images import Array
from ..network.layers import convolve, relu


@convolve.register(Tensor)
def _convolve(features: Any, kernel: Any, bias: Any) -> Any:  # type: ignore[misc]
    if len(kernel) == 1:
        return functional.linear(features, kernel[0, 0].T, bias)
    # These permutations move no data: PyTorch too is fastest with the channels last in memory.
    features, kernel = features.permute(0, 3, 1, 2), kernel.permute(3, 2, 0, 1)
    padding = kernel.shape[-1] // 2
    return functional.conv2d(features, kernel, bias, padding=padding).permute(0, 2, 3, 1)


relu.register(Tensor, functional.relu)  # type: ignore[arg-type]


def new_layer(
    name: str, size: int, inputs: int, outputs: int, rng: np.random.Generator, gain: float = 1
) -> dict[str, Array]:
    """Return a random kernel that multiplies the features' spread by ``gain``, and a zero bias."""
    kernel = rng.normal(0, gain / np.sqrt(size * size * inputs), (size, size, inputs, outputs))
    return {name: kernel, f"{name}_bias": np.zeros(outputs)}


def parameter(array: Array) -> nn.Parameter:
    """Copy an array into a tensor that gathers gradients."""
    return nn.Parameter(torch.from_numpy(np.array(array, np.float32, order="C")))


def as_arrays(weights: Mapping[str, Tensor]) -> dict[str, Array]:
    """Copy tensors to NumPy."""
    return {name: tensor.detach().numpy().copy() for name, tensor in weights.items()}


class Learner:
    """A model's weights, as tensors that gather gradients.

    ``bfloat16`` is much faster on processors that have it, and much slower on the others.
    """

    def __init__(self, weights: Mapping[str, Array], *, bfloat16: bool = False) -> None:
        self.dtype = torch.bfloat16 if bfloat16 else torch.float32
        self.shapes = {name: array.shape for name, array in weights.items()}
        # A kernel is kept as a matrix with a row for each output, which is what Muon updates.
        # The others are kept flat, and so go to AdamW.
        flat = {
            name: array.reshape(-1, array.shape[-1]).T if array.ndim == 4 else array.ravel()
            for name, array in weights.items()
        }
        self.parameters = {name: parameter(array) for name, array in flat.items()}

    def tensor(self, array: Array) -> Any:
        """Return an input in the precision that the weights compute in."""
        return torch.from_numpy(np.ascontiguousarray(array)).to(self.dtype)

    def weights(self, dtype: torch.dtype | None = None) -> dict[str, Any]:
        """Return the weights in the shapes that the model takes."""
        return {
            name: flat.to(dtype or self.dtype).t().reshape(self.shapes[name])
            for name, flat in self.parameters.items()
        }

    def export(self) -> dict[str, Array]:
        """Copy the weights to NumPy."""
        return as_arrays(self.weights(torch.float32))


def descend(
    parameters: Iterable[Tensor], losses: Iterator[Tensor], *, steps: int, rate: float = 1e-2
) -> Iterator[float]:
    """Take a step down each loss in turn, and yield its value.

    Matrices learn by Muon, which evens out the singular values of each step, and the rest by
    AdamW. The rate rises over the first fiftieth of the steps and then falls to 0.
    """
    parameters = list(parameters)
    matrices = [p for p in parameters if p.ndim == 2]
    others = [p for p in parameters if p.ndim != 2]
    optimisers = [
        torch.optim.Muon(matrices, rate, weight_decay=0.05),
        torch.optim.AdamW(others, 0.3 * rate, (0.9, 0.99), weight_decay=0.05, fused=True),
    ]
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: min((step + 1) / (1 + steps / 50), 1 - step / steps)
        )
        for optimiser in optimisers
    ]
    for _, loss in zip(range(steps), losses):
        loss.backward()
        nn.utils.clip_grad_norm_(parameters, 0.5)
        for optimiser, schedule in zip(optimisers, schedules):
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
        yield loss.item()
