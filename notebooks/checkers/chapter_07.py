"""The exercises of chapter 07: three warm-ups, and training a two-layer network."""

from collections.abc import Callable
from functools import partial

import numpy as np

from fhlib.exercises.judging import Exercise
from fhlib.images import Array
from fhlib.resample import nearest

Pair = tuple[Array, Array]
Enlarge = Callable[[Array], Array]
MOMENTUM = 0.9


def _blocks(rng: np.random.Generator) -> tuple[Array]:
    return (rng.random((32, 24, 16)),)


def pixel_shuffle(blocks: Array) -> Array:
    return blocks.reshape(32, 24, 4, 4).swapaxes(1, 2).reshape(128, 96)


def _only_reshaped(blocks: Array) -> Array:
    return blocks.reshape(128, 96)


def _blocks_by_column(blocks: Array) -> Array:
    return blocks.reshape(32, 24, 4, 4).transpose(0, 3, 1, 2).reshape(128, 96)


def _regression(rng: np.random.Generator) -> tuple[Array, Array, float]:
    return rng.normal(size=(40, 26)), rng.normal(size=(40, 16)), rng.uniform(2, 10)


def ridge_map(inputs: Array, outputs: Array, ridge: float) -> Array:
    return np.linalg.solve(inputs.T @ inputs + ridge * np.eye(26), inputs.T @ outputs)


def _ridge_everywhere(inputs: Array, outputs: Array, ridge: float) -> Array:
    return np.linalg.solve(inputs.T @ inputs + ridge, inputs.T @ outputs)


def _no_ridge(inputs: Array, outputs: Array, ridge: float) -> Array:
    return ridge_map(inputs, outputs, 0)


def _ridge_squared(inputs: Array, outputs: Array, ridge: float) -> Array:
    return ridge_map(inputs, outputs, ridge**2)


def _asymmetric_enlarge(low: Array) -> Array:
    """Enlarge in a way that treats left and right differently."""
    return nearest(low).cumsum(axis=-1) / 96


def _method_and_faces(rng: np.random.Generator) -> tuple[Enlarge, Array]:
    return _asymmetric_enlarge, rng.random((2, 32, 24))


def mirror_average(enlarge: Enlarge, low: Array) -> Array:
    return (enlarge(low) + enlarge(low[..., ::-1])[..., ::-1]) / 2


def _not_turned_back(enlarge: Enlarge, low: Array) -> Array:
    return (enlarge(low) + enlarge(low[..., ::-1])) / 2


def _upside_down(enlarge: Enlarge, low: Array) -> Array:
    return (enlarge(low) + enlarge(low[:, ::-1])[:, ::-1]) / 2


def _batch(rng: np.random.Generator) -> Pair:
    return rng.normal(size=(256, 26)), rng.normal(size=(256, 16))


def _layers(rng: np.random.Generator) -> Pair:
    return rng.normal(0, 0.2, (26, 64)), rng.normal(0, 0.1, (64, 16))


def _batch_and_layers(rng: np.random.Generator) -> tuple[Array, ...]:
    return *_batch(rng), *_layers(rng)


def two_layer_gradients(inputs: Array, targets: Array, first: Array, second: Array) -> Pair:
    sums = inputs @ first
    hidden = np.maximum(sums, 0)
    delta_y = 2 * (hidden @ second - targets) / len(inputs)
    delta_z = (delta_y @ second.T) * (sums > 0)
    return inputs.T @ delta_z, hidden.T @ delta_y


def _no_relu_mask(inputs: Array, targets: Array, first: Array, second: Array) -> Pair:
    hidden = np.maximum(inputs @ first, 0)
    delta_y = 2 * (hidden @ second - targets) / len(inputs)
    return inputs.T @ delta_y @ second.T, hidden.T @ delta_y


def _relu_on_gradient(inputs: Array, targets: Array, first: Array, second: Array) -> Pair:
    hidden = np.maximum(inputs @ first, 0)
    delta_y = 2 * (hidden @ second - targets) / len(inputs)
    return inputs.T @ np.maximum(delta_y @ second.T, 0), hidden.T @ delta_y


def _scaled_gradients(factor: float, *arguments: Array) -> Pair:
    first, second = two_layer_gradients(*arguments)
    return factor * first, factor * second


def _weights_and_momentum(rng: np.random.Generator) -> tuple[Array, Array, Array, float]:
    weights, velocity, gradient = rng.normal(size=(3, 26, 64))
    return weights, velocity, gradient, rng.uniform(0.01, 0.1)


def momentum_step(weights: Array, velocity: Array, gradient: Array, rate: float) -> Pair:
    velocity = MOMENTUM * velocity + gradient
    return weights - rate * velocity, velocity


