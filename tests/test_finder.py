"""The learned finder, on people and kinds of picture that it was not trained on."""

from collections import deque
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from skimage import data, transform

import fhlib
from fhlib import finding, samples
from fhlib.comparison import make_scenes
from fhlib.detection import learned
from fhlib.geometry import move, rescale
from fhlib.metrics import landmark_error
from fhlib.photos import brightness
from fhlib.resample import blur

TRAIN = Path(__file__).parents[1] / "tools" / "train"


@pytest.fixture(scope="module")
def group():
    photo, _, landmarks = samples.group_picture()
    return photo, landmarks


def landmarks_in(photo, **options):
    return np.array([face.landmarks for face in fhlib.find_faces(photo, **options)])


def side_lit(truth, landmarks, rng):
    across = np.arange(truth.shape[1]) - landmarks[:, 0].mean()
    return truth * np.interp(across, [-15, 15], [0.25, 1])


@pytest.mark.parametrize(
    "how",
    [
        {},
        {"tilt": 30},
        {"tilt": 45},
        {"tilt": 90},
        {"eyes": (5.5, 6)},
        {"eyes": (30, 31)},
        {"light": side_lit},
        {"light": lambda truth, landmarks, rng: 0.2 * truth},
    ],
    ids=["plain", "30°", "45°", "90°", "small", "large", "side-lit", "dim"],
)
def test_each_test_person_is_found_once(how, orl):
    portraits = [portrait for portrait in orl.portraits if portrait.is_test][::5]
    made = make_scenes(portraits, **how)
    assert [len(scene.faces) for scene in made] == [1] * 10
    assert np.median([scene.error for scene in made]) < 0.7


def covered(truth, landmarks, rng, *, rows, grey):
    """Paint a band across the face. Its rows are in eye distances below the eyes."""
    (left, y), (right, _) = landmarks[:2]
    eyes, truth = right - left, truth.copy()
    top, bottom = np.rint(y + eyes * np.array(rows)).astype(int)
    truth[top:bottom, round(left - 0.4 * eyes) : round(right + 0.4 * eyes)] = grey
    return truth


@pytest.mark.parametrize(
    ("rows", "grey"),
    [((0.4, 1.5), 0.8), ((-0.2, 0.25), 0.08), ((0.3, 0.42), 1)],
    ids=["mask", "dark glasses", "scratch"],
)
def test_partly_covered_faces_are_found(rows, grey, orl):
    portraits = [portrait for portrait in orl.portraits if portrait.is_test][::5]
    made = make_scenes(portraits, light=partial(covered, rows=rows, grey=grey))
    assert sum(scene.found for scene in made) >= 9


@pytest.mark.parametrize("sigma", [0, 12])
def test_a_large_face_that_fills_the_photo_is_found(sigma):
    close_up = Image.fromarray(data.astronaut()[70:175, 178:270]).resize((276, 315))
    true = rescale([[25, 31], [68, 33], [45, 76]], 3)
    (found,) = landmarks_in(blur(brightness(close_up), sigma))
    assert landmark_error(found, true) < 0.7


@pytest.mark.parametrize("turns", [1, 3])
def test_the_landmarks_of_a_sideways_scan_turn_with_it(turns, group):
    photo, true = group
    for _ in range(turns):
        true = np.stack([true[..., 1], photo.shape[1] - 1 - true[..., 0]], axis=-1)
        photo = np.rot90(photo)
    found = landmarks_in(photo)
    assert len(found) == 5
    assert landmark_error(found[:, None], true).min(axis=1).max() < 1


@pytest.mark.parametrize("offset", [0, 3, 13])
def test_faces_on_the_borders_of_tiles_are_found_once(offset, group):
    photo, true = group
    left, top = np.rint(learned.TILE - true[2].mean(axis=0)).astype(int) + offset
    found = landmarks_in(np.pad(photo, ((top, 30), (left, 20)), mode="edge"))
    assert len(found) == 5 and landmark_error(found, true + np.array([left, top])).max() < 1


@pytest.mark.parametrize(
    "photo",
    [np.zeros((60, 60)), np.ones((1, 1)), np.ones((3, 500)), data.horse() * 1.0, data.logo()],
    ids=["black", "one pixel", "a strip", "horse", "logo"],
)
def test_no_face_no_result(photo):
    assert fhlib.find_faces(photo) == []


def test_a_large_face_is_reported_once_and_small_ones_can_be_passed_over(group):
    (face,) = fhlib.find_faces(data.astronaut()[:256, 100:356])
    assert face.status == "already-large"
    assert fhlib.find_faces(group[0], smallest=100) == []


@pytest.mark.parametrize("method", ["learned", "paper"])
def test_a_rough_box_is_corrected_and_not_doubled(method, group):
    photo, true = group
    x, y = true[1].mean(axis=0)
    found = landmarks_in(photo, method=method, boxes=[(x - 10, y - 15, 24, 28)])
    assert len(found) == 5 and landmark_error(found, true).max() < 1.2


def test_a_box_on_nothing_is_kept_as_it_was_drawn():
    (face,) = fhlib.find_faces(np.zeros((60, 60)), boxes=[(10, 20, 24, 24)])
    assert np.allclose(face.box, (10, 20, 24, 24), atol=0.3)


def test_an_unknown_method_is_named():
    with pytest.raises(ValueError, match="learned, paper"):
        fhlib.find_faces(np.zeros((9, 9)), method="cascade")


