"""The recipes of the paper's aligner and of the polisher."""

from dataclasses import asdict

import numpy as np
from run import Run

import fhlib
from fhlib._storage import replacing
from fhlib.alignment import Aligner
from fhlib.polishing import Polisher
from fhlib.training_pairs import degrade


def save(run: Run, name: str, arrays: dict) -> None:
    with replacing(run.work / f"{name}.npz") as scratch, scratch.open("wb") as file:
        np.savez(file, **arrays)


def fit_aligner(run: Run) -> None:
    orl = fhlib.load_faces("orl").train
    aligner = Aligner.fit(fhlib.downsample(np.concatenate([orl, orl[..., ::-1]])))
    save(run, "aligner", asdict(aligner))


def fit_polisher(run: Run) -> None:
    faces = np.concatenate([fhlib.load_faces(name).train for name in ("orl", "congress")])
    rng = np.random.default_rng(run.seed)
    low = [
        degrade(face ** np.exp(rng.normal(0, 0.3)), quality=int(rng.integers(60, 100)), rng=rng)
        for face in np.concatenate([faces, faces[..., ::-1]])
    ]
    save(run, "polisher", asdict(Polisher.fit(np.array(low))))
