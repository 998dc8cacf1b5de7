from functools import partial

import numpy as np
from answers import answers_test
from scipy import stats

import fhlib
from fhlib import FaceSet


def held_out_by_library(people, fold):
    photos = np.arange(len(people))
    faces = FaceSet.split("made up", photos, people, np.zeros(len(people), bool))
    return np.isin(photos, faces.validation(fold).test)


def leads(mine, theirs, people):
    return np.array([(mine - theirs)[people == name].mean() for name in set(people)])


def interval(values, ddof=1):
    factor = stats.t.ppf(0.975, len(values) - 1)
    return values.mean(), factor * values.std(ddof=ddof) / np.sqrt(len(values))


def interval_by_scipy(*inputs):
    low, high = stats.ttest_1samp(leads(*inputs), 0).confidence_interval()
    return [(low + high) / 2, (high - low) / 2]


def filters_in_loops(inputs, targets, shared, ridge, pull=None, where=np.eye):
    filters = np.zeros((32, 24, *shared.shape))
    for row, column in np.ndindex(32, 24):
        x, y = inputs[:, row, column], targets[:, row, column]
        right = x.T @ y + (ridge if pull is None else pull) * shared
        filters[row, column] = np.linalg.solve(x.T @ x + ridge * where(len(shared)), right)
    return filters


def filters_as_corrections(inputs, targets, shared, ridge):
    gram = np.einsum("nrci,nrcj->rcij", inputs, inputs) + ridge * np.eye(len(shared))
    errors = np.einsum("nrci,nrcj->rcij", inputs, targets - inputs @ shared)
    return shared + np.linalg.inv(gram) @ errors


def filters_by_stacking(inputs, targets, shared, ridge):
    def one(row, column):
        x = np.vstack([inputs[:, row, column], np.sqrt(ridge) * np.eye(len(shared))])
        return np.linalg.lstsq(x, np.vstack([targets[:, row, column], np.sqrt(ridge) * shared]))[0]

    return [[one(row, column) for column in range(24)] for row in range(32)]


def surroundings(low, radius):
    padded, side = np.pad(low, radius, mode="edge"), 2 * radius + 1
    shifts = [padded[y : y + 32, x : x + 24] - low for y, x in np.ndindex(side, side)]
    return np.dstack([*shifts, np.ones((32, 24))])


def enlarge_in_loops(low, filters, radius, centre=1):
    inputs, high = surroundings(low, radius), np.zeros((128, 96))
    for y, x in np.ndindex(32, 24):
        tile = inputs[y, x] @ filters[y, x] + centre * low[y, x]
        high[4 * y : 4 * y + 4, 4 * x : 4 * x + 4] = tile.reshape(4, 4)
    return high


def tiles(low, filters, radius):
    return np.einsum("rci,rcij->rcj", surroundings(low, radius), filters) + low[..., None]


def mean_residue(train, camera):
    enlarge = partial(fhlib.bicubic, scale=camera.scale)
    residue = np.mean(train - enlarge(camera(train)), axis=0)
    return lambda low: enlarge(low) + residue


def only_at_scale_8(train, camera):
    return mean_residue(train, camera) if camera.scale == 8 else fhlib.bicubic


RIGHT = {
    "assign_folds": [
        lambda people: np.unique(people, return_inverse=True)[1] % 5,
        lambda people: np.unique(people, return_inverse=True)[1] // 7,
        lambda people: [list(dict.fromkeys(people)).index(name) % 5 for name in people],
    ],
    "my_recipe": [
        mean_residue,
        only_at_scale_8,
        lambda train, camera: lambda low: 0.99 * fhlib.spline(low),  # It need not win.
    ],
    "hold_out_people": [
        lambda people, fold: np.isin(people, np.unique(people)[fold::5]),
        lambda people, fold: [sorted(set(people)).index(name) % 5 == fold for name in people],
        held_out_by_library,
    ],
    "lead_over_people": [
        lambda *x: interval(leads(*x)),
        interval_by_scipy,
        lambda mine, theirs, people: list(interval(-np.array(leads(theirs, mine, people)))),
    ],
    "filters_by_position": [filters_in_loops, filters_as_corrections, filters_by_stacking],
    "enlarge_by_position": [
        enlarge_in_loops,
        lambda *x: np.block([list(row) for row in tiles(*x).reshape(32, 24, 4, 4)]),
        lambda *x: tiles(*x).reshape(32, 24, 4, 4).swapaxes(1, 2).reshape(128, 96).clip(0, 1),
    ],
}
SLIPS = {
    "assign_folds": [
        (lambda people: np.arange(len(people)) % 5, "in turn"),
        (lambda people: np.arange(len(people)) * 5 // len(people), "two folds"),
        (lambda people: np.unique(people, return_inverse=True)[1], "should be five"),
        (lambda people: np.unique(people, return_inverse=True)[1].clip(0, 4), "same number"),
    ],
    "my_recipe": [
        (lambda train, camera: None, "No project"),
        (lambda train, camera: fhlib.back_project, "No project"),
        (lambda train, camera: lambda low: train.mean(axis=0), "twice bicubic's"),
        (lambda train, camera: lambda low: low, "returned shape"),
    ],
    "hold_out_people": [
        (lambda people, fold: np.arange(len(people)) % 5 == fold, "both sides"),
        (lambda *x: ~held_out_by_library(*x), "True should"),
        (lambda p, fold: np.isin(p, p[np.sort(np.unique(p, True)[1])][fold::5]), "sorted"),
    ],
    "lead_over_people": [
        (lambda mine, theirs, people: interval(mine - theirs), "counts photos"),
        (lambda mine, theirs, people: interval(leads(theirs, mine, people)), "other way"),
        (lambda *x: interval(leads(*x), ddof=0), "ddof=1"),
    ],
    "filters_by_position": [
        (lambda *x: filters_in_loops(*x, pull=0), "towards zero"),
        (lambda *x: filters_in_loops(*x, pull=1), "multiply shared"),
        (lambda *x: filters_in_loops(*x, where=np.ones), "diagonal"),
    ],
    "enlarge_by_position": [
        (lambda *x: enlarge_in_loops(*x, centre=0), "only the detail"),
        (lambda low, f, r: enlarge_in_loops(low, np.broadcast_to(f[0, 0], f.shape), r), "first"),
        (lambda *x: tiles(*x).reshape(128, 96), "untile"),
    ],
}
test_answers = answers_test("11", RIGHT, SLIPS)
