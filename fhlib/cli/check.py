"""``fhlib check``."""

import argparse
import json
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from ._terminal import say

if TYPE_CHECKING:
    from ..classroom.marking import Marks

HELP = "mark notebooks, or folders or zips of them; this runs the students' code"


def _positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) <= 1_000_000:
        raise argparse.ArgumentTypeError(
            f"expected a whole number from 1 to a million, got {text!r}"
        )
    return int(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", metavar="NOTEBOOK_OR_FOLDER", type=Path, nargs="+")
    parser.add_argument(
        "--csv",
        metavar="FILE",
        type=Path,
        help="write a gradebook, and beside it feedback pages and the written answers",
    )
    parser.add_argument("--json", action="store_true", help="print a line of JSON a notebook")
    parser.add_argument(
        "--timeout",
        metavar="S",
        type=_positive,
        default=60,
        help="seconds for each cell; default: 60",
    )
    parser.add_argument(
        "--jobs",
        metavar="N",
        type=_positive,
        help="notebooks at once; default: one a core, up to 4",
    )


def _describe(marks: "Marks") -> Iterator[str]:
    if marks.chapter is None:
        return
    passed = sum(verdict.passed for verdict in marks.exercises.values())
    yield (
        f"{marks.submission.shown_path}: {passed} of {len(marks.exercises)} exercises pass, "
        f"for {marks.points} of {marks.out_of} points "
        f"({marks.chapter.file}, edition: {marks.chapter.edition})"
    )
    for name, verdict in marks.exercises.items():
        yield f"  {'pass' if verdict.passed else 'FAIL'}  {name}: {verdict.message}"
    if marks.note:
        yield f"  {marks.note}"


@contextmanager
def _stopping_by_flag(cancelled: threading.Event) -> Iterator[None]:
    """Make Ctrl-C and a plain kill set a flag, so that they cannot interrupt a write."""
    numbers = [signal.SIGINT, signal.SIGTERM]
    before = [signal.signal(number, lambda *_: cancelled.set()) for number in numbers]
    try:
        yield
    finally:
        for number, handler in zip(numbers, before):
            signal.signal(number, handler)


def run(args: argparse.Namespace) -> int:
    from joblib import cpu_count

    from ..classroom import gradebook, submissions
    from ..classroom.kernel import Limits
    from ..classroom.marking import mark_all
    from ..classroom.reports import Reports

    limits, failed, done = Limits(args.timeout), False, 0
    with TemporaryDirectory(prefix="fhlib-") as scratch:
        work = submissions.find(args.paths, Path(scratch))
        with _stopping_by_flag(limits.cancelled):
            reports = Reports(args.csv) if args.csv else None
            results = mark_all(work, limits, args.jobs or min(cpu_count(), 4))
            try:
                for marks in results:
                    if reports:
                        reports.add(marks)
                    if marks.chapter is None:
                        path = marks.submission.shown_path
                        say(f"{path} could not be checked. {marks.note}", error=True)
                    lines = [json.dumps(gradebook.record(marks))] if args.json else _describe(marks)
                    for line in lines:
                        say(line)
                    failed |= marks.chapter is None or marks.points < marks.out_of
                    done += 1
            finally:
                results.close()
                if reports:
                    say(reports.finish(), error=args.json)
    if done < len(work):
        say(f"Interrupted, with {done} of {len(work)} notebooks marked.", error=True)
        return 130
    return int(failed)
