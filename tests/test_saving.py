"""The file manager of `fhlib lab`. tests/test_browser.py tries it with a real kernel."""

import asyncio

import nbformat
from nbformat.v4 import new_markdown_cell, new_notebook

from fhlib.widgets.saving import STATE, VIEW, StillFiles, point_only_to


def test_a_saved_widget_comes_back_only_while_it_exists():
    output = {"data": {VIEW: {"model_id": "7"}, "image/png": "still"}, "metadata": {}}
    notebook = {"cells": [{"source": "text"}, {"outputs": [{"text": "printed"}, output]}]}
    for live in ([], ["8"]):
        point_only_to(notebook, live)
        assert output["data"] == {"image/png": "still"}
    point_only_to(notebook, ["7"])
    assert output == {"data": {VIEW: {"model_id": "7"}, "image/png": "still"}, "metadata": {}}
    notebook["metadata"] = {"widgets": {STATE: {"state": {"7": {}}}}}
    point_only_to(notebook, [])
    assert VIEW in output["data"]


def test_overlapping_saves_leave_the_last_one_and_a_whole_checkpoint(tmp_path, monkeypatch):
    (tmp_path / "data").mkdir()
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "data"))  # For notebooks' signatures.
    long, short = (new_notebook(cells=[new_markdown_cell("word " * n)]) for n in (200_000, 10))

    async def overlap():
        files = StillFiles(root_dir=str(tmp_path))
        for _ in range(10):
            await asyncio.gather(
                files.save({"type": "notebook", "content": long}, "a.ipynb"),
                files.create_checkpoint("a.ipynb"),
                files.save({"type": "notebook", "content": short}, "a.ipynb"),
            )
            assert nbformat.read(tmp_path / "a.ipynb", 4) == short
            assert nbformat.read(tmp_path / ".ipynb_checkpoints/a-checkpoint.ipynb", 4) == long

    asyncio.run(overlap())
