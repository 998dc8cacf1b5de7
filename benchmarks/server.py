"""Starting `fhlib lab` on loopback. It needs nothing that an installed fhlib lacks."""

import os
import re
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

SETTINGS = {
    "apputils-extension/notification": '{"fetchNews": "false", "checkForUpdates": false}',
    "notebook-extension/tracker": '{"windowingMode": "none"}',
}


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def serving(folder: Path) -> Iterator[str]:
    """Run `fhlib lab` in a folder, with settings of its own, and yield its address and token."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    config, log = folder.resolve() / "config", folder / "lab.log"
    for name, text in SETTINGS.items():
        path = config / "lab" / "user-settings" / "@jupyterlab" / f"{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    command = [sys.executable, "-m", "fhlib", "lab", "--no-browser", f"--port={port}"]
    env = os.environ | {"JUPYTER_CONFIG_DIR": str(config)}
    with log.open("wb") as output:
        server = subprocess.Popen(command, stdout=output, stderr=output, cwd=folder, env=env)
    try:
        deadline = time.monotonic() + 120
        while not (  # The address is printed a moment before the server listens.
            _listening(port)
            and (match := re.search(rb"http://127\.0\.0\.1:\d+/\S*token=\w+", log.read_bytes()))
        ):
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(log.read_text(errors="replace"))
            time.sleep(0.2)
        yield match[0].decode()
    finally:
        server.terminate()
        server.wait(60)
