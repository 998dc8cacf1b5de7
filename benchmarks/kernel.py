"""Running a chapter in a real kernel and reaching its widgets. The tests use this too."""

import ast
import gc
import os
import time
from datetime import datetime
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient

from fhlib.classroom import course
from fhlib.widgets import Explorer
from fhlib.widgets.controls import stops


def run_chapter(path: Path, afterwards: str) -> tuple[Any, list[float]]:
    """Run a chapter and then some code. Returns that code's value, and when each cell ended."""
    notebook = course.read(path)
    notebook.cells.append(nbformat.v4.new_code_cell(afterwards))
    client = NotebookClient(notebook, kernel_name="python3", store_widget_state=False, timeout=900)
    client.extra_arguments = ["--IPKernelApp.log_level=ERROR"]
    search_path = [str(Path(__file__).parent), *filter(None, [os.environ.get("PYTHONPATH")])]
    client.execute(env=os.environ | {"PYTHONPATH": os.pathsep.join(search_path)})
    times = [
        cell.metadata.execution for cell in notebook.cells[:-1] if "execution" in cell.metadata
    ]
    start = datetime.fromisoformat(times[0]["iopub.status.busy"])
    ends = [(datetime.fromisoformat(t["iopub.status.idle"]) - start).total_seconds() for t in times]
    return ast.literal_eval(notebook.cells[-1].outputs[-1].data["text/plain"]), ends


def explorers() -> list[Any]:
    """Inside a kernel: every live widget."""
    return [thing for thing in gc.get_objects() if type(thing) is Explorer]


def time_widgets() -> dict[str, list[float]]:
    """Inside a kernel: move each control over its range, and return the milliseconds of each move."""
    timings: dict[str, list[float]] = {}
    for widget in explorers():
        for control in widget.controls.values():
            default = control.value
            for value in [*(value for _, value in stops(control)), default] * 2:
                if value != control.value:
                    start = time.perf_counter()
                    control.value = value
                    timings.setdefault(widget.draw.__name__, []).append(
                        1000 * (time.perf_counter() - start)
                    )
    return timings
