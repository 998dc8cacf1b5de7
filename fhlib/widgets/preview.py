"""The photo app's picture of the selected face, beside two methods' results."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from PIL import Image

from .._sheets import sheet
from ..images import Array
from ..methods import Model
from .live import NamedImage, quick_png
from .workbench import Workbench

ALT = "The selected face: its pixels and landmarks, and two methods' results at one size."


class Preview(NamedImage):
    """The landmarks follow a slider at once. The results take longer, and catch up on a thread."""

    def __init__(self, failed: Callable[[Exception], None]) -> None:
        layout = {"max_width": "100%", "align_self": "flex-start"}
        super().__init__(format="png", tooltip=ALT, layout=layout)
        self._failed = failed
        self._results: list[tuple[str, Array]] = []
        self._painting, self._worker = threading.Lock(), ThreadPoolExecutor(1)
        self._job = self._worker.submit(lambda: None)

    def _paint(self, bench: Workbench) -> None:
        with self._painting:
            self.page: Image.Image = sheet([bench.marked(), *self._results], height=0)
            self.value = quick_png(self.page)

    def draw(self, bench: Workbench, models: Sequence[Model]) -> None:
        """Draw every panel now."""
        results = []
        try:
            results = bench.results(*models)
        finally:  # If a method fails, the last results must not stay on show.
            self._results = results
            self._paint(bench)

    def follow(self, bench: Workbench, models: Sequence[Model]) -> None:
        """Draw the landmarks now, and the results once they are ready."""

        def catch_up() -> None:
            try:
                self.draw(bench, models)
            except Exception as error:
                self._failed(error)

        self._paint(bench)
        self._job.cancel()  # If it has not started, this move replaces it.
        self._job = self._worker.submit(catch_up)

    def wait(self) -> None:
        """Let the results catch up. Nothing but the nudges may change until they have."""
        self._job.result()
