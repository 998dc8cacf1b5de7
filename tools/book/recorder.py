"""Runs inside a chapter's kernel, and makes it display its pictures as the book's HTML."""

import inspect
import re
from functools import reduce
from pathlib import Path

from frames import PanelFolder
from IPython import get_ipython

from fhlib.widgets.live import Explorer
from fhlib.widgets.stills import Still


class Recorder:
    """Stores each picture that the kernel displays, and gives the page HTML for it."""

    def __init__(self, folder: str, address: str, prose: str) -> None:
        self.panels, self.shell = PanelFolder(Path(folder), address), get_ipython()
        self.far, self.near, self.limit = prose, "", 0.0
        html = self.shell.display_formatter.formatters["text/html"]
        html.for_type(Still, self.panels.still_html)
        html.for_type(Explorer, self._live_html)

    def expect(self, near: str, limit: float) -> None:
        """Take the text around the next widget, and the size that the panels may have after it."""
        self.near, self.limit = near, limit

    def _live_html(self, widget: Explorer) -> str:
        budget = self.limit - self.panels.size
        return self.panels.live_html(widget, near=self.near, far=self.far, budget=budget)

    def calls(self, code: str) -> dict[str, str]:
        """Map each name that the code calls, such as ``hard.hallucinate``, to its definition."""
        found = {}
        for name in set(re.findall(r"(?<![\w.])([A-Za-z_][\w.]*)\(", code)):
            first, *rest = name.split(".")
            called = reduce(lambda a, b: getattr(a, b, None), rest, self.shell.user_ns.get(first))
            if inspect.isroutine(called) or inspect.isclass(called):
                found[name] = f"{getattr(called, '__module__', '')}.{called.__qualname__}"
        return {name: home for name, home in found.items() if home.startswith("fhlib.")}
