"""`fhlib lab` without a server. tests/test_browser.py tries it with one."""

import pytest
from toy_course import FILE, at, contents, new, old

from fhlib.classroom import course
from fhlib.cli import main

pytestmark = pytest.mark.usefixtures("toy")


def test_no_server_only_copies_the_chapters(tmp_path):
    assert main(["lab", str(tmp_path / "mine"), "--no-server"]) == 0
    assert course.read(tmp_path / "mine" / FILE) == new()


def test_an_old_or_damaged_copy_is_named_and_left_alone(tmp_path, capsys):
    def said():
        before = contents(tmp_path)
        assert main(["lab", str(tmp_path), "--no-server"]) == 0 and contents(tmp_path) == before
        return capsys.readouterr().out

    for notebook, is_old in (new(), False), (old(), True):
        at(notebook, "blur-answer").source = "Mine."
        course.write(notebook, tmp_path / FILE)
        assert ("fhlib update" in said()) == is_old
    (tmp_path / FILE).write_text("{ damaged")
    assert "cannot be read" in said()
