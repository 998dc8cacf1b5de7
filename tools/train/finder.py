"""The finder's recipe."""

from collections.abc import Iterator

import numpy as np
from PIL import Image
from run import Run, photos_of, split
from skimage import data
from sklearn.datasets import load_sample_images
from torch import Tensor

from fhlib.images import Array
from fhlib.methods.weights import save_weights
from fhlib.training.descent import Learner
from fhlib.training.finder import look_losses, new_look, new_scan, scan_losses
from fhlib.training_pairs.scenes import scenes

THINGS = "brick cat coffee coins grass gravel hubble_deep_field immunohistochemistry moon page rocket text"


def things() -> list[Array]:
    """Return the photos without a face that come with our dependencies, the richest repeated."""
    photos = [getattr(data, name)() for name in THINGS.split()]
    photos += [data.stereo_motorcycle()[0]] * 3 + [data.camera()[210:]]
    photos += load_sample_images().images * 2
    return [np.asarray(Image.fromarray(photo).convert("L")) for photo in photos]


def train(run: Run) -> None:
    portraits = [photo for name in run.sets for photo in photos_of(split(name)[0])]
    rng = np.random.default_rng(run.seed)
    scan, look = Learner(new_scan(rng)), Learner(new_look(rng))

    def scan_losses_from(step: int) -> Iterator[Tensor]:
        rng = np.random.default_rng([run.seed, 1, step])
        return scan_losses(scan, scenes(portraits, things(), rng), rng)

    def look_losses_from(step: int) -> Iterator[Tensor]:
        rng = np.random.default_rng([run.seed, 2, step])
        return look_losses(look, scan, scenes(portraits, things(), rng), rng)

    run.descend("scan", scan, scan_losses_from, steps=5500)
    run.descend("look", look, look_losses_from, steps=7000)
    save_weights(run.work / "finder.npz", scan.arrays() | look.arrays(), run.trained_on)
