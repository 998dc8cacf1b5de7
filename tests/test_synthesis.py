import numpy as np
import pytest
from scipy import stats

import fhlib
from fhlib.synthesis import FaceMixture

IMAGES = np.random.default_rng(0).random((200, 4, 3), dtype=np.float32)


def test_the_log_density_is_that_of_the_weighted_gaussians():
    mixture = FaceMixture.fit(IMAGES, rank=5, kernels=3)
    points = mixture.space.project(IMAGES)
    kernels = zip(mixture.weights, mixture.means, mixture.factors)
    density = sum(w * stats.multivariate_normal(m, f @ f.T).pdf(points) for w, m, f in kernels)
    assert np.allclose(mixture.log_density(IMAGES), np.log(density))
    assert np.isclose(mixture.log_density(IMAGES[7]), np.log(density[7]), atol=1e-4)
    assert np.isfinite(mixture.log_density(1000 * IMAGES[0]))


@pytest.mark.parametrize("kernels", [0, 201])
def test_an_impossible_number_of_kernels_is_refused(kernels):
    with pytest.raises(ValueError, match="kernels"):
        FaceMixture.fit(IMAGES, rank=5, kernels=kernels)


@pytest.mark.parametrize("kernels", [6, 30])
def test_a_seed_draws_the_same_faces_however_the_machine_rounds(orl, rng, kernels):
    low = fhlib.downsample(np.concatenate([orl.train, orl.train[..., ::-1]]))
    rounded_otherwise = low + 1e-7 * rng.standard_normal(low.shape, np.float32)
    ours, theirs = (
        FaceMixture.fit(x, kernels=kernels).sample(20) for x in (low, rounded_otherwise)
    )
    np.testing.assert_allclose(ours, theirs, atol=0.01)
