"""Marking one notebook: its exercises by running them, and its written work by collecting it."""

import ast
import re
import shutil
import tempfile
import threading
from collections.abc import Generator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from nbformat import NotebookNode

from . import course, editions, statements
from .editions import Chapter
from .interpreter import Interpreter, Limits, StoppedError
from .statements import Statement

LONGEST_MESSAGE, LONGEST_TEXT = 600, 20_000
SPARE_RESTARTS = 5
"""Crashes and hangs that a notebook is allowed, beyond one for each exercise."""
_READING = threading.Lock()  # Python's parser and its warning filters are not for two threads.


@dataclass(frozen=True)
class Verdict:
    """The result of one exercise."""

    passed: bool
    points: int
    message: str


@dataclass(frozen=True)
class Marks:
    """What was found in one submission."""

    notebook: Path
    student: str
    chapter: Chapter | None = None
    exercises: dict[str, Verdict] = field(default_factory=dict)
    written: dict[str, str] = field(default_factory=dict)
    """The student's words under each question's name, and any others under ""."""
    note: str = ""
    """Why it has no marks, or what else the teacher should know."""

    @property
    def points(self) -> int:
        """The points earned by the exercises."""
        return sum(verdict.points for verdict in self.exercises.values())

    @property
    def out_of(self) -> int:
        """The points that the exercises are worth."""
        return sum(self.chapter.points.values()) if self.chapter else 0


def _shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length] + " […]"


class _Examination:
    """Runs what the answers need, and judges each answer after every statement that bears on it.

    An answer that passes once has passed, whatever becomes of its name afterwards.
    """

    def __init__(self, code: list[Statement], names: list[str]) -> None:
        self.needs = {name: set(statements.needed(code, [name])) for name in names}
        self.steps = [s for s in code if any(s in needs for needs in self.needs.values())]
        self.verdicts: dict[str, tuple[bool, str]] = {}
        self.judged: set[tuple[Statement, str]] = set()
        self.hanging: set[str] = set()
        self.failures: dict[Statement, str] = {}
        self.fatal: set[Statement] = set()

    def _unfinished(self, step: Statement) -> list[str]:
        passed = {name for name, verdict in self.verdicts.items() if verdict[0]}
        return [name for name, needs in self.needs.items() if step in needs and name not in passed]

    def _run(self, step: Statement, python: Interpreter) -> None:
        defines = sorted(step.binds) if step.is_definition else []
        try:
            if error := python.call("run", step.cell, step.code, step.number, defines):
                self.failures[step] = f"raised {error}"
        except StoppedError as stop:
            self.failures[step] = str(stop)
            self.fatal.add(step)
            raise

    def _judge(self, name: str, step: Statement, python: Interpreter) -> None:
        if (step, name) in self.judged or (name in self.hanging and not step.is_definition):
            return
        self.judged.add((step, name))
        # A failure's message is about the answer as last written, unless it then lacked a helper.
        news = name in step.binds or "NameError" in self.verdicts.get(name, (0, "NameError"))[1]
        try:
            verdict = python.call("judge", name)
        except StoppedError as stop:
            self.hanging.add(name)
            if news:
                self.verdicts[name] = False, f"It {stop}."
            raise
        if verdict and (verdict[0] or news):
            self.verdicts[name] = verdict

    def attempt(self, python: Interpreter) -> None:
        """Go through the steps from the top, leaving out those that have stopped Python before."""
        ran: set[str] = set()
        for step in self.steps:
            if step not in self.fatal and (names := self._unfinished(step)):
                self._run(step, python)
                ran |= step.binds | step.changes
                for name in names:
                    if ran & {name, statements.ANYTHING}:
                        self._judge(name, step, python)

    def result(self, name: str, otherwise: str) -> tuple[bool, str]:
        """Return an exercise's verdict, with the first failure among the statements it needs."""
        passed, message = self.verdicts.get(name, (False, otherwise))
        failed = [step for step in self.steps if step in self.failures and step in self.needs[name]]
        if failed and not passed:
            line, failure = failed[0].text.splitlines()[0], self.failures[failed[0]]
            message += f" It depends on `{line}`, in cell {failed[0].cell + 1}, which {failure}."
        return passed, _shortened(message, LONGEST_MESSAGE)


