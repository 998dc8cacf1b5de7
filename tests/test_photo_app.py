"""Chapter 09's app, driven as a user would: in a browser, and for rarer cases by its requests."""

import io
import json
import shutil
from pathlib import Path

import browser
import ipywidgets.embed
import nbformat
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import Expect

import fhlib
from fhlib import samples
from fhlib.classroom import course
from fhlib.finding import measure
from fhlib.images import as_bytes
from fhlib.widgets.app import PhotoApp

ONE = Image.fromarray(as_bytes(samples.astronaut()))
FIVE = Image.fromarray(as_bytes(samples.group_picture()[0]))
expect = Expect()
expect.set_options(timeout=60_000)


class App(PhotoApp):
    """Keeps the last view and its pictures, in place of a browser."""

    def send(self, content, buffers=None):
        self.view = json.loads(json.dumps(content))
        self.pictures = [np.asarray(Image.open(io.BytesIO(buffer))) for buffer in buffers]

    def do(self, action, data=b"", **fields):
        self.answer({"do": action, **fields}, data)
        return self.view

    def upload(self, name, picture):
        file = io.BytesIO()
        picture.save(file, "PNG")
        return self.do("upload", file.getvalue(), name=name, size=file.tell(), start=0)

    def numbers(self):
        return [number for number, _ in self.view["frames"]]


