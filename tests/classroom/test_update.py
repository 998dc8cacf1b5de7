"""`fhlib update`, on a course of one small chapter."""

import random

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from toy_course import FILE, add_after, at, contents, new, old, solve, stripped

from fhlib.classroom import course, editions, merging
from fhlib.cli import main

pytestmark = pytest.mark.usefixtures("toy")


def updated(notebook, folder, name=FILE):
    course.write(notebook, folder / name)
    assert main(["update", str(folder)]) == 0
    result = course.read(folder / name)
    nbformat.validate(result)
    return result


def sources(notebook):
    return [cell.source for cell in notebook.cells]


def left_alone(notebook, folder, capsys):
    """Update a copy that must stay as it is. Returns the file beside it, and what was said."""
    course.write(notebook, folder / FILE)
    before = contents(folder)
    assert main(["update", str(folder)]) == 1
    after = contents(folder)
    (beside,) = after.keys() - before.keys()
    assert after == before | {beside: after[beside]}
    said = capsys.readouterr().err
    assert str(beside) in said
    return course.read(beside), said


def written():
    """A copy with words but no code of the student's, which needs no kernel."""
    notebook = old()
    at(notebook, "blur-answer").source = "Because σ² is small."
    at(notebook, "title").source += "\n\nAsk about this."
    notebook.cells.append(
        new_markdown_cell("![](attachment:a)", attachments={"a": {"image/png": ""}})
    )
    return notebook


def worked():
    notebook = written()
    add_after(notebook, "one-prompt", new_code_cell("def mse(a, b): return np.mean((a - b) ** 2)"))
    at(notebook, "one").source = "def decibels(a, b):\n    return -TEN * log10(mse(a, b))"
    at(notebook, "blur-experiment").source = "trial = width / 2"
    at(notebook, "setup").source += "\nfrom my_numbers import TEN"
    at(notebook, "steady").source = "width = 48\nheight = 128\nprint(width)"
    return notebook


def from_colab(notebook):
    for cell in notebook.cells:
        cell.metadata = nbformat.from_dict({"id": cell.pop("id")})
    notebook.nbformat_minor = 0
    return notebook


def test_an_untouched_copy_becomes_the_new_chapter(tmp_path):
    assert updated(old(), tmp_path) == new()


@pytest.mark.parametrize("editor", [nbformat.from_dict, from_colab, stripped])
def test_work_moves_into_its_places(tmp_path, editor):
    (tmp_path / "my_numbers.py").write_text("TEN = 10")
    result = updated(editor(worked()), tmp_path, "my copy.ipynb")
    for key in ("blur-answer", "blur-experiment", "one"):
        assert at(result, key).source == at(worked(), key).source
        assert at(result, key).metadata == at(new(), key).metadata
    for key in ("noise-answer", "title", "setup", "fresh"):
        assert at(result, key) == at(new(), key)
    assert "a" in result.cells[-1].attachments
    for text in ("Ask about this.", "my_numbers", "width = 48", "def mse"):
        assert sum(text in source for source in sources(result)) == 1
    assert ("width = 48" in at(result, "steady").source) == (editor is not stripped)


@pytest.mark.parametrize("key", ["steady", "anew"])
def test_a_merged_cell_gets_no_blank_stub_after_it(tmp_path, key):
    notebook = solve(old())
    notebook.cells.remove(answer := at(notebook, "one"))
    cell = at(notebook, "steady")
    cell.source, cell.id = f"{cell.source}\n\n{answer.source}", key
    defining = [text for text in sources(updated(notebook, tmp_path)) if text.startswith("def dec")]
    assert not defining and cell.source in sources(course.read(tmp_path / FILE))


def test_an_answer_whose_helper_the_new_chapter_replaces_stays_in_the_old_file(tmp_path, capsys):
    notebook = old()
    add_after(notebook, "title", new_code_cell("def block_average(x): return x.mean()"))
    answer = "def decibels(a, b): return -10 * np.log10(block_average((a - b) ** 2))"
    at(notebook, "one").source = f"{answer}\ncheck(decibels)"
    beside, said = left_alone(notebook, tmp_path, capsys)
    assert "decibels no longer passes" in said and at(beside, "one").source.startswith(answer)

    at(beside, "blur-answer").source = "Typed into the file beside it."
    course.write(beside, tmp_path / "00_toy-new.ipynb")
    left_alone(notebook, tmp_path, capsys)


@pytest.mark.parametrize(
    ("code", "problem"),
    [
        ("print(FACTOR)", "Your cell 3, `print(FACTOR)`, raised NameError"),
        ("import os\nif 'FACTOR' not in dir(): os._exit(1)", "crashed"),
        ("if 'FACTOR' not in dir(): print = None", "The course's cell 4, `width = 96`, raised"),
    ],
)
def test_a_cell_that_would_stop_run_all_is_named(tmp_path, capsys, code, problem):
    notebook = old()
    add_after(notebook, "sizes", new_code_cell(code))
    beside, said = left_alone(notebook, tmp_path, capsys)
    assert problem in said and code in sources(beside)


