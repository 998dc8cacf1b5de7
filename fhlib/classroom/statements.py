"""A notebook's code as single statements, and the ones that a given name depends on.

Marking runs only these, which is why a slip elsewhere in the notebook costs no mark and no time.
"""

import __future__

import ast
import builtins
import dis
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from types import CodeType

ANYTHING = "*"
"""What ``from x import *`` and ``%run`` bind."""
BUILT_IN = frozenset(dir(builtins)) | {"display", "get_ipython"}
ONLY_LOOKS = {"check", "display", "explore", "print", "show", "solved"}
DEFINITIONS = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)


@dataclass(frozen=True)
class Statement:
    """One statement at the top level of a cell."""

    cell: int
    code: str
    """The whole cell, as plain Python."""
    number: int
    """Its place among the cell's statements."""
    node: ast.stmt
    reads: frozenset[str]
    """The global names that it uses, now or when its functions are called."""
    binds: frozenset[str]
    changes: frozenset[str]
    """The variables whose contents it may change. For a def: when the function is called."""

    @property
    def is_definition(self) -> bool:
        """Whether it is a def, a class or an import."""
        return isinstance(self.node, DEFINITIONS)

    @property
    def text(self) -> str:
        """Its code, as it was written."""
        decorators = [f"@{ast.unparse(d)}\n" for d in getattr(self.node, "decorator_list", [])]
        return "".join(decorators) + (ast.get_source_segment(self.code, self.node) or "")


def compiled(node: ast.stmt, file: str = "<cell>") -> CodeType:
    """Compile one statement. Annotations are not evaluated, so they need nothing."""
    return compile(ast.Module([node], []), file, "exec", __future__.annotations.compiler_flag)


def _plain(source: str) -> str:
    """Turn IPython's syntax into Python, keeping the code that a magic only times or runs."""
    from IPython.core.inputtransformer2 import TransformerManager

    source = re.sub(r"\A\s*%%(time|capture|prun)\b.*", "", source)
    source = re.sub(r"(?m)^([ \t]*)%time +", r"\1", source)
    source = re.sub(
        r"(?m)^%run +(?:-i +)?([\w./-]+\.py) *$", r"exec(open('\1', 'rb').read())", source
    )
    return TransformerManager().transform_cell(source)


def _names(code: CodeType, *operations: str, nested: bool) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname in operations)
    for inner in code.co_consts:
        if nested and isinstance(inner, CodeType):
            yield from _names(inner, *operations, nested=True)


def _root(node: ast.expr) -> str:
    """Return "a" for ``a``, ``a.b`` and ``a[0].c``."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def _touched(statement: ast.stmt) -> Iterator[str]:
    """Yield the names whose contents a statement may change, as ``a[0] = 1`` or ``a.sort()`` do."""
    for node in ast.walk(statement):
        if isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
            yield _root(node)
        # A call whose result is dropped is there for its effect.
        elif isinstance(node, ast.Expr) and isinstance(call := node.value, ast.Call):
            if isinstance(call.func, ast.Attribute):
                given = [call.func, *call.args[:1]]
            else:
                given = [] if _root(call.func) in ONLY_LOOKS else call.args
            yield from map(_root, [*given, *(k.value for k in call.keywords if k.arg == "out")])


def _statement(cell: int, code: str, number: int, node: ast.stmt) -> Statement:
    program = compiled(node)
    reads = frozenset(_names(program, "LOAD_NAME", "LOAD_GLOBAL", nested=True))
    binds = set(_names(program, "STORE_NAME", "STORE_GLOBAL", nested=False))
    starred = any(isinstance(n, ast.alias) and n.name == "*" for n in ast.walk(node))
    if starred or "exec" in reads:
        binds.add(ANYTHING)
    changes = reads & set(_touched(node)) | set(_names(program, "STORE_GLOBAL", nested=True))
    return Statement(cell, code, number, node, reads, frozenset(binds), changes)


def split(sources: Sequence[str]) -> tuple[list[Statement], dict[int, str]]:
    """Return the statements of some cells, and the error of each cell that is not Python."""
    statements, errors = [], {}
    with warnings.catch_warnings(action="ignore"):  # Such as for a stray backslash in a string.
        for cell, source in enumerate(sources):
            try:
                code = _plain(source) if source else ""
                nodes = ast.parse(code).body
                statements += [_statement(cell, code, *numbered) for numbered in enumerate(nodes)]
            except (SyntaxError, ValueError, RuntimeError, MemoryError) as error:
                errors[cell] = str(error).replace("<unknown>, ", "").replace("<cell>, ", "")
    return _with_effects_of_calls(statements), errors


def _with_effects_of_calls(statements: list[Statement]) -> list[Statement]:
    """Charge a function's changes to the statements that call it, and count none to a module."""
    functions = [statement for statement in statements if statement.is_definition]
    callable_only = [replace(function, changes=frozenset()) for function in functions]
    effects = {function.node: function.changes for function in functions}
    fixed = {name for s in functions if not isinstance(s.node, ast.ClassDef) for name in s.binds}

    def changes(statement: Statement) -> frozenset[str]:
        if statement.is_definition or statement.reads & {"check", "solved"}:
            return frozenset()
        called = needed(callable_only, statement.reads)
        return statement.changes.union(*(effects[function.node] for function in called)) - fixed

    return [replace(statement, changes=changes(statement)) for statement in statements]


def needed(
    statements: Sequence[Statement], names: Iterable[str], given: Iterable[str] = ()
) -> list[Statement]:
    """Return, in order, each statement that may bear on ``names``, taking those ``given`` as set."""
    given, chosen = set(given), set[Statement]()
    wanted = {*names, ANYTHING} - given
    while True:
        more = {s for s in statements if (s.binds | s.changes) & wanted} - chosen
        if not more:
            return [statement for statement in statements if statement in chosen]
        chosen |= more
        wanted |= {name for statement in more for name in statement.reads} - given
