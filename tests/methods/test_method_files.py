"""Each user's file has its own helper modules, and learns from the faces that it is given."""

import importlib
import sys
from dataclasses import replace

import numpy as np
import pytest

import fhlib

IMPORTS = {
    "at the top": ("helpers.py", "import helpers", ""),
    "in the function": ("helpers.py", "", "import helpers"),
    "by importlib": (
        "helpers.py",
        "import importlib",
        "helpers = importlib.import_module('helpers')",
    ),
    "from a folder": ("parts/helpers.py", "from parts import helpers", ""),
    "from an added path": (
        "lib/helpers.py",
        "import os, sys; sys.path.append(os.path.dirname(__file__) + '/lib')",
        "import helpers",
    ),
}


def write_method(folder, level, how="at the top"):
    """Write a method that returns a flat face, whose level is in its helper module."""
    helper, top, inner = IMPORTS[how]
    (folder / helper).parent.mkdir(parents=True, exist_ok=True)
    (folder / helper).write_text(f"LEVEL = {level}")
    body = "return 0 * fhlib.bicubic(low) + helpers.LEVEL"
    (folder / "mine.py").write_text(f"import fhlib\n{top}\ndef f(low):\n  {inner}\n  {body}")
    return f"{folder / 'mine.py'}:f"


def level_of(model):
    return model.hallucinate(np.zeros((2, 2)))[0, 0]


@pytest.mark.parametrize("how", IMPORTS)
def test_two_files_each_get_their_own_helpers(tmp_path, how):
    path = sys.path.copy()
    a, b = (fhlib.as_model(write_method(tmp_path / str(x), x, how)) for x in (0.25, 0.75))
    assert [level_of(model) for model in (a, b, a, b)] == [0.25, 0.75, 0.25, 0.75]
    assert sys.path == path and not {"helpers", "parts"} & sys.modules.keys()


def test_an_edited_helper_is_read_again(tmp_path):
    assert [level_of(fhlib.as_model(write_method(tmp_path, x))) for x in (0.25, 0.75)] == [
        0.25,
        0.75,
    ]


def test_the_callers_own_helpers_are_neither_used_nor_replaced(tmp_path, monkeypatch):
    write_method(tmp_path / "teacher", 0.5)
    monkeypatch.syspath_prepend(tmp_path / "teacher")
    teachers = importlib.import_module("helpers")
    assert level_of(fhlib.as_model(write_method(tmp_path / "student", 0.25))) == 0.25
    assert sys.modules.pop("helpers") is teachers


def test_folders_named_like_libraries_hide_none(tmp_path):
    for name in ("numpy", "fhlib", "json"):
        (tmp_path / name).mkdir()
    (tmp_path / "mine.py").write_text(
        "import fhlib, json, numpy\ndef f(low): return fhlib, json, numpy"
    )
    modules = fhlib.as_model(f"{tmp_path}/mine.py:f").algorithm.function(None)
    assert modules == (fhlib, sys.modules["json"], np)


def test_load_faces_in_a_file_returns_the_faces_being_learned_from(tmp_path, orl):
    (tmp_path / "mine.py").write_text(
        "import fhlib\nearly = len(fhlib.load_faces().train)\n"
        "def f(low): return 0 * low + (early + len(fhlib.load_faces().train)) / 1000"
    )
    only_test = replace(orl, train=orl.train[:0])
    for faces, count in [(orl.validation(), 280), (None, 350), (only_test, 350)]:
        model = fhlib.as_model(f"{tmp_path}/mine.py:f", faces)
        assert level_of(model) == pytest.approx(2 * count / 1000)
    assert fhlib.load_faces().name == "orl"
