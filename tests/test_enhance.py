import numpy as np
import pytest
from skimage import data

import fhlib
from fhlib import samples
from fhlib.enhancing import regions
from fhlib.geometry import LOW_TEMPLATE, mirror, move, pixel_grid
from fhlib.photos import brightness
from fhlib.resample import blur

# The least gain in dB over a plain enlargement. Those below 0 invent more than PSNR rewards.
LEAST_GAIN = {"network": 1.5, "flow": -0.5, "baker-kanade": -1, "soft": 0.2, "hard": 0.5}


@pytest.mark.parametrize("method", [name for name in fhlib.METHODS if name != "bicubic"])
def test_every_method_adds_detail_keeps_the_photo_and_leaves_no_seam(method, orl):
    photo, truth, landmarks = samples.group_picture()
    photo, truth = np.pad(photo, 30, "edge"), np.pad(truth, 120, "edge")
    plain = fhlib.enhance(photo, [])
    result = fhlib.enhance(photo, map(fhlib.Face, landmarks + 30), fhlib.fit(method, orl))
    assert np.abs(plain - fhlib.bicubic(photo)).max() < 1.5 / 255
    assert np.abs(result - plain).max() > 3 / 255
    kept, blurred = (fhlib.psnr(photo, fhlib.downsample(large)) for large in (result, plain))
    assert kept > blurred - (3 if method == "soft" else 0)  # soft leaves out what may be noise.
    assert fhlib.psnr(truth, result) > fhlib.psnr(truth, plain) + LEAST_GAIN.get(method, 0)
    touched = blur(1.0 * (result != plain), 2) > 0.01
    rim = touched & (blur(1.0 * touched, 1) < 0.9)
    assert np.abs(result - plain)[rim].max() <= 2 / 255


def near(face, shape, eyes):
    """Which large pixels lie within so many eye distances of a face's middle."""
    distances = np.linalg.norm(pixel_grid(shape[:2]) - 4 * face.landmarks.mean(axis=0), axis=1)
    return (distances < 4 * eyes * face.eye_distance).reshape(shape[:2])


def gain_within(mask, truth, photo, faces):
    ours, plain = (fhlib.enhance(photo, chosen)[mask][None] for chosen in (faces, []))
    return fhlib.psnr(truth[mask][None], ours) - fhlib.psnr(truth[mask][None], plain)


def test_hair_and_shoulders_are_sharpened_and_the_far_ground_is_not():
    truth = brightness(data.astronaut())
    photo = fhlib.downsample(truth)
    face = fhlib.Face([[50.5, 24.8], [61.2, 25.5], [55.4, 36]])
    around = near(face, truth.shape, 3) & ~near(face, truth.shape, 1.8)
    assert gain_within(around, truth, photo, [face]) > 1
    far = ~near(face, truth.shape, 5.5)
    assert np.array_equal(fhlib.enhance(photo, [face])[far], fhlib.enhance(photo, [])[far])


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_sideways_face_is_enhanced_as_an_upright_one(turns):
    photo = samples.astronaut()
    (face,) = fhlib.find_faces(photo)
    landmarks = face.landmarks
    for _ in range(turns):
        landmarks = np.column_stack([landmarks[:, 1], 71 - landmarks[:, 0]])
    turned = fhlib.enhance(np.rot90(photo, turns), [fhlib.Face(landmarks)])
    assert np.abs(np.rot90(turned, -turns) - fhlib.enhance(photo, [face])).mean() < 0.3 / 255


def test_a_neighbours_shoulder_is_not_drawn_over_a_face():
    photo, _, landmarks = samples.group_picture()
    faces = [fhlib.Face(points) for points in landmarks]
    middle = near(faces[2], (176, 608), 0.7)
    alone, together = (fhlib.enhance(photo, chosen) for chosen in (faces[2:3], faces))
    assert np.abs(alone - together)[middle].max() < 1.01 / 255


def test_only_brightness_changes():
    photo = 0.2 + 0.6 * samples.astronaut()
    change = fhlib.enhance(photo) - fhlib.enhance(photo, [])
    assert np.abs(change).max() > 0.05
    assert np.ptp(change, axis=-1).max() < 1.01 / 255


@pytest.mark.parametrize("trim", range(8))
def test_mirroring_a_photo_of_whole_jpeg_blocks_mirrors_the_face(trim):
    photo = samples.astronaut()[:64, trim : trim + 64]
    (face,) = fhlib.find_faces(photo)
    mirrored = fhlib.enhance(photo[:, ::-1], [fhlib.Face(mirror(face.landmarks, 64))])
    difference = np.abs(mirrored[:, ::-1] - fhlib.enhance(photo, [face]))
    difference = difference[near(face, difference.shape, 0.8)]
    assert difference.max() < 1.01 / 255  # The unmirrored opinion sees more of the surroundings.


def test_a_face_given_twice_gets_no_double_detail():
    photo = samples.astronaut()
    (face,) = fhlib.find_faces(photo)
    difference = fhlib.enhance(photo, [face, face]) - fhlib.enhance(photo, [face])
    assert np.abs(difference[near(face, difference.shape, 0.6)]).max() < 1.01 / 255


@pytest.mark.parametrize(
    ("eyes", "status"), [(4, "too-small"), (5, "enhanced"), (24, "enhanced"), (25, "already-large")]
)
def test_faces_out_of_range_are_plainly_enlarged(eyes, status):
    photo, face = samples.astronaut(), fhlib.Face(move(LOW_TEMPLATE, 15, 0, eyes / 9))
    assert face.status == status
    assert np.array_equal(fhlib.enhance(photo, [face]), fhlib.enhance(photo, [])) == (
        status != "enhanced"
    )


@pytest.mark.parametrize("case", ["tight", "cut by the edge", "touching"])
def test_awkward_framing(case, orl):
    truth = {
        "tight": orl.test[10, 24:120],
        "cut by the edge": orl.test[10, :, 16:],
        "touching": np.hstack(orl.test[:30:10, :, 8:88]),
    }[case]
    photo = fhlib.downsample(truth)
    faces = fhlib.find_faces(photo)
    assert len(faces) == (3 if case == "touching" else 1)
    assert (
        fhlib.psnr(truth, fhlib.enhance(photo, faces))
        > fhlib.psnr(truth, fhlib.enhance(photo, [])) + 1
    )


def test_faces_in_a_crowd_get_a_narrower_region():
    row = [LOW_TEMPLATE + np.array([x, 0]) for x in (0, 60, 120, 300)]
    expected = [regions.PERSON, regions.IN_CROWD, regions.PERSON, regions.PERSON]
    assert regions.regions_around(row) == expected and regions.regions_around([]) == []
