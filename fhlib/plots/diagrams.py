"""Labelled diagrams that all look alike: boxes, small pictures, grids of numbers and arrows."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch, Rectangle
from PIL import Image

from ..images import Array, as_bytes
from .colours import BLUE, DARK_GREY

Point = tuple[float, float]


class Part(NamedTuple):
    """Where something was drawn: its centre and its size. Arrows stop at its edge."""

    x: float
    y: float
    width: float = 0
    height: float = 0

    def edge(self, towards: Array, gap: float = 4) -> Array:
        """Return the point just outside the edge, on the way from the centre to another point."""
        direction = towards - self[:2]
        if not self.width:
            return np.array(self[:2], float)
        reach = np.abs(direction) / (np.array(self[2:]) / 2 + gap)
        return self[:2] + direction / reach.max()


def _pale(colour: str) -> Array:
    return 0.87 + 0.13 * np.array(to_rgb(colour))


class Diagram:
    """A white page, measured in pixels from its top left. Things are placed by their centres.

    Any text may hold several lines and ``$maths$``. ``ax`` takes whatever else is needed.

    >>> diagram = Diagram(300, 80)
    >>> diagram.arrow(diagram.box(50, 40, "$I_H$"), diagram.box(250, 40, "$I_L$"), "$A$")
    >>> diagram.picture().size
    (300, 80)
    """

    def __init__(self, width: int = 720, height: int = 240) -> None:
        figure = Figure((width / 64, height / 64), dpi=64)  # A power of two divides exactly.
        self._canvas = FigureCanvasAgg(figure)
        self.ax = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
        self.ax.set_autoscale_on(False)
        self.ax.set_axis_off()

    def text(
        self, x: float, y: float, text: str, *, colour: str = "black", size: int = 14, **style: Any
    ) -> Part:
        """Write text, ``size`` pixels high. ``style`` goes to matplotlib, as in ``ha="left"``."""
        style = {"ha": "center", "va": "center", "color": colour, "size": size * 72 / 64, **style}
        extent = self.ax.text(x, y, text, **style).get_window_extent()
        centre = self.ax.transData.inverted().transform(extent.get_points().mean(axis=0))
        return Part(centre[0], centre[1], extent.width, extent.height)

    def box(
        self, x: float, y: float, text: str, *, colour: str = BLUE, size: Point | None = None
    ) -> Part:
        """Draw a rounded box with text in it. It fits the text unless given a (width, height)."""
        written = self.text(x, y, text)
        width, height = size or (written.width + 20, written.height + 18)
        corner, rounded = (x - width / 2, y - height / 2), "round,pad=0,rounding_size=7"
        self.ax.add_patch(
            FancyBboxPatch(corner, width, height, rounded, fc=_pale(colour), ec=colour, lw=1.7)
        )
        return Part(x, y, width, height)

    def image(self, x: float, y: float, image: Array, title: str = "", *, zoom: float = 1) -> Part:
        """Place a grey or colour picture, with square pixels, and a title under it."""
        height, width = zoom * np.array(image.shape[:2])
        left, top = round(x - width / 2), round(y - height / 2)
        self.ax.imshow(
            np.asarray(Image.fromarray(as_bytes(image)).convert("RGB")),
            extent=(left, left + width, top + height, top),
            interpolation="nearest" if zoom >= 1 else "antialiased",
            aspect="auto",
        )
        self.text(x, top + height + 6, title, va="top")
        return Part(x, y, width, height)

    def grid(
        self,
        x: float,
        y: float,
        values: Any,
        title: str = "",
        *,
        cell: float = 30,
        colours: Mapping[tuple[int, int], str] | None = None,
    ) -> Part:
        """Draw a table of numbers or words. ``colours`` tints the cells at some (row, column)."""
        table = np.atleast_2d(np.array(values, dtype=object))
        height, width = cell * np.array(table.shape)
        for (row, column), value in np.ndenumerate(table):
            left, top = x - width / 2 + column * cell, y - height / 2 + row * cell
            colour = (colours or {}).get((row, column))
            fill = (_pale(colour) * 2 + to_rgb(colour)) / 3 if colour else "white"
            self.ax.add_patch(Rectangle((left, top), cell, cell, fc=fill, ec=DARK_GREY, lw=0.9))
            text = value if isinstance(value, str) else f"{value:.3g}".replace("-", "−")
            self.text(left + cell / 2, top + cell / 2, text, size=13)
        self.text(x, y + height / 2 + 6, title, va="top")
        return Part(x, y, width, height)

    def arrow(
        self,
        start: Part | Point,
        end: Part | Point,
        label: str = "",
        *,
        colour: str = "#333333",
        bend: float = 0,
        dashed: bool = False,
    ) -> None:
        """Join two parts or points. A ``bend`` near 0.3 curves it to its left, −0.3 to its right.

        The label goes outside the curve, or else above or to the right of a straight arrow.
        """
        start, end = Part(*start), Part(*end)
        direction = np.subtract(end[:2], start[:2])
        left = np.array([direction[1], -direction[0]])
        control = np.add(start[:2], end[:2]) / 2 + bend * left
        tail, head = start.edge(control), end.edge(control)
        self.ax.add_patch(
            FancyArrowPatch(
                tuple(tail),
                tuple(head),
                connectionstyle=f"arc3,rad={-bend}",
                arrowstyle="-|>",
                mutation_scale=16,
                shrinkA=0,
                shrinkB=0,
                color=colour,
                lw=1.7,
                ls="--" if dashed else "-",
                zorder=2,
            )
        )
        side = left / np.linalg.norm(left) * np.sign(bend or left[0] - 2 * left[1] or 1)
        x, y = (tail + head) / 2 + side * (abs(bend) * np.linalg.norm(head - tail) / 2 + 6)
        across, down = np.round(side).astype(int) + 1
        ha, va = ("right", "center", "left")[across], ("bottom", "center", "top")[down]
        self.text(x, y, label, colour=colour, size=13, ha=ha, va=va)

    def picture(self) -> Image.Image:
        """Return the page, for ``show`` or ``explore``, which leave it at this size."""
        self._canvas.draw()
        return Image.fromarray(np.asarray(self._canvas.buffer_rgba())).convert("RGB")
