"""Running a student's code in a process of its own, within limits that it cannot ignore."""

import json
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, Self

import psutil

from .._storage import home
from ..faces import NAMED_SETS

START_SECONDS = 120


@dataclass(frozen=True)
class Limits:
    """What one statement, or the check of one answer, may use."""

    seconds: float = 60
    memory: int = 3_000_000_000
    cancelled: threading.Event = field(default_factory=threading.Event)
    """Set it to end every interpreter at once."""


class StoppedError(Exception):
    """The process crashed, or was ended for passing a limit. The text completes "It ..."."""


def _environment() -> dict[str, str]:
    """Return this process's settings, in a form that holds in another folder."""
    env = dict(os.environ, MPLBACKEND="agg", TQDM_DISABLE="1", PYTHONUTF8="1")
    env |= dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
    env["FHLIB_HOME"] = str(home().absolute())
    if (faces := env.get("FHLIB_FACES")) and faces not in NAMED_SETS and Path(faces).is_dir():
        env["FHLIB_FACES"] = str(Path(faces).absolute())
    paths = filter(None, env.get("PYTHONPATH", "").split(os.pathsep))
    env["PYTHONPATH"] = os.pathsep.join(str(Path(path).absolute()) for path in paths)
    return env


class Interpreter:
    """A ``worker.Session`` that works in ``scratch``, and can import from the student's folder."""

    def __init__(self, folder: Path, scratch: Path, limits: Limits) -> None:
        self.limits = limits
        self.replies: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        worker = [sys.executable, "-B", "-P", "-m", f"{__package__}.worker"]
        self.process = psutil.Popen(
            [*worker, folder.absolute(), str(limits.seconds)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=scratch,
            env=_environment(),
            start_new_session=True,
        )
        threading.Thread(target=self._listen, args=[self.process.stdout], daemon=True).start()
        self.ready = False

    def _listen(self, pipe: IO[bytes]) -> None:
        with pipe:
            for line in pipe:
                self.replies.put(line)
        self.replies.put(b"")

    def _reply(self, seconds: float) -> Any:
        deadline = time.monotonic() + seconds
        while not self.limits.cancelled.is_set():
            with suppress(queue.Empty):
                try:
                    return json.loads(self.replies.get(timeout=0.05))
                except ValueError:
                    raise StoppedError("ended or crashed Python") from None
            if time.monotonic() > deadline:
                raise StoppedError(f"did not finish in {seconds:g} seconds")
            with suppress(psutil.Error):
                if self.process.memory_info().rss > self.limits.memory:
                    raise StoppedError(f"used over {self.limits.memory / 1e9:g} GB of memory")
        raise CancelledError

    def call(self, method: str, *arguments: Any) -> Any:
        """Call one of the session's methods, or raise :class:`StoppedError`."""
        if not self.ready:  # Importing fhlib is not the student's time, nor is a failure theirs.
            try:
                self._reply(START_SECONDS)
            except StoppedError as error:
                raise OSError(f"The checker itself {error} while starting.") from None
            self.ready = True
        with suppress(OSError):  # If it has died, the reply says so.
            self.process.stdin.write(json.dumps([method, *arguments]).encode() + b"\n")
            self.process.stdin.flush()
        return self._reply(self.limits.seconds)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Kill the process, and every one that it started."""
        family = [self.process]
        with suppress(psutil.Error):
            family += self.process.children(recursive=True)
        with suppress(AttributeError, OSError):  # The group holds orphans too, but not on Windows.
            os.killpg(self.process.pid, signal.SIGKILL)
        for process in family:
            with suppress(psutil.Error):
                process.kill()
        self.process.wait()
        with suppress(OSError):
            self.process.stdin.close()
