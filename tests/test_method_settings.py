"""Every documented setting reaches the stage that it is for."""

import numpy as np
import pytest

import fhlib
from fhlib.bilateral import bilateral
from fhlib.dct_inference import BlockLearner
from fhlib.geometry import augment
from fhlib.methods.learning import markov_network

BOX = fhlib.Camera.box((16, 24))
QUICK = {
    "soft": {"rank": 20, "samples": 200, "examples": 200},
    "hard": {"rank": 110, "samples": 200, "examples": 200},
    "freeman": {"examples": 200},
    "baker-kanade": {"samples": 200},
    "dct": {"size": None, "samples": 100},
}
OTHER_VALUES = {
    "scale": 8,
    "camera": fhlib.Camera.gaussian((16, 24), sigma=2),
    "jitter": 1,
    "seed": 1,
    "samples": 150,
    "examples": 150,
    "key_size": 3,
    "candidates": 2,
    "rounds": 1,
    "agreement": 30,
    "bilateral": False,
    "rank": 60,
    "variance": 0.01,
    "prior_weight": 1,
    "size": 30,
    "by_position": True,
    "domain": "plain",
    "neighbours": 3,
    "balance": 3,
    "ridge": 1,
}
# The methods that come trained take 96×128 faces only, and have test files of their own.
SETTINGS = [
    (method, setting)
    for method, settings in fhlib.METHODS.items()
    for setting in settings
    if "weights" not in settings
]


def result(method, tiny, **settings):
    model = fhlib.fit(method, tiny[:30], **QUICK.get(method, {}) | settings)
    return model.hallucinate(fhlib.downsample(tiny[100:], scale=model.camera.scale))


@pytest.mark.parametrize(("method", "setting"), SETTINGS)
def test_every_setting_changes_the_result(method, setting, tiny, home):
    value = OTHER_VALUES[setting]
    if setting == "camera" and method in ("bicubic", "spline"):  # They use only its scale.
        value = fhlib.Camera.box((16, 24), 8)
    usual, changed = result(method, tiny), result(method, tiny, **{setting: value})
    assert np.array_equal(usual, result(method, tiny))
    assert np.abs(changed - usual).max() > 1e-4


@pytest.mark.parametrize("method", ["soft", "hard"])
def test_both_steps_get_the_augmentation(method, tiny, home):
    shared, local = {"jitter": 2, "seed": 3}, {"examples": 90, "key_size": 5}
    fitted = fhlib.fit(method, tiny[:30], rank=60, samples=150, **shared, **local).algorithm
    space = fhlib.fit_eigenfaces(tiny[:30], rank=60, samples=150, **shared)
    assert np.array_equal(fitted.photo_solver.space.basis, space.basis)
    network = markov_network(tiny[:30], BOX, fitted.smooth, **shared, **local)
    assert np.array_equal(fitted.markov.residues, network.residues)
    assert fitted.markov.index.keys.shape == (90, 4, 6, 5)


@pytest.mark.parametrize("samples", [100, 101])  # Only an even number is fitted with mirrors.
@pytest.mark.parametrize("setting", ["jitter", "seed"])
def test_the_eigenfaces_depend_on_the_augmentation(setting, samples, tiny, home):
    one, other = (fhlib.fit_eigenfaces(tiny[:30], samples=samples, **{setting: n}) for n in (1, 2))
    assert abs(one.total_variance / other.total_variance - 1) > 1e-4


def test_the_seed_of_dct_reaches_the_augmentation_and_the_clustering(tiny, home):
    high = augment(tiny[:30], 100, rng=1)
    same, other = (BlockLearner.fit(BOX(high), high, size=30, rng=seed).high for seed in (1, 0))
    fitted = fhlib.fit("dct", tiny[:30], samples=100, size=30, seed=1).algorithm
    assert np.array_equal(fitted.high, same) and not np.array_equal(same, other)


@pytest.mark.parametrize("width", ["spatial", "tonal"])
def test_each_width_of_the_filter_acts_in_its_own_place(width, rng):
    image = rng.random((33, 33), np.float32)
    narrow = {"spatial": (0.5, 0.5), "tonal": (0.5, 0.5)}
    usual = bilateral(image, **narrow)
    centre, rim = (
        np.abs(bilateral(image, **narrow | {width: pair}) - usual) for pair in [(2, 0.5), (0.5, 2)]
    )
    assert centre[16, 16] > 1e-4 and centre[0, 0] < 1e-6
    assert rim[0, 0] > 1e-4 and rim[16, 16] < 1e-6
