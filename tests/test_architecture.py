import ast
import subprocess
import sys
from pathlib import Path

import pytest

import fhlib

LAYERS = [
    "images resample geometry metrics patches search threads",
    "eigenfaces constraints propagation markov bilateral two_step alignment lapped embedding dictionary "
    "dct_inference baker_kanade synthesis posterior polishing network training training_pairs",
    "storage progress photos downloads portraits landmark_table folders faces weights methods comparison "
    "detection finding enhancing groups samples",
    "__init__ __main__ cli batch course sheets plots widgets exercises",
]
LAYER = {name: level for level, names in enumerate(LAYERS) for name in names.split()}
ROOT = Path(fhlib.__file__).parent


@pytest.mark.parametrize("path", sorted(ROOT.glob("*.py")), ids=lambda path: path.stem)
def test_imports_run_one_way(path):
    own, outside, called = set(), set(), set()
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.level:
            own |= {node.module} if node.module else {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom | ast.Import):
            outside |= {
                (getattr(node, "module", None) or alias.name).split(".")[0] for alias in node.names
            }
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            called.add(node.func.id)
    assert "fhlib" not in outside
    assert [name for name in own if LAYER[name] > LAYER[path.stem]] == []
    if LAYER[path.stem] < 2:  # Arrays in, arrays out.
        assert not outside & {"pathlib", "tqdm", "logging", "joblib"} and not called & {
            "print",
            "open",
        }


def test_the_public_names_load_no_front_end():
    script = (
        "import sys; from fhlib import *; print({'matplotlib', 'ipywidgets'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
