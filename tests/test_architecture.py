"""The library's imports run one way, from front ends down to basics, and form no circle."""

import ast
import subprocess
import sys
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

import fhlib

LAYERS = [
    "images resample geometry metrics patches search _threads",
    "eigenfaces constraints propagation markov bilateral two_step alignment lapped embedding "
    "dictionary dct_inference baker_kanade synthesis posterior polishing network detection training "
    "training_pairs",
    "_cache _storage _progress photos downloads faces methods comparison finding enhancing groups "
    "samples",
    "__main__ _sheets cli classroom batch plots widgets exercises",
]
LAYER = {name: level for level, names in enumerate(LAYERS) for name in names.split()}
ROOT = Path(fhlib.__file__).parent


def modules_in(root):
    """Map each module's dotted name to its file, sub-packages included."""
    return {
        ".".join(path.relative_to(root.parent).with_suffix("").parts).removesuffix(
            ".__init__"
        ): path
        for path in sorted(root.rglob("*.py"))
    }


def nodes_of(path):
    return ast.walk(ast.parse(path.read_text(encoding="utf-8")))


def imports_of(name, modules):
    """Return every module that one imports, at its top or inside a function."""
    package = name if modules[name].name == "__init__.py" else name.rpartition(".")[0]
    found = set()
    for node in nodes_of(modules[name]):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            inner = (f"{source}.{alias.name}" for alias in node.names)
            found |= {module if module in modules else source for module in inner}
    return found


def top(name):
    return ".".join(name.split(".")[:2])


def refuse_circles(modules):
    """Raise CycleError for a circle among modules, or among the packages that hold them."""
    own = {name: imports_of(name, modules) & modules.keys() for name in modules}
    packages = {top(name): set() for name in own}
    for name, imported in own.items():
        packages[top(name)] |= set(map(top, imported)) - {top(name)}
    for graph in (own, packages):
        TopologicalSorter(graph).prepare()


MODULES = modules_in(ROOT)


@pytest.mark.parametrize("name", sorted(MODULES.keys() - {"fhlib"}))
def test_imports_run_one_way(name):
    imported, layer = imports_of(name, MODULES), LAYER[name.split(".")[1]]
    assert "fhlib" not in imported, "import a name from its home, not from the top level"
    assert [own for own in imported & MODULES.keys() if LAYER[own.split(".")[1]] > layer] == []
    if layer < 2:  # Arrays in, arrays out.
        calls = [node.func for node in nodes_of(MODULES[name]) if isinstance(node, ast.Call)]
        assert not {call.id for call in calls if isinstance(call, ast.Name)} & {"print", "open"}
        outside = {module.split(".")[0] for module in imported}
        assert not outside & {"pathlib", "tqdm", "logging", "joblib"}


def test_the_map_lists_every_public_module():
    public = {name for name in LAYER if not name.startswith("_")}
    listed = [line.split()[0] for line in fhlib.__doc__.splitlines() if line.startswith("    ")]
    assert sorted(listed) == sorted(public)


def test_imports_form_no_circle():
    refuse_circles(MODULES)


@pytest.mark.parametrize("back", ["from .a import x", "from .a.other import x", "from . import a"])
def test_a_circle_through_a_local_import_in_a_package_is_noticed(tmp_path, back):
    files = {
        "a/__init__.py": "",
        "a/other.py": "",
        "a/inner.py": "def f():\n    from ..b import y",
        "b.py": back,
    }
    (tmp_path / "toy" / "a").mkdir(parents=True)
    for name, source in files.items():
        (tmp_path / "toy" / name).write_text(source)
    with pytest.raises(CycleError):
        refuse_circles(modules_in(tmp_path / "toy"))


def test_the_public_names_load_no_front_end():
    script = (
        "import sys; from fhlib import *; print({'matplotlib', 'ipywidgets'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_a_module_is_reached_through_the_package_as_the_manual_writes_it():
    script = (
        "import fhlib; print(fhlib.photos.brightness.__name__, fhlib.comparison.table.__name__)"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [
        b"brightness",
        b"table",
    ]
    assert not hasattr(fhlib, "nothing")
