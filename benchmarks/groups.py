"""Measure again what chapter 08 shows about the London groups, and rewrite its stored results.

That is the scores by group, and how far results shift in apparent age and gender. Needs
`fhlib download london` and `congress`.
"""

import argparse
import json
from dataclasses import replace
from typing import Any

import numpy as np

import fhlib
from fhlib import groups
from fhlib.images import GREY, Array

CONTROL = "true + noise"
METHODS: dict[str, tuple[str, dict[str, int]]] = {
    "bicubic": ("bicubic", {}),
    "flow, one step": ("flow", {"steps": 1}),
    "flow, a sample": ("flow", {}),
}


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
    features = np.array([groups.edge_features(stack) for stack in pictures])
    age = groups.probe(features[0], said.age, features)
    male = groups.probe(features[0], 100.0 * (said.gender == "male"), features)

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
        for (label, scale), its_age, its_male in zip(cases, age[2:], male[2:])
        for row in groups.by_group({"age": its_age - age[0], "male": its_male - male[0]}, people)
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
