"""The student's own file, the library's stand-ins, and bug hunts."""

import runpy
from dataclasses import replace

import numpy as np
import pytest

from fhlib.classroom import assignments
from fhlib.exercises import EXERCISES, report, whose
from fhlib.exercises.judging import UNMENDED, judge
from fhlib.exercises.pipeline import FILE, keep, kept, parts_from

NOTEBOOK = """
import numpy as np
from functools import cache
from numpy import subtract as minus
from scipy import linalg
from fhlib.geometry import TEMPLATE

ONE, TABLE = 1, np.ones(3)

@cache
def one(value=ONE):
    return value * len(TEMPLATE) / 3

def face_coefficients(face, mean, basis):
    return np.array([linalg.blas.ddot(minus(face, mean), b) * one() for b in basis.T])

def rebuild_face(coefficients, mean, basis):
    ...

def strangeness(coefficients, variances):
    return np.mean(coefficients**2 / variances) * TABLE[0]
"""


@pytest.fixture
def notebook(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cells.py").write_text(NOTEBOOK)
    namespace = {"__name__": "__main__"}
    exec(compile(NOTEBOOK, tmp_path / "cells.py", "exec"), namespace)
    return namespace


def test_a_passed_part_is_kept_with_all_that_it_needs_and_only_once(notebook):
    keep(notebook["face_coefficients"], notebook["rebuild_face"])
    first, alone = FILE.read_bytes(), runpy.run_path(str(FILE))
    assert report("face_coefficients", alone)[0] and "rebuild_face" not in alone
    keep(notebook["face_coefficients"])
    assert FILE.read_bytes() == first


def test_nothing_is_written_while_nothing_can_be_kept(notebook, capsys):
    keep(notebook["rebuild_face"], notebook["strangeness"])
    assert not FILE.exists() and "the notebook's `TABLE`" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("edited", "added"),
    [
        ("\ufeff# Mine, with no final newline\r\nx = 1", True),
        ("def face_coefficients(face, mean, basis):\n    return 0\n", False),
        ("def one():\n    return 2\n", False),
        ("def broken(:\n", False),
    ],
)
def test_hand_edits_are_never_changed(notebook, capsys, edited, added):
    FILE.write_bytes(edited.encode())
    keep(notebook["face_coefficients"])
    assert capsys.readouterr().out.startswith("✓") == added
    assert FILE.read_bytes().startswith(edited.encode())
    assert report("face_coefficients", kept())[0] == added


def test_only_unsolved_parts_are_the_librarys_and_only_they_are_named(notebook):
    keep(notebook["face_coefficients"])
    mine = kept()
    parts = parts_from(mine, "face_coefficients rebuild_face")
    assert parts.face_coefficients is mine["face_coefficients"]
    assert parts.rebuild_face is EXERCISES["rebuild_face"].right
    assert parts.label.endswith("Not solved yet: rebuild_face.")
    assert whose(notebook["face_coefficients"], notebook["rebuild_face"]) == parts.label
    assert whose(notebook["face_coefficients"]) == "Made by your code."


def test_a_stand_in_is_no_answer():
    parts = parts_from({}, "rebuild_face")
    passed, message = report("rebuild_face", {"rebuild_face": lambda *a: parts.rebuild_face(*a)})
    assert not passed and "checker's own answer" in message


def test_a_bug_hunt_gives_no_hint_until_its_code_does_something_else():
    hunt = replace(EXERCISES["face_coefficients"], bug=lambda face, mean, basis: face @ basis)
    assert judge(hunt, lambda f, m, b: np.dot(b.T, f)) == (False, UNMENDED)
    assert "sign is flipped" in judge(hunt, lambda f, m, b: (m - f) @ b)[1]
    assert "Expected" in judge(hunt, lambda f, m, b: "text")[1]
    assert judge(hunt, lambda f, m, b: (f - m) @ b)[0]


def test_an_assignment_gives_the_student_the_wrong_code_of_a_bug_hunt():
    stub, solution = (
        "def f():\n    return 1\n\n\ncheck(f)",
        "```python\ndef f():\n    return 2\n```",
    )
    source, results = assignments._with_mended(stub, solution, "f"), []
    given = source.partition(assignments.BEGIN)[0] + source.partition(assignments.END)[2]
    for code in (source, given):
        exec(code, {"check": lambda f: results.append(f())})
    assert results == [2, 1]
