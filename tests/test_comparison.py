"""Any method, through any camera, is scored one way."""

import json
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage, stats

import fhlib
from fhlib import Camera, samples
from fhlib.cli import main
from fhlib.comparison import make_scenes, paired, score, score_photos, table
from fhlib.geometry import LOW_SHAPE, SHAPE
from fhlib.images import as_bytes

STUDENT = """
import fhlib

def enlarge(low, scale, camera):
    print("chatter")
    high = fhlib.spline(low, scale=scale)
    for _ in range(3):
        high += fhlib.spline(low - camera(high), scale=scale)
    return high

def broken(low):
    return low[999]
"""


@pytest.fixture(scope="module")
def few(orl):
    """ORL, with two test photos of each person."""
    tested = [portrait for portrait in orl.portraits if portrait.is_test]
    return replace(orl, test=orl.test[::5], test_people=orl.test_people[::5], portraits=tested[::5])


@pytest.fixture(scope="module")
def scenes(few):
    return make_scenes(few.portraits[::2])


@pytest.fixture
def student(tmp_path, monkeypatch, few):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("fhlib.faces.load_faces", lambda source: few)
    Path("mine.py").write_text(STUDENT)


def test_a_score_agrees_with_one_made_by_hand(few):
    truth = few.test
    low = ndimage.gaussian_filter(truth, (0, 3, 3), mode="nearest")
    low = low.reshape(-1, 16, 8, 12, 8).mean(axis=(2, 4))
    ours, plain = (
        -10 * np.log10(np.mean((f(low, scale=8).clip(0, 1) - truth) ** 2, axis=(1, 2)))
        for f in (fhlib.spline, fhlib.bicubic)
    )
    result = score(fhlib.spline, few, Camera.gaussian(SHAPE, scale=8, sigma=3))
    assert result.method == "spline"
    assert np.allclose(result.decibels, ours, atol=1e-3)
    assert result.gain == pytest.approx(np.mean(ours - plain), abs=1e-3)


def test_a_model_is_scored_with_its_own_camera(few):
    camera = Camera.gaussian(SHAPE, scale=8, sigma=4)
    model = fhlib.fit("back-projection", camera=camera)
    own = score(model, few)
    assert model.camera is camera
    assert own.decibels == score(model, few, camera).decibels
    assert own.gain > score(fhlib.fit("back-projection", scale=8), few, camera).gain + 0.5
    assert score(model, few, Camera.box(SHAPE, 8)).gain < 0  # It sharpens what was not blurred.
    with pytest.raises(ValueError, match="enlarges 8 times, so it cannot work at scale 4"):
        score(model, few, Camera.box(SHAPE))


def test_noise_is_the_same_for_every_method_and_of_the_size_asked(few):
    seen = []
    for _ in range(2):
        score(lambda low: seen.append(low) or fhlib.bicubic(low), few, noise=0.02)
    first, second = np.split(np.array(seen), 2)
    assert np.array_equal(first, second)
    assert (first - fhlib.downsample(few.test)).std() == pytest.approx(0.02, rel=0.05)


def test_a_function_that_spoils_its_input_spoils_no_baseline(few):
    def vandal(low):
        high = fhlib.bicubic(low)
        low[:] = 0
        return high

    assert score(vandal, few).gain == 0


def test_the_paired_interval_is_a_paired_t_test_over_people(few):
    a, b = score(fhlib.back_project, few), score(fhlib.spline, few)
    by_person = [np.reshape(s.decibels, (5, 2)).mean(axis=1) for s in (a, b)]
    mean, margin = paired(a, b)
    assert np.allclose(
        [mean - margin, mean + margin], stats.ttest_rel(*by_person).confidence_interval()
    )
    assert f"{mean:+.2f} ± {margin:.2f}" in table([b, a], ranked=True).splitlines()[1]
    with pytest.raises(ValueError, match="same faces"):
        paired(a, replace(b, people=b.people[::-1]))


def faulty(low, answer):
    return answer(fhlib.bicubic(low))


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda high: high.T, r"returned shape \(96, 128\)"),
        (lambda high: high[::2, ::2], r"returned shape \(64, 48\)"),
        (lambda high: high[None], r"returned shape \(1, 128, 96\)"),
        (lambda high: high * np.nan, "did not return a grey image.*NaN"),
        (lambda high: high * 255, "did not return a grey image.*Divide"),
        (lambda high: "face", "did not return a grey image"),
        (lambda high: None, "returned None"),
        (lambda high: 1 / 0, r"raised ZeroDivisionError at line \d+"),
    ],
)
def test_a_faulty_function_is_named(few, answer, message):
    function = partial(faulty, answer=answer)
    with pytest.raises(ValueError, match=f"faulty {message}"):
        score(function, few)
    with pytest.raises(ValueError, match=f"faulty {message}"):
        fhlib.enhance(samples.astronaut(), model=function)


