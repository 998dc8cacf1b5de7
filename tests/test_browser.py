"""`fhlib lab` in a real browser. One server serves every test here."""

import time
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import browser
import nbformat
import pytest
from playwright.sync_api import expect

from fhlib.classroom import course

pytestmark = pytest.mark.skipif(
    not browser.CHROMIUM, reason="no Chromium on PATH or in FHLIB_BROWSER"
)

PIXELS = """image => {
    const canvas = new OffscreenCanvas(image.naturalWidth, image.naturalHeight).getContext("2d");
    canvas.drawImage(image, 0, 0);
    const { data } = canvas.getImageData(0, 0, image.naturalWidth, image.naturalHeight);
    return data.reduce((sum, value) => (31 * sum + value) | 0);
}"""
CUT_OFF = "parts => parts.filter(p => p.scrollWidth > p.clientWidth).map(p => p.textContent)"
WIDGET = """import numpy as np
from fhlib.widgets import explore, slider
names = ["a value whose name is far longer than the usual room", "short"]
explore(
    lambda name: {"": np.full((4, 4), names.index(name) / 2)},
    name=slider("a label that is also much longer than the usual room", names),
    alt="A plain square.",
)"""
BUSY = "import os, time\nwhile not os.path.exists('go'): time.sleep(0.1)"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    with browser.lab(folder) as (page, address):
        yield page, address, folder / "my-course"


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def drag_until_the_picture_follows(page, widget):
    """Drag the first slider to its far end. The picture must follow before the button is let go."""
    slider, picture = widget.locator(".widget-slider").first, widget.locator("img")
    slider.scroll_into_view_if_needed()
    picture.evaluate("image => image.decode()")
    before = picture.evaluate(PIXELS)
    at_start = float(slider.get_by_role("slider").get_attribute("aria-valuenow")) == 0
    browser.drag(page, slider, 1 if at_start else 0)
    page.wait_for_function(
        f"image => image.complete && ({PIXELS})(image) !== {before}",
        arg=picture.element_handle(),
        timeout=60_000,
    )
    page.mouse.up()


def test_a_student_runs_the_first_chapter_and_drags_a_slider(lab):
    page, address, _ = lab
    with pytest.raises(HTTPError, match="403"):  # Without the token.
        build_opener(ProxyHandler({})).open(address.partition("/lab")[0] + "/api/contents")
    browser.run_all(page)
    code = [cell.source for cell in course.read(course.chapters()[0]).cells if "outputs" in cell]
    expect(browser.widgets(page)).to_have_count(sum("explore(" in source for source in code))
    assert page.locator("[data-mime-type='application/vnd.jupyter.stderr']").count() == 0
    drag_until_the_picture_follows(page, browser.widgets(page).first)


def test_a_widget_works_during_run_all_and_leaves_a_picture_behind(lab):
    page, address, folder = lab
    path, name = folder / "small.ipynb", "A plain square."
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, (WIDGET, BUSY))))
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, path)
    site, token = address.partition("/lab")[0], address.partition("?")[2]
    small = f"{site}/lab/workspaces/small/tree/small.ipynb?{token}"
    page.goto(small)

    browser.run_all(page, wait=False)
    widget = browser.widgets(page).first
    assert widget.get_by_role("img", name=name).count() == 1
    assert widget.locator(".widget-label, .widget-readout").evaluate_all(CUT_OFF) == []
    drag_until_the_picture_follows(page, widget)
    (folder / "go").touch()
    browser.wait_for_cells(page)
    page.keyboard.press("ControlOrMeta+s")
    wait_until(lambda: "image/png" in path.read_text(encoding="utf-8"))
    assert "widget-view" not in path.read_text(encoding="utf-8")

    page.goto(small)  # The kernel still runs, so the slider is back.
    drag_until_the_picture_follows(page, browser.widgets(page).first)

    page.goto("about:blank")
    for session in page.request.get(f"{site}/api/sessions?{token}").json():
        assert page.request.delete(f"{site}/api/sessions/{session['id']}?{token}").ok
    page.goto(small)
    page.locator(".jp-RenderedImage img").wait_for()
    assert page.get_by_text("model not found").count() == 0
