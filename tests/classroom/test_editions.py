"""The real chapters: marking the current edition, and and release 0.1."""

import re
import subprocess
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell
from toy_course import checked, passes, solve, stripped

from fhlib.classroom import course, editions, statements
from fhlib.exercises import EXERCISES

ROOT = Path(__file__).parents[2]
RELEASE_0_1 = "85bdb59"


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
    code, errors = statements.split(editions.runnable(notebook, chapter))
    assert not errors
    for name in chapter.points:
        assert sum(name in statement.binds for statement in code) == 1


def test_the_printed_solutions_earn_every_point(tmp_path, capsys):
    for path in course.chapters():
        course.write(solve(course.read(path)), tmp_path / path.name)
    for path, record in zip(course.chapters(), checked(capsys, tmp_path), strict=True):
        assert passes(record) == dict.fromkeys(course.exercises_in(course.read(path)), True), record


def test_worked_copies_of_release_0_1_are_marked(tmp_path, capsys):
    for name in sorted({chapter.file for chapter in editions.known() if chapter.edition == "0.1"}):
        git = ["git", "show", f"{RELEASE_0_1}:notebooks/{name}"]
        shown = subprocess.run(git, cwd=ROOT, capture_output=True, encoding="utf-8")
        if shown.returncode:
            pytest.skip("It needs the repository's history.")
        notebook = solve(nbformat.reads(shown.stdout, 4))
        notebook.cells[1].source += "\n# my change"
        notebook.cells.insert(-1, new_markdown_cell("My reply to the open exercise."))
        notebook.cells.insert(4, new_code_cell("mine = np.ones(3)"))
        course.write(notebook, tmp_path / name)

    before = checked(capsys, tmp_path)
    assert [(r["edition"], r["points"], r["out_of"]) for r in before] == [("0.1", 3, 3)] * 10
