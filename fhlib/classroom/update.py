"""Bringing a student's copy of a chapter to the current edition."""

import shutil
from pathlib import Path

from . import course, editions, merging


def update_notebook(path: Path) -> tuple[bool, str | None]:
    """Update one notebook. Return whether it is a chapter, and a line if it was an old one.

    The old file is saved first, and the new one appears whole, so this may stop at any point.
    """
    content, old = path.read_bytes(), course.read(path)
    was = editions.recognise(old, path.name)
    if was is None or not (course.NOTEBOOKS / was.file).is_file():
        return False, None
    stamped = course.stamp(old, "chapter") == was.file
    if not stamped and 3 * sum(map(bool, was.origins(old))) < len(was.cells):
        return False, None  # The student's own notebook, with a few of the course's cells.
    current = next(chapter for chapter in editions.known() if chapter.file == was.file)
    if course.stamp(old, "edition") == current.stamp:
        return True, None
    if any("nbgrader" in cell.metadata for cell in old.cells):
        return True, f"{path} is an nbgrader assignment, and is left as your teacher set it."
    new, theirs = merging.merged(old, was)
    backup = course.keep_copy(content, path.parent / course.BACKUPS / path.name)
    shutil.copymode(path, backup)
    if path.read_bytes() != content:
        raise ValueError("It was saved meanwhile. Close it in JupyterLab, and run this again.")
    course.write(new, path.resolve())
    shutil.copymode(backup, path)
    cells = "1 cell" if theirs == 1 else f"{theirs} cells"
    return True, f"Updated {path}, with {cells} of yours. The old file is {backup}"
