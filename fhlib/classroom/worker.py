"""The process in which a student's code runs. It answers each line of JSON with another."""

import ast
import builtins
import faulthandler
import json
import linecache
import os
import queue
import signal
import sys
import threading
import types
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TextIO
from unittest.mock import Mock

from .statements import compiled


class Session:
    """The variables of one notebook."""

    def __init__(self, report: Callable[[str, dict[str, Any]], tuple[bool, str]]) -> None:
        self.report = report
        module = sys.modules["__main__"] = types.ModuleType("__main__")
        self.names = vars(module)
        self.names.update(display=print, get_ipython=Mock())
        self.defined = {name: value for name, value in vars(builtins).items() if name[0] != "_"}
        """What each name meant when a def, a class, an import or Python itself last set it."""

    def run(self, cell: int, code: str, number: int, defines: list[str]) -> str:
        """Run one statement of a cell, and return the error that it raised, or ""."""
        file = f"<cell {cell + 1}>"
        linecache.cache[file] = len(code), None, code.splitlines(keepends=True), file
        try:
            exec(compiled(ast.parse(code).body[number], file), self.names)
        except BaseException as error:
            return f"{type(error).__name__}: {error}"
        self.defined |= {name: self.names[name] for name in defines if name in self.names}
        return ""

    def judge(self, name: str) -> tuple[bool, str] | None:
        """Judge an answer, or return None if the name does not now hold a student's function."""
        answer = self.names.get(name)
        if not callable(answer) or str(getattr(answer, "__module__", "")).startswith("fhlib."):
            return None
        verdict = self._report(name, answer)
        reused = {
            key: self.names[key]
            for key, value in self.defined.items()
            if self.names.get(key, value) is not value and key != name
        }
        if reused and not verdict[0]:  # A line such as `sum = 0` may have hidden what it calls.
            self.names.update({key: self.defined[key] for key in reused})
            again = self._report(name, answer)
            self.names.update(reused)
            return again if again[0] else verdict
        return verdict

    def _report(self, name: str, answer: Callable[..., Any]) -> tuple[bool, str]:
        try:
            return self.report(name, {name: answer})
        except BaseException as error:
            return False, f"It raised {type(error).__name__}: {error}"


def _listen(commands: TextIO, inbox: queue.SimpleQueue[str]) -> None:
    """Pass commands on, and end this process and its children as soon as `fhlib check` has gone."""
    for line in commands:
        inbox.put(line)
    with suppress(AttributeError):  # Windows has no process groups.
        os.killpg(0, signal.SIGKILL)
    os._exit(1)


def main(folder: str, seconds: float) -> None:
    """Serve commands. The student's code reads nothing, and what it prints goes nowhere."""
    from ..exercises import report

    commands, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nowhere, stream)
    sys.path.append(folder)  # For their own modules. Last, so that none can hide a library.
    inbox: queue.SimpleQueue[str] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(commands, inbox), daemon=True).start()
    session, reply = Session(report), None
    while True:
        print(json.dumps(reply), file=replies, flush=True)
        method, *arguments = json.loads(inbox.get())
        # If `fhlib check` is killed during a loop in C, no Python thread can run. This one can.
        faulthandler.dump_traceback_later(seconds + 5, exit=True, file=nowhere)
        reply = getattr(session, method)(*arguments)


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]))