def test_placements_agree_with_scikit_image(rng):
    face = move(learned.CROP_LANDMARKS, [40, 9], 2.1, 1.7) + rng.normal(size=(3, 2))
    expected = transform.estimate_transform("similarity", learned.CROP_LANDMARKS, face)
    assert np.allclose(learned.placements(face[None])[0], expected.params[:2])


def test_a_crop_is_the_same_from_any_level():
    grey = brightness(samples.astronaut(1))
    face = np.array([[[123.0, 101], [166, 103], [143, 146]]])
    half = np.asarray(Image.fromarray(grey).reduce(2))
    one = learned.crops_of(learned.pyramid(grey), face)
    assert np.allclose(one, learned.crops_of(learned.pyramid(half), rescale(face, 0.5)), atol=1e-5)
    assert one[0, 19, 13] < 0.8 * one[0, 25, 13]  # An eye is darker than the cheek below it.


def test_a_coarse_crop_shows_the_same_view_as_a_fine_one():
    levels = learned.pyramid(brightness(samples.astronaut(1)))
    face = np.array([[[123.0, 101], [166, 103], [143, 146]]])
    fine, coarse = (learned.crops_of(levels, face, step) for step in (1, 2))
    assert np.abs(fhlib.downsample(fine, scale=2) - coarse).mean() < 0.025
    assert np.abs(fine[:, ::2, ::2] - coarse).mean() > 0.025


def test_local_contrast_is_much_the_same_in_shadow():
    grey = brightness(samples.astronaut())
    bright, dark = (learned.local_contrast(light * grey, 4) for light in (1, 0.3))
    assert np.abs(bright - dark).mean() < 0.1 * bright.std()


@pytest.mark.parametrize("seed", range(5))
def test_suppression_agrees_with_brute_force(seed):
    rng = np.random.default_rng(seed)
    odds, points, radii = rng.random(60), rng.random((60, 2)), rng.uniform(0.02, 0.3, 60)
    kept = []
    for i in np.argsort(-odds):
        if all(np.linalg.norm(points[i] - points[j]) > max(radii[i], radii[j]) for j in kept):
            kept.append(i)
    assert learned.suppress(odds, points, radii).tolist() == kept


@pytest.mark.parametrize("shrink", [1, 2])
def test_training_photos_have_faces_where_they_say(shrink, orl, rng, monkeypatch):
    monkeypatch.syspath_prepend(TRAIN)
    from scenes import scenes, training_photo

    photos = [(p.grey(), p.landmarks) for p in orl.portraits if p.is_test][::5]
    photo, true = training_photo(deque(islice(scenes(photos, photos, rng), 25)), shrink, rng)
    _, found = finding.default_finder().look_closely(learned.pyramid(photo), true)
    assert len(true) > 20 and np.median(landmark_error(found, true)) < 0.7
    assert np.abs(np.median(found - true, axis=(0, 1))).max() < 0.2  # No half-pixel slip.


def test_the_scans_targets_decode_to_the_faces(rng, monkeypatch):
    pytest.importorskip("torch", reason="PyTorch is not installed; it is the `train` extra")
    monkeypatch.syspath_prepend(TRAIN)
    from finder_losses import scan_targets

    faces = move(learned.CROP_LANDMARKS, [[0, 0], [41.3, 20.6]], [0.3, -1.5], [0.5, 0.8])
    _, decoded = learned.peaks(scan_targets(faces, 20)[..., [0, 3, 4, 5, 6, 7, 8]], 0.5)
    errors = landmark_error(decoded[:, None], faces)
    assert errors.min(axis=0).max() < 1e-4 and errors.min(axis=1).max() < 1e-4


def test_the_weights_are_small():
    assert finding.FINDER.stat().st_size <= 1.5e6


def test_numpy_agrees_with_pytorch(rng):
    pytest.importorskip("torch", reason="PyTorch is not installed; it is the `train` extra")
    from fhlib.training.descent import Learner

    weights = finding.default_finder().weights
    learner, crops = Learner(weights, bfloat16=False), rng.random((3, 48, 40), np.float32)
    for model, inputs in [
        (learned.scan, learned.local_contrast(crops, learned.STRIDE)),
        (lambda w, x: learned.judge(w, "coarse", x), learned.crop_inputs(crops[:, ::2, ::2])),
        (lambda w, x: learned.judge(w, "fine", x), learned.crop_inputs(crops)),
    ]:
        theirs = model(learner.weights(), learner.tensor(inputs)).detach().numpy()
        assert np.allclose(model(weights, inputs), theirs, atol=1e-3) and theirs.std() > 0.1


def test_the_training_is_seeded(tmp_path, monkeypatch):
    pytest.importorskip("torch", reason="PyTorch is not installed; it is the `train` extra")
    monkeypatch.syspath_prepend(TRAIN)
    import finder as recipe
    from run import Run

    for name in "ab":
        recipe.train(Run(tmp_path / name, ("orl",), effort=2 / recipe.STEPS))
    with np.load(tmp_path / "a/finder.npz") as first, np.load(tmp_path / "b/finder.npz") as second:
        assert set(first) == {"trained_on", *finding.default_finder().weights}
        assert all(np.array_equal(first[name], second[name]) for name in first)
        assert first["fine_out_bias"].any() and first["coarse_out_bias"].any()
