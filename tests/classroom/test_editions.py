"""The real chapters: knowing each edition, and marking the released ones."""

import re
import subprocess
from pathlib import Path

import nbformat
import pytest
from cells import names_in
from toy_course import checked, solve, stripped

from fhlib.classroom import course, editions
from fhlib.classroom.marking import only_shown
from fhlib.exercises import EXERCISES

ROOT = Path(__file__).parents[2]
RELEASES = {"0.1": "85bdb59", "0.2": "87610dd"}


def test_every_earlier_release_has_a_record_whose_exercises_can_be_checked():
    changelog = (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
    for release in re.findall(r"(?m)^## (\d+\.\d+)", changelog)[1:]:
        assert (editions.RECORDS / f"{release}.json").exists(), (
            f"check out {release} and run `python tools/record_edition.py {release}`"
        )
    assert {name for chapter in editions.known() for name in chapter.points} <= EXERCISES.keys()


@pytest.mark.parametrize("path", course.chapters(), ids=lambda path: path.stem)
def test_a_chapter_is_known_by_its_content_and_only_its_stubs_define_the_exercises(path):
    notebook = course.read(path)
    chapter = editions.recognise(stripped(course.read(path)), "homework.ipynb")
    assert (chapter.file, chapter.edition) == (path.name, editions.CURRENT)
    assert chapter.origins(stripped(course.read(path))) == chapter.cells
    sources = editions.runnable(notebook, chapter)
    for name in chapter.points:
        assert sum(name in names_in(source)[0] for source in sources) == 1
    assert only_shown(sources, theirs={len(sources) - 1})


@pytest.mark.parametrize(("release", "commit"), RELEASES.items())
def test_a_released_chapter_is_known_and_its_solutions_earn_every_point(
    tmp_path, capsys, release, commit
):
    for chapter in (chapter for chapter in editions.known() if chapter.edition == release):
        git = ["git", "show", f"{commit}:notebooks/{chapter.file}"]
        shown = subprocess.run(git, cwd=ROOT, capture_output=True, encoding="utf-8")
        if shown.returncode:
            pytest.skip("It needs the repository's history.")
        notebook = solve(nbformat.reads(shown.stdout, 4))
        assert editions.recognise(notebook, "homework.ipynb") is chapter
        course.write(notebook, tmp_path / chapter.file)
    (record,) = checked(capsys, *tmp_path.glob("07_*"))  # It has changed since each release.
    assert record["edition"] == release and record["points"] == record["out_of"] > 0
