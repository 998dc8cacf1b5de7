"""Remake data/polisher.npz from the training people of ORL and Congress."""

from dataclasses import asdict

import numpy as np

import fhlib
from fhlib.finding import POLISHER
from fhlib.polishing import Polisher
from fhlib.training_pairs import degrade

faces = np.concatenate([fhlib.load_faces(name).train for name in ("orl", "congress")])
rng = np.random.default_rng(0)
low = [
    degrade(face ** np.exp(rng.normal(0, 0.3)), quality=int(rng.integers(60, 100)), rng=rng)
    for face in np.concatenate([faces, faces[..., ::-1]])
]
polisher = Polisher.fit(np.array(low))
np.savez(POLISHER, **asdict(polisher))
