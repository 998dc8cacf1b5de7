from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import fhlib
from fhlib.geometry import augment
from fhlib.markov import Candidates, MarkovNetwork
from fhlib.propagation import Grid, propagate


def random_grid(rng, rows, cols, k):
    return Grid(
        rng.random((rows, cols, k)),
        rng.random((rows, cols - 1, k, k)),
        rng.random((rows - 1, cols, k, k)),
    )


def energy_by_loops(grid, labels):
    total = 0
    for (y, x), label in np.ndenumerate(labels):
        total += grid.own[y, x, label]
        total += grid.across[y, x - 1, labels[y, x - 1], label] if x else 0
        total += grid.down[y - 1, x, labels[y - 1, x], label] if y else 0
    return total


@pytest.mark.parametrize("shape", [(1, 1), (1, 6), (6, 1)])
@pytest.mark.parametrize("seed", range(8))
def test_belief_propagation_equals_brute_force_on_chains(shape, seed):
    grid = random_grid(np.random.default_rng(seed), *shape, 3)
    everything = (np.reshape(labels, shape) for labels in product(range(3), repeat=max(shape)))
    best = min(everything, key=lambda labels: energy_by_loops(grid, labels))
    assert np.array_equal(propagate(grid, rounds=6)[-1], best)


def test_propagation_lowers_the_energy_of_a_grid_with_loops(rng):
    grid = random_grid(rng, 6, 5, 4)
    first, *_, last = propagate(grid)
    assert grid.energy(last) == pytest.approx(energy_by_loops(grid, last))
    assert grid.energy(last) < 0.9 * grid.energy(first)


@pytest.mark.parametrize("agreement", [0, 1, 2.5])
def test_pair_costs_are_the_weighted_squared_differences_on_the_overlaps(rng, agreement):
    p = rng.random((2, 2, 3, 6, 6))
    grid = Candidates(p, own := rng.random((2, 2, 3))).grid(agreement)
    across = np.sum((p[1, 0, 0][:, 4:] - p[1, 1, 2][:, :2]) ** 2)
    down = np.sum((p[0, 1, 2][4:] - p[1, 1, 1][:2]) ** 2)
    assert grid.across[1, 0, 0, 2] == pytest.approx(agreement * across)
    assert grid.down[0, 1, 2, 1] == pytest.approx(agreement * down)
    assert np.array_equal(grid.own, own)


@pytest.mark.parametrize("scale", [2, 4, 8])
def test_a_training_example_gets_its_own_residue_back(tiny, scale):
    smooth = fhlib.bicubic(fhlib.downsample(tiny, scale=scale), scale=scale)
    network = MarkovNetwork.fit(smooth, tiny, scale=scale)
    assert np.abs(smooth[7] + network(smooth[7]) - tiny[7]).max() < 0.51 / 255


def test_searching_for_a_mirror_image_equals_storing_the_mirror_images(tiny):
    sharp = np.concatenate([tiny[1:40], tiny[1:40, :, ::-1]])
    smooth = fhlib.bicubic(fhlib.downsample(sharp))
    stored = MarkovNetwork.fit(smooth, sharp, key_size=36)
    halved = replace(MarkovNetwork.fit(smooth[:39], sharp[:39], key_size=36), mirrors=True)
    face = fhlib.bicubic(fhlib.downsample(tiny[0]))
    expected, found = (network.candidates(face, count=5) for network in (stored, halved))
    assert np.allclose(found.distances, expected.distances, atol=1e-6)
    assert np.allclose(found.patches, expected.patches, atol=1.01 / 255)


def test_shuffled_pairs_make_the_network_worse(orl, gain, rng):
    sharp = augment(orl.train, 700)
    smooth = fhlib.bicubic(fhlib.downsample(sharp))

    def score(residues):
        network = MarkovNetwork.fit(smooth, smooth + residues)
        return gain(lambda low: np.array([face + network(face) for face in fhlib.bicubic(low)]), 5)

    assert score(sharp - smooth) > score(rng.permutation(sharp - smooth)) + 0.5
