"""The three things that ``fhlib check --csv`` writes, side by side."""

from pathlib import Path
from typing import Any

from . import course, gradebook, pages
from .files import ANSWERS_PAGE
from .marking import Marks


class Reports:
    """A gradebook, a folder of feedback pages, and the page of written answers."""

    def __init__(self, table: Path) -> None:
        """Start an empty gradebook, so that a bad path is refused before any marking."""
        if table.suffix.lower() in (".ipynb", ".zip") or table.is_dir():
            raise ValueError(f"--csv needs the name of a table, such as marks.csv; got {table}.")
        self.table, self.rows = table, list[dict[str, Any]]()
        self.feedback = table.with_name(f"{table.stem}-feedback")
        self.answers = table.with_name(f"{table.stem}{ANSWERS_PAGE}")
        self.written = pages.WrittenAnswers()
        self.earlier = None
        if table.is_file() and (content := table.read_bytes()):  # It may hold the teacher's marks.
            self.earlier = course.keep_copy(content, table.with_stem(f"{table.stem}-earlier"))
        gradebook.write([], table)

    def add(self, marks: Marks) -> None:
        """Take in one submission, and write its page."""
        page = self.feedback / pages.page_name(marks)
        self.rows.append(gradebook.record(marks) | {"feedback": page.name})
        self.written.add(marks)
        pages.write_feedback(marks, page)

    def finish(self) -> str:
        """Write the gradebook and the answers, remove earlier runs' pages, and say where everything is."""
        gradebook.write(self.rows, self.table)
        self.written.write(self.answers)
        current = {row["feedback"] for row in self.rows}
        for page in self.feedback.glob("*.html"):
            if pages.FEEDBACK_PAGE.fullmatch(page.name) and page.name not in current:
                page.unlink()
        kept = f" The gradebook that was there is now {self.earlier}." if self.earlier else ""
        return f"Wrote {self.table}, {self.answers} and the pages in {self.feedback}.{kept}"
