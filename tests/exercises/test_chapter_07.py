"""Chapter 07's checkers, with right answers and slips as students write them."""

import numpy as np
import pytest
from answers import answers_test
from sklearn.linear_model import Ridge

from fhlib.classroom import course
from fhlib.exercises import EXERCISES, yours_or_ours


def gradients(U, Y, first, second, gate=lambda delta, Z: delta * (Z > 0), factor=2):
    Z = U @ first
    H = Z.clip(0)
    delta = factor / len(U) * (H @ second - Y)
    return U.T @ gate(delta @ second.T, Z), H.T @ delta


def gradients_by_row(U, Y, first, second):
    total = [np.zeros_like(first), np.zeros_like(second)]
    for u, y in zip(U, Y):
        h = np.maximum(0, u @ first)
        error = 2 * (h @ second - y)
        total[0] += np.outer(u, np.where(h > 0, second @ error, 0)) / len(U)
        total[1] += np.outer(h, error) / len(U)
    return total


def gradients_by_einsum(U, Y, first, second):
    on = U @ first > 0
    error = (U @ first * on) @ second - Y
    return (
        np.einsum("ni,no,ho,nh->ih", U, error, second, on, optimize=True) * 2 / len(U),
        np.einsum("nh,no->ho", U @ first * on, error) * 2 / len(U),
    )


def step(weights, velocity, gradient, rate):
    velocity = 0.9 * velocity + gradient
    return weights - rate * velocity, velocity


def step_in_place(weights, velocity, gradient, rate):
    velocity *= 0.9
    velocity += gradient
    weights -= rate * velocity
    return weights, velocity


def train(batches, first, second, rate, keep=0.9):
    one = two = 0
    for batch in batches:
        slopes = gradients(*batch, first, second)
        one, two = keep * one + slopes[0], keep * two + slopes[1]
        first, second = first - rate * one, second - rate * two
    return first, second


def train_in_place(batches, first, second, rate):
    velocities = [0 * first, 0 * second]
    for index in range(len(batches)):
        slopes = gradients(*batches[index], first, second)
        for layer in zip((first, second), velocities, slopes):
            step_in_place(*layer, rate)
    return [first, second]


def train_by_row(batches, first, second, rate):
    layers, velocities = (first, second), (0, 0)
    for batch in batches:
        slopes = gradients_by_row(*batch, *layers)
        layers, velocities = zip(*map(step, layers, velocities, slopes, [rate, rate]))
    return layers


