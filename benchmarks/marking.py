"""Time `fhlib check --csv` on a class's submissions of chapter 02, and follow its memory.

Each is the whole chapter, with its stored pictures. In turn they are right, unsolved, right with
an endless loop at the end, and right by way of one of the chapter's variables.
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from nbformat.v4 import new_code_cell

from fhlib.cli import course

CHAPTER = course.chapters()[2]


def hand_in(kind: int, path: Path) -> None:
    notebook = course.read(CHAPTER)
    for stub, solution in zip(notebook.cells, notebook.cells[1:]):
        if kind != 1 and course.exercise_of(stub):
            stub.source = course.code_in(solution.source)
            if kind == 3:
                stub.source = stub.source.replace("\n    return ", "\n    solver\n    return ")
    if kind == 2:
        notebook.cells.append(new_code_cell("while True: print('again')"))
    course.write(notebook, path)


def measure(count: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for number in range(count):
            hand_in(number % 4, Path(folder, "class", f"student {number:04}", CHAPTER.name))
        command = [sys.executable, "-m", "fhlib", "check", "class", "--csv=marks.csv", "--jobs=2"]
        start, cpu, own, total = time.perf_counter(), sum(os.times()[2:4]), 0, 0
        process = psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.Error):
                sizes = [p.memory_info().rss for p in [process, *process.children()]]
                own, total = max(own, sizes[0]), max(total, sum(sizes))
            time.sleep(0.1)
        seconds, cpu = time.perf_counter() - start, sum(os.times()[2:4]) - cpu
        rows = csv.DictReader(Path(folder, "marks.csv").read_text("utf-8-sig").splitlines())
        full = [row["points"] == row["out_of"] != "" for row in rows]
    assert full == [number % 4 != 1 for number in range(count)], full
    print(
        f"{count} submissions: {seconds:.0f} s, {cpu:.0f} s of CPU; at most {own / 1e6:.0f} MB "
        f"in the command, {total / 1e6:.0f} MB with its two workers"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", type=int, nargs="*", default=[20, 100])
    for count in parser.parse_args().counts:
        measure(count)
