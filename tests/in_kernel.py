"""Run inside a chapter's kernel after its last cell. See conftest.py, at the project's root."""

import contextlib
import re
import tempfile
from pathlib import Path

from cells import USING_A_BUILD, names_in, solutions_in, tagged
from IPython import get_ipython
from kernel import explorers

from fhlib._sheets import titled
from fhlib.classroom import course
from fhlib.exercises import report
from fhlib.exercises.judging import UNMENDED, UNSOLVED
from fhlib.widgets import Explorer
from fhlib.widgets.controls import stops
from fhlib.widgets.stills import Still


def move_every_control(widget):
    first, defaults = widget.picture.value, widget.values
    values = {name: [v for _, v in stops(control)] for name, control in widget.controls.items()}

    def picture_at(**settings):
        for name, value in settings.items():
            widget.controls[name].value = value
            assert not widget.problem.value, (widget.alt, widget.values, widget.problem.value)
        return bytes(widget.picture.value)

    for name, own in values.items():
        tried = (own[0], own[len(own) // 2], own[-1], defaults[name])
        pictures = {picture_at(**{name: value}) for value in tried}
        assert len(pictures) > 1, f"{name} changes nothing in: {widget.alt}"
    for end in (0, -1):
        picture_at(**{name: own[end] for name, own in values.items()})
    assert picture_at(**defaults) == first, f"The opening picture does not come back: {widget.alt}"


def still_of(figure):
    return figure.still() if isinstance(figure, Explorer) else figure


def named_unsolved(figure):
    """Return the words with which a figure's titles and caption follow "Not solved yet:"."""
    still = still_of(figure)
    texts = [still.caption, *(title for row in still.rows for title, _ in titled(row))]
    ends = (" ".join(text.split()).partition("Not solved yet:")[2] for text in texts)
    return set(re.findall(r"\w+", " ".join(ends)))


def solve(notebook, shell):
    """Do as a student does: fill in each solution, and run again whatever depends on it.

    Returns the figures that are drawn on the way.
    """
    figures, solutions, changed = [], solutions_in(notebook), set()
    for kind in (Still, Explorer):
        shell.display_formatter.formatters["text/html"].for_type(kind, figures.append)

    def picture_of(cell):
        count = len(figures)
        shell.run_cell(cell.source).raise_error()
        return [still_of(figure).page().tobytes() for figure in figures[count:]]

    for cell, following in zip(notebook.cells, [*notebook.cells[1:], None]):
        if cell.cell_type != "code":
            continue
        bound, _, read = names_in(cell.source)
        if tagged(cell, "exercise"):
            name, hunt = cell.metadata.fhlib.name, tagged(cell, "bug-hunt")
            passed, message = report(name, shell.user_ns)
            waiting = UNMENDED if hunt else (UNSOLVED, "No project")
            assert not passed and message.startswith(waiting), name
            wrong = hunt and picture_of(following)
            shell.run_cell(solutions[name]).raise_error()
            assert (verdict := report(name, shell.user_ns)) == (True, "Correct."), (name, verdict)
            assert not hunt or picture_of(following) != wrong, f"Mending {name} changes no picture"
            changed |= bound
        elif read & changed or ("globals" in read and changed):
            shell.run_cell(cell.source).raise_error()
            changed |= bound
    return figures


def probe(path):
    shell, notebook = get_ipython(), course.read(Path(path))
    for widget in explorers():
        move_every_control(widget)

    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):  # For `keep`.
        figures = solve(notebook, shell)
    if any(
        names_in(cell.source)[2] & USING_A_BUILD for cell in notebook.cells if "outputs" in cell
    ):
        assert figures, "the build drives no picture"
    for figure in figures:
        waiting = named_unsolved(figure) & solutions_in(notebook).keys()
        assert not waiting, f"Still not solved: {figure.alt}"
        if isinstance(figure, Explorer):
            move_every_control(figure)
