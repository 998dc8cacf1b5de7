"""Run inside a chapter's kernel after its last cell. See conftest.py, at the project's root."""

from pathlib import Path

from cells import names_in, solutions_in, tagged
from IPython import get_ipython
from kernel import explorers

from fhlib._sheets import titled
from fhlib.classroom import course
from fhlib.exercises import report
from fhlib.widgets import Explorer
from fhlib.widgets.controls import stops
from fhlib.widgets.stills import Still


def move_every_control(widget, *, must_change=True):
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
        assert len(pictures) > 1 or not must_change, f"{name} changes nothing in: {widget.alt}"
    for end in (0, -1):
        picture_at(**{name: own[end] for name, own in values.items()})
    assert picture_at(**defaults) == first, f"The opening picture does not come back: {widget.alt}"


def is_waiting(figure):
    """Whether a figure holds the panel that stands in for an unsolved exercise."""
    still = figure.still() if isinstance(figure, Explorer) else figure
    pictures = [picture for row in still.rows for _, picture in titled(row)]
    return any("not solved" in getattr(picture, "info", {}) for picture in pictures)


def solve(notebook, shell):
    """Do as a student does: fill in each solution, and run again whatever depends on it.

    Returns the figures that are drawn on the way.
    """
    figures, solutions, changed = [], solutions_in(notebook), set()
    for kind in (Still, Explorer):
        shell.display_formatter.formatters["text/html"].for_type(kind, figures.append)
    for cell in notebook.cells:
        if cell.cell_type != "code":
            continue
        bound, _, read = names_in(cell.source)
        if tagged(cell, "exercise"):
            name = cell.metadata.fhlib.name
            assert report(name, shell.user_ns) == (False, "Not solved yet: it returns nothing.")
            shell.run_cell(solutions[name]).raise_error()
            assert (verdict := report(name, shell.user_ns)) == (True, "Correct."), (name, verdict)
            changed |= bound
        elif read & changed:
            shell.run_cell(cell.source).raise_error()
            changed |= bound
    return figures


def probe(path):
    shell, notebook = get_ipython(), course.read(Path(path))
    widgets = explorers()
    assert len(widgets) >= 3
    for widget in widgets:
        move_every_control(widget, must_change=not is_waiting(widget))

    figures = solve(notebook, shell)
    if any("solved(" in cell.source for cell in notebook.cells if "outputs" in cell):
        assert figures, "the build drives no picture"
    for figure in figures:
        assert not is_waiting(figure), f"Still not solved: {figure.alt}"
        if isinstance(figure, Explorer):
            move_every_control(figure)
