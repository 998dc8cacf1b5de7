"""Chapter 09's app, driven as a user would: in a browser, and for rarer cases through its controls."""

import io
import shutil
import threading
from pathlib import Path

import browser
import nbformat
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import Expect

import fhlib
from fhlib import samples
from fhlib.classroom import course
from fhlib.images import as_bytes
from fhlib.widgets import photo_app, workbench

ONE = Image.fromarray(as_bytes(samples.astronaut()))
expect = Expect()
expect.set_options(timeout=60_000)
FIVE = Image.fromarray(as_bytes(samples.group_picture()[0]))


@pytest.fixture
def app(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return photo_app()


def upload(app, name, picture, **options):
    file = io.BytesIO()
    picture.save(file, "PNG", **options)
    app.chooser.receive(None, {"name": name, "size": file.tell(), "start": 0}, [file.getvalue()])


def test_each_face_keeps_its_own_nudges_and_all_are_saved(app):
    upload(app, "five.png", FIVE)
    expected = [face.landmarks.copy() for face in fhlib.find_faces(FIVE)]
    for face, control, amount in [(0, 0, 1.5), (3, 5, -2), (0, 3, 0.25)]:
        app.face.value = face
        app.nudges[control].value = amount
        expected[face].flat[control] += amount
    app.face.value = 1
    assert not any(control.value for control in app.nudges)
    app.drop_button.click()
    del expected[1]
    app.face.value = 2
    assert [control.value for control in app.nudges] == [0, 0, 0, 0, 0, -2]
    app.save_button.click()
    result = fhlib.enhance(FIVE, map(fhlib.Face, expected))
    assert np.array_equal(fhlib.read_photo("five.png.x4.png"), result)
    assert "4 faces enhanced by network" in app.outcome.value


def test_what_is_compared_has_one_size_and_is_what_is_saved(app, monkeypatch):
    upload(app, "one.png", ONE)
    panels = dict(
        [app.bench.marked(), *app.bench.results(fhlib.fit("bicubic"), fhlib.fit("network"))]
    )
    assert len({panel.shape for panel in panels.values()}) == 1
    assert not np.array_equal(panels["bicubic"], panels["network"])
    monkeypatch.setattr(workbench, "MAX_ENLARGED", 4000)
    upload(app, "huge.png", ONE, dpi=(100, 100))
    app.save_button.click()
    assert "face 1 of huge.png" in app.outcome.value
    with Image.open("huge.png.face01.png") as saved:
        shown = np.asarray(saved.resize(panels["network"].shape[1::-1]), int)
        assert (
            np.abs(shown - panels["network"]).mean() < np.abs(shown - panels["bicubic"]).mean() / 3
        )
        assert saved.info["dpi"] == pytest.approx((400, 400), abs=0.1)
        rows, cols = fhlib.enhancing.window_of(app.bench.mark.face, (72, 72))
        whole = as_bytes(fhlib.enhance(ONE))[4 * rows.start :, 4 * cols.start :]
        assert np.array_equal(whole[: saved.height, : saved.width], saved)


def test_landmarks_follow_a_drag_while_a_slow_method_works_and_the_last_move_wins(app):
    go, calls = threading.Event(), []

    def slow(low):
        calls.append(go.wait(30))
        return fhlib.spline(low)

    app._model = lambda name: fhlib.as_model(slow if name == "network" else name)
    pictures = set()
    for amount in (1, 2, 3, -2):
        app.nudges[0].value = amount
        pictures.add(bytes(app.picture.value))
    assert len(pictures) == 4 and calls == []
    go.set()
    app.picture.wait()
    assert calls in ([True], [True, True])  # The moves in between were dropped.
    caught_up = bytes(app.picture.value)
    app.picture.draw(app.bench, [app._model("bicubic"), app._model("network")])
    assert caught_up == bytes(app.picture.value) and caught_up not in pictures


def test_a_method_that_fails_under_a_drag_says_so_and_shows_no_old_result(app):
    whole = app.picture.page.width
    app._model = lambda name: fhlib.as_model(lambda low: None)
    app.nudges[0].value = 1
    app.picture.wait()
    assert "returned None" in app.outcome.value and app.picture.page.width < whole / 2


def test_mistakes_are_explained_and_lose_nothing(app):
    upload(app, "one.png", ONE)
    Path("one.png.x4.png").write_text("precious")
    app.save_button.click()
    assert "exists" in app.outcome.value and Path("one.png.x4.png").read_text() == "precious"
    for box, words in [("1, 2", "four numbers"), ("900 900 20 20", "72×72")]:
        app.box.value = box
        app.add_button.click()
        assert words in app.outcome.value and len(app.bench.marks) == 1
    app.box.value = str(tuple(app.overview.frames[0]))
    app.add_button.click()
    assert (app.outcome.value, len(app.bench.marks)) == ("", 1)  # The same face is not added twice.
    for control, amount in [(1, 4), (3, 4), (5, -4), (0, 4), (2, -4)]:
        app.nudges[control].value = amount
    assert [control.value for control in app.nudges] == app.bench.mark.nudges.ravel().tolist()


def test_an_upload_that_breaks_off_leaves_nothing_to_save(app):
    app.chooser.receive(None, {"name": "cut.png", "size": 99, "start": 0}, [b"half"])
    app.save_button.click()
    assert list(Path().iterdir()) == []
    upload(app, "one.png", ONE)
    assert "one.png: 72×72 pixels, 1 face" in app.heading.value


@pytest.mark.skipif(not browser.CHROMIUM, reason="no Chromium on PATH or in FHLIB_BROWSER")
def test_a_user_works_through_several_photos_in_a_browser(tmp_path):
    # The chapter's own cell for the app, alone, under the name that `fhlib lab` opens.
    folder = tmp_path / "my-course"
    folder.mkdir()
    notebook = course.read(next(path for path in course.chapters() if path.name.startswith("09")))
    (cell,) = (cell for cell in notebook.cells if "skip-marking" in cell.metadata.get("tags", []))
    unfinished_bar = "with progress('Fitting toy', total=3) as bar: bar.update()"
    setup = (
        "import os; os.environ.pop('TQDM_DISABLE', None)\n"
        f"from fhlib._progress import progress\n{unfinished_bar}\n"
        "from fhlib.widgets import photo_app"
    )
    notebook.cells = [nbformat.v4.new_code_cell(setup), cell]
    nbformat.write(notebook, folder / course.FIRST)

    FIVE.save(tmp_path / "five.png")
    ONE.save(tmp_path / "one.png")
    Image.new("L", (40, 30), 77).save(tmp_path / "blank.png")
    (tmp_path / "broken.jpg").write_text("not a photo")
    heavy = tmp_path / "<b>$heavy$.png"
    shutil.copy(tmp_path / "one.png", heavy)
    with heavy.open("ab") as file:  # Over Jupyter's limit for a message, yet quick to enhance.
        file.write(np.random.default_rng(0).bytes(12 * 2**20))

    with browser.lab(tmp_path, height=1500) as (page, _):
        browser.run_all(page)
        app = page.locator(".fhlib-app")
        frames, save = app.locator(".fhlib-frame"), app.get_by_role("button", name="Save")
        nudge = app.locator(".widget-slider").first
        amount, name = nudge.locator(".widget-readout"), app.get_by_label("file name")

        def choose(path, words):
            app.locator("input[type=file]").set_input_files(tmp_path / path)
            expect(app).to_contain_text(words)

        def select(number):
            frame = app.get_by_role("button", name=f"face {number}")
            frame.click()
            expect(frame).to_have_attribute("aria-pressed", "true")

        def saved(file):
            save.click()
            expect(app).to_contain_text(f"Wrote {(folder / file).resolve()}")
            return fhlib.read_photo(folder / file)

        expect(frames).to_have_text(["1", "2"])
        expect(page.locator(f"{browser.PANEL} .jp-OutputArea").first).to_have_text("")  # The bar.
        assert not list(folder.glob("*.png"))

        choose(heavy, "<b>$heavy$.png: 72×72 pixels, 1 face")
        choose("five.png", "five.png: 152×44 pixels, 5 faces")
        expect(frames).to_have_text(["1", "2", "3", "4", "5"])

        # Two faces are corrected, and looking at one does not move the other's correction.
        for number, value in [(2, "1.50"), (4, "-1.00")]:
            select(number)
            expect(amount).to_have_text("0.00")
            browser.drag(page, nudge, 0.5 + float(value) / 8, steps=1)
            page.mouse.up()
            expect(amount).to_have_text(value.replace("-", "−"))
        select(2)
        expect(amount).to_have_text("1.50")
        expected = [face.landmarks + 0 for face in fhlib.find_faces(FIVE)]
        expected[1][0, 0] += 1.5
        expected[3][0, 0] -= 1
        result = fhlib.enhance(FIVE, map(fhlib.Face, expected))
        assert np.array_equal(saved("five.png.x4.png"), result)

        # A face is dropped, and comes back when a box is dragged round it.
        select(5)
        place = frames.last.bounding_box()
        app.get_by_role("button", name="Drop face").click()
        expect(frames).to_have_count(4)
        page.mouse.move(place["x"], place["y"])
        page.mouse.down()
        page.mouse.move(place["x"] + place["width"], place["y"] + place["height"], steps=3)
        page.mouse.up()
        expect(frames).to_have_count(5)
        assert frames.last.bounding_box() == pytest.approx(place, abs=8)

        # Nothing typed or nudged for one photo applies to the next, and no face is still that photo.
        select(2)
        name.fill("old-name.png")
        app.get_by_placeholder("x, y, width, height").fill("1, 1, 20, 20")
        choose("blank.png", "blank.png: 40×30 pixels, no face")
        expect(app.get_by_placeholder("x, y, width, height")).to_have_value("")
        assert np.array_equal(as_bytes(saved("blank.png.x4.png")), np.full((120, 160), 77))
        expect(app).to_contain_text("no face enhanced")

        app.get_by_label("or type its path").fill(f'"{tmp_path / "one.png"}"')
        app.get_by_role("button", name="Open").click()
        expect(app).to_contain_text("one.png: 72×72 pixels")
        expect(amount).to_have_text("0.00")

        choose("broken.jpg", "broken.jpg is empty, damaged or not a photo")
        expect(save).to_be_hidden()
        expect(app.get_by_label("or type its path")).to_have_value("")
    assert {path.name for path in folder.glob("*.png")} == {"five.png.x4.png", "blank.png.x4.png"}
