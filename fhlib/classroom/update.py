"""Bringing a student's copy of a chapter to the current edition, if all their work survives it."""

import shutil
from pathlib import Path

from nbformat import NotebookNode

from . import course, editions, merging
from .editions import Chapter
from .files import to_copy, under
from .kernel import Limits
from .merging import Placed
from .running import Run, run_all

LIMITS = Limits(seconds=300)
"""Generous, since the first run of a new edition has to fit its models."""


def chapter_of(notebook: NotebookNode, name: str) -> Chapter | None:
    """Return the edition that a notebook is a copy of, or None for a student's own notebook."""
    was = editions.recognise(notebook, name)
    if was is None or not (course.NOTEBOOKS / was.file).is_file():
        return None
    stamped = course.stamp(notebook, "chapter") == was.file
    return was if stamped or 3 * sum(map(bool, was.origins(notebook))) >= len(was.cells) else None


def is_current(notebook: NotebookNode, was: Chapter) -> bool:
    """Say whether a copy is of the installed edition."""
    return course.stamp(notebook, "edition") == editions.current(was.file).stamp


def _run(notebook: NotebookNode, chapter: Chapter, folder: Path) -> Run:
    """Run every cell in a copy of the folder. As in marking, unchecked exercises follow."""
    files = to_copy({path.relative_to(folder): path for path in under(folder)})
    sources = editions.runnable(notebook, chapter)
    return run_all(sources, files, LIMITS, exercises=list(chapter.points))


def _regressions(
    old: NotebookNode, was: Chapter, new: NotebookNode, placed: list[Placed], folder: Path
) -> list[str]:
    """Run both notebooks, and describe what ran or passed in the old one but not in the new."""
    if not any(one.is_theirs and one.cell.cell_type == "code" for one in placed):
        return []
    after = _run(new, editions.current(was.file), folder)
    failed = [name for name in was.points if not after.verdicts.get(name, (False, ""))[0]]
    broken = [index for index in range(len(placed)) if index in after.errors]
    if not failed and not broken:
        return []
    before, problems = _run(old, was, folder), []
    for name in failed:
        if before.verdicts.get(name, (False, ""))[0]:
            _, why = after.verdicts.get(name, (False, "The function is not defined."))
            problems.append(f"Your answer to {name} no longer passes. {why}")
    for index in broken:
        cell, old_index, is_theirs = placed[index]
        if old_index not in before.errors:
            whose, start = (
                "Your" if is_theirs else "The course's",
                cell.source.strip().split("\n")[0],
            )
            problems.append(f"{whose} cell {index + 1}, `{start[:60]}`, {after.errors[index]}")
    return problems


def update_notebook(path: Path) -> tuple[bool, list[str]]:
    """Update a copy of an earlier edition. Return whether that was done, and lines that say so.

    If something that worked would stop working, the file stays, and the new edition is written
    beside it. The old file is saved first and the new one appears whole, so this may be interrupted.
    """
    content, old = path.read_bytes(), course.read(path)
    if (was := chapter_of(old, path.name)) is None:
        raise ValueError("It is not a chapter of the course.")
    new, placed = merging.merged(old, was)
    problems = _regressions(old, was, new, placed, path.parent)
    if path.read_bytes() != content:
        raise ValueError("It was saved meanwhile. Close it in Jupyter, and run this again.")
    if problems:
        beside = course.keep_copy(course.encode(new), path.with_stem(f"{path.stem}-new"), path)
        return False, [
            f"{path} is left as it was, because in the new edition:",
            *(f"  - {problem}" for problem in problems),
            f"  {beside} is the new edition with your work copied in. Mend it there, and then",
            f"  give it the name {path.name}. Or go on with the old one, which is still marked.",
        ]
    backup = course.keep_copy(content, path.parent / course.BACKUPS / path.name, path)
    course.write(new, path.resolve())
    shutil.copymode(backup, path)
    count = sum(one.is_theirs for one in placed)
    cells = "1 cell" if count == 1 else f"{count} cells"
    return True, [f"Updated {path}, with {cells} of yours. The old file is {backup}"]
