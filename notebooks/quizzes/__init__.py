"""A paper quiz for each chapter: calculations whose numbers vary, and one question of why."""

import numpy as np

from . import later, papers
from .questions import Calculation, key_of

CALCULATIONS: dict[str, list[Calculation]] = papers.CALCULATIONS | later.CALCULATIONS
WHY: dict[str, tuple[str, str]] = papers.WHY | later.WHY


def quiz(chapter: str, variant: int, seed: int) -> list[tuple[str, str]]:
    """Return each question of one variant, counted from 0, with its answer. Both are Markdown."""
    questions = []
    for number, calculation in enumerate(CALCULATIONS[chapter]):
        options = calculation.options()
        # All variants shuffle alike, so no two get the same numbers until the options run out.
        order = np.random.default_rng([seed, int(chapter), number]).permutation(len(options))
        text, answers = calculation.ask(**options[order[variant % len(options)]])
        questions.append((text, key_of(answers)))
    return [*questions, WHY[chapter]]
