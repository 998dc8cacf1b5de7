"""Chapter 11's project: its check, its leaderboard, and the file that `fhlib compare` scores."""

import ast
import csv
import json

import numpy as np
import pytest
from cells import solutions_in

import fhlib
from fhlib.classroom import course
from fhlib.cli import main
from fhlib.exercises import report

NOTEBOOK = course.read(course.NOTEBOOKS / "11_your_own_method.ipynb")
CELLS = {cell.id: cell.source for cell in NOTEBOOK.cells}
NEEDED = {"faces", "box", "briefs", "folds", "interval", "(fit_filters, apply_filters)"}
PROJECT = "def my_recipe(train, camera):\n    return position_recipe(train[::5], camera, radius=1)"


def definitions(source):
    """Yield a cell's imports, its functions, and the few values that those need."""
    for node in ast.parse(source).body:
        value = isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) in NEEDED
        if value or isinstance(node, ast.Import | ast.ImportFrom | ast.FunctionDef):
            yield ast.unparse(node)


def run(source, path, namespace):
    path.write_text(source, encoding="utf-8")  # `keep` reads a function's source.
    exec(compile(source, path, "exec"), namespace)


@pytest.fixture(scope="module")
def chapter(tmp_path_factory):
    """The names of a student who has solved the exercises, and has a project that fits quickly."""
    solutions = solutions_in(NOTEBOOK) | {"my_recipe": PROJECT}
    sources = [
        solutions.get(course.exercise_of(cell), cell.source)
        for cell in NOTEBOOK.cells
        if cell.cell_type == "code" and cell.id != "method-file"
    ]
    namespace = {"__name__": "__main__"}
    code = "\n".join(line for source in sources for line in definitions(source))
    run(code, tmp_path_factory.mktemp("chapter") / "cells.py", namespace)
    return namespace


@pytest.mark.parametrize("brief", ["standard", "scale 8", "blurring lens", "several frames"])
def test_the_printed_command_agrees_with_the_board(chapter, brief, tmp_path, monkeypatch, capsys):
    assert len(chapter["briefs"]) == 4
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(chapter, "BRIEF", brief)
    run(CELLS["method-file"], tmp_path / "cell.py", chapter)
    saved, command, _ = capsys.readouterr().out.splitlines()
    assert "added to mine.py" in saved

    assert main([*command.split()[1:], "--json"]) == 0
    rows = {row["method"]: row for row in json.loads(capsys.readouterr().out)["methods"]}
    board = chapter["leaderboard"](brief, [chapter["faces"]], ["back-projection"])
    for name, row in [("yours", "mine.py:enlarge"), ("back-projection", "back-projection")]:
        (score,) = board[name]
        assert (rows[row]["psnr"], rows[row]["gain"]) == pytest.approx((score.psnr, score.gain))
    assert ("build, one frame" in board) == (brief == "several frames")


@pytest.mark.parametrize("supplied", ["position_recipe", "starter_recipe"])
def test_a_supplied_recipe_is_no_project(chapter, supplied):
    passed, message = report("my_recipe", {"my_recipe": chapter[supplied]})
    assert not passed and message.startswith("No project")


def test_cross_validation_scores_each_training_person_once_and_never_in_training(chapter):
    def look_up(train, camera):
        small = camera(train)
        return lambda low: train[np.abs(small - low).sum(axis=(1, 2)).argmin()]

    scores = chapter["evaluate"](look_up, "scale 8", chapter["folds"])
    assert sorted(chapter["pooled"](scores, "people")) == sorted(chapter["faces"].train_people)
    assert chapter["pooled"](scores, "decibels").max() < 30


def test_each_of_four_frames_is_an_ordinary_small_face_shifted():
    high = np.random.default_rng(0).random((128, 96))
    frames, padded = fhlib.Camera.four_frames(high.shape)(high), np.pad(high, 1, mode="edge")
    for row, col in np.ndindex(2, 2):
        shifted = padded[2 * row :, 2 * col :][:128, :96]
        assert np.allclose(frames[row::2, col::2], fhlib.downsample(shifted), atol=1e-6)


def test_frames_take_no_other_camera(capsys):
    assert main(["compare", "--frames", "--scale", "8"]) != 0
    assert "camera of its own" in capsys.readouterr().err


def test_the_gradebook_shows_that_there_is_no_project(tmp_path):
    work, solutions = course.without_solutions(NOTEBOOK), solutions_in(NOTEBOOK)
    for cell in work.cells:
        if (name := course.exercise_of(cell)) and name != "my_recipe":
            cell.source = f"{solutions[name]}\ncheck({name})"
    course.write(work, tmp_path / "in" / "Ana.ipynb")
    main(["check", str(tmp_path / "in"), "--csv", str(tmp_path / "m.csv"), "--timeout", "3600"])
    (row,) = csv.DictReader((tmp_path / "m.csv").read_text("utf-8-sig").splitlines())
    assert (row["points"], row["out_of"], row["my_recipe"]) == ("9", "12", "0")
    assert row["note"].startswith("my_recipe: No project yet")
