"""Finding the notebooks in a learning platform's export, and whose each one is."""

import os
import re
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from . import course

ENDING = re.compile(r"\.ipynb(\.json|\.txt)?$", re.IGNORECASE)  # Some browsers add a suffix.
LEFT_OUT = {"__MACOSX", "__pycache__", "site-packages", course.BACKUPS}


def _wanted(name: str) -> bool:
    return not name.startswith(".") and name not in LEFT_OUT


def _raise(error: OSError) -> None:
    raise error


def _under(folder: Path) -> list[Path]:
    found = []
    for parent, folders, files in os.walk(folder, onerror=_raise):
        folders[:] = filter(_wanted, folders)
        found += [Path(parent, name) for name in files if _wanted(name) and ENDING.search(name)]
    return sorted(found)


def find(paths: Sequence[Path]) -> tuple[list[Path], list[Path]]:
    """Return each notebook once, and the folders that should hold one but do not."""
    notebooks: dict[str, Path] = {}
    empty = []
    for path in paths:
        found = _under(path) if path.is_dir() else [path]
        for notebook in found:
            notebooks.setdefault(os.path.realpath(notebook), notebook)
        if not found:
            empty.append(path)
        elif path.is_dir() and all(notebook.parent != path for notebook in found):
            filled = {notebook.relative_to(path).parts[0] for notebook in found}
            students = (f for f in sorted(path.iterdir()) if f.is_dir() and _wanted(f.name))
            empty += [folder for folder in students if folder.name not in filled]
    return list(notebooks.values()), empty


def students(notebooks: Sequence[Path]) -> list[str]:
    """Name each notebook's author: its path, less the shared start and the chapter's own name."""
    paths = [Path(os.path.normpath(notebook.absolute())) for notebook in notebooks]
    levels = zip(*(path.parent.parts for path in paths))
    shared = len(list(takewhile(lambda level: len(set(level)) == 1, levels)))
    stems = "|".join(re.escape(chapter.stem) for chapter in course.chapters())
    names = []
    for path in paths:
        own = ENDING.sub("", "/".join(path.parts[shared:]))
        names.append(re.sub(stems, "", own).strip("/_- ") or path.parent.name)
    return names
