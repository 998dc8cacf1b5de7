import re

import pytest
from nbformat import v4

from fhlib.classroom import course, slides
from fhlib.cli import main


def test_the_rule_that_divides_a_chapter():
    text = (
        "# Title\n\n**Why?**\n\n## Idea\n\nFirst point. An aside. This is a *prior*.\n\n"
        "Second point. Another aside.\n\nIt is\n\n$$\nx^2\n$$\n\nwhere $x$ is a number.\n\n"
        "**Predict.** What happens? Say why."
    )
    cells = [
        v4.new_markdown_cell(text),
        v4.new_code_cell("def shown(): ..."),
        v4.new_code_cell("def draws(): ...", metadata={"tags": ["hide-input"]}),
        v4.new_markdown_cell("**The answer.**", metadata={"tags": ["solution"]}),
    ]
    made = slides.slides_of(v4.new_notebook(cells=cells)).cells
    assert [(slide.metadata.heading, slide.source) for slide in made] == [
        ("Title", "**Why?**"),
        ("Idea", "- First point.\n- This is a *prior*.\n- Second point.\n"),
        ("Idea", "It is\n\n$$\nx^2\n$$\n\nwhere $x$ is a number."),
        ("Idea", "**Predict.** What happens? Say why."),
        ("Idea", "def shown(): ..."),
    ]
    assert "An aside." in made[1].metadata.notes and "Another aside." in made[1].metadata.notes


@pytest.mark.parametrize("path", course.chapters(), ids=lambda path: path.stem)
def test_a_deck_has_every_picture_and_formula_and_needs_no_network(path):
    chapter = course.read(path)
    page = slides.deck(chapter)
    shown = [cell for cell in chapter.cells if not slides.LEFT_OUT & set(course.tags(cell))]
    outputs = [output.get("data", {}) for cell in shown for output in cell.get("outputs", [])]
    assert page.count("<img") == sum("image/png" in data for data in outputs) > 0
    formulas = sum(cell.source.count("$$") for cell in shown if cell.cell_type == "markdown") // 2
    assert page.count('<math display="block"') == formulas
    assert not re.search(r'src="(?!data:)|<link|url\(', page)
    assert not re.findall(r"<m[iot][^>]*>\\\w+", page), "the converter does not know this command"
    assert not re.search(r"&lt;/?(details|summary)|\(1 point\)|<code>[^<]*\\[a-z]{3}", page)


def test_the_command_keeps_a_deck_that_is_there(tmp_path):
    command = ["handout", str(tmp_path), "--slides", "--chapters", "11"]
    assert main(command) == 0
    (deck,) = tmp_path.rglob("*.*")
    assert deck.read_text("utf-8").count("<section>") > 20
    deck.write_text("edited")
    assert main(command) == 0 and deck.read_text() == "edited"
