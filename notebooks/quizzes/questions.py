"""The form of a question whose numbers vary."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

Asked = tuple[str, dict[str, float]]
"""A question's text, and each of its answers under a label."""


@dataclass(frozen=True)
class Calculation:
    """A function that words and solves a question, and the values that its parameters may take."""

    ask: Callable[..., Asked]
    values: dict[str, Sequence[Any]]

    def options(self) -> list[dict[str, Any]]:
        """List every combination of the values."""
        return [dict(zip(self.values, chosen)) for chosen in product(*self.values.values())]


def varying(**values: Sequence[Any]) -> Callable[[Callable[..., Asked]], Calculation]:
    """Declare the values that each parameter of a question may take."""
    return lambda ask: Calculation(ask, values)


def key_of(answers: dict[str, float]) -> str:
    """Write the answers out, to three decimal places at most."""
    return "; ".join(f"{label} = {round(value, 3) + 0:.10g}" for label, value in answers.items())
