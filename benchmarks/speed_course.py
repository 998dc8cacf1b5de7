"""The parts of speed.py that time the commands which hand out, update and mark the chapters."""

import argparse
import csv
import subprocess
from pathlib import Path

from nbformat.v4 import new_code_cell
from timing import FHLIB, measured, run

import fhlib
from fhlib.classroom import course

CHAPTER = course.chapters()[2]


def updating(_: argparse.Namespace) -> None:
    run("fhlib handout", *FHLIB, "handout", "handout")
    run("fhlib handout --nbgrader", *FHLIB, "handout", "nbgrader", "--nbgrader")
    run("fhlib update, with nothing to do", *FHLIB, "update", "handout")
    for path in Path("handout").glob("*.ipynb"):
        notebook = course.read(path)
        notebook.metadata.fhlib.edition = "older"
        notebook.cells.append(new_code_cell("mine = fhlib.load_faces()"))
        course.write(notebook, path)
    run("fhlib update, every chapter", *FHLIB, "update", "handout")


def hand_in(kind: int, path: Path) -> None:
    """Write chapter 02: right, unsolved, with an endless loop, or using the chapter's variables."""
    notebook = course.read(CHAPTER)
    for stub, solution in zip(notebook.cells, notebook.cells[1:]):
        if kind != 1 and course.exercise_of(stub):
            stub.source = course.code_in(solution.source)
            if kind == 3:
                stub.source = stub.source.replace("\n    return ", "\n    solver\n    return ")
    if kind == 2:
        notebook.cells.append(new_code_cell("while True: print('again')"))
    course.write(notebook, path)


def marking(_: argparse.Namespace) -> None:
    fhlib.fit_eigenfaces()
    for count in (1, 20, 200):
        for number in range(count):
            hand_in(number % 4, Path(f"class{count}", f"student {number:04}", CHAPTER.name))
        command = [*FHLIB, "check", f"class{count}", "--csv=marks.csv", "--jobs=2"]
        with measured(f"fhlib check --csv, a class of {count}"):
            subprocess.run(command, capture_output=True)
        rows = csv.DictReader(Path("marks.csv").read_text("utf-8-sig").splitlines())
        full = [row["points"] == row["out_of"] != "" for row in rows]
        assert full == [number % 4 != 1 for number in range(count)], full
