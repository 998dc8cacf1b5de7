"""Using several cores: one face or tile to a thread, and no BLAS threads beneath them."""

import os
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

import scipy.linalg  # noqa: F401  Loads SciPy's own BLAS, so that the controller finds it.
from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)
_owner = threading.RLock()


@contextmanager
def one_thread() -> Iterator[None]:
    """Run a block without BLAS threads.

    On one face they gain little. When another program holds a core, as a browser does under
    a slider, they wait for each other and take twenty times as long.

    The limit belongs to the whole process, so one thread at a time sets it and lifts it. A
    second thread would take the first one's limit for the original value, and restore that.
    """
    if not _owner.acquire(blocking=False):
        yield
        return
    try:
        with _controller().limit(limits=1, user_api="blas"):
            yield
    finally:
        _owner.release()


@contextmanager
def thread_pool(most: int | None = None) -> Iterator[ThreadPoolExecutor]:
    """Yield a pool with one thread for each core, up to ``most``, under :func:`one_thread`."""
    cores = os.cpu_count() or 1
    with one_thread(), ThreadPoolExecutor(min(cores, most or cores)) as pool:
        yield pool
