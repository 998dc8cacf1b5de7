"""Measure again what chapter 08 shows about the London groups, and rewrite its stored results.

That is the scores by group, and how far results shift in apparent age, gender and skin tone. Needs
`fhlib download london` and `congress`.
"""

import argparse
import json
from dataclasses import replace
from typing import Any

import numpy as np
from skimage.feature import hog
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fhlib
from fhlib import groups
from fhlib.images import GREY, Array, each
from fhlib.resample import blur, downsample

FOLDS = 6
CHEEKS = np.s_[:, 67:83, 21:75]
"""Skin tone is read here, as a mean grey level. It cuts across the camera's blocks."""
CONTROL = "true + noise"
METHODS: dict[str, tuple[str, dict[str, int]]] = {
    "bicubic": ("bicubic", {}),
    "flow, one step": ("flow", {"steps": 1}),
    "flow, a sample": ("flow", {}),
}


def edge_features(faces: Array) -> Array:
    """Describe (n, rows, cols) faces by histograms of edge directions in cells of 8 × 8 pixels.

    The faces are smoothed and halved first. At full size, a little noise reads as stubble and age.
    """

    halved = downsample(blur(faces, 1), scale=2)
    return each(lambda face: hog(face, pixels_per_cell=(4, 4), cells_per_block=(2, 2)), halved)


def probe(features: Array, labels: Array, versions: Array) -> Array:
    """Read a label off other pictures of each person, by a ridge regression that never saw them.

    Parameters
    ----------
    features : (n, d)
        Those of one true photo of each person.
    labels : (n,)
        Numbers, such as ages. A person whose label is NaN is read, but not learned from.
    versions : (k, n, d)
        The features of k pictures of each person.

    Returns
    -------
    (k, n)
    """

    readings, folds = np.empty(versions.shape[:2]), np.arange(len(labels)) % FOLDS
    for fold in range(FOLDS):
        held_out, known = folds == fold, (folds != fold) & np.isfinite(labels)
        reader = make_pipeline(StandardScaler(), RidgeCV(np.logspace(0, 5, 11)))
        reader.fit(features[known], labels[known])
        readings[:, held_out] = [reader.predict(version[held_out]) for version in versions]
    return readings


def scores(congress: fhlib.FaceSet) -> list[dict[str, Any]]:
    models = [fhlib.fit(name, congress) for name in ("soft", "network")]
    return [row for m in models for row in groups.group_scores(m, congress.train.mean(axis=0))]


def enlarged(truth: Array, label: str, scale: int) -> Array:
    """Shrink and enlarge each face. Each gets its own seed, so that no one noise sways the mean."""
    if label == CONTROL:
        return truth + np.random.default_rng(0).normal(0, 5 * GREY, truth.shape)
    name, settings = METHODS[label]
    model, low = fhlib.fit(name, scale=scale, **settings), fhlib.downsample(truth, scale=scale)
    if name != "flow":
        return model.hallucinate(low)
    samplers = (replace(model.algorithm, seed=seed) for seed in range(len(low)))
    return np.array([sampler(face) for sampler, face in zip(samplers, low)]).clip(0, 1)


def shifts(congress: fhlib.FaceSet) -> dict[str, Any]:
    london = fhlib.load_faces("london")
    truth, people = london.test, london.test_people
    said = groups.london_answers(people)
    cases = [(CONTROL, 1)] + [(label, scale) for scale in (4, 8) for label in METHODS]
    # Congress's own faces show which way "towards the training set" points.
    pictures = [truth, congress.train[::8][: len(truth)], *(enlarged(truth, *c) for c in cases)]
    features = np.array([edge_features(stack) for stack in pictures])
    age = probe(features[0], said.age, features)
    male = probe(features[0], 100.0 * (said.gender == "male"), features)

    skin = np.array([stack[CHEEKS].mean(axis=(1, 2)) for stack in pictures]) / GREY
    readings = {"age": age, "male": male, "skin": skin}

    has_age = np.isfinite(said.age)
    probes = {
        "gender_right": np.mean((male[0] > 50) == (said.gender == "male")),
        "age_correlation": np.corrcoef(age[0, has_age], said.age[has_age])[0, 1],
        "london_age": age[0].mean(),
        "london_male": male[0].mean(),
        "congress_age": age[1].mean(),
        "congress_male": male[1].mean(),
    }
    rows = [
        {"method": label, "scale": scale} | row
        for index, (label, scale) in enumerate(cases, 2)
        for row in groups.by_group({key: x[index] - x[0] for key, x in readings.items()}, people)
        if row["group"] in ("everyone", "female", "male")
    ]
    return {"probes": {key: round(float(x), 3) for key, x in probes.items()}, "shifts": rows}


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    congress = fhlib.load_faces("congress")
    for path, measure in ((groups.STORED, scores), (groups.STORED_DRIFT, shifts)):
        text = json.dumps(measure(congress), allow_nan=False).replace("}, ", "},\n")
        path.write_text(text + "\n", encoding="utf-8")
        print(text, flush=True)


if __name__ == "__main__":
    main()
