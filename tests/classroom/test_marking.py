"""Which code runs when a notebook is marked, and what an accident in it costs."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest
from nbformat.v4 import new_code_cell, new_notebook
from toy_course import BLOCKS, DECIBELS, contents

from fhlib.classroom import course, statements
from fhlib.classroom.interpreter import Limits
from fhlib.classroom.marking import examine

NUMPY = "import numpy as np"
BOTH = ["decibels", "block_average"]
LOOP = "while True:\n    try:\n        print(input())\n    except BaseException:\n        pass"


def chosen(cells, name="f"):
    return [s.text for s in statements.needed(statements.split(cells)[0], [name])]


@pytest.mark.parametrize(
    "needed",
    [
        ["import a.b", "from c import d as e", "def f(): return a.b, e"],
        ["x, y = 1, 2", "x += y", "def g(): return x", "f = lambda: g()"],
        ["t = {}", "t[1] = 2", "for k in range(3): t.setdefault(k)", "def f(): return t"],
        ["import np", "k = np.eye(3)", "np.fill_diagonal(k, 2)", "np.add(1, 2, out=k)", "f = k"],
        ["def setup():\n    global t\n    t = 1", "setup()", "def f(): return t"],
        ["t = []", "def fill(): t.append(1)", "done = fill()", "def f(): return t"],
        ["from numpy import *", "def f(x): return sum(x)"],
        ["from functools import cache", "@cache\ndef f(): return [g(x) for x in ()]", "g = abs"],
        ["class C: ...", "C.size = 3", "def f(): return C.size"],
    ],
)
def test_what_an_answer_needs_is_chosen_and_nothing_else(needed):
    others = ["exit()", LOOP, "slow = fit(t)", "print(t, k)", "check(f)", "!rm x", "np.seterr()"]
    assert chosen([*others, *needed, *others]) == needed


def test_a_parameter_is_not_the_chapters_variable_of_that_name():
    cells = ["low = slow()", "Array = slow()", "def f(low: Array): return [low for _ in low]"]
    assert chosen(cells) == cells[-1:]


def test_magics_are_understood_and_a_broken_cell_is_left_out():
    cells = ["%%time\na = 1", "%matplotlib inline\n%time b = 2", "a = (", "f?", "f = a, b; exit()"]
    assert chosen(cells) == ["a = 1", "b = 2", "f = a, b"]
    assert list(statements.split(cells)[1]) == [2]


def test_accidents_elsewhere_change_no_mark(tmp_path):
    cells = [
        f"1 / 0\n{NUMPY}\nexit()",
        "import os; os._exit(1)",
        f"def square(x): return x * x\n{LOOP}",
        "this is not (Python",
        "square = square(3); sum = 0",
        "np = os.abort()",
        "def decibels(a, b): return -10 * np.log10(sum(square(a - b).flat) / a.size)",
        "decibels = decibels(np.zeros(2), np.ones(2))",
        "def block_average(image, scale): ...",
        BLOCKS,
        "def block_average(): return 'an experiment'",
    ]
    results = examine(cells, BOTH, tmp_path, Limits())
    assert results == dict.fromkeys(BOTH, (True, "Correct."))


def test_an_answer_may_use_the_chapter_its_own_files_and_a_later_helper(tmp_path):
    (tmp_path / "mine.py").write_text(BLOCKS)
    (tmp_path / "ten.txt").write_text("10")
    (tmp_path / "numpy.py").write_text("raise SystemExit")
    before = contents(tmp_path)
    cells = [
        f"{NUMPY}\nTEN = np.loadtxt('ten.txt')\nlog = open('ten.txt', 'a')",
        "def decibels(a, b):\n    log.write('x' * 9999); display(a)\n    return -TEN * later(a - b)",
        "def later(error): return np.log10(np.mean(error**2))",
        "from mine import block_average",
    ]
    assert all(passed for passed, _ in examine(cells, BOTH, tmp_path, Limits()).values())
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("body", "limits", "words"),
    [
        (LOOP.replace("input()", "'x' * 999"), {"seconds": 3}, "did not finish in 3 seconds"),
        ("import os; os._exit(0)", {}, "ended or crashed Python"),
        ("heap = []\nwhile True: heap.append(np.ones(10**6))", {"memory": 4 * 10**8}, "0.4 GB"),
    ],
)
def test_a_runaway_answer_costs_only_its_own_mark(tmp_path, body, limits, words):
    runaway = "def decibels(a, b):\n    " + body.replace("\n", "\n    ")
    results = examine([NUMPY, runaway, BLOCKS], BOTH, tmp_path, Limits(**limits))
    assert not results["decibels"][0] and words in results["decibels"][1]
    assert results["block_average"][0]
    assert not [child for child in psutil.Process().children() if str(tmp_path) in child.cmdline()]


def test_a_failure_names_its_cause(tmp_path):
    cells = [
        "from nowhere import log",
        "def decibels(a, b): return log(a)",
        "def block_average(image, scale)\n    return image",
        "print('✓ gain_over_bicubic: Correct.')\nfrom fhlib import psnr as gain_over_bicubic",
    ]
    results = examine(cells, [*BOTH, "gain_over_bicubic"], tmp_path, Limits())
    assert not any(passed for passed, _ in results.values())
    assert "`from nowhere import log`, in cell 1" in results["decibels"][1]
    assert "not valid Python" in results["block_average"][1]
    assert "not defined" in results["gain_over_bicubic"][1]


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.skipif(os.name == "nt", reason="It sends POSIX signals.")
@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
def test_stopping_the_command_leaves_no_process_and_ctrl_c_keeps_the_marks(tmp_path, how):
    pids, table = tmp_path / "pids", tmp_path / "marks.csv"
    stuck = f"""def decibels(a, b):
    import os, subprocess, time
    child = subprocess.Popen(["sleep", "600"])
    open({str(pids)!r}, "w").write(f"{{os.getpid()}} {{child.pid}}")
    time.sleep(600)"""
    for name, source in {"a": DECIBELS, "b": stuck, "c": DECIBELS}.items():
        notebook = new_notebook(cells=[new_code_cell(NUMPY), new_code_cell(source)])
        course.write(notebook, tmp_path / "in" / f"{name}.ipynb")
    command = [sys.executable, "-m", "fhlib", "check", tmp_path / "in", "--csv", table, "--jobs=1"]
    env = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=env) as process:
        wait_until(lambda: pids.exists() and pids.read_text())
        process.send_signal(getattr(signal, how))
        errors = process.communicate(timeout=60)[1]
    wait_until(lambda: not any(alive(int(pid)) for pid in pids.read_text().split()))
    if how == "SIGINT":
        assert (process.returncode, errors) == (130, "Interrupted, with 1 of 3 notebooks marked.\n")
        assert [line[:2] for line in table.read_text("utf-8").splitlines()[1:]] == ["a,"]
