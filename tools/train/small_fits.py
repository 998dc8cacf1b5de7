"""The recipes of the paper's aligner and of the polisher."""

from dataclasses import asdict

import numpy as np
from run import Run, split

import fhlib
from fhlib._storage import replacing
from fhlib.alignment import Aligner
from fhlib.polishing import Polisher
from fhlib.training_pairs import degrade

POLISHER_FACES = 2000
"""The most that the polisher takes from each set."""


def save(run: Run, name: str, arrays: dict) -> None:
    with replacing(run.work / f"{name}.npz") as scratch, scratch.open("wb") as file:
        np.savez(file, **arrays)


def fit_aligner(run: Run) -> None:
    orl = fhlib.load_faces("orl").train
    aligner = Aligner.fit(fhlib.downsample(np.concatenate([orl, orl[..., ::-1]])))
    save(run, "aligner", asdict(aligner))


def fit_polisher(run: Run) -> None:
    rng, low = np.random.default_rng(run.seed), []
    for name in run.sets:
        faces = fhlib.load_faces(name)
        learned_from = np.isin(faces.train_people, [portrait.person for portrait in split(name)[0]])
        for face in rng.permutation(faces.train[learned_from])[: run.scaled(POLISHER_FACES)]:
            face = face[:, :: rng.choice([-1, 1])] ** np.exp(rng.normal(0, 0.3))
            low.append(degrade(face, quality=int(rng.integers(60, 100)), rng=rng))
    save(run, "polisher", asdict(Polisher.fit(np.array(low), rng=rng)))
