"""The flow samplers' recipe. Scale 4 starts from scale 8's weights, and builds on the network."""

from dataclasses import replace

import numpy as np
from run import Run, photos_of, split

import fhlib
from fhlib.methods.weights import flow_file, load_weights, save_weights, untrained_flow
from fhlib.metrics import gain
from fhlib.training.descent import Learner
from fhlib.training.flow import losses, new_weights, views

PLANS = {8: (14_000, 20_000, 1e-2), 4: (8000, 14_000, 6e-3)}
"""For each scale: the steps, the crops to draw from, and the rate."""


def train(run: Run, scale: int) -> None:
    steps, crops, rate = PLANS[scale]
    rng, flow = (
        np.random.default_rng([run.seed, scale]),
        untrained_flow(scale, run.work / "network.npz"),
    )
    learner = Learner(new_weights(rng) if scale == 8 else load_weights(flow_file(8, run.work))[0])
    faces = views(
        [photo for name in run.sets for photo in photos_of(split(name)[0])], run.scaled(crops), rng
    )
    watched = np.array([portrait.crop() for portrait in split(run.sets[0])[1]])

    def report() -> str:
        low = fhlib.downsample(watched, scale=scale)
        means = replace(flow, weights=learner.arrays(), steps=1)(low).clip(0, 1)
        return f"{gain(watched, means, low).mean():+.2f} dB held out"

    run.descend(
        f"flow{scale}",
        learner,
        lambda step: losses(learner, flow, faces, rng),
        steps=steps,
        rate=rate,
        report=report,
    )
    save_weights(flow_file(scale, run.work), learner.arrays(), run.trained_on)
