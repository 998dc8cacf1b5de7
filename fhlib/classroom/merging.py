"""Moving a student's work from their copy of a chapter into its current edition."""

from collections import defaultdict

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_raw_cell

from . import course, editions, statements
from .editions import SLOTS, Cell, Chapter

CHANGED = "**Your version** of a cell that the course has since changed or removed:"
SWITCHED_OFF = " (it does not run; to run it, change its type from Raw to Code):"
CARRIED = "# From your earlier notebook: your next cell uses this, and the new chapter lacks it.\n"


def _own(cell: NotebookNode) -> NotebookNode:
    """Copy a student's cell, less the marks that would make it pass for one of the course's."""
    copy = nbformat.from_dict(cell)
    copy.metadata.pop("fhlib", None)
    if "tags" in copy.metadata:
        roles = {*SLOTS, "question", "solution", "rubric"}
        copy.metadata.tags = [tag for tag in course.tags(cell) if tag not in roles]
    copy.pop("id", None)
    return copy


def _set_aside(cell: NotebookNode, chapter: Chapter) -> list[NotebookNode]:
    """Keep a changed cell beside the new one. Old code could rebind the new chapter's names."""
    answers = any(editions.defines(cell.source, name) for name in chapter.points)
    if cell.cell_type != "code" or answers:
        return [new_markdown_cell(CHANGED), _own(cell)]
    return [new_markdown_cell(CHANGED[:-1] + SWITCHED_OFF), new_raw_cell(cell.source)]


def _key(cell: Cell) -> tuple[str, str]:
    """Return what stays the same about a cell from one edition to the next."""
    return (cell.role, cell.name) if cell.role in SLOTS else (cell.kind, cell.id)


def _placed(
    old: NotebookNode, was: Chapter, new: NotebookNode, now: Chapter
) -> list[tuple[NotebookNode, int | None]]:
    """Lay the student's cells among the new ones. Each of theirs comes with its old position."""
    place = {_key(cell): at for at, cell in enumerate(now.cells)}
    # In an edition of which there is no record, a difference may be the course's own.
    recorded = course.stamp(old, "edition") in (was.stamp, None)
    origins = was.origins(old)
    cells: list[tuple[NotebookNode, int | None]] = [(cell, None) for cell in new.cells]
    after: dict[int, list[tuple[NotebookNode, int]]] = defaultdict(list)
    last = -1
    for position, (cell, origin) in enumerate(zip(old.cells, origins)):
        twin = place.get(_key(origin)) if origin else None
        last = last if twin is None else twin
        if editions.digest(cell.source) == (origin.digest if origin else editions.digest("")):
            continue
        if origin is None or (origin.role in SLOTS and twin is None):
            following = next(filter(None, origins[position + 1 :]), None)
            if following is None:
                last = len(cells) - 1
            elif following.role == "exercise" and _key(following) in place:
                last = place[_key(following)] - 1  # A helper goes where its exercise goes.
            after[last].append((_own(cell), position))
        elif twin is not None and (
            origin.role in SLOTS or (recorded and origin.digest == now.cells[twin].digest)
        ):
            theirs, ours = _own(cell), new.cells[twin]
            theirs.id, theirs.metadata = ours.id, theirs.metadata | ours.metadata
            cells[twin] = theirs, position
        else:
            after[last] += [(kept, position) for kept in _set_aside(cell, was)]
    return [*after[-1], *(pair for at, cell in enumerate(cells) for pair in [cell, *after[at]])]


def _with_what_they_use(
    placed: list[tuple[NotebookNode, int | None]], old_code: list[str]
) -> list[NotebookNode]:
    """Before each of the student's cells, put the old statements that it would otherwise miss."""
    earlier, _ = statements.split(old_code)
    code, _ = statements.split([c.source if c.cell_type == "code" else "" for c, _ in placed])
    cells, bound = [], set(statements.BUILT_IN)
    for at, (cell, position) in enumerate(placed):
        own = [statement for statement in code if statement.cell == at]
        binds = {name for statement in own for name in statement.binds}
        missing = {name for statement in own for name in statement.reads} - binds - bound
        if position is not None and missing:
            above = [statement for statement in earlier if statement.cell < position]
            if carried := statements.needed(above, missing, given=bound):
                cells.append(new_code_cell(CARRIED + "\n".join(s.text for s in carried)))
                bound.update(*(statement.binds for statement in carried))
        cells.append(cell)
        bound |= binds
    return cells


def merged(old: NotebookNode, was: Chapter) -> tuple[NotebookNode, int]:
    """Return the current edition with a student's work in it, and how many cells were theirs.

    A copy that has no solutions gets none.
    """
    new = course.read(course.NOTEBOOKS / was.file)
    had_solutions = any(origin and origin.role == "solution" for origin in was.origins(old))
    if course.stamp(old, "handout") or not (
        had_solutions or any(map(course.gives_away, old.cells))
    ):
        new = course.without_solutions(new)
    course_ids = {cell.id for cell in new.cells}
    placed = _placed(old, was, new, Chapter.of(was.file, new))
    new.cells = _with_what_they_use(placed, editions.runnable(old, was))
    for at, cell in enumerate(new.cells):
        if cell.get("id") not in course_ids:
            cell.id = f"yours-{at}"
    if "kernelspec" in old.metadata:
        new.metadata.kernelspec = old.metadata.kernelspec
    return nbformat.from_dict(new), len({position for _, position in placed} - {None})
