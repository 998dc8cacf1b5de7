"""The finder's three networks learn together, each from the candidates that the one before passes."""

from collections import deque
from collections.abc import Iterator
from itertools import cycle, islice
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from scenes import Scene, training_photo
from torch import Tensor
from torch.nn import functional

from fhlib.detection import learned
from fhlib.detection.learned import CROP_LANDMARKS, CROP_STEP, OFFSET_UNIT, STRIDE
from fhlib.geometry import pixel_grid, rescale, transform
from fhlib.images import Array
from fhlib.training.descent import Learner, new_layer

RELU = np.sqrt(2)  # Makes up for the half of the features that a ReLU removes.
FACE, NOT_FACE = 0.4, 0.9
"""A candidate nearer to a face than the first, in eye distances, is that face. Beyond the second
it is none, and in between its odds are not judged."""


def new_weights(rng: Generator) -> dict[str, Array]:
    """Return the weights of the three networks, untrained."""

    def halving(name: str, inputs: int, outputs: int) -> list[tuple[str, int, int, int, float]]:
        return [
            (name, 1, 4 * inputs, outputs, RELU),
            (f"{name}a", 3, outputs, outputs, RELU),
            (f"{name}b", 3, outputs, outputs, 0.3),
        ]

    layers = [  # Name, kernel size, inputs, outputs and gain.
        ("scan1", 3, 16, 32, RELU),
        *halving("scan2", 32, 48),
        ("scan3", 3, 48, 48, RELU),
        ("scan4", 1, 48, 4 * 7, 0.1),
        ("coarse1", 3, 8, 32, RELU),
        *halving("coarse2", 32, 48),
        ("coarse_hidden", 1, 6 * 5 * 48, 64, RELU),
        ("coarse_out", 1, 64, 7, 0.1),
        ("fine1", 3, 8, 32, RELU),
        *halving("fine2", 32, 64),
        *halving("fine3", 64, 80),
        ("fine_hidden", 1, 6 * 5 * 80, 96, RELU),
        ("fine_out", 1, 96, 7, 0.1),
    ]
    weights: dict[str, Array] = {}
    for name, size, inputs, outputs, gain in layers:
        weights |= new_layer(name, size, inputs, outputs, rng, gain)
    weights["scan4_bias"][::7] = -4  # Few places hold a face.
    return weights


def scan_targets(faces: Array, cells: int) -> Array:
    """Return (cells, cells, 9) targets for the scan's blocks, as :func:`_loss` takes them."""
    targets = np.zeros((cells, cells, 9), np.float32)
    targets[..., 1] = 1
    centres = faces.mean(axis=1, keepdims=True)
    blocks = (np.rint(rescale(centres, 1 / STRIDE)) + pixel_grid((5, 5)) - 2).clip(0, cells - 1)
    places, radii = rescale(blocks, STRIDE), np.maximum(0.4 * learned.size_of(faces), 2.7)
    chance = np.minimum(2 - np.linalg.norm(places - centres, axis=-1) / radii[:, None], 1)
    offsets = (faces[:, None] - places[:, :, None]) / OFFSET_UNIT
    near = chance > 0
    cols, rows = blocks[near].astype(int).T
    targets[rows, cols, 0], targets[rows, cols, 2] = chance[near], np.sqrt(chance[near])
    targets[rows, cols, 3:] = offsets[near].reshape(-1, 6)
    return targets


def crop_targets(candidates: Array, faces: Array) -> Array:
    """Return (n, 9) targets for the crops of some candidates, as :func:`_loss` takes them."""
    misses = np.linalg.norm(candidates[:, None] - faces, axis=-1).mean(axis=-1)
    misses /= learned.size_of(faces)
    miss, nearest = misses.min(axis=1), faces[misses.argmin(axis=1)]
    to_photo = learned.placements(candidates)
    in_crop = np.linalg.solve(to_photo[..., :2], nearest.mT - to_photo[..., 2:]).mT
    moves = (in_crop - CROP_LANDMARKS).reshape(-1, 6)
    judged = (miss < FACE) | (miss > NOT_FACE)
    return np.column_stack([miss < FACE, judged, miss < NOT_FACE, moves]).astype(np.float32)


