"""Undoing a zoom that repeated each pixel, which is the one enlargement that can be undone exactly."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..geometry import rescale
from ..images import Array

_FEWEST_RUNS = 16


@dataclass(frozen=True)
class Zoom:
    """How a file's pixels lie on the true ones: each covers ``factor`` of them each way."""

    factor: float = 1
    cut: tuple[float, float] = (0, 0)
    """How many of the file's pixels are missing from the first true column and row."""

    def to_file(self, points: ArrayLike) -> Array:
        """Return where (x, y) points of the true picture lie in the file."""
        return rescale(points, self.factor) - self.cut

    def true_box(self, box: ArrayLike) -> Array:
        """Return an (x, y, width, height) of the file in true pixels."""
        return np.add(box, [*self.cut, 0, 0]) / self.factor


def _repeats(pixels: Array) -> tuple[Array, float, float] | None:
    """If every row is repeated, return the rows to keep, the factor, and the first one's cut."""
    differs = (pixels[1:] != pixels[:-1]).reshape(len(pixels) - 1, pixels[0].size).any(axis=1)
    starts = np.r_[0, np.flatnonzero(differs) + 1]
    runs = np.diff(starts, append=len(pixels))
    whole = runs[1:-1]  # The picture's edges may cut the first and the last.
    if len(whole) < _FEWEST_RUNS or whole.min() < 2:
        return None
    single = whole[whole <= whole.min() + 1]  # At 250%, runs of two and three take turns.
    if len(single) < 0.75 * len(whole):
        return None
    factor = single.mean()
    counts = np.maximum(np.round(runs / factor), 1).astype(int)  # A plain stretch is several rows.
    return np.repeat(starts, counts), factor, counts[0] * factor - runs[0]


def true_pixels(pixels: Array) -> tuple[Array, Zoom]:
    """Undo a zoom that repeated each pixel, as in a screenshot. Any other photo is unchanged."""
    if (down := _repeats(pixels)) and (across := _repeats(pixels.swapaxes(0, 1))):
        (rows, row_factor, top), (cols, col_factor, left) = down, across
        if abs(row_factor / col_factor - 1) < 0.05:
            return pixels[rows][:, cols], Zoom((row_factor + col_factor) / 2, (left, top))
    return pixels, Zoom()
