"""The network's recipe."""

from collections.abc import Iterator
from itertools import count

import numpy as np
import torch
from run import Run, make_crops, split

import fhlib
from fhlib.methods.weights import save_network
from fhlib.metrics import gain
from fhlib.training.network import Trainable, losses
from fhlib.training_pairs.batches import aligned_batch, aligned_crop, photo_batch, photo_crop

STEPS, BLOCKS = 32_000, 10
ALIGNED_SHARES = {"congress": 0.66, "fairface": 0.28, "orl": 0.06}
PHOTO_SHARES = {"congress": 0.32, "fairface": 0.66, "orl": 0.02}
"""How much of each kind of example comes from each set. Other sets get equal shares."""
BLACK_WEIGHT = 3
"""How much more often FairFace's Black faces are drawn. In proportion, they are under-served."""


def train(run: Run) -> None:
    rng = np.random.default_rng(run.seed)
    aligned = make_crops(run, aligned_crop, ALIGNED_SHARES, 10_000, rng, BLACK_WEIGHT)
    in_photos = make_crops(run, photo_crop, PHOTO_SHARES, 36_000, rng, BLACK_WEIGHT)
    watched = np.array([portrait.crop() for portrait in split(run.sets[0])[1]])
    model = Trainable(blocks=BLOCKS, seed=run.seed)
    model.use_bfloat16(None)

    def losses_from(start: int) -> Iterator[torch.Tensor]:
        for step in count(start):
            rng = np.random.default_rng([run.seed, step])
            batches = aligned_batch(aligned, 3, rng), photo_batch(in_photos, 13, rng)
            yield torch.cat([losses(model, batch) for batch in batches]).mean()

    def report() -> str:
        low = fhlib.downsample(watched)
        return f"{gain(watched, model.export()(low).clip(0, 1), low).mean():+.2f} dB held out"

    run.descend("network", model, losses_from, steps=STEPS, report=report)
    save_network(run.work / "network.npz", model.export(), run.trained_on)
