"""Small tools for showing pictures: mosaics, outlines, thumbnails and a placeholder."""

import textwrap
from functools import cache

import numpy as np
from PIL import Image, ImageDraw

from ..geometry import rescale
from ..images import Array, as_bytes
from .colours import DARK_GREY
from .diagrams import Diagram


@cache
def not_solved(name: str = "", size: tuple[int, int] = (192, 256)) -> Image.Image:
    """Return a panel of (width, height) pixels that stands in for an unsolved exercise's picture."""
    diagram = Diagram(*size)
    x, y = size[0] / 2, size[1] / 2
    diagram.box(x, y, "", colour=DARK_GREY, size=(size[0] - 3, size[1] - 3))
    diagram.text(x, y - 36, "not solved yet")
    diagram.text(x, y, name, size=12, family="monospace")
    advice = "When its check passes, run the cells down to here again."
    line_length = 29 if size[0] >= 192 else 21
    diagram.text(x, y + 40, textwrap.fill(advice, line_length), colour=DARK_GREY, size=12)
    panel = diagram.picture()
    panel.info["not solved"] = name  # So that tests can tell it from a result.
    return panel


def signed(difference: Array, gain: float = 3) -> Array:
    """Make a difference visible: zero is mid-grey, and the contrast is multiplied by ``gain``."""
    return 0.5 + gain * difference


def mosaic(images: Array, columns: int) -> Array:
    """Tile a stack of grey images into one, with white lines between them."""
    tiles = np.pad(images, [(0, -len(images) % columns), (0, 1), (0, 1)], constant_values=1)
    _, rows, cols = tiles.shape
    whole = tiles.reshape(-1, columns, rows, cols).swapaxes(1, 2).reshape(-1, columns * cols)
    return whole[:-1, :-1]


def outline(image: Array, *shapes: tuple[Array, str], zoom: int = 1) -> Array:
    """Magnify a picture and draw closed outlines on it, each given as ((x, y) points, colour)."""
    page = Image.fromarray(as_bytes(image)).convert("RGB")
    page = page.resize((page.width * zoom, page.height * zoom), Image.Resampling.NEAREST)
    for points, colour in shapes:
        closed = rescale([*points, points[0]], zoom).round()
        ImageDraw.Draw(page).line(closed.ravel().tolist(), colour, width=2)
    return np.asarray(page)


def square(x: float, y: float, side: float) -> Array:
    """Return the corners of the ``side`` × ``side`` pixels whose first is at (x, y)."""
    return np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * side + [x - 0.5, y - 0.5]


def thumbnail(photo: Array, size: tuple[int, int] = (760, 320)) -> tuple[Array, float]:
    """Fit a photo of any size into ``size`` pixels. Returns it, and the zoom that was applied."""
    image = Image.fromarray(as_bytes(photo))
    zoom = min(size[0] / image.width, size[1] / image.height)
    zoom = zoom // 1 if zoom >= 1 else zoom
    method = Image.Resampling.NEAREST if zoom >= 1 else Image.Resampling.BOX
    fitted = (max(round(image.width * zoom), 1), max(round(image.height * zoom), 1))
    return np.asarray(image.resize(fitted, method)), zoom
