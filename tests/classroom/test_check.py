"""`fhlib check`: finding and recognising submissions, and what it writes about them."""

import csv
import json
import os

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from toy_course import FILE, add_after, at, checked, contents, new, old, passes, solve, stripped

from fhlib.classroom import course, editions, gradebook
from fhlib.cli import main
from fhlib.exercises import EXERCISES

pytestmark = pytest.mark.usefixtures("toy")
MARKUP = "<script>alert(1)</script>"


@pytest.mark.skipif(os.name == "nt", reason="Windows refuses some of these names.")
def test_a_platforms_export_becomes_a_gradebook_and_pages(tmp_path, capsys):
    good, partial = solve(new()), solve(old())
    at(good, "blur-answer").source = f"Because of {MARKUP}"
    at(good, "noise-experiment").source = "my_experiment()"
    add_after(good, "noise-answer", new_markdown_cell("In a cell of my own."))
    at(partial, "one").source = f"def decibels(a, b): raise ValueError('{MARKUP};=1+1')"
    export = tmp_path / "export"
    course.write(good, export / "Zoë Núñez_0017_assignsubmission_file" / FILE)
    course.write(partial, export / "=cmd|<b>" / FILE)
    course.write(good, export / "=cmd|<b>" / ".ipynb_checkpoints" / FILE)
    (export / "Damaged").mkdir()
    (export / "Damaged" / FILE).write_text("[]")
    (export / "Only a PDF").mkdir()
    (export / "Only a PDF" / "report.pdf").touch()
    before, table = contents(export), tmp_path / "marks.csv"
    table.write_text("my own marks")
    feedback = tmp_path / "marks-feedback"
    feedback.mkdir()
    for name in ("Left-the-class-0123abcd.html", "my notes.html"):
        (feedback / name).touch()

    assert main(["check", str(export), "--csv", str(table), "--json"]) == 1
    out, errors = capsys.readouterr()
    assert contents(export) == before and "Only a PDF" in errors and "Damaged" in errors
    assert (tmp_path / "marks-earlier.csv").read_text() == "my own marks"
    assert table.read_bytes().startswith(b"\xef\xbb\xbfstudent,")
    rows = list(csv.DictReader(table.read_text("utf-8-sig").splitlines()))
    wrong, damaged, pdf, right = rows
    assert "only report.pdf" in pdf["note"] and right["id"] == "'0017"
    pages = {page.name: page.read_text("utf-8") for page in feedback.iterdir()}
    assert pages.keys() == {"my notes.html", *(row["feedback"] for row in rows)}
    assert tmp_path.name not in "".join(pages.values())
    assert [row["student"] for row in (wrong, right)] == ["'=cmd|<b>", "Zoë Núñez"]
    assert (wrong["edition"], wrong["decibels"], wrong["block_average"]) == ("0.1", "0", "")
    assert damaged["points"] == "" and "damaged" in damaged["note"] and ";'=1+1" in wrong["note"]
    worth = {name: EXERCISES[name].points for name in ("block_average", "decibels")}
    assert {name: int(right[name]) for name in worth} == worth
    assert int(right["points"]) == int(right["out_of"]) == sum(worth.values())
    records = [json.loads(line) for line in out.splitlines()]
    assert [record["points"] for record in records] == [0, None, None, sum(worth.values())]
    assert records[3]["chapter"] == FILE and records[3]["exercises"] == {
        name: {"passed": True, "points": points, "message": "Correct."}
        for name, points in worth.items()
    }

    for row in (wrong, right):
        page = pages[row["feedback"]]
        assert "&lt;script&gt;" in page and MARKUP not in page and "secret" not in page
    answers = (tmp_path / "marks-written-answers.html").read_text("utf-8")
    noise = next(part for part in answers.split("<h2>") if "Explain noise" in part)
    for text in (
        "my_experiment()",
        "cell of my own",
        "NameError",
        "secret of noise",
        "(1 point)",
    ):
        assert text in noise
    assert "Because" not in noise and "Because of &lt;" in answers and "cmd|<b>" not in answers


@pytest.mark.parametrize("text", ["=1", "+1", "-1", "@x", " =1", "\t=1", "\r=1", "＝1", '"=1'])
def test_text_never_becomes_a_formula(text):
    first, second = gradebook.as_text(f"{text};{text}").split(";")
    assert first[0] == second[0] == "'"


@pytest.mark.parametrize(
    "text", ["00123", "12E3", "1e-5", "1-2", "3.10", "jan12", "TRUE", "9" * 12]
)
def test_a_name_or_id_is_not_taken_for_a_number_or_a_date(text):
    assert gradebook.as_name(text) == f"'{text}"


@pytest.mark.parametrize("text", ["10017", "May", "E3", "s1234567", "mark12", "علی\u200cرضا", ""])
def test_other_names_are_written_as_they_are(text):
    assert gradebook.as_text(gradebook.as_name(text)) == text


@pytest.mark.parametrize(("make", "edition"), [(old, "0.1"), (new, "current")])
def test_the_edition_is_told_from_content_when_metadata_is_lost_or_wrong(make, edition):
    notebook = solve(make())
    notebook.metadata = (new if make is old else old)().metadata
    claimed = editions.recognise(notebook, "x.ipynb")
    assert editions.recognise(stripped(notebook), "x.ipynb").edition == edition
    assert make is old or claimed.edition == edition  # Claiming a shorter edition does not work.


def test_removing_an_exercise_does_not_remove_it_from_the_marks(tmp_path, capsys):
    notebook = solve(new())
    notebook.cells.remove(at(notebook, "fresh"))
    course.write(stripped(notebook), tmp_path / "homework 1.ipynb")
    course.write(new_notebook(cells=[new_code_cell("check(f)")]), tmp_path / "other.ipynb")
    homework, other = checked(capsys, tmp_path)
    assert passes(homework) == {"block_average": False, "decibels": True}
    assert other["chapter"] is None and "not a chapter" in other["note"]


@pytest.mark.parametrize(
    "text",
    ["", "null", '{"nbformat": 4}', '{"nbformat": 9, "cells": []}', "[" * 99_999, "\udcff"]
    + [
        json.dumps({"nbformat": 4, "metadata": metadata, "cells": [cell]})
        for metadata, cell in [
            ([], {"cell_type": "code", "source": "", "metadata": {}}),
            ({}, {"cell_type": "code", "source": 3, "metadata": {}}),
            ({"fhlib": 3}, {"cell_type": "code", "source": "\ud83d", "metadata": {"tags": 3}}),
        ]
    ],
    ids=range(9),
)
def test_a_damaged_file_gets_a_row_and_no_marks(tmp_path, capsys, text):
    (tmp_path / "x.ipynb").write_text(text, errors="surrogateescape")
    records = checked(capsys, tmp_path / "x.ipynb", tmp_path / "absent.ipynb")
    assert not any(tmp_path.name in record["note"] for record in records)
    assert [(record["points"], bool(record["note"])) for record in records] == [(None, True)] * 2


def test_the_gradebook_never_replaces_a_submission(tmp_path, capsys):
    for name in "ab":
        course.write(new(), tmp_path / f"{name}.ipynb")
    before = contents(tmp_path)
    assert main(["check", "--csv", *map(str, before)]) == 1
    assert "marks.csv" in capsys.readouterr().err and contents(tmp_path) == before