@pytest.fixture
def app(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return App()


def corrected(photo, nudges):
    """Find a photo's faces, and move those whose numbers are in ``nudges``."""
    pixels = np.asarray(photo)
    return [
        measure(pixels, face.landmarks + np.reshape(nudges[n], (3, 2))) if n in nudges else face
        for n, face in enumerate(fhlib.find_faces(pixels), 1)
    ]


def test_each_face_keeps_its_number_and_nudges_through_a_drop_and_its_undoing(app):
    app.upload("five.png", FIVE)
    nudges = {1: [1.5, 0, 0, 0.25, 0, 0], 4: [0, 0, 0, 0, 0, -2]}
    for number, amounts in nudges.items():
        app.do("nudge", face=number, nudges=amounts)
    for number in (2, 2, 4):
        app.do("drop", face=number)
    assert app.numbers() == [1, 3, 5]
    assert app.do("undo")["face"]["nudges"] == nudges[4] and app.numbers() == [1, 3, 4, 5]
    assert "4 faces enhanced by network" in app.do("save", name="")["outcome"]
    faces = corrected(FIVE, nudges)
    del faces[1]
    assert np.array_equal(fhlib.read_photo("five.png.x4.png"), fhlib.enhance(FIVE, faces))


def test_save_suggests_a_name_that_is_free_and_says_what_it_holds(app):
    app.upload("five.png", FIVE)
    app.do("scale", scale=0)
    app.do("save", name="")
    app.do("drop", face=1)
    app.do("save", name="")
    app.do("scale", scale=2)
    app.do("save", name="")
    app.do("save", name="")
    names = {"five.png.face01.png", "five.png.face02.png", "five.png.x2.png", "five.png-2.x2.png"}
    assert {path.name for path in Path().iterdir()} == names
    assert Image.open("five.png.x2.png").size == (2 * FIVE.width, 2 * FIVE.height)


def test_the_panels_are_the_photos_own_pixels_and_what_is_saved(app):
    left, top, width, height = app.upload("one.png", ONE)["face"]["window"]
    assert np.array_equal(
        app.pictures[0], ONE.crop([x + 0.5 for x in (left, top, left + width, top + height)])
    )
    app.do("scale", scale=0)
    app.do("save", name="face.png")
    saved = np.asarray(Image.open("face.png"), int)
    bicubic, network = (np.abs(saved - picture).mean() for picture in app.pictures[1:])
    assert network < bicubic / 3


def test_a_method_that_fails_says_so_and_shows_no_old_result(app):
    app._model = lambda name: fhlib.as_model(lambda low: None)
    assert "returned None" in app.do("select", face=1)["problem"] and len(app.pictures) == 1


def test_mistakes_are_explained_and_lose_nothing(app):
    app.upload("one.png", ONE)
    before = app.do("nudge", face=1, nudges=[1, 0, 0, 0, 0, 0])
    Path("taken.png").write_text("precious")
    for action, fields, words in [
        ("open", {"path": "mistyped.png"}, "mistyped.png"),
        ("open", {"path": "taken.png"}, "not a photo"),
        ("open", {"path": " "}, "path"),
        ("upload", {"name": "a.txt", "size": 2, "start": 0, "data": b"no"}, "a.txt"),
        ("save", {"name": "taken.png"}, "exists"),
        ("add", {"box": "1, 2"}, "four numbers"),
        ("add", {"box": "900 900 20 20"}, "72×72"),
        ("upload", {"name": "cut.png", "size": 99, "start": 0, "data": b"half"}, ""),
    ]:
        view = app.do(action, **fields)
        assert words in view["problem"] and view | {"problem": ""} == before
    assert Path("taken.png").read_text() == "precious"
    assert not app.do("add", box=str(tuple(before["frames"][0][1])))["problem"]
    assert app.numbers() == [1]  # The same face is not added twice.


def test_nothing_that_a_front_end_can_save_depends_on_the_photo(app):
    def saveable():
        return ipywidgets.embed.dependency_state(app), app._repr_mimebundle_()

    before = saveable()
    app.upload("five.png", FIVE)
    app.do("nudge", face=1, nudges=[1, 0, 0, 0, 0, 0])
    app.do("save", name="private.png")
    assert saveable() == before


@pytest.mark.skipif(not browser.CHROMIUM, reason="no Chromium on PATH or in FHLIB_BROWSER")
def test_a_user_works_through_several_photos_in_a_browser(tmp_path):
    # The chapter's own cell for the app, under the name that `fhlib lab` opens.
    folder = tmp_path / "my-course"
    folder.mkdir()
    notebook = course.read(next(path for path in course.chapters() if path.name.startswith("09")))
    (cell,) = (cell for cell in notebook.cells if "photo_app()" in cell.source)
    setup = "from fhlib.widgets import photo_app, slider\nslider('for run_all', [0, 1])"
    notebook.cells = [nbformat.v4.new_code_cell(setup), cell]
    nbformat.write(notebook, folder / course.FIRST)
    settings = tmp_path / "config/lab/user-settings/@jupyter-widgets/jupyterlab-manager"
    settings.mkdir(parents=True)
    (settings / "plugin.jupyterlab-settings").write_text('{"saveState": true}')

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
        frames, nudge = app.locator(".frame"), app.get_by_role("slider", name="left eye x")
        name, box = app.get_by_label("file name"), app.get_by_placeholder("x, y, width, height")

        def choose(path, words):
            app.locator("input[type=file]").set_input_files(tmp_path / path)
            expect(app).to_contain_text(words)

        def select(number):
            app.get_by_role("button", name=f"face {number}").click()
            expect(app).to_contain_text(f"Face {number}.")

        def saved(file):
            name.press("Enter")
            expect(app).to_contain_text(f"Wrote {(folder / file).resolve()}")
            return fhlib.read_photo(folder / file)

        expect(frames).to_have_text(["1", "2"])
        choose(heavy, "<b>$heavy$.png: 72×72 pixels, 1 face")
        choose("five.png", "five.png: 152×44 pixels, 5 faces")

        # Quick moves are merged, and the last one counts.
        for number, key, presses in [(2, "ArrowRight", 6), (4, "ArrowLeft", 4)]:
            select(number)
            expect(nudge).to_have_value("0")
            for _ in range(presses):
                nudge.press(key)
            expect(nudge).not_to_have_value("0")
        faces = corrected(FIVE, {2: [1.5, 0, 0, 0, 0, 0], 4: [-1, 0, 0, 0, 0, 0]})
        assert np.array_equal(saved("five.png.x4.png"), fhlib.enhance(FIVE, faces))

        # A double click drops one face. Undo brings it back, and so does a box dragged round it.
        select(5)
        place = frames.last.bounding_box()
        app.get_by_role("button", name="Drop face").dblclick(delay=150)
        expect(frames).to_have_text(["1", "2", "3", "4"])
        app.get_by_role("button", name="Undo drop").click()
        expect(frames).to_have_count(5)
        app.get_by_role("button", name="Drop face").click()
        expect(frames).to_have_count(4)
        page.mouse.move(place["x"], place["y"])
        page.mouse.down()
        page.mouse.move(place["x"] + place["width"], place["y"] + place["height"], steps=3)
        page.mouse.up()
        expect(frames).to_have_count(5)
        assert frames.last.bounding_box() == pytest.approx(place, abs=8)

        # The saved notebook has the widgets' state, and nothing of the photo.
        choose("broken.jpg", "broken.jpg is empty, damaged or not a photo")
        with page.expect_response(lambda r: r.request.method == "PUT" and ".ipynb" in r.url):
            page.keyboard.press("ControlOrMeta+s")
        text = (folder / course.FIRST).read_text(encoding="utf-8")
        assert "AnyModel" in text and "five.png" not in text and '"buffers"' not in text

        # A file that is no photo, a reload and running the cell again lose no correction.
        page.reload()
        browser.run_all(page)
        select(2)
        expect(nudge).to_have_value("1.5")

        # Nothing typed for one photo applies to the next.
        name.fill("old-name.png")
        box.fill("1, 2")
        box.press("Enter")
        expect(app).to_contain_text("four numbers")
        choose("blank.png", "blank.png: 40×30 pixels, no face")
        expect(box).to_have_value("")
        assert np.array_equal(as_bytes(saved("blank.png.x4.png")), np.full((120, 160), 77))

        app.get_by_label("or type its path").fill(f'"{tmp_path / "one.png"}"')
        app.get_by_label("or type its path").press("Enter")
        expect(app).to_contain_text("one.png: 72×72 pixels")
    assert {path.name for path in folder.glob("*.png")} == {"five.png.x4.png", "blank.png.x4.png"}