def _loss(answers: Tensor, targets: Array, landmark_weight: float) -> Tensor:
    """Add the cross-entropy of the odds to the error of the landmarks, for each face.

    A target is the chance of a face, the weights of the two terms, and three (x, y) moves.
    """
    wanted = torch.from_numpy(targets)
    chance, judged, placed, moves = wanted[..., 0], wanted[..., 1], wanted[..., 2], wanted[..., 3:]
    wrong = functional.binary_cross_entropy_with_logits(answers[..., 0], chance, reduction="none")
    off = functional.smooth_l1_loss(answers[..., 1:], moves, reduction="none", beta=0.05).mean(-1)
    return (judged * wrong + landmark_weight * placed * off).sum() / (chance.sum() + 1)


def _jittered(faces: Array, most: float, rng: Generator) -> Array:
    """Misplace each face's landmarks, by a spread of up to ``most`` eye distances."""
    spread = most * np.exp(rng.uniform(-2.3, 0, len(faces))) * learned.size_of(faces)
    errors = rng.normal(size=faces.shape) + rng.normal(size=(len(faces), 1, 2))
    return faces + spread[:, None, None] * errors


def losses(learner: Learner, scenes: Iterator[Scene], rng: Generator) -> Iterator[Tensor]:
    """Yield the three networks' summed loss on one new photo after another.

    Every second photo is shrunk to half, and the scan sees the others' second pyramid level.
    Crops that the fine network takes for a face, wrongly, are kept and shown again.
    """
    stock = deque(islice(scenes, 20), maxlen=10_000)
    mistakes = deque([np.zeros(learned.CROP_SHAPE, np.float32)], maxlen=10_000)

    def judge(weights: Any, name: str, crops: Array) -> Any:
        answers: Any = learned.judge(weights, name, learner.tensor(learned.crop_inputs(crops)))
        return answers.float()

    for depth in cycle([0, 1]):
        stock.extend(islice(scenes, 8))  # Drawing is slow, so a scene serves several photos.
        photo, faces = training_photo(stock, 2 - depth, rng)
        levels, weights = learned.pyramid(photo), learner.weights()

        blocks = learned.local_contrast(levels[depth], STRIDE)
        answers: Any = learned.scan(weights, learner.tensor(blocks[None]))[0]
        loss = _loss(answers.float(), scan_targets(rescale(faces, 0.5**depth), len(blocks)), 6)

        odds, proposals = learned.peaks(answers.detach().float().numpy(), -np.inf)
        best = np.argsort(-odds, kind="stable")[: len(faces) + 70]
        proposals, _ = learned.with_other_tilts(proposals[best], odds[best] > -1.5)
        proposals = rescale(proposals, 2**depth)
        proposals = rng.permutation(proposals[learned.size_of(proposals) > 2.5])[:150]
        candidates = np.concatenate([proposals, _jittered(faces[::2], 0.25, rng)])
        answers = judge(
            weights, "coarse", learned.crops_of(levels, candidates, CROP_STEP["coarse"])
        )
        loss += _loss(answers, crop_targets(candidates, faces), 0.4)

        answers = answers.detach().numpy()
        corrected = CROP_LANDMARKS + answers[:, 1:].reshape(-1, 3, 2)
        corrected = transform(learned.placements(candidates), corrected)[np.argsort(-answers[:, 0])]
        false = corrected[crop_targets(corrected, faces)[:, 2] == 0][:20]
        candidates = np.concatenate([false, _jittered(faces, 0.15, rng)])
        crops = learned.crops_of(levels, candidates)
        again = [
            mistakes[i][:, :: rng.choice([-1, 1])] for i in rng.integers(len(mistakes), size=12)
        ]
        no_face = np.tile(np.eye(9, dtype=np.float32)[1], (len(again), 1))
        answers = judge(weights, "fine", np.concatenate([crops, again]))
        loss += _loss(answers, np.concatenate([crop_targets(candidates, faces), no_face]), 0.7)
        mistakes.extend(crops[np.flatnonzero(answers[: len(false), 0] > -2)])
        yield loss