def _copy_named_files(steps: list[Statement], folder: Path, scratch: Path) -> None:
    """Copy the student's files that the code names, so that it can read them but not change them."""
    nodes = [node for step in steps for node in ast.walk(step.node)]
    constants = (node.value for node in nodes if isinstance(node, ast.Constant))
    for text in {value for value in constants if isinstance(value, str)}:
        with suppress(OSError, ValueError):  # Most strings are not file names.
            inside = not Path(text).anchor and ".." not in Path(text).parts
            if inside and (folder / text).is_file():
                (scratch / text).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(folder / text, scratch / text)


def examine(
    sources: list[str], names: list[str], folder: Path, limits: Limits
) -> dict[str, tuple[bool, str]]:
    """Return (passed, message) for each named exercise, given the code of a notebook's cells.

    This runs the student's code with the caller's rights, in a folder that is then deleted.
    """
    with _READING:
        code, errors = statements.split(sources)
    examination, otherwise = _Examination(code, names), "The function is not defined."
    with tempfile.TemporaryDirectory(prefix="fhlib-", ignore_cleanup_errors=True) as scratch:
        _copy_named_files(examination.steps, folder, Path(scratch))
        for _ in range(1 + len(names) + SPARE_RESTARTS):
            with suppress(StoppedError), Interpreter(folder, Path(scratch), limits) as python:
                examination.attempt(python)
                break
        else:
            otherwise = "It was not reached: the code before it hung or crashed too often."
    results = {name: examination.result(name, otherwise) for name in names}
    for cell, error in errors.items():
        for name in re.findall(r"def\s+(\w+)", sources[cell]):
            if name in results and not results[name][0]:
                message = f"Its cell is not valid Python: {error}."
                results[name] = False, _shortened(message, LONGEST_MESSAGE)
    return results


def written_work(notebook: NotebookNode, chapter: Chapter) -> dict[str, str]:
    """Collect the answers and experiments, each with the cells that the student added after it."""
    parts: dict[str, list[str]] = {c.name: [] for c in chapter.cells if c.role == "question"}
    question = ""
    for cell, origin in zip(notebook.cells, chapter.origins(notebook)):
        if origin:
            question = origin.name if origin.name in parts else ""
            if editions.digest(cell.source) == origin.digest:
                continue
        if cell.source.strip() and (question or cell.cell_type == "markdown"):
            pictures = "\n[This cell has a picture: see the notebook.]" * ("attachments" in cell)
            parts.setdefault(question, []).append(cell.source + pictures)
    return {name: _shortened("\n\n".join(texts), LONGEST_TEXT) for name, texts in parts.items()}


def mark(path: Path, student: str, limits: Limits) -> Marks:
    """Mark a notebook against the edition that it was written for. The file is only read."""
    try:
        notebook = course.read(path)
        chapter = editions.recognise(notebook, path.name)
        if chapter is None:
            raise ValueError(f"{path} is not a chapter of the course.")
        sources = editions.runnable(notebook, chapter)
        results = examine(sources, list(chapter.points), path.parent, limits)
    except (OSError, ValueError) as error:
        return Marks(path, student, note=str(error))
    verdicts = {
        name: Verdict(passed, chapter.points[name] * passed, message)
        for name, (passed, message) in results.items()
    }
    note = ""
    if course.stamp(notebook, "edition") != chapter.stamp:
        note = "Its metadata is lost or differs, so its edition was told from its content."
    return Marks(path, student, chapter, verdicts, written_work(notebook, chapter), note)


def mark_all(
    submissions: Sequence[tuple[Path, str]], limits: Limits, jobs: int
) -> Generator[Marks, None, None]:
    """Mark (notebook, student) pairs, ``jobs`` at a time, and yield the results in order.

    Once ``limits.cancelled`` is set, it yields only those that were already finished.
    """

    def unless_cancelled(submission: tuple[Path, str]) -> Marks | None:
        with suppress(CancelledError):
            return None if limits.cancelled.is_set() else mark(*submission, limits)
        return None

    editions.known()  # Once, before the threads.
    with ThreadPoolExecutor(jobs) as pool:
        try:
            yield from filter(None, pool.map(unless_cancelled, submissions))
        finally:
            limits.cancelled.set()
