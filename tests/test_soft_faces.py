"""Faces that have more pixels than detail. The damage is made here, by Pillow."""

import numpy as np
import pytest
from PIL import Image, ImageFilter
from skimage import data

import fhlib
from fhlib.enhancing import Enhancement, choose_scale
from fhlib.enhancing.restoring import local_lines
from fhlib.finding import measure
from fhlib.images import as_float

SHARP = data.astronaut()[:256, 96:352]
LANDMARKS = np.array([[107.5, 100.7], [150.3, 103.5], [127.1, 145.5]])
INNER = np.s_[84:160, 92:164]


def blurred(photo, sigma=2):
    return np.array(Image.fromarray(photo).filter(ImageFilter.GaussianBlur(sigma)))


def enlarged(photo, factor=4):
    picture = Image.fromarray(photo)
    return np.array(picture.reduce(factor).resize(picture.size))


def grainy(photo):
    noise = np.random.default_rng(0).normal(0, 20, photo.shape)
    return (photo + noise).clip(0, 255).astype(np.uint8)


def gain(photo, result):
    before, after = (np.mean((as_float(x) - as_float(SHARP))[INNER] ** 2) for x in (photo, result))
    return 10 * np.log10(before / after)


@pytest.mark.parametrize(("damage", "least"), [(blurred, 1), (enlarged, 0.7), (grainy, 4)])
def test_a_soft_face_is_found_and_restored_at_its_own_size(damage, least):
    photo = damage(SHARP)
    (face,) = fhlib.find_faces(photo)
    assert face.eye_distance > 40 and face.status == "enhanced"
    assert gain(photo, fhlib.enhance(photo, [face], scale=1)) > least


def test_the_resolution_of_an_enlarged_face_is_near_the_one_it_had():
    factors = np.array([2, 4, 6])
    faces = [measure(enlarged(SHARP, int(factor)), LANDMARKS) for factor in factors]
    estimates = np.array([face.eye_distance / face.resolution for face in faces])
    assert (np.diff(estimates) > 0).all()
    assert (abs(np.log(estimates / factors)) < np.log(1.5)).all()


def test_a_sharp_face_is_left_alone_pixel_for_pixel():
    (face,) = fhlib.find_faces(SHARP)
    assert face.status == "already-large"
    assert np.array_equal(fhlib.enhance(SHARP, scale=1), as_float(SHARP))


def test_a_sharp_face_is_left_alone_beside_a_soft_one():
    photo = np.hstack([SHARP[:, :170], blurred(SHARP)[:, 90:]])
    faces = [measure(photo, LANDMARKS + np.array([shift, 0])) for shift in (0, 80)]
    result = fhlib.enhance(photo, faces, scale=1)
    assert [face.status for face in faces] == ["already-large", "enhanced"]
    assert np.array_equal(result[95:145, 100:155], as_float(photo)[95:145, 100:155])
    assert not np.array_equal(result, as_float(photo))


def test_a_sharp_scene_behind_a_blurred_face_stays_sharp():
    photo = blurred(SHARP, 4)
    photo[:, 205:] = 255 * (np.indices((256, 51)).sum(axis=0) % 2)[..., None]
    result = fhlib.enhance(photo, [measure(photo, LANDMARKS)], scale=1)
    assert np.abs(result - as_float(photo))[:, 215:].max() < 2 / 255
    assert gain(photo, result) > 0.5


@pytest.mark.parametrize("method", ["flow", "back-projection", fhlib.spline])
def test_other_methods_work_from_the_true_resolution_too(method):
    photo = grainy(blurred(SHARP, 1.5))
    assert gain(photo, fhlib.enhance(photo, [measure(photo, LANDMARKS)], method, scale=1)) > 1


@pytest.mark.parametrize("scale", [1, 2, 4])
def test_any_window_is_that_part_of_the_whole_and_keeps_its_transparency(scale):
    photo = np.dstack([blurred(SHARP), np.tile(np.arange(128, 256, dtype=np.uint8), (256, 2))])
    enhancement = Enhancement.of(photo, [measure(photo, LANDMARKS)], "network", scale=scale)
    whole, part = enhancement.enlarge(), enhancement.enlarge(np.s_[90:131, 113:170])
    assert whole.shape == (256 * scale, 256 * scale, 4)
    expected = whole[90 * scale : 131 * scale, 113 * scale : 170 * scale]
    assert np.abs(expected.astype(int) - part).max() <= 2
    assert np.array_equal(whole[..., 3], enhancement.enlarge(plain=True)[..., 3])


def test_the_default_scale_is_the_largest_within_the_limit():
    shapes = [(2000, 2000), (2001, 2000), (3000, 4000), (4001, 4000), (10_000, 10_000)]
    assert [choose_scale(shape) for shape in shapes] == [4, 2, 2, 1, 1]
    with pytest.raises(ValueError, match="Use scale 2"):
        choose_scale((3000, 4000), 4)
    with pytest.raises(ValueError, match="1, 2 or 4"):
        fhlib.enhance(SHARP, [], scale=3)


def test_the_guided_filter_removes_noise_and_keeps_the_guides_edge(rng):
    guide = np.repeat([[0.2, 0.8]], 20, axis=1).repeat(40, axis=0)
    clean = 0.3 * guide[..., None]
    slope, offset = local_lines(clean + rng.normal(0, 0.05, clean.shape), guide)
    assert np.abs(slope * guide[..., None] + offset - clean).max() < 0.03
