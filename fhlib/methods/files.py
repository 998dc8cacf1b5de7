"""Loading a method from a user's file, apart from every other such file."""

import inspect
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from ..faces import FaceSet
from ..faces.loading import default_faces

_IMPORTS = threading.RLock()


def describe(error: BaseException) -> str:
    """Describe an error, with its line in the user's file: the first one that fhlib called."""
    _, *frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == frames[0].filename]
    return f"{type(error).__name__}{f' at line {lines[-1]}' if lines else ''}: {error}"


def _take_modules(names: set[str]) -> dict[str, ModuleType]:
    """Remove these modules from ``sys.modules`` and return them, unless they are libraries."""
    names = names - sys.stdlib_module_names - {"fhlib", "__main__"}
    found = [name for name in list(sys.modules) if name.partition(".")[0] in names]
    return {
        name: sys.modules.pop(name) for name in found if "-packages" not in repr(sys.modules[name])
    }


def _names_in(*folders: str) -> set[str]:
    return {path.name.partition(".")[0] for folder in folders for path in Path(folder).glob("*")}


class MethodFile:
    """A user's Python file, with the modules that it imports from its own folder.

    Python keeps one module of each name, so two files would share the first ``helpers.py``.
    Each file's modules are therefore in ``sys.modules`` only while its code runs.
    """

    def __init__(self, file: str, faces: FaceSet | None) -> None:
        self.file, self.path, self.faces = file, Path(file).expanduser().resolve(), faces
        self.folders = [str(self.path.parent)]
        self.names = _names_in(*self.folders)
        self.modules: dict[str, ModuleType] = {}

    @contextmanager
    def running(self) -> Iterator[None]:
        """Give the file its own modules, and make ``load_faces()`` return its faces."""
        with _IMPORTS, default_faces(self.faces):
            before = sys.path, sys.dont_write_bytecode
            others = _take_modules(self.names)
            sys.modules.update(self.modules)
            # Stored bytecode can hide an edit that is made within the same second.
            sys.path, sys.dont_write_bytecode = self.folders + sys.path, True
            try:
                yield
            finally:
                added = [one for one in sys.path if one not in self.folders + before[0]]
                self.folders += added  # The file may have extended sys.path itself.
                self.names |= _names_in(*added)
                self.modules = _take_modules(self.names)
                sys.modules.update(others)
                sys.path, sys.dont_write_bytecode = before

    def load(self, name: str) -> Any:
        """Run the file, and return what it calls ``name``."""
        failed = f"Cannot load {self.file}:{name}:"
        if not self.path.is_file():
            raise ValueError(f"{failed} there is no file {self.file}.")
        module = ModuleType(f"fhlib_method_{self.path.stem}")
        module.__file__, sys.modules[module.__name__] = str(self.path), module
        with self.running():
            try:
                exec(compile(self.path.read_bytes(), self.path, "exec"), vars(module))
            except (Exception, SystemExit) as error:
                raise ValueError(f"{failed} {describe(error)}") from error
        if not hasattr(module, name):
            functions = [key for key, value in vars(module).items() if inspect.isfunction(value)]
            listed = ", ".join(functions) or "none"
            raise ValueError(f"{self.file} has no function {name!r}. It has: {listed}.")
        return getattr(module, name)
