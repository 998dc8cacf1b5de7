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
    from ..classroom import course
    from ..classroom.update import update_notebook

    folder = args.folder or (course.FOLDER if course.FOLDER.is_dir() else Path())
    if folder.resolve() == course.NOTEBOOKS.resolve() or folder.resolve().name == course.BACKUPS:
        raise ValueError(f"{folder} holds originals. Name the folder in which you work.")
    found = changed = failed = False
    for path in course.notebooks_in(folder):
        try:
            is_chapter, line = update_notebook(path)
        except (OSError, ValueError) as error:
            say(f"{path} is left as it was. {error}", error=True)
            failed = True
            continue
        found, changed = found or is_chapter, changed or line is not None
        if line:
            say(line)
    if not found:
        raise ValueError(f"No chapter of the course is in {folder.absolute()}.")
    for line in course.add_missing(folder):
        say(line)
    if changed:
        say("If a chapter is open in JupyterLab, choose File ▸ Reload Notebook from Disk.")
    elif not failed:
        say(f"Every chapter in {folder.absolute()} is up to date.")
    return int(failed)
