"""`fhlib update`, and the copies that `fhlib lab` makes."""

import random

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from toy_course import FILE, add_after, at, checked, contents, new, old, passes, solve, stripped

from fhlib.classroom import course, merging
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


def worked():
    notebook = old()
    add_after(notebook, "one-prompt", new_code_cell("def mse(a, b): return np.mean((a - b) ** 2)"))
    at(notebook, "one").source = "def decibels(a, b):\n    return -FACTOR * log10(mse(a, b))"
    at(notebook, "blur-answer").source = "Because σ² is small."
    at(notebook, "blur-experiment").source = "trial = width / 2"
    at(notebook, "title").source += "\n\nAsk about this."
    at(notebook, "setup").source += "\nraise SystemExit('old code ran')"
    at(notebook, "steady").source = "width = 48\nheight = 128\nprint(width)"
    notebook.cells.append(
        new_markdown_cell("![](attachment:a)", attachments={"a": {"image/png": ""}})
    )
    return notebook


def test_an_untouched_copy_becomes_the_new_chapter(tmp_path):
    assert updated(old(), tmp_path) == new()


@pytest.mark.parametrize("lose", [lambda notebook: notebook, stripped], ids=["tagged", "stripped"])
def test_work_moves_into_its_places_and_still_runs(tmp_path, capsys, lose):
    result = updated(lose(worked()), tmp_path, "my copy.ipynb")
    assert at(result, "blur-answer").source == "Because σ² is small."
    assert at(result, "blur-answer").metadata == at(new(), "blur-answer").metadata
    assert at(result, "noise-answer") == at(new(), "noise-answer")
    assert at(result, "blur-experiment").source == "trial = width / 2"
    assert "no mistake" in at(result, "title").source and "a" in result.cells[-1].attachments
    for text in ("Ask about this.", "old code ran"):
        assert sum(text in source for source in sources(result)) == 1
    variables = {}
    for cell in result.cells:
        exec(cell.source if cell.cell_type == "code" else "", variables)
    assert variables["trial"] == 24 and "unused" not in variables
    (record,) = checked(capsys, tmp_path / "my copy.ipynb")
    assert record["edition"] == "current"
    assert passes(record) == {"block_average": False, "decibels": True}


@pytest.mark.parametrize("seed", range(25))
def test_nothing_that_a_student_typed_is_lost(tmp_path, seed):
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
    result = updated(stripped(notebook) if seed % 2 else notebook, tmp_path)
    assert set(typed) <= set(sources(result))
    assert [c.id for c in result.cells if "yours" not in c.id] == [c.id for c in new().cells]


def test_the_old_file_is_kept_and_a_second_run_changes_nothing(tmp_path, capsys):
    course.write(worked(), tmp_path / FILE)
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
    course.write(worked(), tmp_path / FILE)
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
        merging, "merged", lambda *args: course.write(worked(), tmp_path / FILE) or merged(*args)
    )
    assert main(["update", str(tmp_path)]) == 1
    assert sources(course.read(tmp_path / FILE)) == sources(worked())


def test_a_handout_gains_no_solutions(tmp_path):
    notebook = worked()
    notebook.cells = [cell for cell in notebook.cells if not course.gives_away(cell)]
    text = "".join(sources(updated(notebook, tmp_path)))
    assert "Explain noise" in text and "secret" not in text and "```" not in text


def test_a_copy_of_an_unrecorded_edition_gets_the_new_text_too(tmp_path):
    notebook = solve(new())
    notebook.metadata.fhlib.edition = "between releases"
    at(notebook, "title").source += "\n\nA draft."
    result = updated(notebook, tmp_path)
    assert at(result, "title") == at(new(), "title") and set(sources(notebook)) <= set(
        sources(result)
    )


def test_a_folder_without_chapters_is_refused(tmp_path):
    assert main(["update", str(tmp_path)]) == 1 and not contents(tmp_path)
