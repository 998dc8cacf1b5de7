"""Noticing an answer that calls fhlib's version of the same thing, or the checker's."""

import io
import sys
from collections.abc import Callable, Iterable
from contextlib import redirect_stdout
from types import FrameType
from typing import Any

CHECKERS = "fhlib.notebooks.checkers"


def _name_of(argument: Any) -> str:
    """Name the function that a checker passes to an answer, or the class of any other argument."""
    function = getattr(argument, "func", argument)  # A partial holds its function there.
    return getattr(function, "__qualname__", type(function).__qualname__)


def _matching(frame: FrameType, names: Iterable[str]) -> str | None:
    """Return the first of these modules, classes and functions that a frame's code is part of."""
    path = f".{frame.f_globals.get('__name__')}.{frame.f_code.co_qualname}."
    return next((name for name in names if f".{name}." in path), None)


def borrowed_from(
    answer: Callable[..., Any], arguments: tuple[Any, ...], library: Iterable[str]
) -> str | None:
    """Call an answer, and describe the first thing that it calls and should have written itself.

    That is any of the names in ``library``, or a checker's code. Functions among the ``arguments``
    are there to be called, and so is whatever they call.
    """
    given, found = list(map(_name_of, arguments)), []
    inside_given: FrameType | None = None

    def watch(frame: FrameType, event: str, _: Any) -> None:
        nonlocal inside_given
        if event == "return" and frame is inside_given:
            inside_given = None
        if event != "call" or inside_given:
            return
        module = str(frame.f_globals.get("__name__"))
        if module.startswith(CHECKERS):
            if _matching(frame, given):
                inside_given = frame
            else:
                found.append("the checker's own answer")
        elif module.startswith("fhlib.") and (name := _matching(frame, library)):
            found.append(f"fhlib's own `{name}`")

    before = sys.getprofile()
    with redirect_stdout(io.StringIO()):
        sys.setprofile(watch)
        try:
            answer(*arguments)
        finally:
            sys.setprofile(before if callable(before) else None)  # cProfile's is not callable.
    return found[0] if found else None
