import numpy as np
import pytest
from scipy import stats
from skimage import metrics, transform

import fhlib
from fhlib import geometry, patches
from fhlib.bilateral import bilateral, rim_weight
from fhlib.metrics import mean_interval
from fhlib.resample import Camera, blur
from fhlib.search import Index, smallest


@pytest.mark.parametrize("scale", [1, 2, 4, 8])
def test_every_form_of_the_box_average_agrees_with_scikit_image(tiny, scale):
    expected = transform.downscale_local_mean(tiny, (1, scale, scale))
    camera = Camera.box(tiny.shape, scale)
    assert np.allclose(fhlib.downsample(tiny, scale=scale), expected, atol=1e-6)
    assert np.allclose(camera(tiny), expected, atol=1e-6)
    assert np.allclose(camera.matrix @ tiny[0].ravel(), expected[0].ravel(), atol=1e-6)


@pytest.mark.parametrize("enlarge", [fhlib.bicubic, fhlib.spline, fhlib.back_project])
def test_interpolation_keeps_a_ramp_in_place(enlarge):
    ramp = np.add.outer(np.linspace(0, 0.5, 96), np.linspace(0, 0.4, 80))
    assert np.allclose(
        enlarge(fhlib.downsample(ramp))[28:-28, 28:-28], ramp[28:-28, 28:-28], atol=1e-4
    )


def test_back_projection_meets_the_data(tiny):
    low = fhlib.downsample(tiny)
    assert np.abs(fhlib.downsample(fhlib.back_project(low)) - low).max() < 0.1 / 255


def test_bicubic_scores_the_reference_figure_on_orl(orl):
    result = fhlib.fit("bicubic").hallucinate(fhlib.downsample(orl.test))
    assert fhlib.psnr(orl.test, result).mean() == pytest.approx(27.08, abs=0.05)


def test_orl_is_split_by_person(orl):
    assert (orl.train.shape, orl.test.shape) == ((350, 128, 96), (50, 128, 96))
    assert orl.train.dtype == np.float32
    held_out = orl.validation()
    for faces in (orl, held_out):
        assert not set(faces.train_people) & set(faces.test_people)
    assert set(held_out.test_people) < set(orl.train_people)
    assert np.array_equal(orl.examples(5), orl.test[::10])


def test_psnr_agrees_with_scikit_image(tiny):
    expected = [
        metrics.peak_signal_noise_ratio(a, b, data_range=1) for a, b in zip(tiny[:3], tiny[3:6])
    ]
    assert np.allclose(fhlib.psnr(tiny[:3], tiny[3:6]), expected)
    assert fhlib.psnr(tiny[0], tiny[0]) == np.inf


def test_ssim_of_flat_images_is_its_luminance_term():
    dark, light = np.full((2, 16, 16), [[[0.2]], [[0.6]]])
    assert fhlib.ssim(dark, light) == pytest.approx((0.24 + 1e-4) / (0.4 + 1e-4), abs=1e-3)


def test_detail_is_an_energy_ratio(tiny):
    assert np.allclose(fhlib.detail(tiny, tiny / 2 + 0.1), 0.25, atol=1e-4)
    assert np.all(fhlib.detail(tiny, blur(tiny, 1)) < 0.5)


def test_the_interval_counts_people_not_photos(rng):
    values = rng.normal(size=7)
    mean, margin = mean_interval(values.repeat(3), np.arange(7).repeat(3))
    assert np.allclose(
        [mean - margin, mean + margin], stats.ttest_1samp(values, 0).confidence_interval()
    )


@pytest.mark.parametrize("zoom", [0.5, 1, 3, 11])
def test_alignment_puts_landmarks_on_the_template(zoom):
    side = int(200 * zoom)
    landmarks = geometry.move(
        geometry.TEMPLATE, side / 2 - geometry.TEMPLATE.mean(axis=0), 0.3, zoom
    )
    grid = geometry.pixel_grid((side, side))
    for point, target in zip(landmarks, geometry.TEMPLATE):
        spot = np.exp(-np.sum((grid - point) ** 2, axis=1) / (4 * zoom) ** 2).reshape(side, side)
        crop = geometry.align(spot, landmarks).ravel()
        assert np.allclose(
            crop @ geometry.pixel_grid(geometry.SHAPE) / crop.sum(), target, atol=0.05
        )


@pytest.mark.parametrize("bad", [[[0, 0], [9, 0], [18, 0]], [[9, 0], [0, 0], [4, 9]], [[0, 0]] * 3])
def test_impossible_landmarks_are_refused(bad):
    with pytest.raises(ValueError, match="line or mirrored"):
        fhlib.Face(bad)


def test_augmentation_is_seeded_and_starts_with_the_faces(tiny):
    samples = geometry.augment(tiny[:5], 30, jitter=1, rng=1)
    assert np.array_equal(samples[:10], [*tiny[:5], *tiny[:5, :, ::-1]])
    assert np.array_equal(samples, geometry.augment(tiny[:5], 30, jitter=1, rng=1))
    assert not np.allclose(samples, geometry.augment(tiny[:5], 30, jitter=1, rng=2))
    assert np.allclose(geometry.augment(tiny[:5], 20, jitter=0)[10:], samples[:10], atol=0.01)
    assert np.array_equal(geometry.augment(tiny, 40), tiny[::3])


@pytest.mark.parametrize("scale", [2, 4, 8])
def test_blending_undoes_cutting(tiny, scale):
    assert np.allclose(patches.blend(patches.cut(tiny[0], scale=scale)), tiny[0])


def test_the_bilateral_filter_matches_its_definition(tiny):
    image, rim = tiny[0], rim_weight(tiny[0].shape)
    result = bilateral(image, spatial=(0.6, 1.4), tonal=(0.05, 0.2))
    dy, dx = np.indices((5, 5)) - 2
    for y, x in [(2, 2), (8, 12), (13, 5)]:
        window, r = image[y - 2 : y + 3, x - 2 : x + 3], rim[y, x]
        weights = stats.norm.pdf(np.hypot(dy, dx), scale=0.6 + 0.8 * r)
        weights *= stats.norm.pdf(window, image[y, x], 0.05 + 0.15 * r)
        assert result[y, x] == pytest.approx(np.average(window, weights=weights), abs=1e-5)


@pytest.mark.parametrize("examples", [20, 77, 480, 1003])
def test_search_equals_sorting_every_distance(rng, examples):
    keys, query = rng.random((examples, 3, 2, 5)), rng.random((3, 2, 5))
    keys[-1] = query  # The last example may be one of those left over from the piles.
    exact = np.moveaxis(np.sum((keys - query) ** 2, axis=-1), 0, -1)
    best, distances = smallest(Index.of(keys).distances(query), 20)
    assert np.allclose(distances, np.sort(exact)[..., :20], atol=1e-5)
    assert np.allclose(np.take_along_axis(exact, best, -1), distances, atol=1e-5)
