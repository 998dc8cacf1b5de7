"""The judge itself, on exercises made for the purpose."""

import re
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

from fhlib.exercises import BY_CHAPTER, EXERCISES, check, solved
from fhlib.exercises.judging import Exercise, judge

ADVICE = "Follow the recipe."


def table_and_count(rng):
    return rng.normal(size=(5, 3)), 2


def squares(table, count):
    return table[:count] ** 2


def spectrum(table, count):
    return tuple(np.linalg.eigh(table.T @ table))


def without_signs(result, table, count):
    values, vectors = result
    return values, vectors * np.sign(vectors[0])


def draws(table, count):
    return np.random.default_rng(1).normal(0, count, 4000)


def wrong_spread(result, table, count):
    return None if abs(result.std() / count - 1) < 0.1 else "The spread is wrong."


SQUARES = Exercise(table_and_count, squares, {"Square them.": lambda t, c: t[:c]}, ADVICE)
SPECTRUM = Exercise(table_and_count, spectrum, {}, ADVICE)


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (lambda t, c: t[:c], "Square them."),
        (lambda t, c: 255 * squares(t, c), "255 times the right value. Look at the unit"),
        (lambda t, c: squares(t, c) / 100, "1/100 of the right value. Look at the unit"),
        (lambda t, c: squares(t, c) / 2, "1/2 of the right value. First"),
        (lambda t, c: -squares(t, c), "sign is flipped"),
        (lambda t, c: squares(t, c) - 1, "too small by 1 "),
        (lambda t, c: (t, squares(t, c), "rank"), "Item [1] is right"),
        (lambda t, c: squares(t, c).T, "transposed"),
        (lambda t, c: squares(t, c).ravel(), "got shape (6,). The values are right"),
        (lambda t, c: squares(t, c) / 0, "NaN or infinity"),
        (lambda t, c: "squares", "got a str"),
        (lambda t, c: t[9], "IndexError"),
        (lambda t, c: None + t, "earlier part"),
    ],
)
def test_a_slip_that_can_be_named_gets_no_general_advice(answer, words):
    passed, message = judge(SQUARES, answer)
    assert not passed and words in message and ADVICE not in message
    assert message.endswith("First tried with table of shape (5, 3), count = 2.")


def test_other_wrong_values_get_the_advice_and_a_stub_gets_none():
    assert ADVICE in judge(SQUARES, lambda t, c: t[:c] ** 4)[1]
    assert ADVICE in judge(SQUARES, lambda t, c: 0 * t[:c])[1]
    assert judge(SQUARES, lambda t, c: ...) == (False, "Not solved yet: it returns nothing.")


def test_an_answer_may_change_its_inputs_or_return_lists():
    assert judge(SQUARES, lambda t, c: np.square(t, out=t)[:c].tolist()) == (True, "Correct.")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda values, vectors: [values, vectors], "Correct."),
        (lambda values, vectors: (vectors, values), "wrong order"),
        (lambda values, vectors: values, "a tuple of 2 results, got 1"),
        (lambda values, vectors: (values / 5, vectors), "Result 1 of 2 (the rest are right)"),
        (lambda values, vectors: (values, vectors[:2]), "(3, 3) for result 2 of 2"),
    ],
)
def test_tuples_are_judged_part_by_part(change, words):
    assert words in judge(SPECTRUM, lambda *inputs: change(*spectrum(*inputs)))[1]


def test_a_canonical_form_forgives_only_what_it_removes():
    def scaled(by):
        return lambda *inputs: (spectrum(*inputs)[0], spectrum(*inputs)[1] * by)

    forgiving = replace(SPECTRUM, canonical=without_signs)
    assert not judge(SPECTRUM, scaled([1, -1, 1]))[0]
    assert judge(forgiving, scaled([1, -1, 1]))[0]
    assert not judge(forgiving, scaled([1, -2, 1]))[0]


def test_a_property_accepts_other_random_numbers():
    exercise, rng = (
        Exercise(table_and_count, draws, {}, ADVICE, fault=wrong_spread),
        np.random.default_rng(5),
    )
    assert judge(exercise, lambda t, c: c * rng.normal(size=4000))[0]
    assert "spread" in judge(exercise, lambda t, c: c**2 * rng.normal(size=4000))[1]
    assert "shape" in judge(exercise, lambda t, c: c * rng.normal(size=3000))[1]
    assert judge(replace(exercise, any_shape=True), lambda t, c: c * rng.normal(size=3000))[0]


def test_check_prints_and_solved_does_not(capsys, monkeypatch):
    def stub(table, count):
        print("thinking")

    monkeypatch.setitem(EXERCISES, "squares", SQUARES)
    monkeypatch.setitem(EXERCISES, "stub", SQUARES)
    assert solved(squares) and not solved(squares, stub) and not solved(spectrum)
    assert capsys.readouterr().out == ""
    check(squares)
    assert capsys.readouterr().out.startswith("✓ squares: Correct. First tried with table")


def test_no_two_exercises_share_a_name():
    assert len(EXERCISES) == sum(map(len, BY_CHAPTER.values()))


@pytest.mark.parametrize("name", EXERCISES)
def test_a_checker_knows_its_own_answer_and_tells_its_mistakes_apart(name):
    exercise = EXERCISES[name]
    assert exercise.points >= 1
    assert judge(exercise, exercise.right)[1].startswith("The values are right, but it calls")
    for hint, mistake in exercise.mistakes.items():
        assert judge(exercise, mistake)[1].startswith(hint)
    for function in (exercise.inputs, exercise.right, *exercise.mistakes.values()):
        assert getattr(function, "__name__", "") != "<lambda>", "give it a name"


@pytest.mark.parametrize("chapter", BY_CHAPTER)
def test_every_chapter_lists_right_answers_and_slips(chapter):
    assert import_module(f"test_chapter_{chapter}").test_answers.chapter == chapter


def test_the_teachers_page_gives_each_chapters_points():
    page = (Path(__file__).parents[2] / "docs" / "teachers.md").read_text(encoding="utf-8")
    listed = dict(re.findall(r"(?m)^\| (\d\d) [A-Z][^|]*\|[^|]*\| (\d+) \|", page))
    assert listed == {n: str(sum(e.points for e in own.values())) for n, own in BY_CHAPTER.items()}
