"""`fhlib update` on the real chapters, as each earlier release had them."""

import subprocess
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell
from toy_course import solve

from fhlib.classroom import course, editions, merging
from fhlib.cli import main

COMMITS = {"0.1": "85bdb59", "0.2": "87610dd"}
EARLIER = [chapter for chapter in editions.known() if chapter.edition in COMMITS]


def released(edition, file):
    git = ["git", "show", f"{COMMITS[edition]}:notebooks/{file}"]
    shown = subprocess.run(git, cwd=Path(__file__).parent, capture_output=True, encoding="utf-8")
    if shown.returncode:
        pytest.skip("It needs the repository's history.")
    return nbformat.reads(shown.stdout, 4)


@pytest.mark.parametrize("was", EARLIER, ids=lambda was: f"{was.edition}-{was.file[:2]}")
def test_every_answer_fills_the_same_task_in_the_new_chapter(was):
    notebook, typed = released(was.edition, was.file), {}
    assert editions.recognise(notebook, "homework.ipynb") == was
    for cell, origin in zip(notebook.cells, was.cells, strict=True):
        if origin.role in editions.SLOTS:
            cell.source = typed[origin.role, origin.name] = f"{cell.source}\n# {origin.id}"
    result, _ = merging.merged(notebook, was)
    nbformat.validate(result)
    new = course.read(course.NOTEBOOKS / was.file)
    expected = [
        typed.pop((ours.role, ours.name), cell.source)
        for cell, ours in zip(new.cells, editions.current(was.file).cells)
    ]
    assert not typed and [cell.source for cell in result.cells] == expected


def test_a_worked_copy_of_the_first_release_is_run_and_updated(tmp_path):
    notebook = solve(released("0.1", course.FIRST))
    notebook.cells[1].source += "\nimport math"
    mine = [notebook.cells[1], new_code_cell("math.log10(2)"), new_markdown_cell("My reply.")]
    notebook.cells += mine[1:]
    course.write(notebook, tmp_path / course.FIRST)
    assert main(["update", str(tmp_path)]) == 0
    assert len(course.notebooks_in(tmp_path)) == len(course.chapters())
    result = course.read(tmp_path / course.FIRST)
    assert course.stamp(result, "edition") == editions.current(course.FIRST).stamp
    assert {cell.source for cell in mine} <= {cell.source for cell in result.cells}
