"""Laying labelled pictures out side by side, fast enough to follow a slider."""

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from importlib.metadata import distribution

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from .images import Array, as_bytes

Picture = Array | Image.Image
Row = Mapping[str, Picture] | Sequence[tuple[str, Picture]]
"""Pictures under their titles. A title may have several lines, or be empty."""
GAP, LINE = 6, 16


@cache
def _font() -> ImageFont.FreeTypeFont:
    # Pillow's own font lacks Greek letters. Importing matplotlib for its font would be slow.
    path = distribution("matplotlib").locate_file("matplotlib/mpl-data/fonts/ttf/DejaVuSans.ttf")
    return ImageFont.truetype(str(path), 12, layout_engine=ImageFont.Layout.BASIC)


@lru_cache(maxsize=4096)
def _word(text: str) -> Image.Image:
    """Draw a word once: a slider changes few of them, and drawing text is slow."""
    image = Image.new("L", (round(_font().getlength(text + " ")), LINE), 255)
    ImageDraw.Draw(image).text((0, 0), text, 0, _font())
    return image


def _write(page: Image.Image, text: str, x: int, y: int) -> None:
    for number, line in enumerate(text.splitlines()):
        left = x
        for word in map(_word, line.split(" ")):
            page.paste(word, (left, y + number * LINE))
            left += word.width


def text_size(text: str) -> tuple[int, int]:
    """Return the width and height of some lines of text on a sheet."""
    lines = [sum(_word(word).width for word in line.split(" ")) for line in text.splitlines()]
    return max(lines, default=0), LINE * len(lines)


def titled(row: Row) -> list[tuple[str, Picture]]:
    """List a row's titles and pictures."""
    return list(row.items() if isinstance(row, Mapping) else row)


def with_zoom(picture: Picture, height: int) -> tuple[Image.Image, int]:
    """Return a picture in 8 bits, and the whole number that magnifies it to near ``height``."""
    if isinstance(picture, Image.Image):  # A diagram is drawn at the size it is meant to have.
        return picture, 1
    return Image.fromarray(as_bytes(picture)), max(height // len(picture), 1)


def _panel(picture: Picture, height: int) -> Image.Image:
    image, zoom = with_zoom(picture, height)
    return image.resize((image.width * zoom, image.height * zoom), Image.Resampling.NEAREST)


def sheet(*rows: Row, caption: str = "", height: int = 256) -> Image.Image:
    """Draw rows of titled pictures on white, with black as 0 and white as 1 in every one.

    Each picture is magnified by a whole number to near ``height``, so pixels stay square.
    """
    table = [[(title, _panel(array, height)) for title, array in titled(row)] for row in rows]
    widths = np.zeros(max(map(len, table)), int)
    for row in table:
        needed = [max(panel.width, text_size(title)[0]) + GAP for title, panel in row]
        widths[: len(row)] = np.maximum(widths[: len(row)], needed)
    lefts = (GAP + np.cumsum([0, *widths])).tolist()
    heads = [max(text_size(title)[1] for title, _ in row) for row in table]
    heights = [
        head + max(panel.height for _, panel in row) + GAP for head, row in zip(heads, table)
    ]
    tops = (GAP + np.cumsum([0, *heights])).tolist()
    grey = all(panel.mode in ("L", "LA") for row in table for _, panel in row)
    size = (max(lefts[-1], text_size(caption)[0] + 2 * GAP), tops[-1] + text_size(caption)[1] + 2)
    page = Image.new("L" if grey else "RGB", size, "white")
    for row, top, head in zip(table, tops, heads):
        for (title, panel), left in zip(row, lefts):
            _write(page, title, left, top)
            page.paste(panel, (left, top + head), panel if panel.mode.endswith("A") else None)
    _write(page, caption, GAP, tops[-1])
    return page
