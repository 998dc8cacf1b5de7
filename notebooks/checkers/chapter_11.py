"""The exercises of chapter 11: a fair comparison, and a filter for each position in the face."""

from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fhlib.exercises.judging import Exercise
from fhlib.images import Array, flatten
from fhlib.metrics import mean_interval

Generator = np.random.Generator
FOLDS = 5


def _people(rng: Generator, count: int) -> Array:
    """Name the person in each photo: in no order, and some more often than others."""
    names = np.array([f"s{number:02}" for number in rng.choice(90, count, replace=False)])
    return rng.permutation(names.repeat(rng.integers(2, 11, count)))


def _people_and_fold(rng: Generator) -> tuple[Array, int]:
    return _people(rng, 35), int(rng.integers(FOLDS))


def _hold_out_people(people: Array, fold: int) -> Array:
    return np.unique(people, return_inverse=True)[1] % FOLDS == fold


def _hold_out_photos(people: Array, fold: int) -> Array:
    return np.arange(len(people)) % FOLDS == fold


def _hold_out_the_others(people: Array, fold: int) -> Array:
    return ~_hold_out_people(people, fold)


def _hold_out_unsorted(people: Array, fold: int) -> Array:
    return np.isin(people, list(dict.fromkeys(people))[fold::FOLDS])


def _two_methods(rng: Generator) -> tuple[Array, Array, Array]:
    people = _people(rng, 7)
    theirs = rng.normal(27, 2, len(people))
    return theirs + rng.normal(0.3, 0.5, len(people)), theirs, people


def _lead_over_people(mine: Array, theirs: Array, people: Array) -> tuple[float, float]:
    return mean_interval(mine - theirs, people)


def _lead_over_photos(mine: Array, theirs: Array, people: Array) -> tuple[float, float]:
    return mean_interval(mine - theirs, np.arange(len(people)))


def _lead_reversed(mine: Array, theirs: Array, people: Array) -> tuple[float, float]:
    return mean_interval(theirs - mine, people)


def _lead_with_narrow_spread(mine: Array, theirs: Array, people: Array) -> tuple[float, float]:
    lead, margin = mean_interval(mine - theirs, people)
    return lead, margin * np.sqrt(1 - 1 / len(set(people)))


def _training_pairs(rng: Generator) -> tuple[Array, Array, Array, float]:
    inputs, targets = rng.normal(size=(20, 32, 24, 10)), rng.normal(size=(20, 32, 24, 16))
    return inputs, targets, rng.normal(size=(10, 16)), rng.uniform(2, 5)


def _filters_by_position(
    inputs: Array, targets: Array, shared: Array, ridge: float, *, slip: str = ""
) -> Array:
    inputs, targets = np.moveaxis(inputs, 0, -2), np.moveaxis(targets, 0, -2)
    where = 1 if slip == "ridge everywhere" else np.eye(len(shared))
    pull = {"towards zero": 0, "unscaled pull": 1}.get(slip, ridge)
    return np.linalg.solve(inputs.mT @ inputs + ridge * where, inputs.mT @ targets + pull * shared)


def _face_and_filters(rng: Generator) -> tuple[Array, Array, int]:
    radius = int(rng.integers(1, 3))
    size = (2 * radius + 1) ** 2 + 1
    return rng.uniform(0.2, 0.8, (32, 24)), rng.normal(0, 0.05, (32, 24, size, 16)), radius


def _enlarge_by_position(low: Array, filters: Array, radius: int, *, slip: str = "") -> Array:
    windows = sliding_window_view(np.pad(low, radius, mode="edge"), (2 * radius + 1,) * 2)
    inputs = np.dstack([flatten(windows) - low[..., None], np.ones_like(low)])
    tiles = (inputs[..., None, :] @ (filters[0, 0] if slip == "one filter" else filters))[..., 0, :]
    if slip != "no centre":
        tiles += low[..., None]
    if slip != "plain reshape":
        tiles = tiles.reshape(*low.shape, 4, 4).swapaxes(1, 2)
    return tiles.reshape(128, 96)


def _in_range(result: Array, *inputs: object) -> Array:
    """Accept a result whether or not it was clipped."""
    return np.clip(result, 0, 1)


EXERCISES: dict[str, Exercise] = {
    "hold_out_people": Exercise(
        _people_and_fold,
        _hold_out_people,
        {
            "That takes every fifth photo, so one person lands on both sides.": _hold_out_photos,
            "True should mark the photos that are held out.": _hold_out_the_others,
            "Number the people in sorted order, not as they first appear.": _hold_out_unsorted,
        },
        "Fold 0 holds the first, the sixth and the eleventh of the sorted names, and so on.",
    ),
    "lead_over_people": Exercise(
        _two_methods,
        _lead_over_people,
        {
            "That counts photos. Average each person's differences first.": _lead_over_photos,
            "Subtract the other way round: the lead is positive when mine is better.": (
                _lead_reversed
            ),
            "The margin is a little too small: np.std needs ddof=1.": _lead_with_narrow_spread,
        },
        "Both numbers come from the list of each person's mean difference, and with n people "
        "the factor is stdtrit(n - 1, 0.975).",
        points=2,
        library=("mean_interval", "paired"),
    ),
    "filters_by_position": Exercise(
        _training_pairs,
        _filters_by_position,
        {
            hint: partial(_filters_by_position, slip=slip)
            for slip, hint in {
                "towards zero": "That pulls each filter towards zero, not towards the shared one.",
                "unscaled pull": "On the right-hand side, multiply shared by the ridge.",
                "ridge everywhere": "On the left-hand side, the ridge belongs on the diagonal.",
            }.items()
        },
        "Each position has a system of its own, built from inputs[:, row, column] and the "
        "targets at that place. With a huge ridge, every filter should equal shared.",
        points=3,
        trials=2,
    ),
    "enlarge_by_position": Exercise(
        _face_and_filters,
        _enlarge_by_position,
        {
            hint: partial(_enlarge_by_position, slip=slip)
            for slip, hint in {
                "no centre": "That is only the detail. Add each small pixel to its tile.",
                "one filter": "That uses the first position's filter everywhere.",
                "plain reshape": "A plain reshape lays each tile along one row. Use untile.",
            }.items()
        },
        "At each position, a row of inputs times that position's matrix gives one tile.",
        points=2,
        canonical=_in_range,
    ),
}
