"""Remake data/polisher.npz from the training people of ORL and Congress."""

from dataclasses import asdict

import numpy as np

import fhlib
from fhlib.finding import POLISHER
from fhlib.polishing import Polisher

faces = np.concatenate([fhlib.load_faces(name).train for name in ("orl", "congress")])
polisher = Polisher.fit(fhlib.downsample(np.concatenate([faces, faces[..., ::-1]])))
np.savez(POLISHER, **asdict(polisher))
