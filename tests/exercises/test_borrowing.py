"""An answer that takes its result from fhlib, or from the checker, is refused and told why."""

import ast
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import fhlib
from fhlib import geometry, lapped, metrics, patches, resample
from fhlib.bilateral import bilateral
from fhlib.classroom import course
from fhlib.exercises import EXERCISES, check, report, solved, yours_or_ours
from fhlib.exercises.judging import judge
from fhlib.propagation import Grid, propagate


def through_a_helper(truth, result):
    return sum(map(fhlib.psnr, [truth], [result]))


def gain_by_library(truth, enlarge):
    low = fhlib.downsample(truth)
    return fhlib.gain(truth, enlarge(low).clip(0, 1), low).mean()


@pytest.mark.parametrize(
    ("name", "answer", "source"),
    [
        ("decibels", fhlib.psnr, "`psnr`"),
        ("decibels", through_a_helper, "`psnr`"),
        ("decibels", lambda *a: EXERCISES["decibels"].right(*a), "checker's"),
        ("decibels", lambda *a: 2 * [*EXERCISES["decibels"].mistakes.values()][3](*a), "checker's"),
        ("block_average", lambda a, s: fhlib.downsample(a, scale=s), "`downsample`"),
        ("gain_over_bicubic", gain_by_library, "gain`"),
        ("min_sum", lambda *a: propagate(Grid(*a[:3]), rounds=a[3])[-1], "`propagate`"),
        (
            "bilateral_filter",
            lambda a, p, t: bilateral(a, spatial=(p, p), tonal=(t, t)),
            "`bilateral`",
        ),
        ("landmark_error", metrics.landmark_error, "`landmark_error`"),
        ("dct_of_blocks", lapped.block_dct, "`block_dct`"),
        ("image_of_blocks", lapped.inverse_block_dct, "`inverse_block_dct`"),
        ("pixel_shuffle", lambda blocks: patches.unfold(blocks, 4)[..., 0], "`unfold`"),
        ("eye_gap", geometry.eye_distance, "`eye_distance`"),
        ("remove_block_means", lambda a, s: resample.invisible(a, scale=s), "`invisible`"),
        ("lead_over_people", lambda a, b, p: metrics.mean_interval(a - b, p), "`mean_interval`"),
    ],
)
def test_a_borrowed_result_is_refused_by_name(name, answer, source):
    passed, message = report(name, {name: answer})
    assert not passed and "values are right" in message and source in message
    assert sys.getprofile() is None


def test_what_the_checker_passes_in_may_use_the_library():
    stand_in = EXERCISES["best_variance"]  # Its solver is a checker's code, and calls `nearest`.

    def best_variance(solver, low, truth, options):
        return max(
            options, key=lambda v: fhlib.psnr(truth, solver(low, variance=v).clip(0, 1)).mean()
        )

    assert judge(replace(stand_in, library=("nearest",)), best_variance)[0]


def test_the_notebook_shows_no_tick_for_it_and_goes_on_with_ours(capsys):
    def decibels(truth, result):
        return fhlib.psnr(truth, result)

    check(decibels)
    assert capsys.readouterr().out.startswith("○ decibels") and not solved(decibels)
    assert yours_or_ours(decibels) is not decibels

    def decibels(truth, result):
        return -10 * np.log10(np.mean((truth - result) ** 2))

    assert yours_or_ours(decibels) is decibels


def test_every_name_that_may_not_be_called_is_in_the_library():
    root, paths = Path(fhlib.__file__).parent, []
    for file in root.rglob("*.py"):
        module = ".".join(file.relative_to(root).with_suffix("").parts)
        for outer in ast.parse(file.read_text(encoding="utf-8")).body:
            for inner in getattr(outer, "body", []) if hasattr(outer, "name") else []:
                paths.append(f".{module}.{outer.name}.{getattr(inner, 'name', '')}.")
    names = {name for exercise in EXERCISES.values() for name in exercise.library}
    assert [name for name in names if not any(f".{name}." in path for path in paths)] == []


@pytest.mark.parametrize("path", course.chapters(), ids=lambda path: path.stem)
def test_no_chapter_shows_where_the_checkers_answers_are(path):
    assert "EXERCISES" not in path.read_text(encoding="utf-8")