def _gradient_ascent(weights: Array, velocity: Array, gradient: Array, rate: float) -> Pair:
    return momentum_step(weights, velocity, gradient, -rate)


def _along_old_momentum(weights: Array, velocity: Array, gradient: Array, rate: float) -> Pair:
    return weights - rate * velocity, MOMENTUM * velocity + gradient


def _gradient_damped(weights: Array, velocity: Array, gradient: Array, rate: float) -> Pair:
    return momentum_step(weights, velocity, (1 - MOMENTUM) * gradient, rate)


def _short_training(rng: np.random.Generator) -> tuple[list[Pair], Array, Array, float]:
    return [_batch(rng) for _ in range(5)], *_layers(rng), rng.uniform(0.01, 0.03)


def train_two_layer(batches: list[Pair], first: Array, second: Array, rate: float) -> Pair:
    first_velocity, second_velocity = np.zeros_like(first), np.zeros_like(second)
    for inputs, targets in batches:
        first_gradient, second_gradient = two_layer_gradients(inputs, targets, first, second)
        first, first_velocity = momentum_step(first, first_velocity, first_gradient, rate)
        second, second_velocity = momentum_step(second, second_velocity, second_gradient, rate)
    return first, second


def _momentum_forgotten(batches: list[Pair], first: Array, second: Array, rate: float) -> Pair:
    for batch in batches:
        first, second = train_two_layer([batch], first, second, rate)
    return first, second


def _one_batch_only(batches: list[Pair], first: Array, second: Array, rate: float) -> Pair:
    return train_two_layer(batches[:1], first, second, rate)


def _untrained(batches: list[Pair], first: Array, second: Array, rate: float) -> Pair:
    return first, second


EXERCISES: dict[str, Exercise] = {
    "two_layer_gradients": Exercise(
        _batch_and_layers,
        two_layer_gradients,
        {
            "That passes through inactive units. Keep δ only where Z > 0, strictly.": _no_relu_mask,
            "That is the ReLU of δ. Gate δ by the sign of Z instead.": _relu_on_gradient,
            "The derivative of a square has a factor of 2.": partial(_scaled_gradients, 1 / 2),
            "The loss is a mean: divide by the number of rows.": partial(_scaled_gradients, 256),
            "Divide by the number of rows only, not by the 16 outputs too.": partial(
                _scaled_gradients, 1 / 16
            ),
        },
        "Try your function on the worked example, and compare each array with the table.",
        points=3,
    ),
    "momentum_step": Exercise(
        _weights_and_momentum,
        momentum_step,
        {
            "That climbs the loss. The gradient points uphill, so subtract.": _gradient_ascent,
            "Update the velocity first, and move along the new one.": _along_old_momentum,
            "Add the whole gradient to the velocity, not a tenth of it.": _gradient_damped,
        },
        "The new velocity is 0.9 of the old one plus the gradient; only the move uses the rate.",
    ),
    "train_two_layer": Exercise(
        _short_training,
        train_two_layer,
        {
            "That is descent without momentum. Carry each velocity on to the next batch.": (
                _momentum_forgotten
            ),
            "Only the first batch was used. Is the return inside the loop?": _one_batch_only,
            "The weights have not moved. Keep what momentum_step returns.": _untrained,
        },
        "Each batch, in order, gives both gradients at the current weights, then one step each.",
        points=2,
    ),
    "pixel_shuffle": Exercise(
        _blocks,
        pixel_shuffle,
        {
            "A plain reshape scatters each block. Swap the two middle axes first.": _only_reshaped,
            "Each block is transposed: its 16 numbers run row by row.": _blocks_by_column,
        },
        "Go by way of the shape (rows, 4, cols, 4).",
        library=("unfold",),
    ),
    "place_blocks": Exercise(
        _blocks,
        pixel_shuffle,
        {"A plain reshape scatters each block.": _only_reshaped},
        "Pixel (y, x) of the result comes from blocks[y // 4, x // 4].",
        bug=_blocks_by_column,
        library=("unfold",),
    ),
    "ridge_map": Exercise(
        _regression,
        ridge_map,
        {
            "The ridge goes on the diagonal only: multiply it by np.eye.": _ridge_everywhere,
            "That is plain least squares. Add the ridge.": _no_ridge,
            "The diagonal gets ρ itself, not its square.": _ridge_squared,
        },
        "Solve (UᵀU + ρ Id) Θ = UᵀY, where U holds the inputs and Y the outputs.",
    ),
    "mirror_average": Exercise(
        _method_and_faces,
        mirror_average,
        {
            "Mirror the second result back before averaging.": _not_turned_back,
            "That turns a stack's faces upside down. Mirror the last axis.": _upside_down,
        },
        "low[..., ::-1] is the mirror image.",
        library=("Network.both_ways",),
    ),
}