def test_what_failed_before_holds_nothing_up_and_the_check_touches_no_file(tmp_path):
    notebook = old()
    add_after(notebook, "steady", new_code_cell("open('notes.txt', 'w').close()\n1 / 0"))
    at(notebook, "one").source = "def decibels(a, b): return 0\ncheck(decibels)"
    at(notebook, "save").source = f"open({str(tmp_path / 'notes.txt')!r}, 'w').close()"
    (tmp_path / "notes.txt").write_text("Mine.")
    assert at(updated(notebook, tmp_path), "one").source == at(notebook, "one").source
    assert (tmp_path / "notes.txt").read_text() == "Mine."


def test_typing_that_is_saved_over_the_update_is_moved_by_the_next(tmp_path):
    updated(notebook := written(), tmp_path)
    at(notebook, "blur-answer").source = "Typed while the update ran."
    assert at(updated(notebook, tmp_path), "blur-answer").source == "Typed while the update ran."
    assert len(list((tmp_path / course.BACKUPS).iterdir())) == 2


@pytest.mark.parametrize("seed", range(25))
def test_nothing_that_a_student_typed_is_lost(seed):
    chance, notebook = random.Random(seed), old()
    for number in range(8):
        spot, text = chance.randrange(len(notebook.cells)), f"typed_{number} = 1"
        if (action := chance.randrange(4)) == 0:
            notebook.cells[spot].source += f"\n{text}"
        elif action == 1:
            notebook.cells[spot].source = text
        elif action == 2:
            notebook.cells.insert(spot, chance.choice([new_code_cell, new_markdown_cell])(text))
        else:
            notebook.cells.insert(chance.randrange(len(notebook.cells)), notebook.cells.pop(spot))
    typed = [source for source in sources(notebook) if "typed_" in source]
    notebook = stripped(notebook) if seed % 2 else notebook
    result, _ = merging.merged(notebook, editions.known()[-1])
    nbformat.validate(result)
    assert set(typed) <= set(sources(result))
    assert [c.id for c in result.cells if "yours" not in c.id] == [c.id for c in new().cells]


def test_the_old_file_is_kept_and_a_second_run_changes_nothing(tmp_path, capsys):
    course.write(written(), tmp_path / FILE)
    course.write(new_notebook(cells=[at(solve(old()), "one")]), tmp_path / "scratch.ipynb")
    earlier = tmp_path / course.BACKUPS / FILE
    course.write(old(), earlier)
    before = contents(tmp_path)
    assert main(["update", str(tmp_path)]) == 0
    backup, after = earlier.with_stem(f"{earlier.stem}-2"), contents(tmp_path)
    assert str(backup) in capsys.readouterr().out and after[backup] == before[tmp_path / FILE]
    assert [path for path in before if after[path] != before[path]] == [tmp_path / FILE]
    assert main(["update", str(tmp_path)]) == 0 and contents(tmp_path) == after


def test_an_interrupted_update_loses_nothing_and_can_be_finished(tmp_path, monkeypatch):
    course.write(written(), tmp_path / FILE)
    before = (tmp_path / FILE).read_bytes()

    def interrupt(_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(nbformat.v4, "writes", interrupt)
        assert main(["update", str(tmp_path)]) == 130
    assert (tmp_path / FILE).read_bytes() == before
    assert main(["update", str(tmp_path)]) == 0
    assert [path.read_bytes() for path in (tmp_path / course.BACKUPS).iterdir()] == [before]


def test_a_save_during_the_update_wins(tmp_path, monkeypatch):
    course.write(old(), tmp_path / FILE)
    merged = merging.merged
    monkeypatch.setattr(
        merging, "merged", lambda *args: course.write(written(), tmp_path / FILE) or merged(*args)
    )
    assert main(["update", str(tmp_path)]) == 1
    assert sources(course.read(tmp_path / FILE)) == sources(written())


def test_a_handout_gains_no_solutions(tmp_path):
    notebook = written()
    notebook.cells = [cell for cell in notebook.cells if not course.gives_away(cell)]
    text = "".join(sources(updated(notebook, tmp_path)))
    assert "Explain noise" in text and "secret" not in text and "```" not in text


def test_a_copy_of_an_unrecorded_edition_gets_the_new_text_too(tmp_path):
    notebook = new()
    notebook.metadata.fhlib.edition = "between releases"
    at(notebook, "title").source += "\n\nA draft."
    result = updated(notebook, tmp_path)
    assert at(result, "title") == at(new(), "title") and set(sources(notebook)) <= set(
        sources(result)
    )


def test_a_folder_without_chapters_is_refused(tmp_path):
    assert main(["update", str(tmp_path)]) == 1 and not contents(tmp_path)
