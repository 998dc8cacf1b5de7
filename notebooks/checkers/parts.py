"""The earlier parts that a checker hands to an exercise which joins them."""

from collections.abc import Callable
from typing import Any

from fhlib.exercises.judging import Exercise


class LibraryParts:
    """Some exercises' right answers, as attributes. Calling them does not count as borrowing."""

    def __init__(self, exercises: dict[str, Exercise], names: str) -> None:
        self._rights = {name: exercises[name].right for name in names.split()}

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name not in (rights := vars(self).get("_rights", {})):
            raise AttributeError(f"parts has no {name}; it has {', '.join(rights)}")
        return lambda *arguments, **keywords: rights[name](*arguments, **keywords)
