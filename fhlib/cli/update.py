"""``fhlib update``."""

import argparse
from pathlib import Path

from ._terminal import say

HELP = "bring your copy of the course to the current edition, with your work in it"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        metavar="DIR",
        type=Path,
        nargs="?",
        help="default: my-course, or else the current folder",
    )


def run(args: argparse.Namespace) -> int:
    from ..classroom import course, update

    folder = args.folder or (course.FOLDER if course.FOLDER.is_dir() else Path())
    if folder.resolve() == course.NOTEBOOKS.resolve() or folder.resolve().name == course.BACKUPS:
        raise ValueError(f"{folder} holds originals. Name the folder in which you work.")
    found = changed = failed = assigned = False
    for path in course.notebooks_in(folder):
        try:
            notebook = course.read(path)
            was = update.chapter_of(notebook, path.name)
            found |= was is not None
            if was is None or update.is_current(notebook, was):
                continue
            if any("nbgrader" in cell.metadata for cell in notebook.cells):
                say(f"{path} is an nbgrader assignment, and is left as your teacher set it.")
                assigned = True
                continue
            say(f"Checking your work in {path} …")
            updated, lines = update.update_notebook(path)
        except (OSError, ValueError) as error:
            updated, lines = False, [f"{path} is left as it was. {error}"]
        changed, failed = changed or updated, failed or not updated
        for line in lines:
            say(line, error=not updated)
    if not found:
        raise ValueError(f"No chapter of the course is in {folder.absolute()}.")
    for line in course.add_missing(folder):
        say(line)
    if changed:
        say("If one of these is open in Jupyter, close its tab and open it again. If Jupyter asks,")
        say("choose Save and Overwrite, which keeps your latest typing, and run this once more.")
    elif not (failed or assigned):
        say(f"Every chapter in {folder.absolute()} is up to date.")
    return int(failed)
