"""The student's own file, in which the parts that pass accumulate from chapter to chapter."""

import ast
import dis
import inspect
import runpy
import sys
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, SimpleNamespace
from typing import Any

from . import EXERCISES, report, solved, source_label

FILE = Path("my_pipeline.py")
HEADER = '"""My own face hallucination pipeline. `keep` only ever adds to this file."""\n'


def _globals_read_by(code: CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _globals_read_by(inner)


def _modules_of_fhlib_with(name: str, value: Any) -> list[str]:
    """List the modules that hold a constant. The one that defines it finished loading first."""
    ours = {key: module for key, module in sys.modules.copy().items() if key.startswith("fhlib.")}
    return [key for key, module in ours.items() if vars(module).get(name, ...) is value]


def _add_definition(name: str, namespace: dict[str, Any], found: dict[str, str]) -> None:
    """Add the code that defines one of a notebook's names to ``found``, after all that it needs."""
    if name in found or name not in namespace:
        return
    value = namespace[name]
    function = inspect.unwrap(value) if callable(value) else value
    # Before NumPy 2.2, its ufuncs name no module.
    home, own_name = getattr(value, "__module__", "numpy"), getattr(value, "__name__", "")
    renamed = f" as {name}" * (own_name != name)
    if inspect.ismodule(value):
        found[name] = f"import {own_name}{renamed}"
    elif inspect.isfunction(function) and function.__globals__ is namespace and not renamed:
        source = found[name] = textwrap.dedent(inspect.getsource(function)).strip()
        # Compiled inside a function, its decorators and default values count as read too.
        wrapped = compile(f"def _():\n{textwrap.indent(source, ' ')}", name, "exec")
        for needed in _globals_read_by(wrapped):
            _add_definition(needed, namespace, found)
        found[name] = found.pop(name)
    elif inspect.isfunction(value) and namespace.get(own_name) is value and renamed:
        _add_definition(own_name, namespace, found)
        found[name] = f"{name} = {own_name}"
    elif home != "__main__" and getattr(sys.modules.get(home), own_name, ...) is value:
        found[name] = f"from {home} import {own_name}{renamed}"
    elif homes := _modules_of_fhlib_with(name, value):
        found[name] = f"from {homes[0]} import {name}"
    elif type(value) in (bool, int, float, str):
        found[name] = f"{name} = {value!r}"
    else:
        raise ValueError(f"it uses the notebook's `{name}`. Make that inside the function")


def _statements(text: str) -> dict[str, str]:
    """Map each name that some code defines to its statement, ignoring comments and layout."""
    found: dict[str, str] = {}
    for node in ast.parse(text).body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            found |= {alias.asname or alias.name: "import" for alias in node.names}
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            found[node.name] = ast.dump(node)
        elif isinstance(node, ast.Assign):
            found |= {ast.unparse(target): ast.dump(node) for target in node.targets}
    return found


def _append(function: Callable[..., Any], path: Path) -> str:
    """Add a function and what it needs to the file, and say what was done."""
    needed: dict[str, str] = {}
    _add_definition(function.__name__, inspect.unwrap(function).__globals__, needed)
    there = _statements(path.read_text("utf-8-sig")) if path.exists() else {}
    for name, statement in _statements("\n".join(needed.values())).items():
        if there.get(name, statement) != statement:
            raise ValueError(f"the file has another `{name}`. Delete or rename one of the two")
    new = [code for name, code in needed.items() if name not in there]
    with path.open("a", encoding="utf-8") as file:
        file.write(HEADER * (file.tell() == 0) + "".join(f"\n\n{code}\n" for code in new))
    return f"added to {path}" if new else f"already in {path}"


def keep(*functions: Callable[..., Any], file: str | Path = FILE) -> None:
    """Add functions, with their imports and helpers, to ``my_pipeline.py`` or another file.

    An exercise is added only if it passes. Nothing that is in the file is ever changed.
    """
    for function in functions:
        try:
            if function.__name__ in EXERCISES and not solved(function):
                raise ValueError("it does not pass its check yet")
            print(f"✓ {function.__name__}: {_append(function, Path(file))}.")
        except (OSError, SyntaxError, ValueError) as error:
            print(f"○ {function.__name__}: not added, because {error}.")


def kept() -> dict[str, Any]:
    """Run ``my_pipeline.py``, and return what it defines. A broken file is reported, and skipped."""
    try:
        return runpy.run_path(str(FILE)) if FILE.exists() else {}
    except (Exception, SystemExit) as error:
        print(f"{FILE} is not used, because it raised {type(error).__name__}: {error}")
        return {}


def parts_from(namespace: dict[str, Any], names: str) -> SimpleNamespace:
    """Gather exercises by name: each from ``namespace`` if it passes, and else the library's.

    ``names`` are separated by spaces. The result's ``label`` says which are the library's.
    """
    unsolved = [name for name in names.split() if not report(name, namespace)[0]]
    parts = {
        name: EXERCISES[name].right if name in unsolved else namespace[name]
        for name in names.split()
    }
    return SimpleNamespace(**parts, label=source_label(unsolved))
