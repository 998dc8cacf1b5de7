"""Estimating how much detail a face really holds, whatever its number of pixels.

Blur and earlier enlargement take energy out of the finest frequency bands. Grain and print add
energy that is even over the face, where true detail gathers at edges. A small regression reads
both from the statistics of each band.
"""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from ..geometry import eye_distance
from ..images import Array
from ..network.layers import relu
from ..resample import blur

MOST_EYES = 72
"""A larger face is shrunk to this eye distance first. Finer detail is beyond every method."""
SIGMAS = (0.5, 0.7, 1, 1.4, 2, 2.8, 4, 5.6)
QUANTILES = (0.2, 0.5, 0.9, 0.99)
LEAST_FACTOR = 1.4
"""A face is soft if it has this many times the pixels, each way, that its detail needs."""
SMALL_EYES, LEAST_FACTOR_IF_SMALL = 24, 1.7
"""A small face is enhanced either way, and loses much if it is shrunk by mistake."""


def inner_square(grey: Array, landmarks: Array) -> Array:
    """Cut out the eyes, nose and mouth, shrunk if the eyes are over ``MOST_EYES`` apart."""
    eyes, centre = float(eye_distance(landmarks)), landmarks.mean(axis=0)
    size = np.array(grey.shape[::-1])
    left, top = start = np.clip(np.rint(centre - 0.85 * eyes), 0, size - 1).astype(int)
    right, bottom = np.clip(np.rint(centre + 0.85 * eyes) + 1, start + 1, size).astype(int)
    square = Image.fromarray(grey[top:bottom, left:right].astype(np.float32))
    shrunk = np.ceil(np.multiply(square.size, min(MOST_EYES / eyes, 1))).astype(int)
    return np.asarray(square.resize(tuple(shrunk), Image.Resampling.LANCZOS))


def band_statistics(grey: Array, landmarks: Array) -> Array:
    """Return the logs of a face's size, of its contrast, and of quantiles of its frequency bands."""
    square = inner_square(grey, landmarks)
    contrast = square.std() + 0.01
    blurs = np.array([square, *(blur(square, sigma) for sigma in SIGMAS)])
    bands = np.abs(np.diff(blurs, axis=0)).reshape(len(SIGMAS), -1)
    levels = (np.quantile(bands, QUANTILES, axis=1).ravel() + 1e-4) / contrast
    return np.log([min(float(eye_distance(landmarks)), MOST_EYES), contrast, *levels])


@dataclass(frozen=True, repr=False)
class Sharpness:
    """A regression with one hidden layer, from :func:`band_statistics` to the log of the softness."""

    mean: Array
    hidden: Array
    hidden_bias: Array
    output: Array
    output_bias: Array

    def factor(self, grey: Array, landmarks: Array) -> float:
        """Estimate how many times smaller the :func:`inner_square` could be, and lose nothing."""
        features = band_statistics(grey, landmarks) - self.mean
        hidden = relu(features @ self.hidden + self.hidden_bias)
        return float(np.exp(hidden @ self.output + self.output_bias).item())

    def resolution(self, grey: Array, landmarks: Array) -> float | None:
        """Return the eye distance at which a soft face would look sharp, or None for a sharp face."""
        factor = self.factor(grey, landmarks)
        eyes = min(float(eye_distance(landmarks)), MOST_EYES)
        least = LEAST_FACTOR if eyes > SMALL_EYES else LEAST_FACTOR_IF_SMALL
        return eyes / factor if factor > least else None
