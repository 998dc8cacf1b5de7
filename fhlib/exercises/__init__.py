"""Checkers for the course's exercises. In a notebook, call ``check(your_function)``."""

from collections.abc import Callable
from typing import Any

from .beyond import EXERCISES as _BEYOND
from .judging import Exercise, judge
from .papers import EXERCISES as _PAPERS

EXERCISES: dict[str, Exercise] = _PAPERS | _BEYOND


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
    print(f"{'✓' if passed else '○'} {name}: {message}")
