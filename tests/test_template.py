"""The papers' methods on a photo's own pixels."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import fft, ndimage

import fhlib
from fhlib import constraints, samples
from fhlib.comparison import make_scenes, score_photos
from fhlib.constraints import GlobalSolver, PhotoCamera, PhotoSolver
from fhlib.eigenfaces import Eigenfaces
from fhlib.enhancing.template import detail
from fhlib.geometry import LOW_TEMPLATE, SHAPE, TEMPLATE, affine_between, move, rescale
from fhlib.images import GREY, flatten
from fhlib.resample import Camera


@pytest.fixture(scope="module")
def space(orl):
    return Eigenfaces.fit(orl.train[::5], rank=40)


@pytest.fixture(scope="module")
def models(orl):
    return {name: fhlib.fit(name, orl) for name in ("soft", "hard")}


@pytest.fixture(scope="module")
def group():
    photo, truth, landmarks = samples.group_picture()
    return photo, truth, list(map(fhlib.Face, landmarks))


@pytest.mark.parametrize("sigma", [0, 2])
def test_the_aligned_camera_is_a_special_case(space, orl, sigma):
    aligned = Camera.gaussian(SHAPE, sigma=sigma)
    placed, low = PhotoCamera.of(LOW_TEMPLATE, aligned), aligned(orl.test[0])
    assert abs(placed.matrix - aligned.matrix).max() < 1e-6
    ours, usual = (GlobalSolver.of(space, one)(low, variance=1e-4) for one in (placed, aligned))
    assert np.allclose(ours, usual, atol=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_the_camera_warps_as_scipy_does_and_then_averages(orl, seed):
    rng = np.random.default_rng(seed)
    landmarks = move(LOW_TEMPLATE, rng.normal(0, 4, 2), rng.uniform(-3, 3), rng.uniform(0.6, 2))
    affine = affine_between(rescale(landmarks, 4), TEMPLATE)[::-1]
    large = ndimage.affine_transform(
        orl.test[0], affine[:, 1::-1], affine[:, 2], (120, 140), order=1, mode="nearest"
    )
    camera = PhotoCamera.of(landmarks, Camera.box(large.shape))
    assert np.allclose(camera(orl.test[:2])[0], fhlib.downsample(large), atol=1e-5)


def test_the_solver_agrees_with_the_dense_gaussian_formula(space, rng):
    photo = rng.random((20, 15), np.float32)
    camera = PhotoCamera.of(move(LOW_TEMPLATE, [-4, -6], 0.2, 0.6), Camera.box((80, 60)))
    face, kept = PhotoSolver.of(space, soft=False)(photo, camera)
    a, b = camera.coverage.reshape(-1, 1) * camera.matrix.toarray(), flatten(space.basis).T
    dct = np.kron(*(fft.dct(np.eye(side), norm="ortho", axis=0) for side in photo.shape))
    k = dct.T * constraints.residual_spectrum(photo.shape).ravel() @ dct
    c, offsets = a @ b, (camera.coverage * photo).ravel() - a @ space.mean.ravel()
    x = space.variances * (c.T @ np.linalg.solve(c * space.variances @ c.T + k, offsets))
    assert np.allclose(face, space.reconstruct(x), atol=1e-3)
    assert np.array_equal(kept, photo)


@pytest.mark.parametrize(("noise", "contrast"), [(5, 1), (10, 0.25), (20, 2)])
def test_the_noise_of_a_known_spectrum_is_found(noise, contrast, rng):
    face = 4 * constraints.residual_spectrum((80, 60))
    offsets = rng.normal(0, np.sqrt(contrast * face + 0.5 * (noise * GREY) ** 2))
    found = np.median(constraints.relative_noise(offsets, face, 0.5))
    assert 0.5 < found / ((noise * GREY) ** 2 / contrast) < 2


def dots(shape):
    y, x = np.indices(shape)
    return 30 * GREY * np.cos(2.2 * y + 0.3 * x) * np.cos(2.2 * x - 0.3 * y)


@pytest.mark.parametrize("damage", ["noise", "dots"])
def test_soft_removes_what_hard_keeps(damage, models, orl, rng):
    truth = orl.test[10]
    low, inner = fhlib.downsample(truth), np.s_[32:112, 20:76]
    added = dots(low.shape) if damage == "dots" else rng.normal(0, 10 * GREY, low.shape)
    photo = (low + added).astype(np.float32)
    soft, hard = (fhlib.bicubic(photo) + detail(m, photo, LOW_TEMPLATE) for m in models.values())
    assert np.abs(fhlib.downsample(hard) - photo).max() < GREY
    scores = [fhlib.psnr(truth[inner], x[inner]) for x in (soft, fhlib.bicubic(photo), hard)]
    assert scores[0] > scores[1] + 0.5 and scores[1] > scores[2]
    if damage == "dots":  # They go without the blur that white noise of their power would bring.
        clean = fhlib.bicubic(low) + detail(models["soft"], low, LOW_TEMPLATE)
        assert scores[0] > fhlib.psnr(truth[inner], clean[inner]) - 2.2


def test_the_photos_own_pixels_beat_the_warped_face_and_back_projection(models, group):
    photo, truth, faces = group
    hard = models["hard"]
    ours, warped, unlearned = (
        fhlib.psnr(truth, fhlib.enhance(photo, faces, method))
        for method in (hard, lambda low: hard.hallucinate(low), "back-projection")
    )
    assert ours > max(warped, unlearned) + 0.1


@pytest.mark.parametrize("name", ["soft", "hard"])
def test_a_dim_photo_gets_the_same_detail_dimmed(name, models, group):
    photo, _, (face, *_) = group
    bright, dim = (detail(models[name], k * photo, face.landmarks) / k for k in (1, 0.25))
    assert np.abs(bright).max() > 0.05 and np.allclose(bright, dim, atol=1e-3)


@pytest.mark.parametrize("shift", [0, 20, 300])
@pytest.mark.parametrize("level", [0, 1])
def test_a_blank_photo_and_a_face_off_its_edge_give_finite_detail(level, shift, models):
    for model in models.values():
        added = detail(model, np.full((30, 30), level, np.float32), LOW_TEMPLATE + shift)
        assert added.shape == (120, 120) and np.abs(added).max() < 0.5


@pytest.mark.parametrize("setting", [{"bilateral": False}, {"candidates": 1}, {"agreement": 50}])
def test_the_settings_of_the_local_step_hold_in_photos(setting, models, group):
    photo, _, (face, *_) = group
    hard = models["hard"]
    changed = replace(hard, algorithm=replace(hard.algorithm, **setting))
    difference = detail(changed, photo, face.landmarks) - detail(hard, photo, face.landmarks)
    assert np.abs(difference).max() > GREY


def test_dct_needs_no_alignment_unless_it_is_by_position(orl, group):
    photo = group[0]
    part, local = photo[8:36, 6:24], LOW_TEMPLATE - [3, 2]
    for by_position in (False, True):
        model = fhlib.fit("dct", orl.train[:20], size=None, samples=20, by_position=by_position)
        moved = detail(model, part, local + 0.4) - detail(model, part, local)
        assert (np.abs(moved).max() > GREY) == by_position


def test_the_score_in_photos_is_that_of_enhance(models, orl):
    (scene,) = make_scenes([portrait for portrait in orl.portraits if portrait.is_test][:1])
    for method in (*models.values(), fhlib.spline):
        result = fhlib.enhance(scene.photo, None, method)
        expected = fhlib.psnr([scene.truth[scene.inner_face]], [result[scene.inner_face]])
        assert score_photos(method, [scene]).psnr == pytest.approx(expected)
