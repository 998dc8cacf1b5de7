"""What `fhlib lab` adds to JupyterLab, in a real browser."""

import os
import sys
from pathlib import Path

import pytest
from browser import CHROMIUM, PANEL, lab
from nbformat.v4 import new_code_cell
from toy_course import chapter

from fhlib.classroom import course


@pytest.mark.skipif(not CHROMIUM or os.name == "nt", reason="It needs Chromium and a POSIX shell.")
def test_run_all_stays_in_place_and_the_terminal_knows_fhlib(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", os.defpath)  # As after `make lab`, which activates nothing.
    cells = [new_code_cell(f"print('output', {number})\n\n") for number in range(40)]
    course.write(chapter(*cells), tmp_path / "my-course" / course.FIRST)
    with lab(tmp_path) as (page, _):

        def choose(menu, *entries):
            page.get_by_role("menuitem", name=menu, exact=True).click()
            for entry in entries:
                page.locator(".lm-Menu").get_by_text(entry, exact=True).click()

        page.locator("#jp-main-statusbar").get_by_text("| Idle").wait_for()
        choose("Run", "Run All Cells")
        page.get_by_text("output 39").wait_for(state="attached")
        assert page.locator(f"{PANEL} .jp-WindowedPanel-outer").evaluate("e => e.scrollTop") == 0
        assert "'output', 0" in page.locator(f"{PANEL} .jp-Cell.jp-mod-active").inner_text()

        with page.expect_websocket(lambda socket: "terminals" in socket.url) as opened:
            choose("File", "New", "Terminal")
        page.locator(".xterm").click()
        page.keyboard.type(
            "fhlib --help && echo $(command -v fhlib) $((6 * 7)) || echo $((6 * 7))\n"
        )
        last = opened.value.wait_for_event("framereceived", lambda text: "42\\r" in text)
        assert str(Path(sys.executable).with_name("fhlib")) in last
