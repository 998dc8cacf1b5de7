"""Marks as records: a line of JSON for each submission, or a table for a spreadsheet."""

import calendar
import csv
import re
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from .._storage import replacing
from .marking import Marks

JOINERS = "\u200c\u200d"
"""They print nothing, but are part of the spelling of Persian and Indic names."""
MONTHS = "|".join({*calendar.month_name[1:], *calendar.month_abbr[1:], "sept"})
NUMBER_OR_DATE = re.compile(rf"(?i)true|false|(?=.*\d)([\d\s.,:/%$()-]|(?<=\d)e[-+]?\d|{MONTHS})+")
SHOWN_AS_TYPED = re.compile(r"[1-9]\d{0,10}")


def record(marks: Marks) -> dict[str, Any]:
    """Describe one submission in plain values. One that could not be marked has None for points."""
    chapter, student = marks.chapter, marks.submission.student
    return {
        "student": student.name,
        "id": student.id,
        "notebook": str(marks.submission.shown_path),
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
    line = "".join(c if c.isprintable() or c in JOINERS else " " for c in value)
    return re.sub(r'(^|;)(?=[\s"]*[-=+@＝＋－＠])', r"\1'", line)


def as_name(text: str) -> str:
    """Put an apostrophe before a name or ID that a spreadsheet would change, such as 00123."""
    changed = NUMBER_OR_DATE.fullmatch(text) and not SHOWN_AS_TYPED.fullmatch(text)
    return f"'{text}" if changed else text


def write(records: Sequence[dict[str, Any]], path: Path) -> None:
    """Write a row for each record, with a column for each exercise that any of them has."""
    # By chapter, and within it in the order of the edition that has the most.
    fullest = sorted(records, key=lambda row: (row["chapter"] or "", -len(row["exercises"])))
    exercises = list(dict.fromkeys(name for row in fullest for name in row["exercises"]))
    first = ["student", "notebook", "chapter", "edition", "points", "out_of"]
    # The byte-order mark tells Excel that this is UTF-8.
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8-sig", newline="") as file:
        table = csv.writer(file)
        table.writerow([*first, *exercises, "id", "feedback", "note"])
        for row in records:
            results = row["exercises"]
            hints = [f"{name}: {r['message']}" for name, r in results.items() if not r["passed"]]
            points = [results[name]["points"] if name in results else None for name in exercises]
            note = " ".join([row["note"], *hints]).strip()
            name, number = as_name(row["student"]), as_name(row["id"])
            cells = [name, *map(row.get, first[1:]), *points, number, row["feedback"], note]
            table.writerow(map(as_text, cells))
