"""Use an installed fhlib as a student would, in an empty folder: lab, enhance, every notebook."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, suppress
from pathlib import Path
from urllib.error import URLError
from urllib.request import ProxyHandler, build_opener

from nbclient import NotebookClient

import fhlib
from fhlib import course, samples

COMMAND = str(Path(sys.executable).with_name("fhlib"))


def notebooks_served() -> list[str]:
    """Start `fhlib lab`, and ask it what it holds."""
    log = Path("lab.log")
    with log.open("wb") as output:
        server = subprocess.Popen([COMMAND, "lab", "--no-browser"], stdout=output, stderr=output)
    try:
        for _ in range(600):
            if match := re.search(
                r"(http://127\.0\.0\.1:\d+)/\S*(token=\w+)", log.read_text("latin-1")
            ):
                address = f"{match[1]}/api/contents?{match[2]}"
                # The address is printed a moment before the server listens.
                with suppress(URLError), build_opener(ProxyHandler({})).open(address) as reply:
                    return sorted(entry["name"] for entry in json.load(reply)["content"])
            time.sleep(0.2)
        raise RuntimeError(log.read_text("latin-1"))
    finally:
        server.terminate()
        server.wait()


def main() -> None:
    assert Path(fhlib.__file__).is_relative_to(sys.prefix), (
        "This is a checkout, not an installation."
    )
    os.environ |= {"TQDM_DISABLE": "1", "FHLIB_FACES": "orl"}
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        names = notebooks_served()
        assert len(names) == 10, names
        fhlib.write_photo("photo.png", samples.astronaut())
        record = json.loads(subprocess.check_output([COMMAND, "enhance", "photo.png", "--json"]))
        assert [face["status"] for face in record["faces"]] == ["enhanced"]
        for name in names:
            NotebookClient(course.read(Path("my-course", name)), store_widget_state=False).execute()
            print("Ran", name, flush=True)


if __name__ == "__main__":
    main()
