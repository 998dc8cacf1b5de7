"""Use an installed fhlib as a student would, in an empty folder: lab, enhance, every notebook."""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from nbclient import NotebookClient
from server import serving

import fhlib
from fhlib import samples
from fhlib.classroom import course

COMMAND = str(Path(sys.executable).with_name("fhlib"))


def notebooks_served() -> list[str]:
    """Start `fhlib lab`, and ask it what it holds."""
    with serving(Path.cwd()) as address:
        contents = address.replace(f"lab/tree/{course.FIRST}", "api/contents")
        with build_opener(ProxyHandler({})).open(contents) as reply:
            return sorted(entry["name"] for entry in json.load(reply)["content"])


def main() -> None:
    assert Path(fhlib.__file__).is_relative_to(sys.prefix), (
        "This is a checkout, not an installation."
    )
    os.environ |= {"TQDM_DISABLE": "1", "FHLIB_FACES": "orl"}
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        names = notebooks_served()
        assert len(names) == 13, names
        fhlib.write_photo("photo.png", samples.astronaut())
        record = json.loads(subprocess.check_output([COMMAND, "enhance", "photo.png", "--json"]))
        assert [face["status"] for face in record["faces"]] == ["enhanced"]
        for name in names:
            NotebookClient(course.read(Path("my-course", name)), store_widget_state=False).execute()
            print("Ran", name, flush=True)


if __name__ == "__main__":
    main()
