from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import browser
import pytest
from playwright.sync_api import expect

HALVES_DIFFER = """image => {
    const canvas = new OffscreenCanvas(image.naturalWidth, image.naturalHeight).getContext("2d");
    canvas.drawImage(image, 0, 0);
    const [left, middle] = [6, 204].map(x => canvas.getImageData(x, 22, 192, 256).data);
    return left.some((value, i) => value !== middle[i]);
}"""


@pytest.mark.skipif(not browser.CHROMIUM, reason="no Chromium on PATH or in FHLIB_BROWSER")
def test_a_student_runs_the_first_chapter_and_drags_a_slider(tmp_path):
    with browser.lab(tmp_path) as (page, address):
        with pytest.raises(HTTPError, match="403"):  # Without the token.
            build_opener(ProxyHandler({})).open(address.partition("/lab")[0] + "/api/contents")
        browser.run_all(page)
        expect(browser.widgets(page)).to_have_count(4)
        assert page.locator("[data-mime-type='application/vnd.jupyter.stderr']").count() == 0

        widget = browser.widgets(page).first
        picture = widget.locator("img").element_handle()
        assert picture.evaluate(HALVES_DIFFER)
        # At zero the middle panel is the input's pixels again. It must get there before release.
        browser.drag(page, widget.locator(".widget-slider").first, 0)
        page.wait_for_function(
            f"image => image.complete && !({HALVES_DIFFER})(image)", arg=picture, timeout=30_000
        )
        page.mouse.up()
