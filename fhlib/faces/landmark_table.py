"""Reading a ``landmarks.csv`` as spreadsheets save it."""

import codecs
import csv
import io
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import numpy as np

from ..images import Array
from .portraits import LANDMARK_COLUMNS

REQUIRED = ["file", *LANDMARK_COLUMNS]


@dataclass(frozen=True)
class Entry:
    """One row of the table. ``person`` and ``split`` are empty where it gives none."""

    landmarks: Array
    person: str
    split: str


def file_key(name: str) -> str:
    """Return a file name in the one spelling that macOS, Windows and Linux agree on."""
    return str(PurePosixPath(unicodedata.normalize("NFC", name).replace("\\", "/")))


def _number(text: str, column: str, decimal: str) -> float:
    # "1,234" in a file of decimal points, or "1.234" in one of decimal commas, is a thousand.
    thousands = "." if decimal == "," else ","
    if re.fullmatch(rf"[1-9]\d{{0,2}}[{thousands}]\d{{3}}([{decimal}]\d+)?", text):
        text = text.replace(thousands, "")
    text = re.sub(r"(?<=\d)[\s'’](?=\d{3})", "", text).replace(",", ".").replace("−", "-")
    if not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text):
        raise ValueError(f"{column} is {text!r}, which is not a number")
    return float(text)


def _text(path: Path) -> str:
    """Read UTF-8, or UTF-16 with a byte-order mark. A file does not say which other one it is in."""
    data = path.read_bytes()
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16" if is_utf16 else "utf-8-sig", errors="replace")
    if bad := re.search("[\0\N{REPLACEMENT CHARACTER}]", text):
        line = len(text[: bad.end()].splitlines())
        raise ValueError(
            f"{path}, line {line}, is not UTF-8 text. Open the file in the program that made it, "
            'and save it with the encoding UTF-8. In Excel, that is Save As, "CSV UTF-8".'
        )
    return text


def _rows(path: Path) -> list[tuple[int, dict[str, str]]]:
    """Return the line number and cells of each row under the header, wherever that is."""
    lines = io.StringIO(_text(path), newline="").readlines()
    for start, line in enumerate(lines):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            header = [re.sub(r"[\s-]+", "_", cell.strip().lower()) for cell in cells]
            if not set(REQUIRED) <= set(header):
                continue
            if twice := [name for name in REQUIRED if header.count(name) > 1]:
                raise ValueError(f"{path} has two columns named {twice[0]}. Remove one.")
            reader = csv.reader(lines[start + 1 :], delimiter=delimiter, skipinitialspace=True)
            rows = []
            for row in reader:
                number = start + 1 + reader.line_num
                if "".join(row[len(header) :]).strip():
                    raise ValueError(f"{path}, line {number}, has more cells than the header.")
                if row != cells:
                    rows.append((number, dict(zip(header, map(str.strip, row)))))
            return rows
    raise ValueError(f"{path} needs a header row with these columns: {', '.join(REQUIRED)}.")


def read_landmarks(path: Path) -> tuple[dict[str, Entry], dict[str, str]]:
    """Return the usable rows by file name, and for each other row, what is wrong with it."""
    try:
        rows = [(line, row) for line, row in _rows(path) if any(row.get(name) for name in REQUIRED)]
    except csv.Error as error:
        raise ValueError(f"{path} is not a CSV file: {error}.") from error
    numbers = " ".join(row.get(column, "") for _, row in rows for column in LANDMARK_COLUMNS)
    decimal = "," if re.search(r",(\d{1,2}|\d{4,})\b", numbers) or "." not in numbers else "."
    entries: dict[str, Entry] = {}
    problems: dict[str, str] = {}
    for line, row in rows:
        name = file_key(row["file"]) if row.get("file") else f"line {line}"
        try:
            values = [_number(row.get(column, ""), column, decimal) for column in LANDMARK_COLUMNS]
            entry = Entry(
                np.reshape(values, (3, 2)), row.get("person", ""), row.get("split", "").lower()
            )
            if entry.split not in ("", "train", "test"):
                raise ValueError(f"split is {row['split']!r}, not train or test")
            earlier = entries.setdefault(name, entry)
            if not np.array_equal(earlier.landmarks, entry.landmarks):
                raise ValueError("an earlier row gives this photo other landmarks")
            if (earlier.person, earlier.split) != (entry.person, entry.split):
                raise ValueError("an earlier row gives this photo another person or split")
        except ValueError as error:
            problems[name] = f"{path.name}, line {line}: {error}"
    return {name: entry for name, entry in entries.items() if name not in problems}, problems
