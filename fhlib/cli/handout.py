"""``fhlib handout``."""

import argparse
from pathlib import Path

from ._terminal import say

HELP = "write the chapters without their solutions, or as nbgrader assignments"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=Path)
    parser.add_argument("--chapters", metavar="01,02", help="default: all")
    parser.add_argument(
        "--nbgrader",
        action="store_true",
        help="make DIR an nbgrader course; its source folder holds the solutions",
    )


def run(args: argparse.Namespace) -> int:
    from ..classroom import handout

    write = handout.write_assignments if args.nbgrader else handout.write_handouts
    for line in write(handout.chosen(args.chapters), args.folder):
        say(line)
    leaks = [] if args.nbgrader else handout.files_with_solutions(args.folder)
    for path in leaks:
        say(f"{path} was already there and holds solutions. Do not hand it out.", error=True)
    return int(bool(leaks))
