"""Error and drift on the London faces, by the groups that its people reported themselves."""

import csv
import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ._storage import RESULTS
from .downloads import LABELS, LONDON_INFO, folder_of
from .faces import load_faces
from .faces.identity import identify_test_faces
from .faces.portraits import Portrait
from .images import Array, flatten
from .methods import Model, fit
from .methods.model import testing
from .metrics import gain, mean_interval, psnr
from .resample import Camera

STORED = RESULTS / "london_groups.json"
STORED_DRIFT = RESULTS / "london_drift.json"
STORED_PHOTOS = RESULTS / "london_photos.json"
SMALLEST_GROUP = 5
"""A figure for fewer people would describe individuals, so none is given."""


class Answers(NamedTuple):
    """What each person said of themselves. An age that was not given is NaN."""

    gender: Array
    ethnicity: Array
    age: Array


def london_answers(people: Array) -> Answers:
    """Look up the London people, who are named as in ``load_faces("london").test_people``."""
    with (folder_of("london") / LONDON_INFO).open(encoding="utf-8", newline="") as file:
        rows = {row["face_id"]: row for row in csv.DictReader(file)}
    gender, ethnicity, age = (
        np.array([rows[person][column] for person in people])
        for column in ("face_gender", "face_eth", "face_age")
    )
    return Answers(gender, ethnicity, np.where(age == "NA", "nan", age).astype(float))


def fairface_labels(portraits: Sequence[Portrait], column: str) -> Array:
    """Return each portrait's ``race``, ``gender`` or ``age``, as FairFace's annotators guessed it."""
    given: dict[str, str] = {}
    for table in LABELS["fairface"]:
        with (folder_of("fairface") / table).open(encoding="utf-8", newline="") as file:
            given |= {row["file"]: row[column] for row in csv.DictReader(file)}
    return np.array([given["/".join(portrait.path.parts[-2:])] for portrait in portraits])


def london_groups(people: Array) -> dict[str, Array]:
    """Return, for each group of five or more, which of the people belong to it.

    Parameters
    ----------
    people : (n,)
        Names from the London set. An unknown age joins no age group.

    Returns
    -------
    dict of (n,) booleans
    """
    said = london_answers(people)
    groups = {"everyone": np.ones(len(people), bool)}
    for answers in (said.gender, said.ethnicity):
        groups |= {answer.replace("_", " "): answers == answer for answer in sorted(set(answers))}
    groups |= {"under 30": said.age < 30, "30 and over": said.age >= 30}
    return {
        name: members
        for name, members in groups.items()
        if len(np.unique(people[members])) >= SMALLEST_GROUP
    }


def drift(truth: Array, result: Array, mean: Array) -> Array:
    """Return how far a result lies along the line from the true face (0) to the mean face (1).

    Parameters
    ----------
    truth, result : (..., rows, cols)
    mean : (rows, cols)
        The mean training face, μ.

    Returns
    -------
    (...)
    """
    towards = flatten(mean - truth)
    return np.sum(flatten(result - truth) * towards, axis=-1) / np.sum(towards**2, axis=-1)


def gap(values: Array, members: Array) -> tuple[float, float]:
    """Return by how much a group's mean exceeds everyone else's, and Welch's 95% margin.

    Parameters
    ----------
    values : (n,)
        One for each person.
    members : (n,) booleans
    """
    from scipy import stats  # Slow to import, and reading stored scores needs none of it.

    low, high = stats.ttest_ind(
        values[members], values[~members], equal_var=False
    ).confidence_interval()
    return float(high + low) / 2, float(high - low) / 2


def by_group(measures: Mapping[str, Array], people: Array) -> list[dict[str, Any]]:
    """Make a row for each London group: its name, its size, and each measure's [mean, margin]."""
    return [
        {"group": name, "people": int(members.sum())}
        | {
            key: np.round(mean_interval(values[members], people[members]), 3).tolist()
            for key, values in measures.items()
        }
        for name, members in london_groups(people).items()
    ]


def group_scores(model: Model, mean: Array | None) -> list[dict[str, Any]]:
    """Score a model on each London group, through the model's own camera.

    Parameters
    ----------
    model
    mean : (128, 96) or None
        The mean of its training faces. Without it, no drift is measured.

    Returns
    -------
    list of dict
        A row for each group. ``psnr``, ``gain``, ``drift`` and ``bicubic_drift`` (in percent) are
        each [mean, 95% margin]. So is ``gap``: the group's gain minus that of everyone else.
    """
    london = load_faces("london")
    truth, people = london.test, london.test_people
    camera = model.camera or Camera.box(truth.shape)
    low = camera(truth)
    with testing(model, identify_test_faces(london)):
        result = model.hallucinate(low)
    measures = {"psnr": psnr(truth, result), "gain": gain(truth, result, low)}
    if mean is not None:
        plain = fit("bicubic", scale=camera.scale).hallucinate(low)
        measures["drift"] = 100 * drift(truth, result, mean)
        measures["bicubic_drift"] = 100 * drift(truth, plain, mean)
    rows = by_group(measures, people)
    for row, members in zip(rows, london_groups(people).values()):
        if np.sum(~members) >= SMALLEST_GROUP:
            row["gap"] = np.round(gap(measures["gain"], members), 3).tolist()
    return [{"method": model.method, "trained_on": model.trained_on} | row for row in rows]


def stored_scores() -> list[dict[str, Any]]:
    """Return the rows of :func:`group_scores` that ``benchmarks/groups.py`` measured."""
    return json.loads(STORED.read_text(encoding="utf-8"))


def stored_drift() -> dict[str, Any]:
    """Return how results shift in apparent age and gender, as ``benchmarks/groups.py`` measured.

    ``"probes"`` says how well the two probes read true photos. ``"shifts"`` has a row for each
    method, scale and group, whose ``age`` (years) and ``male`` (female is 0, and male 100) are the
    reading of the result minus that of the true photo, as [mean, 95% margin]. The rows
    of scale 1 are a control: the true photos with added noise.
    """
    return json.loads(STORED_DRIFT.read_text(encoding="utf-8"))


def stored_photo_scores() -> list[dict[str, Any]]:
    """Return how the network does on whole photos, as ``benchmarks/london.py --store`` measured.

    There is a row for each ``condition`` and ``group``. ``found`` is the share of faces found, with
    the ends of its 95% interval, and ``psnr``, ``bicubic_psnr`` and ``gain`` are each [mean, 95%
    margin] in decibels.
    """
    return json.loads(STORED_PHOTOS.read_text(encoding="utf-8"))
