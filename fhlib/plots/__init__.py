"""Charts and overlays as arrays, so that they sit beside faces and redraw in milliseconds."""

from .charts import Chart
from .colours import BLUE, COLOURS, GREEN, ORANGE, PURPLE
from .diagrams import Diagram
from .pictures import mosaic, not_solved, outline, signed, square, thumbnail

__all__ = [
    "BLUE",
    "COLOURS",
    "GREEN",
    "ORANGE",
    "PURPLE",
    "Chart",
    "Diagram",
    "mosaic",
    "not_solved",
    "outline",
    "signed",
    "square",
    "thumbnail",
]
