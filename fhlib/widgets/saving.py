"""Saving notebooks whole, and so that they show their pictures when they are opened again.

A widget lives in its kernel. A saved output only points to it, and JupyterLab prints "model not
found" for a pointer that leads nowhere, although a still picture is saved right beside it.
"""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Iterator
from typing import Any

from jupyter_server.services.contents.largefilemanager import AsyncLargeFileManager

VIEW = "application/vnd.jupyter.widget-view+json"
STATE = "application/vnd.jupyter.widget-state+json"


def _displays(notebook: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for cell in notebook.get("cells", []):
        yield from (output for output in cell.get("outputs", []) if "data" in output)


def make_still(notebook: dict[str, Any]) -> None:
    """Delete each output's pointer to its widget, which leaves its still picture."""
    for output in _displays(notebook):
        output["data"].pop(VIEW, None)


def point_only_to(notebook: dict[str, Any], live: Collection[str]) -> None:
    """Show the widgets with these ids, and those whose state is saved in the notebook.

    Every other pointer moves to its output's metadata, from where a later call can restore it.
    """
    saved = notebook.get("metadata", {}).get("widgets", {}).get(STATE, {}).get("state", {})
    for output in _displays(notebook):
        kept = output.setdefault("metadata", {}).pop("fhlib", {})
        if view := output["data"].pop(VIEW, kept.get("view")):
            if view.get("model_id") in {*live, *saved}:
                output["data"][VIEW] = view
            else:
                output["metadata"]["fhlib"] = {"view": view}


class StillFiles(AsyncLargeFileManager):
    """A file manager for any Jupyter server, to be named as its ``contents_manager_class``.

    It saves widgets as still pictures, which open live again if their kernel still has them.
    It also reads and writes one file at a time. Jupyter's own manager writes in place and on
    several threads, so two overlapping saves would leave a mixture of both.
    """

    parent: Any  # The server.

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._file_lock = asyncio.Lock()
        self._lock_holder: object = None

    async def _locked(self, operation: Callable[..., Awaitable[Any]], *args: Any, **kw: Any) -> Any:
        if self._lock_holder is asyncio.current_task():  # A save also calls the other operations.
            return await operation(*args, **kw)
        async with self._file_lock:
            self._lock_holder = asyncio.current_task()
            try:
                return await operation(*args, **kw)
            finally:
                self._lock_holder = None

    async def _live_widgets(self, path: str) -> Collection[str]:
        """Ask a notebook's kernel for its widgets' ids. Only an idle kernel can answer."""
        sessions = await self.parent.session_manager.list_sessions()
        kernel = next((s["kernel"] for s in sessions if s["path"] == path.strip("/")), None)
        if kernel is None or kernel["execution_state"] != "idle":
            return ()
        client = self.parent.kernel_manager.get_kernel(kernel["id"]).client()
        try:
            return (await client.comm_info(reply=True, timeout=10))["content"].get("comms", ())
        except TimeoutError:
            return ()
        finally:
            client.stop_channels()

    async def get(self, path: str, *args: Any, **options: Any) -> Any:
        model = await self._locked(super().get, path, *args, **options)
        if model["type"] == "notebook" and model["content"]:
            point_only_to(model["content"], await self._live_widgets(path))
        return model

    async def save(self, model: dict[str, Any], path: str = "") -> Any:
        if model.get("type") == "notebook" and model.get("content"):
            point_only_to(model["content"], ())
        return await self._locked(super().save, model, path)

    async def create_checkpoint(self, path: str) -> Any:
        return await self._locked(super().create_checkpoint, path)

    async def restore_checkpoint(self, checkpoint_id: str, path: str) -> None:
        await self._locked(super().restore_checkpoint, checkpoint_id, path)

    async def rename(self, old_path: str, new_path: str) -> None:
        await self._locked(super().rename, old_path, new_path)
