"""Marks as records: a line of JSON for each submission, or a table for a spreadsheet."""

import csv
import re
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from .._storage import replacing
from .marking import Marks


def record(marks: Marks) -> dict[str, Any]:
    """Describe one submission in plain values. One that could not be marked has None for points."""
    chapter = marks.chapter
    return {
        "student": marks.student,
        "notebook": str(marks.notebook),
        "chapter": chapter and chapter.file,
        "edition": chapter and chapter.edition,
        "points": chapter and marks.points,
        "out_of": chapter and marks.out_of,
        "exercises": {name: asdict(verdict) for name, verdict in marks.exercises.items()},
        "note": marks.note,
    }


def as_text(value: Any) -> Any:
    """Put an apostrophe before anything that a spreadsheet might take for a formula.

    Where the list separator is a semicolon, Excel starts a new cell at each one, even in quotes.
    """
    if not isinstance(value, str):
        return value
    line = "".join(c if c.isprintable() else " " for c in value)
    return re.sub(r'(^|;)(?=[\s"]*[-=+@＝＋－＠])', r"\1'", line)


def write(records: Sequence[dict[str, Any]], path: Path) -> None:
    """Write a row for each record, with a column for each exercise that any of them has."""
    # By chapter, and within it in the order of the edition that has the most.
    fullest = sorted(records, key=lambda row: (row["chapter"] or "", -len(row["exercises"])))
    exercises = list(dict.fromkeys(name for row in fullest for name in row["exercises"]))
    first = ["student", "notebook", "chapter", "edition", "points", "out_of"]
    # The byte-order mark tells Excel that this is UTF-8.
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8-sig", newline="") as file:
        table = csv.writer(file)
        table.writerow([*first, *exercises, "feedback", "note"])
        for row in records:
            results = row["exercises"]
            hints = [f"{name}: {r['message']}" for name, r in results.items() if not r["passed"]]
            points = [results[name]["points"] if name in results else None for name in exercises]
            note = " ".join([row["note"], *hints]).strip()
            table.writerow(map(as_text, [*map(row.get, first), *points, row["feedback"], note]))
