import json
import pickle
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import fhlib
from fhlib.bilateral import bilateral
from fhlib.cli import main
from fhlib.images import GREY


@pytest.fixture(scope="module")
def low(orl):
    return fhlib.downsample(orl.test[:2])


def test_compare_meets_the_quality_targets(capsys):
    assert main(["compare", "--faces", "orl", "--json"]) == 0
    rows = {row["method"]: row for row in json.loads(capsys.readouterr().out)["methods"]}
    floors = {
        "soft": -0.25,
        "hard": 0.6,
        "freeman": 0.6,
        "dct": 0.4,
        "baker-kanade": -0.5,
        "network": 1.5,
    }
    assert rows.keys() == fhlib.METHODS.keys()
    assert {
        name: rows[name]["gain"] for name, floor in floors.items() if rows[name]["gain"] < floor
    } == {}
    assert rows["baker-kanade"]["detail"] > 5 * rows["bicubic"]["detail"]
    assert rows["network"]["trained_on"] == "congress, fairface, orl"


def test_dct_by_position_beats_back_projection(orl, gain):
    assert gain(fhlib.fit("dct", orl, by_position=True).hallucinate) > gain(fhlib.back_project)


@pytest.mark.parametrize(("method", "limit"), [("hard", 135e6), ("freeman", 110e6), ("dct", 1e6)])
def test_models_are_small(orl, method, limit):
    assert len(pickle.dumps(fhlib.fit(method, orl))) < limit


@pytest.mark.parametrize("method", fhlib.METHODS)
def test_one_face_a_stack_and_bytes_all_agree(method, orl, low):
    model, whole = fhlib.fit(method, orl), (255 * low).round().astype(np.uint8)
    stack = model.hallucinate(whole / 255)
    assert (stack.shape, stack.dtype) == ((2, 128, 96), np.float32)
    assert stack.min() >= 0 and stack.max() <= 1
    assert fhlib.psnr(stack[1], model.hallucinate(whole[1])) > 45  # A near-tie may flip a patch.


@pytest.mark.parametrize("method", ["dct", "baker-kanade", "freeman"])
def test_four_photos_teach_a_method_that_persons_face(method, orl, home):
    few = {"examples": 64} if method == "freeman" else {"samples": 64}
    few |= {"by_position": True, "neighbours": 4} if method == "dct" else {}
    own, others = orl.train[:4], orl.train[100:104]
    low = fhlib.downsample(own)
    taught, untaught = (
        fhlib.gain(own, fhlib.fit(method, faces, **few).hallucinate(low), low).mean()
        for faces in (own, others)
    )
    assert taught > 2 and taught > untaught + 2


SMALL_FITS = {
    "back-projection": {},
    "soft": {"rank": 300, "samples": 800, "examples": 200, "jitter": 1, "variance": GREY**2},
    "hard": {"rank": 600, "samples": 800, "examples": 200, "jitter": 1},
    "freeman": {"examples": 700},
    "baker-kanade": {"samples": 350},
    "dct": {"size": 50, "samples": 100},
}


@pytest.mark.parametrize("scale", [2, 4, 8])
@pytest.mark.parametrize("method", SMALL_FITS)
def test_every_method_undoes_its_camera_at_every_scale(method, scale, orl, home):
    small = replace(orl, train=fhlib.downsample(orl.train), test=fhlib.downsample(orl.test[::5]))
    small = replace(small, test_people=orl.test_people[::5])
    camera = fhlib.Camera.gaussian(small.train.shape, scale, sigma=0.6 * scale)
    model = fhlib.fit(method, small, camera=camera, **SMALL_FITS[method])
    assert fhlib.score(model, small).gain > 0.8


def test_dct_takes_faces_that_are_not_whole_blocks(orl, home):
    faces = orl.train[::10, 40:100, 22:74]  # 60 × 52
    low = fhlib.downsample(orl.test[::10, 40:100, 22:74])
    result = fhlib.fit("dct", faces, size=None, samples=70).hallucinate(low)
    assert fhlib.gain(orl.test[::10, 40:100, 22:74], result, low).mean() > 0.1


def test_the_filter_can_be_switched_off_without_a_refit(tiny, home):
    low = fhlib.downsample(tiny[0])
    on, off = (fhlib.fit("freeman", tiny[1:], examples=100, bilateral=b) for b in (True, False))
    unfiltered = fhlib.bicubic(low) + off.algorithm.local(fhlib.bicubic(low))
    assert np.allclose(off.hallucinate(low), unfiltered)
    assert np.allclose(on.hallucinate(low), bilateral(unfiltered))
    assert len(list(home.rglob("*.zip"))) == 1


def test_the_manual_lists_every_method_and_setting():
    manual = (Path(__file__).parents[1] / "docs" / "library.md").read_text(encoding="utf-8")
    names = {name for method, settings in fhlib.METHODS.items() for name in (method, *settings)}
    assert [name for name in names if not re.search(f"`{name}[`=]", manual)] == []


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda low: low.T, "32 rows and 24 columns"),
        (lambda low: np.dstack([low] * 3), "grey, aligned"),
        (lambda low: low.ravel(), "Expected an image"),
        (lambda low: low * np.nan, "NaN"),
        (lambda low: low * 255, "Divide 0–255"),
        (lambda low: (low * 255).astype(int), "which value is white"),
    ],
)
def test_bad_input_says_what_to_do(low, spoil, message):
    with pytest.raises(ValueError, match=message):
        fhlib.fit("network").hallucinate(spoil(low[0]))


@pytest.mark.parametrize(
    ("method", "count", "settings", "message"),
    [
        ("magic", 30, {}, "Choose from: bicubic"),
        ("hard", 30, {"rnak": 3}, "no setting 'rnak'"),
        ("hard", 30, {"rank": 500}, "or use soft"),
        ("hard", 30, {"scale": 2}, "or use soft"),
        ("hard", 30, {"scale": 8, "rank": 192, "samples": 400}, "cannot be met exactly"),
        ("hard", 30, {"scale": 8, "camera": fhlib.Camera.box((128, 96))}, "contradicts"),
        ("hard", 30, {"camera": "blurry"}, "must be a fhlib.Camera"),
        ("hard", 30, {"rank": 9000}, "samples support no more"),
        ("soft", 30, {"rank": 100, "samples": 200, "jitter": 0}, "Lower the rank"),
        ("soft", 30, {"rank": 10, "samples": 50, "variance": -1}, "zero or positive"),
        ("soft", 4, {}, "needs at least 20 training faces"),
        ("freeman", 30, {"scale": 5}, "must divide"),
        ("dct", 4, {"size": 5000, "samples": 8}, "size must be"),
        ("dct", 4, {"domain": "wavelet", "samples": 8}, "Unknown domain"),
    ],
)
def test_bad_settings_say_what_to_do(orl, home, method, count, settings, message):
    with pytest.raises(ValueError, match=message):
        fhlib.fit(method, orl.train[:count], **settings)
