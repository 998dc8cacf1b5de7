from dataclasses import replace

import numpy as np
import pytest
from scipy import fft, linalg, optimize

import fhlib
from fhlib import lapped
from fhlib.baker_kanade import BakerKanade, pyramid_features
from fhlib.dct_inference import BlockLearner, describe
from fhlib.dictionary import condense
from fhlib.embedding import embed
from fhlib.geometry import augment
from fhlib.images import as_bytes
from fhlib.resample import Camera


def test_zigzag_is_jpegs():
    assert list(lapped.ZIGZAG[:16]) == [0, 1, 8, 16, 9, 2, 3, 10, 17, 24, 32, 25, 18, 11, 4, 5]


def test_the_block_dct_agrees_with_scipy_and_inverts(tiny):
    coefficients = lapped.block_dct(tiny)
    expected = fft.dctn(tiny[3, 8:, 16:], norm="ortho").ravel()[lapped.ZIGZAG]
    assert np.allclose(coefficients[3, 1, 2], expected, atol=1e-5)
    assert np.allclose(lapped.inverse_block_dct(coefficients), tiny, atol=1e-5)


def test_postfilter_after_prefilter_is_the_identity(tiny):
    assert not np.allclose(lapped.prefilter(tiny), tiny, atol=0.01)
    assert np.allclose(lapped.postfilter(lapped.prefilter(tiny)), tiny, atol=1e-5)


def test_the_prefilter_acts_across_inner_boundaries(tiny):
    p, four = lapped.prefilter_matrix(), np.eye(4)
    expected = linalg.block_diag(four, p, four) @ tiny[0] @ linalg.block_diag(four, p, p, four).T
    assert np.allclose(lapped.prefilter(tiny[0]), expected, atol=1e-5)


@pytest.mark.parametrize(("stretch", "decibels"), [(None, 8.826), (1, 9.219), (1.5, 9.557)])
def test_coding_gains(stretch, decibels):
    p = np.eye(8) if stretch is None else lapped.prefilter_matrix(stretch)
    analysis = lapped.DCT @ linalg.block_diag(p, p)[4:12]
    synthesis = np.linalg.inv(linalg.block_diag(p, p))[:, 4:12] @ lapped.DCT.T
    variances = np.diag(analysis @ linalg.toeplitz(0.95 ** np.arange(16)) @ analysis.T)
    gain = -10 * np.mean(np.log10(variances * np.sum(synthesis**2, axis=0)))
    assert gain == pytest.approx(decibels, abs=1e-3)


@pytest.mark.parametrize("domain", ["lapped", "plain"])
def test_a_brightness_offset_changes_only_dc(tiny, domain):
    change = describe(tiny + 0.2, domain) - describe(tiny, domain)
    assert np.allclose(change, [1.6] + [0] * 63, atol=1e-5)
    low = fhlib.downsample(tiny)
    learner = BlockLearner.fit(low[1:], tiny[1:], size=None, domain=domain)
    assert np.allclose(learner(low[0] + 0.2), learner(low[0]) + 0.2, atol=1e-4)


@pytest.mark.parametrize("balance", [0, 0.7])
def test_the_weights_match_a_general_constrained_solver(rng, balance):
    query, (low, high) = rng.normal(size=5), rng.normal(size=(2, 8, 5))
    ridge = 0.02 * np.sum((low - low.mean(axis=0)) ** 2)

    def energy(w):  # After one round, the sharp block is still the equal mixture.
        fits = np.sum((query - w @ low) ** 2) + balance * np.sum(
            (high.mean(axis=0) - w @ high) ** 2
        )
        return fits + ridge * np.sum((w - 1 / 8) ** 2)

    sums_to_one = optimize.LinearConstraint(np.ones(8), 1, 1)
    expected = optimize.minimize(energy, np.ones(8) / 8, constraints=sums_to_one, tol=1e-12).x
    result = embed(query, low, high, balance=balance, ridge=0.02, rounds=1)
    assert np.allclose(result.weights, expected, atol=1e-5)
    assert np.allclose(result.high, expected @ high, atol=1e-4)
    assert result.energies[0] == pytest.approx(energy(np.ones(8) / 8))


@pytest.mark.parametrize("balance", [0.1, 1, 10])
def test_the_energy_never_rises_and_lambda_only_sets_the_pace(rng, balance):
    query, (low, high) = rng.normal(size=(30, 6)), rng.normal(size=(2, 30, 9, 6))
    result = embed(query, low, high, balance=balance, rounds=20_000)
    assert np.all(np.diff(result.energies, axis=0) < 1e-9)
    assert np.allclose(result.weights, embed(query, low, high, balance=0).weights, atol=1e-4)


def test_the_dictionary_holds_cluster_means(rng):
    centres = 20 * np.eye(5, dtype=np.float32)
    low = centres.repeat(100, axis=0) + rng.normal(size=(500, 5)).astype(np.float32)
    keys, values = condense(low, 2 * low, 5)
    assert np.allclose(
        keys[keys.argmax(axis=1).argsort()], low.reshape(5, 100, 5).mean(axis=1), atol=0.6
    )
    assert np.allclose(values, 2 * keys)


@pytest.mark.parametrize("size", [1, 30, 120])
def test_the_dictionary_has_the_size_asked_for(orl, size):
    assert len(fhlib.fit("dct", orl.train[:4], size=size, samples=16).algorithm.low) == size


def test_blank_faces_give_a_blank_result():
    blank = np.full((4, 32, 32), 0.5, np.float32)
    assert np.allclose(
        BlockLearner.fit(fhlib.downsample(blank), blank, size=5)(blank[0, :8, :8]), 0.5, atol=1e-5
    )


def test_shuffled_pairs_make_both_methods_worse(orl, gain, rng):
    high = augment(orl.train, 350)
    learner = BlockLearner.fit(fhlib.downsample(high), high, size=100)
    assert gain(learner, 5) > gain(replace(learner, high=rng.permutation(learner.high)), 5) + 1
    baker = BakerKanade.fit(high, Camera.box(high.shape))
    assert gain(baker, 5) > gain(replace(baker, faces=rng.permutation(baker.faces)), 5) + 1


def test_baker_kanade_finds_the_nearest_parent_structure(tiny):
    high = tiny[:, :12, :20]  # 3 × 5 small pixels, so the pyramid has odd sizes.
    low = fhlib.downsample(high)
    y, x = np.indices((3, 5))
    parents = np.concatenate(
        [f[:, y >> n, x >> n] for n, f in enumerate(pyramid_features(low))], axis=-1
    )
    expected = np.sum((parents[1:] - parents[0]) ** 2, axis=-1).argmin(axis=0)
    assert np.array_equal(
        BakerKanade.fit(high[1:], Camera.box(high.shape)).sources(low[0]), expected
    )


def test_baker_kanade_solves_its_least_squares_problem(tiny):
    low = fhlib.downsample(tiny[0])
    model = BakerKanade.fit(tiny[1:], Camera.box(tiny.shape))
    matrix = np.vstack([model.shrink.toarray(), 0.1 * model.gradient.toarray()])
    expected = np.linalg.lstsq(
        matrix, np.concatenate([low.ravel(), 0.1 * model.predicted_gradients(low)])
    )[0]
    assert np.allclose(model(low).ravel(), expected, atol=1e-3)
    assert np.abs(as_bytes(model(fhlib.downsample(tiny[5]))) / 255 - tiny[5]).max() < 2 / 255
