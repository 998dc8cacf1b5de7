"""Checkers for the course's exercises. In a notebook, call ``check(your_function)``."""

import io
from collections.abc import Callable
from contextlib import redirect_stdout
from importlib import import_module
from typing import Any

from .judging import Exercise, judge, tried_with

BY_CHAPTER: dict[str, dict[str, Exercise]] = {
    f"{number:02}": import_module(f"fhlib.notebooks.checkers.chapter_{number:02}").EXERCISES
    for number in range(12)
}
EXERCISES = {name: one for chapter in BY_CHAPTER.values() for name, one in chapter.items()}


def report(name: str, namespace: dict[str, Any]) -> tuple[bool, str]:
    """Return whether the function ``name`` in a namespace is right, and what to tell its author."""
    if name not in EXERCISES:
        return False, "No exercise has this name. Keep the name that the function came with."
    if not callable(namespace.get(name)):
        return False, "The function is not defined."
    return judge(EXERCISES[name], namespace[name])


def check(function: Callable[..., Any]) -> None:
    """Try an answer on a few inputs, and print a verdict or a hint. This never raises."""
    name = getattr(function, "__name__", "")
    passed, message = report(name, {name: function})
    print(
        f"✓ {name}: {message} {tried_with(EXERCISES[name])}" if passed else f"○ {name}: {message}"
    )


def solved(*functions: Callable[..., Any]) -> bool:
    """Say, without printing, whether every one of these answers passes its check.

    This runs the checks, so call it once in a cell, and not on each move of a slider.
    """
    named = {getattr(function, "__name__", ""): function for function in functions}
    with redirect_stdout(io.StringIO()):
        return all(report(name, named)[0] for name in named)
