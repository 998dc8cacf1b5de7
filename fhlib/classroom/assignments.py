"""Chapters as nbgrader's source assignments. This writes its format, and never imports it."""

import ast
import re
import textwrap

import nbformat
from nbformat import NotebookNode

from ..exercises import EXERCISES
from . import course

BEGIN, END = "### BEGIN SOLUTION", "### END SOLUTION"
CONFIG = """\
c = get_config()
c.CourseDirectory.course_id = "fhlib"
c.Execute.timeout = 300  # seconds for each cell; the first run fits the models
c.ClearSolutions.code_stub = {"python": "...  # your code here"}
c.ClearSolutions.text_stub = "*Write your answer here.*"
"""
TEST = """\
import contextlib

import fhlib.exercises

with contextlib.redirect_stderr(None):  # nbgrader would count a warning as a failure.
    _passed, _hint = fhlib.exercises.report("{name}", globals())
assert _passed, _hint"""


def _function(code: str, name: str) -> ast.FunctionDef:
    return next(
        n for n in ast.parse(code).body if isinstance(n, ast.FunctionDef) and n.name == name
    )


def _split(code: str, name: str) -> tuple[str, str, str]:
    """Cut code into what precedes a function's working part, that part, and what follows it."""
    function, lines = _function(code, name), code.encode().splitlines(keepends=True)
    first = function.body[min(ast.get_docstring(function) is not None, len(function.body) - 1)]
    head = b"".join(lines[: first.lineno - 1]) + lines[first.lineno - 1][: first.col_offset]
    whole = b"".join(lines[: function.end_lineno])
    body = "    " + whole[len(head) :].decode().rstrip()
    return head.decode().rstrip(), body, code.encode()[len(whole) :].decode()


def _with_solution(stub: str, solution: str, name: str) -> str:
    """Fill a stub's body with the printed solution, and with any helper that it has."""
    code = course.code_in(solution)
    head, body, tail = _split(code, name)
    lines = head.splitlines()
    start = _function(code, name).lineno - 1
    comments = [line for line in lines[start:] if line.lstrip().startswith("#")]
    helpers = textwrap.indent("\n".join([*lines[:start], tail]).strip(), "    ")
    region = "\n".join(filter(None, [f"    {BEGIN}", helpers, *comments, body, f"    {END}"]))
    before, _, after = _split(stub, name)
    return f"{before}\n{region}\n{after}"


def _with_mended(stub: str, solution: str, name: str) -> str:
    """Put a bug hunt's mended function after the wrong one, which the student is to be given."""
    wrong, _, last = stub.rpartition(f"check({name})")
    return f"{wrong}{BEGIN}\n{course.code_in(solution)}\n{END}\n\ncheck({name}){last}"


def _graded(cell: NotebookNode, key: str, *, solution: bool, points: int | None = None) -> None:
    cell.metadata["nbgrader"] = {
        "grade": points is not None,
        "grade_id": re.sub(r"[^\w-]", "-", key, flags=re.ASCII),
        "locked": not solution,
        "schema_version": 3,
        "solution": solution,
        "task": False,
    } | ({} if points is None else {"points": points})


def source_of(chapter: NotebookNode) -> NotebookNode:
    """Return a chapter with solution regions, tests, points and manually marked answers."""
    hidden = [cell for cell in chapter.cells if course.gives_away(cell)]
    solutions, rubrics = (
        {course.stamp(cell, "name"): cell.source for cell in hidden if tag in course.tags(cell)}
        for tag in ("solution", "rubric")
    )
    source, cells = course.without_solutions(chapter), []
    for cell in source.cells:
        cells.append(cell)
        name, tags = course.stamp(cell, "name"), course.tags(cell)
        if "exercise" in tags:
            fill = _with_mended if "bug-hunt" in tags else _with_solution
            cell.source = fill(cell.source, solutions[name], name)
            _graded(cell, name, solution=True)
            test = nbformat.v4.new_code_cell(TEST.format(name=name), id=f"test-{name}")
            test.metadata.tags = ["raises-exception"]  # So that it does not stop Run All.
            _graded(test, f"test-{name}", solution=False, points=EXERCISES[name].points)
            cells.append(test)
        elif "answer" in tags:
            cell.source = "\n\n".join([BEGIN, solutions[name], rubrics[name], END])
            points = sum(map(int, re.findall(r"\((\d+) points?\)", rubrics[name])))
            _graded(cell, name, solution=True, points=points)
        elif "skip-marking" in tags:
            tags.append("skip-execution")  # nbclient's own tag.
    source.cells = cells
    return nbformat.from_dict(source)
