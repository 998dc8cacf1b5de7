"""Web pages of marks: one for each student, and the written answers for the teacher."""

import hashlib
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from pathlib import Path
from typing import TextIO

from .._storage import replacing
from .editions import Chapter
from .marking import Marks

HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
body { max-width: 72rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
table { border-collapse: collapse }
th, td { text-align: left; vertical-align: top; padding: .4rem .8rem .4rem 0 }
td { border-top: 1px solid #8886 }
h3 { margin: 0 0 .2rem; font-size: 1rem }
.text { white-space: pre-wrap; overflow-wrap: anywhere; margin: 0 0 1.2rem }
.pair { display: grid; grid-template-columns: 3fr 2fr; gap: 2rem; align-items: start }
aside { position: sticky; top: 0; max-height: 95vh; overflow: auto; padding: 1rem; background: #8882 }
@media (max-width: 40rem) { .pair { display: block } aside { position: static } }
</style>
"""


@contextmanager
def _page(path: Path, title: str) -> Iterator[TextIO]:
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", errors="replace") as page:
        page.write(f"{HEAD}<title>{escape(title)}</title><h1>{escape(title)}</h1>\n")
        yield page


def _block(heading: str, text: str) -> str:
    return f'<h3>{escape(heading)}</h3><p class="text">{escape(text)}</p>\n'


def page_name(marks: Marks) -> str:
    """Name a submission's page: safe on any system, and the same on each run."""
    words = re.sub(r"\W+", "-", marks.student)[:50].strip("-") or "student"
    digest = hashlib.sha256(bytes(marks.notebook.absolute())).hexdigest()[:8]
    return f"{words}-{digest}.html"


def write_feedback(marks: Marks, path: Path) -> None:
    """Write a student's page. It holds hints, but no solution, rubric or other student's work."""
    with _page(path, f"Feedback for {marks.student}") as page:
        if marks.chapter is None:
            page.write(_block("It could not be marked", marks.note))
            return
        page.write(
            f"<p>{escape(marks.notebook.name)}, marked as {marks.chapter.file} (edition: "
            f"{marks.chapter.edition}). The exercises earn <b>{marks.points} of {marks.out_of} "
            "points</b>.</p>\n<table><tr><th>Exercise<th>Points<th>Comment\n"
        )
        for name, verdict in marks.exercises.items():
            page.write(
                f"<tr><td>{'✓' if verdict.passed else '○'}&nbsp;<code>{name}</code>"
                f"<td>{verdict.points}&nbsp;of&nbsp;{marks.chapter.points[name]}"
                f"<td>{escape(verdict.message)}\n"
            )
        page.write("</table>\n")
        if marks.written:
            page.write("<h2>Written work</h2><p>Your teacher marks this separately.</p>\n")
        for name, text in marks.written.items():
            page.write(_block(name or "Other notes", text or "No answer was found."))


class WrittenAnswers:
    """Gathers a class's answers under each question, on disk, so that any number will fit."""

    def __init__(self) -> None:
        self.folder = tempfile.TemporaryDirectory(prefix="fhlib-")
        self.sections: dict[tuple[str, str, str], tuple[Chapter, Path]] = {}

    def add(self, marks: Marks) -> None:
        """Take in one submission."""
        if (chapter := marks.chapter) is None:
            return
        for name, text in marks.written.items():
            fresh = chapter, Path(self.folder.name, str(len(self.sections)))
            _, spool = self.sections.setdefault((chapter.file, chapter.edition, name), fresh)
            with spool.open("a", encoding="utf-8", errors="replace") as file:
                file.write(_block(marks.student, text or "(No answer.)"))

    def write(self, path: Path) -> None:
        """Write the teacher's page, with each question's rubric beside its answers."""
        headings = {"question": "Question", "rubric": "Rubric", "solution": "Model answer"}
        with self.folder, _page(path, "Written answers") as page:
            page.write("<p>For the teacher only: this page holds the model answers.</p>\n")
            for key in sorted(self.sections, key=lambda key: (*key[:2], not key[2])):
                (file, edition, name), (chapter, spool) = key, self.sections[key]
                title = f"{name or 'Other notes'} ({file}, edition: {edition})"
                page.write(f'<h2>{escape(title)}</h2><div class="pair"><div>\n')
                with spool.open(encoding="utf-8") as answers:
                    shutil.copyfileobj(answers, page)
                page.write("</div><aside>\n")
                texts = {cell.role: cell.text for cell in chapter.cells if cell.name == name}
                for role, heading in headings.items():
                    text = re.sub(r"</?details>|<summary>.*?</summary>", "", texts.get(role, ""))
                    page.write(_block(heading, text.strip()) if text else "")
                page.write("" if name else "Text that students added or changed elsewhere.")
                page.write("</aside></div>\n")
