"""Each documented setting that is not a method's own has the effect that its text gives it."""

import io
import os
from unittest import mock

import numpy as np
import pytest
from PIL import Image

import fhlib
from fhlib import plots, samples
from fhlib._progress import progress
from fhlib._storage import home as home_folder
from fhlib.alignment import Surroundings
from fhlib.cli import main
from fhlib.comparison import make_scenes
from fhlib.finding import default_aligner
from fhlib.geometry import LOW_TEMPLATE, augment, eye_distance, move
from fhlib.markov import key_patches, mid_band
from fhlib.polishing import Polisher
from fhlib.posterior import invisible_part
from fhlib.resample import blur
from fhlib.widgets import choice, explore, show, slider, switch


def test_the_five_folds_hold_out_each_training_person_once(orl):
    folds = [orl.validation(fold) for fold in range(5)]
    assert sorted(np.concatenate([fold.test_people for fold in folds])) == sorted(orl.train_people)
    assert [p.person for p in folds[3].portraits if p.is_test] == list(folds[3].test_people)
    with pytest.raises(ValueError, match="from 0 to 4"):
        orl.validation(5)


def test_fhlib_home_is_where_things_are_kept(home):
    assert home_folder() == home


@pytest.mark.parametrize(("value", "shown"), [("1", False), ("", True)])
def test_tqdm_disable_hides_the_bars(monkeypatch, capsys, value, shown):
    monkeypatch.setenv("TQDM_DISABLE", value)
    assert list(progress("Counting", [1, 2])) == [1, 2]
    assert ("Counting" in capsys.readouterr().err) == shown


def test_the_settings_of_fit_eigenfaces(tiny, home):
    def fitted(**settings):
        return fhlib.fit_eigenfaces(tiny[:5], **{"samples": 40} | settings)

    assert (fitted().rank, fitted(samples=30).rank, fitted(rank=7).rank) == (39, 29, 7)
    assert fitted(jitter=0).rank == 9  # Five faces and their mirror images.
    assert np.array_equal(fitted().mean, fitted(seed=0).mean)
    assert not np.allclose(fitted().mean, fitted(seed=1).mean)


@pytest.mark.parametrize("jitter", [1, 4])
def test_jitter_is_the_largest_shift(jitter):
    y, x = np.indices((41, 41))
    spot = np.exp(-((x - 20) ** 2 + (y - 20) ** 2) / 8)[None]  # At the centre of rotation.
    jittered = augment(spot, 200, jitter=jitter)
    shifts = (jittered * (x - 20)).sum(axis=(1, 2)) / jittered.sum(axis=(1, 2))
    assert abs(shifts).max() == pytest.approx(jitter, rel=0.15)


def test_move_rotates_clockwise_and_scales_about_the_mean():
    moved = move(np.array([[0, 0], [2, 0]]), shift=[10, 0], angle=np.pi / 2, zoom=3)
    assert np.allclose(moved, [[11, -3], [11, 3]])


def test_each_round_of_back_projection_adds_the_enlarged_error(tiny):
    low = fhlib.downsample(tiny[0])
    none, one = (fhlib.back_project(low, rounds=rounds) for rounds in (0, 1))
    assert np.array_equal(none, fhlib.bicubic(low))
    assert np.allclose(one, none + fhlib.bicubic(low - fhlib.downsample(none)))


def test_the_settings_of_make_scenes(orl):
    def scene(**settings):
        return make_scenes(orl.portraits[:1], **{"find": lambda photo: []} | settings)[0]

    def slant(one):
        return np.degrees(np.angle((one.landmarks[1] - one.landmarks[0]) @ [1, 1j]))

    usual = scene()
    assert eye_distance(scene(eyes=(12, 12)).landmarks) == pytest.approx(12)
    assert abs(slant(scene(tilt=15)) - slant(usual)) == pytest.approx(15)
    assert np.allclose(
        scene(light=lambda truth, _, rng: truth / 2).truth, usual.truth / 2, atol=0.003
    )
    assert np.array_equal(
        scene(photograph=lambda truth, rng: truth[::4, ::4]).photo, usual.truth[::4, ::4]
    )
    assert scene(find=lambda photo: [fhlib.Face(usual.landmarks)]).found and not usual.found
    assert np.array_equal(scene(seed=0).landmarks, usual.landmarks)
    assert not np.allclose(scene(seed=1).landmarks, usual.landmarks)


def test_the_settings_of_the_sample_photos():
    assert samples.astronaut(shrink=8).shape == (36, 36, 3)
    assert samples.grace_hopper(shrink=4).shape == (128, 128, 3)
    assert not np.allclose(samples.group_picture(seed=1)[2], samples.group_picture()[2])


def test_the_settings_of_the_picture_tools():
    black = np.zeros((10, 20))
    assert plots.signed(np.array(0.1), gain=2) == pytest.approx(0.7)
    assert plots.mosaic(np.array([black] * 5), columns=3).shape == (21, 62)
    outlined = plots.outline(black, (plots.square(2, 2, 4), "red"), zoom=3)
    assert outlined.shape == (30, 60, 3) and outlined[6, 12].tolist() == [255, 0, 0]
    assert [plots.thumbnail(black, size=size)[1] for size in [(50, 50), (10, 10)]] == [2, 0.5]
    assert plots.not_solved("f", size=(150, 200)).size == (150, 200)
    chart = plots.Chart("x", "y", size=(240, 160), xlim=(2, 3))
    assert chart.picture().shape == (160, 240, 3) and chart.ax.get_xlim() == (2, 3)


