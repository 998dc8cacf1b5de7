"""Comparing an answer with the right result, and with the results of common mistakes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Exercise:
    inputs: Callable[[np.random.Generator], tuple[Any, ...]]
    right: Callable[..., Any]
    mistakes: dict[str, Callable[..., Any]]
    """Each hint, with the wrong function that earns it."""
    advice: str
    """The hint for any other wrong answer."""


def _same(one: Any, other: Any) -> bool:
    return np.shape(one) == np.shape(other) and np.allclose(one, other, rtol=1e-4, atol=1e-5)


def judge(exercise: Exercise, answer: Callable[..., Any]) -> tuple[bool, str]:
    """Return whether an answer is right on several seeded inputs, and a message."""
    for seed in range(4):

        def run(function: Callable[..., Any], seed: int = seed) -> Any:
            with np.errstate(all="ignore"):  # Fresh inputs each time: an answer may change them.
                return function(*exercise.inputs(np.random.default_rng(seed)))

        try:
            result = run(answer)
            if result is None or result is ...:
                return False, "Not solved yet: it returns nothing."
            result = np.asarray(result, dtype=float)
        except Exception as error:
            return False, f"It raised {type(error).__name__}: {error}. {exercise.advice}"
        expected = run(exercise.right)
        if _same(result, expected):
            continue
        for hint, mistake in exercise.mistakes.items():
            if _same(result, run(mistake)):
                return False, hint
        if result.shape != np.shape(expected):
            wanted = f"shape {np.shape(expected)}" if np.ndim(expected) else "one number"
            return False, f"Expected {wanted}, got shape {result.shape}. {exercise.advice}"
        return False, f"The values are off. {exercise.advice}"
    return True, "Correct."
