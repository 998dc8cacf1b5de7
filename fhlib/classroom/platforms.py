"""How Moodle, Canvas, Blackboard and Gradescope say whose a file is."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePath

import yaml

from . import course
from .files import NOTEBOOK, is_zip

MOODLE = re.compile(r"(?P<student>.+)_(?P<id>\d+)_assignsubmission_[a-z]+_?(?P<name>.*)")
BLACKBOARD = re.compile(r"(?P<attempt>.+_(?P<id>.+)_attempt_[\d-]{19})(_(?P<name>.+)|\.txt)")
BLACKBOARD_NAME = re.compile(r"Name: *(?P<student>.*) \((?P<id>.+)\)")
CANVAS = re.compile(
    r"(?P<student>.+?)(_LATE|_late)?_(?P<id>\d+)_(?P<upload>[1-9]\d*_|(?=text\.html|link\.html))"
    r"(?P<name>.+)"
)
CANVAS_REPEAT = re.compile(r"-\d+(?=\.\w+$)")
"""What Canvas adds to the name of a file that was uploaded before, as in ``helpers-1.py``."""
GRADESCOPE_LIST = "submission_metadata.yml"


@dataclass(frozen=True)
class Student:
    """Who handed something in."""

    name: str
    id: str = ""


@dataclass(frozen=True)
class Upload:
    """What one student, or one group, handed in at one time."""

    students: tuple[Student, ...]
    place: Path
    """Tells it from another upload by the same students."""


def _canvas_match(name: str) -> re.Match[str] | None:
    match = CANVAS.fullmatch(name)
    chapters = tuple(chapter.stem for chapter in course.chapters())
    # In `ana_2024_10_sharp_guesses.ipynb`, the second number is the chapter's.
    return match if match and not name[match.start("upload") :].startswith(chapters) else None


class Export:
    """The files of a platform's export, as {apparent path: where it can be read}.

    ``tops`` are the folders that may be Canvas's. Its names are too plain to trust elsewhere.
    """

    def __init__(self, files: Mapping[Path, Path], tops: set[Path]) -> None:
        self.files = files
        self.gradescope: dict[Path, dict[str, tuple[Student, ...]]] = {}
        handed_in = {
            part
            for path in files
            for part in (path, *path.parents)
            if part.parent in tops and (is_zip(part) or NOTEBOOK.search(part.name))
        }
        self.canvas = {path.parent for path in handed_in if _canvas_match(path.name)}

    def _text(self, path: Path) -> str:
        with suppress(OSError):
            return self.files.get(path, path).read_text("utf-8-sig", errors="replace")
        return ""

    def _gradescope_students(self, folder: Path) -> tuple[Student, ...]:
        if folder.parent not in self.gradescope:
            listed = self.gradescope[folder.parent] = {}
            with suppress(yaml.YAMLError, AttributeError, LookupError, TypeError):
                # This loader builds nothing but text, so 00123 stays 00123.
                entries = yaml.load(self._text(folder.with_name(GRADESCOPE_LIST)), yaml.BaseLoader)
                for name, entry in entries.items():
                    people = entry[":submitters"]
                    listed[name] = tuple(Student(p[":name"], p.get(":sid", "")) for p in people)
        return self.gradescope[folder.parent].get(folder.name, ())

    def _named_by(self, part: Path) -> tuple[Upload, str] | None:
        """Read the name of one file or folder. Return its upload, and its name as uploaded."""
        if match := MOODLE.fullmatch(part.name):
            return Upload((Student(match["student"], match["id"]),), part.parent), match["name"]
        if match := BLACKBOARD.fullmatch(part.name):
            receipt = part.with_name(f"{match['attempt']}.txt")
            named = BLACKBOARD_NAME.match(self._text(receipt))
            student = Student(*(named.group("student", "id") if named else [match["id"]] * 2))
            return Upload((student,), receipt), match["name"] or "receipt.txt"
        if part.name.startswith("submission_") and (students := self._gradescope_students(part)):
            return Upload(students, part), ""
        if part.parent in self.canvas and (match := _canvas_match(part.name)):
            return Upload((Student(match["student"], match["id"]),), part.parent), match["name"]
        return None

    def origin(self, path: Path) -> tuple[Upload, PurePath] | None:
        """Return the upload that a file is part of and its path in it, if a platform names one."""
        for part in [*reversed(path.parents), path]:
            if found := self._named_by(part):
                upload, name = found
                return upload, PurePath(name, path.relative_to(part))
        return None

    def other_names(self, upload: Upload, files: Mapping[PurePath, Path]) -> dict[PurePath, Path]:
        """Return the names that an upload's files may have had before Canvas numbered them."""
        if upload.place not in self.canvas:
            return {}
        oldest_first = sorted(files, key=lambda name: (len(name.name), name.name))
        names = {PurePath(CANVAS_REPEAT.sub("", str(name))): files[name] for name in oldest_first}
        return {name: path for name, path in names.items() if name not in files}
