"""A chart that redraws only what moves."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from ..images import Array
from .colours import COLOURS


class Chart:
    """Matplotlib axes, ``ax``, that are drawn once; afterwards only the moving parts are.

    Keywords go to ``ax.set``, and ``size`` is in pixels.
    """

    def __init__(
        self, xlabel: str, ylabel: str, *, size: tuple[int, int] = (380, 256), **settings: Any
    ) -> None:
        figure = Figure((size[0] / 80, size[1] / 80), dpi=80, layout="tight")
        self._canvas = FigureCanvasAgg(figure)
        self._background: Any = None
        self.ax = figure.add_subplot(xlabel=xlabel, ylabel=ylabel, **settings)
        self.ax.set_prop_cycle(color=COLOURS)
        self.ax.spines[["top", "right"]].set_visible(False)

    def picture(self, *moving: Artist) -> Array:
        """Return the chart as RGB, with a legend if anything has a label.

        Pass the same ``moving`` artists each time, after changing their data.
        """
        if self._background is None:
            if self.ax.get_legend() is None and self.ax.get_legend_handles_labels()[0]:
                self.ax.legend(fontsize=9)
            for artist in moving:
                artist.set_animated(True)
            self._canvas.draw()
            self._background = self._canvas.copy_from_bbox(self.ax.figure.bbox)
        self._canvas.restore_region(self._background)
        for artist in moving:
            self.ax.draw_artist(artist)
        return np.array(Image.fromarray(np.asarray(self._canvas.buffer_rgba())).convert("RGB"))
