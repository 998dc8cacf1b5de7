"""The exercises of chapter 11: a fair comparison, a filter for each position, and the project."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fhlib.exercises.judging import Exercise
from fhlib.faces import FaceSet, load_faces
from fhlib.geometry import augment
from fhlib.images import GREY, Array, flatten
from fhlib.methods import as_model
from fhlib.metrics import gain, mean_interval
from fhlib.resample import Camera, back_project, bicubic, spline

Generator = np.random.Generator
Method = Callable[[Array], Array]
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


def _only_people(rng: Generator) -> tuple[Array]:
    return (_people(rng, 35),)


def _assign_folds(people: Array) -> Array:
    return np.unique(people, return_inverse=True)[1] % FOLDS


def _folds_of_sorted_photos(people: Array) -> Array:
    return np.argsort(np.argsort(people, kind="stable")) % FOLDS


def _folds_of_photos(people: Array) -> Array:
    return np.arange(len(people)) % FOLDS


def _a_fold_each(people: Array) -> Array:
    return np.unique(people, return_inverse=True)[1]


def _folds_fault(folds: Array, people: Array) -> str | None:
    """Accept any division of the people into five equal folds."""
    if set(folds) != set(range(FOLDS)):
        return "There should be five folds, numbered 0 to 4."
    if any(len(set(folds[people == name])) > 1 for name in people):
        return "Someone is still in two folds."
    sizes = [len(set(people[folds == fold])) for fold in range(FOLDS)]
    return "Give each fold the same number of people." if np.ptp(sizes) > 1 else None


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


def _surroundings(low: Array, radius: int) -> Array:
    windows = sliding_window_view(np.pad(low, radius, mode="edge"), (2 * radius + 1,) * 2)
    return np.dstack([flatten(windows) - low[..., None], np.ones_like(low)])


def _enlarge_by_position(low: Array, filters: Array, radius: int, *, slip: str = "") -> Array:
    inputs, scale = _surroundings(low, radius), round(filters.shape[-1] ** 0.5)
    tiles = (inputs[..., None, :] @ (filters[0, 0] if slip == "one filter" else filters))[..., 0, :]
    if slip != "no centre":
        tiles += low[..., None]
    if slip != "plain reshape":
        tiles = tiles.reshape(*low.shape, scale, scale).swapaxes(1, 2)
    return tiles.reshape(len(low) * scale, -1)


def _in_range(result: Array, *inputs: object) -> Array:
    """Accept a result whether or not it was clipped."""
    return np.clip(result, 0, 1)


def _position_recipe(train: Array, camera: Camera, ridge: float = 1) -> Method:
    """Fit the chapter's supplied build. With a huge ridge it is the starter."""
    high = np.concatenate([train, train[..., ::-1]])
    low, (rows, cols), scale = camera(high), camera.low_shape, camera.scale
    inputs = np.array([_surroundings(face, 2) for face in low])
    tiles = high.reshape(-1, rows, scale, cols, scale).swapaxes(2, 3)
    targets = flatten(tiles) - low[..., None]
    x, y = inputs.reshape(low.size, -1), targets.reshape(low.size, -1)
    shared = np.linalg.solve(x.T @ x + 0.01 * np.eye(x.shape[1]), x.T @ y)
    filters = _filters_by_position(inputs, targets, shared, ridge)
    return partial(_enlarge_by_position, filters=filters, radius=2)


def _example_project(train: Array, camera: Camera) -> Method:
    return _position_recipe(augment(train, 3 * len(train), jitter=2), camera)


@cache
def _split() -> FaceSet:
    return load_faces("orl").validation()


@cache
def _cameras() -> list[Camera]:
    """List the briefs' cameras, the standard one first."""
    shape = _split().train.shape
    lens = Camera.gaussian(shape, 4, sigma=2)
    return [Camera.box(shape, 4), Camera.box(shape, 8), lens, Camera.four_frames(shape)]


def _faces_and_camera(rng: Generator) -> tuple[Array, Camera]:
    return _split().train[::4].copy(), _cameras()[0]


def _enlarged(method: Method, camera: Camera) -> Array:
    return as_model(method, camera=camera).hallucinate(camera(_split().examples(3)))


@cache
def _supplied_results(camera: Camera) -> Array:
    """Enlarge the trial faces with each method that the chapter gives ready-made."""
    methods: list[Method] = [bicubic, spline, back_project]
    for ridge in (0.001, 0.1, 1, 10, 100_000):
        methods.append(_position_recipe(_split().train[::4], camera, ridge))
    return np.array([_enlarged(method, camera) for method in methods])


def _measure(recipe: Callable[..., Any], camera: Camera) -> Array:
    """Return how far a recipe is from the nearest supplied method, and its gain over bicubic."""
    method = recipe(_faces_and_camera(np.random.default_rng(0))[0], camera)
    if method is None:
        return np.zeros(2)
    truth, results = _split().examples(3), _enlarged(method, camera)
    distance = np.abs(_supplied_results(camera) - results).mean(axis=(1, 2, 3)).min()
    return np.array([distance / GREY, gain(truth, results, camera(truth)).mean()])


def _project_fault(measures: Array, *inputs: object) -> str | None:
    grey_levels_apart, decibels = measures
    if grey_levels_apart < 0.02:
        return "No project yet: it returns nothing, or a method that the course supplies."
    if decibels < -3:
        return "Its error is over twice bicubic's. Look at its results: is a step missing?"
    return None


class _Project(Exercise):
    """A project has no right values. It must work, and be new, with the camera of some brief."""

    def results(self, function: Callable[..., Any]) -> list[Any]:
        """Measure a recipe with the standard camera, or else with one for which it passes."""
        standard = _measure(function, _cameras()[0])
        if _project_fault(standard):
            for camera in _cameras()[1:]:
                with suppress(Exception):  # It need not work for the other briefs.
                    if not _project_fault(measures := _measure(function, camera)):
                        return [measures]
        return [standard]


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
    "assign_folds": Exercise(
        _only_people,
        _assign_folds,
        {
            "That deals the photos out in turn, whoever is in them.": _folds_of_photos,
            "That gives each person a fold of their own. There should be five.": _a_fold_each,
        },
        "Return one fold, from 0 to 4, for each photo.",
        fault=_folds_fault,
        bug=_folds_of_sorted_photos,
    ),
    "my_recipe": _Project(
        _faces_and_camera,
        _example_project,
        {},
        "Return a function that takes one small face and returns the large one.",
        points=3,
        fault=_project_fault,
        trials=1,
    ),
}
