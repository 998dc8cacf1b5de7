"""A score is right, or refused."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import fhlib
from fhlib import Camera, paired, score
from fhlib.cli import main
from fhlib.comparison import make_scenes, score_photos, table
from fhlib.downloads import manifest
from fhlib.faces.identity import identify_weights_people
from fhlib.geometry import SHAPE
from fhlib.methods.weights import load_network, save_network

LEAK = "includes people that it is now tested on"
BLURRY = Camera.gaussian(SHAPE, sigma=2)


def quick_fit(faces):
    return fhlib.fit("dct", faces, size=None, samples=4, neighbours=2, rounds=1)


def first_faces(faces, step=10):
    return replace(faces, test=faces.test[::step], test_people=faces.test_people[::step])


@pytest.fixture(scope="module")
def split(orl):
    """The first photo of each validation person."""
    return first_faces(orl.validation())


@pytest.fixture(scope="module")
def few(orl):
    return first_faces(orl)


@pytest.mark.parametrize(
    "learned",
    [
        lambda orl: None,
        lambda orl: orl,
        lambda orl: orl.validation(1),
        lambda orl: orl.train,
        lambda orl: orl.train[1:5],  # Other photos of one validation person.
        lambda orl: list((255 * orl.train[:4]).round().astype(np.uint8)),
        lambda orl: replace(orl, train=1 - orl.train),
    ],
)
def test_a_model_is_not_scored_on_people_that_it_learned_from(orl, split, few, learned, home):
    model = quick_fit(learned(orl))
    with pytest.raises(ValueError, match=LEAK):
        score(model, split)
    assert len(score(model, few).gains) == 5


def test_a_model_that_left_the_validation_people_out_is_scored_on_them(split, home):
    for learned in (split, split.train, split.validation()):
        assert len(score(quick_fit(learned), split).gains) == 7


def test_faces_of_no_set_are_known_by_their_pixels(rng, home):
    faces = rng.random((4, 16, 16), dtype=np.float32)
    tested = fhlib.FaceSet.split("mine", faces, np.array([*"abcd"]), np.arange(4) == 3)
    with pytest.raises(ValueError, match=LEAK):
        score(quick_fit(faces), tested)
    assert score(quick_fit(faces[:3]), tested).people == ("d",)


def test_a_function_cannot_hide_the_model_that_it_calls(orl, split, home):
    model = quick_fit(orl)
    for wrapped in (model.hallucinate, lambda low: 0.9 * model.hallucinate(low)):
        with pytest.raises(ValueError, match=LEAK):
            score(wrapped, split)
    assert model.hallucinate(fhlib.downsample(split.test[0])).shape == SHAPE  # This is no score.


def test_the_shipped_network_is_scored_on_the_first_validation_fold_only(orl, split):
    assert score("network", split).gain > 1
    with pytest.raises(ValueError, match=LEAK):
        score("network", first_faces(orl.validation(1)))


def test_weights_are_refused_on_the_set_that_they_name(split, tmp_path):
    for name in ("orl", "my class"):
        save_network(tmp_path / name, load_network()[0], name)
    with pytest.raises(ValueError, match=LEAK):
        score(fhlib.fit("network", weights=tmp_path / "orl"), split)
    assert score(fhlib.fit("network", weights=tmp_path / "my class"), split).gain > 1


@pytest.mark.parametrize(("name", "count"), [("congress", 827 - 28), ("fairface", 3756 - 126)])
def test_weights_have_seen_all_training_people_but_one_in_thirty(name, count):
    seen = identify_weights_people("congress, fairface, orl")
    rows = [row for row in manifest(name) if f"{name}/{row['person']}".lower() in seen]
    assert (len(rows), {row["split"] for row in rows}) == (count, {"train"})


def test_a_bound_scale_is_kept(few):
    bound = partial(fhlib.back_project, scale=8)
    assert (
        score(bound, few).decibels == score(fhlib.back_project, few, Camera.box(SHAPE, 8)).decibels
    )
    assert fhlib.as_model(bound).hallucinate(np.zeros((4, 3))).shape == (32, 24)
    with pytest.raises(ValueError, match="enlarges 8 times, so it cannot work at scale 4"):
        score(bound, few, Camera.box(SHAPE))


def test_a_bound_camera_is_kept(few):
    box, fitted = Camera.box(SHAPE), fhlib.fit("back-projection", camera=BLURRY)
    for bound in (
        partial(fhlib.back_project, camera=BLURRY),
        fhlib.as_model(fhlib.back_project, camera=BLURRY),
    ):
        assert score(bound, few).decibels == score(fitted, few).decibels
        assert score(bound, few, box).decibels == score(fitted, few, box).decibels
        with pytest.raises(ValueError, match="enlarges 4 times"):
            score(bound, few, Camera.box(SHAPE, 8))


def test_scores_of_different_tests_are_not_compared(few):
    usual = score("spline", few)
    others = [
        score("spline", few, BLURRY),
        score("spline", few, Camera.box(SHAPE, 8)),
        score("spline", few, noise=0.01),
        score("spline", replace(few, test=few.test[:, :, ::-1])),
    ]
    for other in others:
        for compare in (lambda pair: paired(*pair), table, partial(table, ranked=True)):
            with pytest.raises(ValueError, match="same camera"):
                compare([usual, other])
    same = score(fhlib.spline, few, Camera.gaussian(SHAPE, sigma=0), noise=0.0)
    assert paired(usual, same) == (0, 0)


@pytest.mark.parametrize("mode", [[], ["--photos"]])
def test_compare_leaves_out_a_model_that_saw_the_test(mode, split, tmp_path, monkeypatch, capsys):
    tested = replace(split, portraits=[p for p in split.portraits if p.is_test][:2])
    monkeypatch.setattr(fhlib, "load_faces", fhlib.load_faces)  # The file gets the real one.
    monkeypatch.setattr("fhlib.faces.load_faces", lambda source: tested)
    (tmp_path / "mine.py").write_text(
        "import fhlib\nf = fhlib.fit('dct', fhlib.load_faces('orl'), size=None, samples=4)"
    )
    assert main(["compare", "--method", f"{tmp_path}/mine.py:f", *mode]) == 1
    assert LEAK in capsys.readouterr().err


def test_photos_are_refused_like_aligned_faces(orl):
    def scenes(portraits, **settings):
        return make_scenes(portraits[:2], find=lambda photo: [], **settings)

    with pytest.raises(ValueError, match=LEAK):
        score_photos(quick_fit(orl), scenes(orl.portraits))
    with pytest.raises(ValueError, match="cannot be scored on"):
        score_photos("spline", scenes([replace(orl.portraits[0], doubt="Unknown.")]))
    small, again, large = (
        score_photos("spline", scenes(orl.portraits, eyes=(n, n))) for n in (8, 8, 12)
    )
    assert paired(small, again)[0] == 0
    with pytest.raises(ValueError, match="same camera"):
        paired(small, large)
