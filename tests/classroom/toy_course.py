"""A course of one small chapter in two editions, and ways to work on a copy of it."""

import json
import re

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from fhlib.classroom import course
from fhlib.cli import main

FILE = "00_toy.ipynb"
PLACEHOLDER = "*Write your answer here.*"
BLOCKS = """def block_average(image, scale):
    rows, cols = image.shape
    return image.reshape(rows // scale, scale, cols // scale, scale).mean(axis=(1, 3))"""
DECIBELS = """def decibels(truth, result):
    return -10 * np.log10(np.mean((truth - result) ** 2))"""
SAVE = 'SAVE_AS = ""\nTEN = 10\nif SAVE_AS:\n    open(SAVE_AS, "w").close()\nprint("Done.")'


def cell(key, source, tag=None, name=None, *, code=False):
    metadata = ({"tags": [tag]} if tag else {}) | ({"fhlib": {"name": name}} if name else {})
    return (new_code_cell if code else new_markdown_cell)(source, id=key, metadata=metadata)


def exercise(key, solution):
    name, header = re.match(r"def (\w+)", solution)[1], solution.splitlines()[0]
    return [
        cell(f"{key}-prompt", f"Write `{name}`."),
        cell(key, f"{header} ...\n\n\ncheck({name})", "exercise", name, code=True),
        cell(
            f"{key}-solution",
            f"<details>\n\n```python\n{solution}\n```\n\n</details>",
            "solution",
            name,
        ),
    ]


def question(name):
    return [
        cell(f"{name}-question", f"Explain {name}.", "question", name),
        cell(f"{name}-experiment", "", "experiment", name, code=True),
        cell(f"{name}-answer", PLACEHOLDER, "answer", name),
        cell(f"{name}-model", f"<details>The secret of {name}.</details>", "solution", name),
        cell(f"{name}-rubric", "- (1 point) Says the secret.\n" * 3, "rubric", name),
    ]


def chapter(*cells):
    notebook = new_notebook(cells=list(cells))
    notebook.metadata.fhlib = {"chapter": FILE, "edition": course.edition(notebook)}
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    return nbformat.from_dict(notebook)


def old():
    return chapter(
        cell("title", "# Toy\n\nA first paragraph.\n\nA second one, with a mistaek."),
        cell(
            "setup",
            "import numpy as np\nfrom math import log10\nfrom fhlib.exercises import check",
            code=True,
        ),
        cell("sizes", "FACTOR = 2\nFACTOR *= 5\nunused = 1", code=True),
        cell("steady", "width = 96\nheight = 128\nprint(width)", code=True),
        *exercise("one", DECIBELS),
        *question("blur"),
        cell("save", SAVE, "skip-marking", code=True),
        cell("end", "The end."),
    )


def new():
    return chapter(
        cell("title", "# Toy\n\nA first paragraph.\n\nA second one, with no mistake."),
        cell(
            "setup",
            "import numpy as np\nimport fhlib\nfrom fhlib.exercises import check",
            code=True,
        ),
        cell("steady", "width = 96\nheight = 128\nprint(width)", code=True),
        *question("noise"),
        *question("blur"),
        *exercise("fresh", BLOCKS),
        *exercise("one", DECIBELS),
        cell("save", SAVE, "skip-marking", code=True),
        cell("end", "The end."),
    )


def at(notebook, key):
    return next(cell for cell in notebook.cells if cell.get("id") == key)


def add_after(notebook, key, cell):
    notebook.cells.insert(notebook.cells.index(at(notebook, key)) + 1, cell)


def solve(notebook):
    """Type each printed solution into the exercise above it."""
    for stub, code in course.with_solutions(notebook):
        stub.source = f"{code}\n\n\ncheck({course.exercise_of(stub)})"
    return notebook


def stripped(notebook):
    """Drop every id and all metadata, as some editors do."""
    notebook.metadata, notebook.nbformat_minor = nbformat.NotebookNode(), 4
    for cell in notebook.cells:
        cell.metadata = nbformat.NotebookNode()
        cell.pop("id", None)
    return notebook


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def checked(capsys, *arguments):
    """Run `fhlib check --json`, and return its records."""
    capsys.readouterr()
    main(["check", "--json", *map(str, arguments)])
    return [json.loads(line) for line in capsys.readouterr().out.splitlines()]


def passes(record):
    return {name: result["passed"] for name, result in record["exercises"].items()}
