"""The parts of speed.py that time the commands which hand out and update the chapters."""

import argparse
from pathlib import Path

from nbformat.v4 import new_code_cell
from timing import FHLIB, run

from fhlib.classroom import course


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
