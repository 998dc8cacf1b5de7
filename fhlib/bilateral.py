"""The bilateral filter that smooths the rim more than the face (Liu et al., §3.5)."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .images import GREY, Array, as_grey, each


def rim_weight(shape: tuple[int, ...]) -> Array:
    """Return 0 at an image's centre, rising to 1 at the ellipse that touches its sides."""
    y, x = (np.linspace(-1, 1, n, dtype=np.float32) for n in shape)
    return np.minimum(np.hypot(y[:, None], x), 1)


def bilateral(
    image: Array,
    *,
    spatial: tuple[float, float] = (0.7, 1.1),
    tonal: tuple[float, float] = (20 * GREY, 40 * GREY),
) -> Array:
    """Average each 5 × 5 window, weighing pixels by nearness in place and in brightness.

    Parameters
    ----------
    image : (..., rows, cols)
        I_H^g + I_H^l: a grey face, or a stack.
    spatial
        The Gaussian's width in pixels, as (at the centre, at the rim).
    tonal
        The same in brightness. A step much higher than this is an edge, and is kept.

    Returns
    -------
    (..., rows, cols)
    """
    if not min(*spatial, *tonal) > 0:
        raise ValueError(f"The filter's widths must be positive, got {spatial} and {tonal}.")
    image = as_grey(image)
    rim = rim_weight(image.shape[-2:])
    place, tone = (-0.5 / (a + (b - a) * rim) ** 2 for a, b in (spatial, tonal))
    steps = np.arange(-2, 3, dtype=np.float32) ** 2
    by_place = np.add.outer(steps, steps).reshape(25, 1, 1) * place

    def smooth(face: Array) -> Array:
        shifted = sliding_window_view(np.pad(face, 2, mode="edge"), face.shape)
        differences = (shifted - face).reshape(25, *face.shape)
        weights = differences**2  # This one array is reused, so that it stays in the cache.
        weights *= tone
        weights += by_place
        np.exp(weights.clip(-40, 0, out=weights), out=weights)  # Less is denormal, and slow.
        return face + np.einsum("nyx,nyx->yx", weights, differences) / weights.sum(axis=0)

    return each(smooth, image)