@pytest.mark.parametrize(
    ("address", "source", "message"),
    [
        ("absent.py:f", "", "there is no file absent.py"),
        ("mine.py:f", STUDENT, "no function 'f'. It has: enlarge, broken"),
        ("mine.py:f", "def f(:", "Cannot load mine.py:f: SyntaxError"),
        ("mine.py:f", "\nraise SystemExit(3)", "SystemExit at line 2"),
        ("mine.py:f", "f = 3", "mine.py:f must be a function"),
        ("mine.py", STUDENT, "write FILE.py:FUNCTION"),
    ],
)
def test_a_file_that_cannot_be_used_says_why(student, address, source, message):
    Path("mine.py").write_text(source)
    with pytest.raises(ValueError, match=message):
        fhlib.as_model(address)


def test_a_students_file_is_ranked_beside_hard(student, capsys):
    methods = [f"--method={name}" for name in ("bicubic", "mine.py:enlarge", "hard")]
    assert main(["compare", "--scale", "8", "--blur", "3", "--json", *methods]) == 0
    hard, mine, plain = json.loads(capsys.readouterr().out)["methods"]
    assert [row["method"] for row in (hard, mine, plain)] == ["hard", "mine.py:enlarge", "bicubic"]
    assert hard["gain"] > mine["gain"] > 0.5 and plain["gain"] == 0
    assert hard["over_next"] == pytest.approx(hard["gain"] - mine["gain"])


def test_a_students_file_enhances_a_photo(student):
    photo, truth, _ = samples.group_picture()
    Image.fromarray(as_bytes(photo)).save("a.png")
    assert main(["enhance", "a.png", "--method", "mine.py:enlarge"]) == 0
    result = fhlib.read_photo("enhanced/a.png.x4.png")
    assert fhlib.gain(truth, result, photo) > 0.15


def test_one_failure_leaves_the_other_rows(student, capsys):
    assert main(["compare", "--method", "mine.py:broken", "--method", "spline"]) == 1
    out, err = capsys.readouterr()
    assert "mine.py:broken raised IndexError at line 12" in err
    assert out.splitlines()[-1].startswith("spline")


def test_without_the_correction_the_photo_pipeline_earns_a_method_nothing(scenes):
    assert all(scene.found for scene in scenes)
    for idle in (fhlib.bicubic, fhlib.Model("idle", fhlib.bicubic, None, LOW_SHAPE), "bicubic"):
        assert np.abs(score_photos(idle, scenes, corrected=False).gains).max() < 1e-6
    assert score_photos(fhlib.bicubic, scenes).gain > 0.2
    assert score_photos("network", scenes).gain > score_photos(fhlib.back_project, scenes).gain > 0


def test_a_face_that_is_not_found_gains_nothing(few):
    missed = make_scenes(few.portraits[:2], find=lambda photo: [])
    assert not missed[0].found
    assert score_photos("network", missed).gains == (0, 0)


def test_compare_scores_photos_through_the_camera_given(student, capsys):
    psnrs = []
    for damage in ([], ["--blur", "2"], ["--noise", "8"]):
        assert main(["compare", "--photos", "--json", "--method", "bicubic", *damage]) == 0
        psnrs.append(json.loads(capsys.readouterr().out)["methods"][0]["psnr"])
    assert psnrs[0] > max(psnrs[1:]) + 0.3
    assert main(["compare", "--photos", "--scale", "8"]) == 1
    assert "four times" in capsys.readouterr().err


def test_a_function_tied_to_one_size_or_scale_still_enhances(scenes):
    usual = score_photos(fhlib.back_project, scenes).gain
    for tied in (
        lambda low: fhlib.back_project(low, scale=8),
        lambda low: fhlib.back_project(low, scale=128 // len(low)),
    ):
        assert score_photos(tied, scenes).gain == pytest.approx(usual, abs=0.05)


def test_enhancing_honours_a_models_camera_or_refuses_it():
    _, truth, landmarks = samples.group_picture()
    faces, blurry = list(map(fhlib.Face, landmarks)), Camera.gaussian(SHAPE, sigma=2)
    photo = blurry.resized(truth.shape)(truth)
    told, untold = (
        fhlib.psnr(truth, fhlib.enhance(photo, faces, fhlib.as_model(fhlib.back_project, camera=c)))
        for c in (blurry, None)
    )
    assert told > untold + 0.2
    for settings, message in [
        ({"scale": 8}, "fitted at scale 4"),
        ({"camera": Camera(blurry.rows, blurry.cols)}, "Camera.box or Camera.gaussian"),
    ]:
        with pytest.raises(ValueError, match=message):
            fhlib.enhance(photo, faces, fhlib.fit("spline", **settings))