DRAWINGS = {
    "text": ((40, 40, "a"), {"colour": "red", "size": 30, "ha": "left"}),
    "box": ((40, 40, "a"), {"colour": "red", "size": (60, 60)}),
    "image": ((40, 40, np.zeros((9, 9))), {"title": "a", "zoom": 2}),
    "grid": ((40, 30, [[1]]), {"title": "a", "cell": 50, "colours": {(0, 0): "red"}}),
    "arrow": (((10, 40), (70, 40)), {"label": "a", "colour": "red", "bend": 0.3, "dashed": True}),
}


@pytest.mark.parametrize("part", DRAWINGS)
def test_each_setting_of_a_diagram_changes_its_picture(part):
    arguments, settings = DRAWINGS[part]
    pictures = set()
    for setting in [{}, *({name: value} for name, value in settings.items())]:
        diagram = plots.Diagram(80, 80)
        getattr(diagram, part)(*arguments, **setting)
        pictures.add(diagram.picture().tobytes())
    assert len(pictures) == 1 + len(settings)


def test_write_photo_replaces_a_file_only_with_overwrite(tmp_path):
    fhlib.write_photo(tmp_path / "a.png", np.zeros((4, 4)))
    with pytest.raises(FileExistsError):
        fhlib.write_photo(tmp_path / "a.png", np.ones((4, 4)))
    assert fhlib.read_photo(tmp_path / "a.png").max() == 0
    fhlib.write_photo(tmp_path / "a.png", np.ones((4, 4)), overwrite=True)
    assert fhlib.read_photo(tmp_path / "a.png").min() == 1


@pytest.mark.parametrize("method", ["learned", "paper"])
def test_smallest_leaves_out_narrower_heads(method):
    photo = samples.astronaut()  # The head is about 26 pixels wide.
    counts = [len(fhlib.find_faces(photo, method=method, smallest=width)) for width in (18, 70)]
    assert counts == [1, 0]


def test_the_papers_finder_draws_its_restarts_from_rng():
    rng = np.random.default_rng(0)
    fhlib.find_faces(samples.astronaut(), method="paper", smallest=18, rng=rng)
    assert rng.random() != np.random.default_rng(0).random()


def test_more_rounds_starts_and_steps_each_lower_the_aligners_cost(orl):
    aligner = default_aligner()
    around = Surroundings.of(fhlib.downsample(orl.test[0]), LOW_TEMPLATE + 1.5)

    def cost(**settings):
        best = aligner.search(around, **{"rounds": 1, "starts": 2, "steps": 0} | settings)
        return aligner.cost(around, best[None])[0]

    assert max(cost(rounds=20), cost(starts=40), cost(steps=4)) < cost()


def test_the_scale_of_the_invisible_part_and_of_the_keys(tiny):
    hidden = invisible_part(tiny[0], scale=2)
    assert abs(fhlib.downsample(hidden, scale=2)).max() < 1e-6 < abs(hidden).max()
    assert np.allclose(mid_band(tiny[0], scale=2), tiny[0] - blur(tiny[0], 1))
    assert key_patches(tiny[0], scale=2).shape == (8, 12, 4, 4)


def test_the_polishers_ridge_and_rounds(orl):
    low = fhlib.downsample(orl.train[:3])
    loose, tight = (Polisher.fit(low, ridge=ridge) for ridge in (0.1, 100))
    assert np.linalg.norm(tight.weights) < 0.1 * np.linalg.norm(loose.weights)
    start = LOW_TEMPLATE + 0.4
    none, four = (loose(low[0], start, rounds=rounds) for rounds in (0, 4))
    assert np.allclose(none, start) and abs(four - LOW_TEMPLATE).mean() < 0.3


def test_a_control_begins_at_its_start():
    assert (slider("x", [1, 2]).value, slider("x", [1, 2], start=2).value) == (1, 2)
    assert (choice("x", "ab").value, choice("x", "ab", start="b").value) == ("a", "b")
    assert (switch("x").value, switch("x", start=False).value) == (True, False)


def test_the_height_and_caption_of_pictures(monkeypatch):
    shown, row = [], {"a": np.zeros((32, 32))}
    monkeypatch.setattr("fhlib.widgets.stills.display", shown.append)
    for settings in ({}, {"height": 128}, {"caption": "Words."}):
        show(row, alt="Black.", **settings)
    usual, short, captioned = (still.page().height for still in shown)
    assert usual - short == 256 - 128 and captioned > usual
    live = [explore(lambda: row, alt="Black.", height=height) for height in (256, 128)]
    usual, short = (Image.open(io.BytesIO(one.picture.value)).height for one in live)
    assert usual - short == 256 - 128


def test_lab_passes_its_port_and_no_browser_to_jupyter(tmp_path, monkeypatch):
    server = mock.Mock()
    monkeypatch.setattr("jupyterlab.labapp.LabApp.initialize_server", server)
    monkeypatch.setenv("PATH", os.environ["PATH"])  # The command changes this and the folder.
    monkeypatch.chdir(tmp_path)
    options = ["--no-browser", "--port=8123"]
    for given in ([], options):
        assert main(["lab", str(tmp_path), *given]) == 0
        assert [option for option in options if option in server.call_args.args[0]] == given
