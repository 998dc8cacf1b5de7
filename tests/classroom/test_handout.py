"""`fhlib handout`, plain and through nbgrader, on the real chapters."""

import ast
import csv
import json
import os
import subprocess
import sys
import sysconfig
from importlib.util import find_spec

import nbformat
import pytest
from toy_course import checked, contents, passes, solve

from fhlib.classroom import assignments, course
from fhlib.cli import main
from fhlib.exercises import EXERCISES

each_chapter = pytest.mark.parametrize("path", course.chapters(), ids=lambda path: path.stem)


def secrets(chapter):
    """Return the longer lines that only the solutions, model answers and rubrics have."""
    public = "\n".join(cell.source for cell in chapter.cells if not course.gives_away(cell))
    hidden = "\n".join(cell.source for cell in chapter.cells if course.gives_away(cell))
    lines = {line.strip() for line in hidden.splitlines() if "<summary>" not in line}
    return {line for line in lines if len(line) > 30 and line not in public}


def leaks(chapter, path):
    text = json.dumps(json.loads(path.read_bytes()))
    return [line for line in secrets(chapter) if json.dumps(line)[1:-1] in text]


@each_chapter
def test_a_handout_holds_no_solution_not_even_in_an_output(tmp_path, path):
    assert main(["handout", str(tmp_path), "--chapters", path.name[:2]]) == 0
    chapter, handout = course.read(path), course.read(tmp_path / path.name)
    nbformat.validate(handout)
    assert bool(leaks(chapter, path)) == bool(course.exercises_in(chapter))
    assert not leaks(chapter, tmp_path / path.name)
    assert course.exercises_in(handout) == course.exercises_in(chapter)
    for cell in handout.cells:
        assert "(1 point)" not in cell.source and "<summary>Solution" not in cell.source


def test_a_weeks_chapters_stay_the_only_ones(tmp_path):
    assert main(["handout", str(tmp_path), "--chapters", "02, 1"]) == 0
    before = contents(tmp_path)
    assert sorted(path.name[:2] for path in before) == ["01", "02"]
    assert not list(course.copy_course(tmp_path)) and main(["update", str(tmp_path)]) == 0
    assert contents(tmp_path) == before


@pytest.mark.parametrize("numbers", ["99", "", "01,", "eigenfaces"])
def test_an_unknown_chapter_is_refused(tmp_path, capsys, numbers):
    assert main(["handout", str(tmp_path), "--chapters", numbers]) == 1
    assert "00,01" in capsys.readouterr().err and not contents(tmp_path)


def test_copies_with_solutions_in_the_folder_are_named_and_kept(tmp_path, capsys):
    first, second = course.chapters()[:2]
    course.write(course.read(first), tmp_path / first.name)
    course.write(course.read(second), tmp_path / ".ipynb_checkpoints" / "other.ipynb")
    before = contents(tmp_path)
    assert main(["handout", str(tmp_path), "--chapters", "00"]) == 1
    assert capsys.readouterr().err.count("Do not hand it out") == 2 and contents(tmp_path) == before


@each_chapter
def test_an_assignment_has_each_solution_inside_a_region_and_nowhere_else(path):
    chapter = course.read(path)
    source = assignments.source_of(chapter)
    nbformat.validate(source)
    graded = [cell for cell in source.cells if "nbgrader" in cell.metadata]
    questions = sum("question" in course.tags(cell) for cell in chapter.cells)
    points = sum(EXERCISES[name].points for name in course.exercises_in(chapter)) + 3 * questions
    assert sum(cell.metadata.nbgrader.get("points", 0) for cell in graded) == points
    assert len({cell.metadata.nbgrader.grade_id for cell in graded}) == len(graded)
    for cell in graded:
        outside = cell.source.split(assignments.BEGIN)[0] + cell.source.split(assignments.END)[-1]
        assert not [line for line in secrets(chapter) if line in outside]
        assert cell.cell_type == "markdown" or ast.parse(cell.source)


def test_a_solutions_helper_and_a_stubs_docstring_are_kept():
    stub = 'def f(σ):\n    """Double σ."""\n    ...\n\n\ncheck(f)'
    solution = "```python\nimport math\n\n\ndef f(σ):\n    # Why.\n    return math.ldexp(σ, 1)\n```"
    code, variables = assignments._with_solution(stub, solution, "f"), {"check": print}
    exec(code, variables)
    assert variables["f"](2) == 4 and "# Why." in code
    assert code.startswith(stub.split("...")[0] + assignments.BEGIN)


@pytest.mark.skipif(not find_spec("nbgrader"), reason='It needs `pip install -e ".[nbgrader]"`.')
def test_one_chapter_through_nbgrader(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)  # For alembic.

    def nbgrader(*arguments):
        command = [sys.executable, "-m", "nbgrader", *arguments]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr

    path = course.chapters()[1]
    chapter, names = course.read(path), course.exercises_in(course.read(path))
    assert main(["handout", str(tmp_path), "--nbgrader", "--chapters", "01"]) == 0
    nbgrader("generate_assignment", path.stem)
    release = tmp_path / "release" / path.stem / path.name
    assert not leaks(chapter, release)

    answers = {course.exercise_of(cell): cell.source for cell in solve(course.read(path)).cells}
    last = names[-1]
    slip = f"def {last}(*args): return -1.0\n\ncheck({last})"
    for student, typed in {"right": answers, "wrong": answers | {last: slip}}.items():
        notebook = course.read(release)
        for cell in notebook.cells:
            if name := course.exercise_of(cell):
                cell.source = typed[name]
        course.write(notebook, tmp_path / "submitted" / student / path.stem / path.name)
    nbgrader("autograde", path.stem)
    nbgrader("export")

    rows = list(csv.DictReader((tmp_path / "grades.csv").read_text().splitlines()))
    full = sum(EXERCISES[name].points for name in names)
    scores = {row["student_id"]: float(row["score"]) for row in rows}
    assert scores == {"right": full, "wrong": full - EXERCISES[last].points}
    assert float(rows[0]["max_score"]) > full  # The written answers wait for the teacher.
    records = checked(capsys, tmp_path / "submitted")
    assert {record["points"] for record in records} == set(scores.values())
    assert not passes(records[1])[last]