def shuffle_by_offset(blocks):
    image = np.empty((4 * len(blocks), 4 * blocks.shape[1]))
    for index in range(16):
        image[index // 4 :: 4, index % 4 :: 4] = blocks[..., index]
    return image


def ridge_by_stacking(U, Y, ridge):
    size = U.shape[1]
    tall = np.vstack([U, ridge**0.5 * np.eye(size)])
    return np.linalg.lstsq(tall, np.pad(Y, ((0, size), (0, 0))), rcond=None)[0]


RIGHT = {
    "place_blocks": [
        lambda b: np.block([[block.reshape(4, 4) for block in row] for row in b]),
        lambda b: np.einsum("yxij->yixj", b.reshape(32, 24, 4, 4)).reshape(128, 96),
        lambda b: np.fromfunction(
            lambda y, x: b[y // 4, x // 4, y % 4 * 4 + x % 4], (128, 96), dtype=int
        ),
    ],
    "two_layer_gradients": [gradients, gradients_by_row, gradients_by_einsum],
    "momentum_step": [
        step,
        step_in_place,
        lambda w, h, g, rate: [w - 0.9 * rate * h - rate * g, g + h * 0.9],
    ],
    "train_two_layer": [train, train_in_place, train_by_row],
    "pixel_shuffle": [
        shuffle_by_offset,
        lambda b: np.block([[cell.reshape(4, 4) for cell in row] for row in b]),
        lambda b: b.reshape(*b.shape[:2], 4, 4).transpose(0, 2, 1, 3).reshape(4 * len(b), -1),
    ],
    "ridge_map": [
        ridge_by_stacking,
        lambda U, Y, ridge: Ridge(ridge, fit_intercept=False).fit(U, Y).coef_.T,
        lambda U, Y, ridge: U.T @ np.linalg.inv(U @ U.T + ridge * np.eye(len(U))) @ Y,
    ],
    "mirror_average": [
        lambda f, low: 0.5 * f(low) + 0.5 * np.flip(f(np.flip(low, -1)), -1),
        lambda f, low: np.mean([f(low[..., ::way])[..., ::way] for way in (1, -1)], axis=0),
        lambda f, low: (f(low) + f(low.T[::-1].T).T[::-1].T) / 2,
    ],
}
SLIPS = {
    "place_blocks": [
        (lambda b: np.block([[block.reshape(4, 4).T for block in row] for row in b]), "Not mended"),
        (lambda b: b.reshape(128, 96), "scatters"),
        (lambda b: b[::-1].reshape(128, 96), "comes from"),
    ],
    "two_layer_gradients": [
        (lambda *a: gradients(*a, gate=lambda delta, Z: delta * (Z.clip(0) >= 0)), "strictly"),
        (lambda *a: gradients(*a, gate=lambda delta, Z: delta.clip(0)), "sign of Z"),
        (lambda *a: gradients(*a, factor=1), "factor of 2"),
        (lambda *a: gradients(*a, factor=2 * len(a[0])), "is a mean"),
        (lambda *a: gradients(*a, factor=2 / 16), "16 outputs"),
        (lambda *a: gradients(*a, factor=-2), "sign is flipped"),
        (lambda *a: gradients(*a)[::-1], "wrong order"),
    ],
    "momentum_step": [
        (lambda w, h, g, rate: (w + rate * (0.9 * h + g), 0.9 * h + g), "climbs"),
        (lambda w, h, g, rate: (w - rate * h, 0.9 * h + g), "velocity first"),
        (lambda w, h, g, rate: step(w, h, g / 10, rate), "whole gradient"),
        (lambda *a: step(*a)[0], "tuple of 2"),
    ],
    "train_two_layer": [
        (lambda *a: train(*a, keep=0), "without momentum"),
        (lambda batches, *a: train(batches[:1], *a), "inside the loop"),
        (lambda batches, first, second, rate: (first, second), "not moved"),
        (lambda batches, *a: train(batches[::-1], *a), "in order"),
    ],
    "pixel_shuffle": [
        (lambda b: b.reshape(4 * len(b), -1), "Swap"),
        (lambda b: np.block([[cell.reshape(4, 4).T for cell in row] for row in b]), "row by row"),
        (lambda b: shuffle_by_offset(b).T, "transposed"),
    ],
    "ridge_map": [
        (lambda U, Y, ridge: np.linalg.solve(U.T @ U + ridge, U.T @ Y), "diagonal only"),
        (lambda U, Y, ridge: np.linalg.pinv(U) @ Y, "plain least squares"),
        (lambda U, Y, ridge: ridge_by_stacking(U, Y, ridge**2), "square"),
    ],
    "mirror_average": [
        (lambda f, low: (f(low) + f(low[..., ::-1])) / 2, "back"),
        (lambda f, low: (f(low) + np.fliplr(f(np.fliplr(low)))) / 2, "upside down"),
        (lambda f, low: f(low) + f(low[..., ::-1])[..., ::-1], "2 times"),
    ],
}
test_answers = answers_test("07", RIGHT, SLIPS)


def test_the_checkers_gradients_are_the_slopes_of_the_loss():
    exercise, rng = EXERCISES["two_layer_gradients"], np.random.default_rng(1)
    U, Y, *layers = exercise.arguments(0)
    nudges = [1e-7 * rng.normal(size=layer.shape) for layer in layers]

    def loss(first, second):
        return np.sum(((U @ first).clip(0) @ second - Y) ** 2) / len(U)

    rise = loss(*map(np.add, layers, nudges)) - loss(*map(np.subtract, layers, nudges))
    predicted = sum(map(np.vdot, exercise.right(U, Y, *layers), nudges))
    assert np.isclose(rise / 2, predicted, rtol=1e-4, atol=0)


def test_the_chapters_pytorch_port_has_the_same_gradients():
    pytest.importorskip("torch", reason="PyTorch is not installed; it is the `train` extra")
    (path,) = (path for path in course.chapters() if path.name.startswith("07"))
    (cell,) = (cell for cell in course.read(path).cells if cell.id == "pytorch-code")
    U, Y, *layers = EXERCISES["two_layer_gradients"].arguments(0)
    source = cell.source.replace("USE_PYTORCH = False", "USE_PYTORCH = True")
    names = {"np": np, "training_batches": [(U, Y)], "trained": {100: layers}}
    exec(source, names | {"two_layer_gradients": gradients})
    with pytest.raises(AssertionError):
        exec(source, names | {"two_layer_gradients": lambda *a: gradients(*a, factor=1)})


def test_an_interruption_shows_nothing_of_the_model_answer():
    def train_two_layer(batches, first, second, rate): ...

    def interrupted():
        raise KeyboardInterrupt
        yield

    with pytest.raises(KeyboardInterrupt) as caught:
        yours_or_ours(train_two_layer)(interrupted(), np.zeros(1), np.zeros(1), 0.1)
    assert not [entry for entry in caught.traceback if "checkers" in str(entry.path)]
