"""Run chapters on ORL and save them with their outputs, as they are kept in git."""

import argparse
import os
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from fhlib.classroom import course
from fhlib.widgets.saving import make_still


def store(path: Path) -> None:
    notebook = course.read(path)
    client = NotebookClient(
        notebook, kernel_name="python3", record_timing=False, store_widget_state=False
    )
    client.coalesce_streams = True
    with tempfile.TemporaryDirectory() as scratch:  # Away from any my_pipeline.py.
        client.execute(cwd=scratch)
    make_still(notebook)
    notebook.metadata = {
        "fhlib": {"chapter": path.name, "edition": course.edition(notebook)},
        "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
        "language_info": {"name": "python", "pygments_lexer": "ipython3"},
    }
    nbformat.write(nbformat.from_dict(notebook), path)
    print(f"{path.name}: {path.stat().st_size // 1000} KB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notebooks", nargs="*", help="paths, or numbers such as 03 (default: all)")
    os.environ |= {"FHLIB_FACES": "orl", "TQDM_DISABLE": "1"}
    numbered = {path.name[:2]: path for path in course.chapters()}
    for chapter in parser.parse_args().notebooks or numbered:
        store(numbered.get(chapter, Path(chapter)))
