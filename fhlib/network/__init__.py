"""A small residual network that knows where on the face each pixel lies.

It runs on the small picture's own pixel grid and predicts, for each pixel, the 4 × 4 block
of detail that bicubic interpolation lacks. ``fhlib.training`` makes its weights.
"""

from dataclasses import dataclass, field

import numpy as np

from .._threads import one_thread
from ..geometry import LOW_TEMPLATE, affine_between, eye_distance, pixel_grid, transform
from ..images import Array, each
from ..patches import fold, unfold
from ..resample import bicubic
from .layers import convolve, relu, sample_map

Corner = tuple[int, int]
"""The row and column of a photo at which a part of it starts."""

TRUST = 0.6
"""The position map's strength when the landmarks were estimated from the small pixels.

An aligned crop gets the map at full strength. The network learns what the difference means:
it commits to an eyelid's place only where that place is known.
"""
PHOTO_FEATURES = 21
"""How many numbers :func:`photo_features` gives for each pixel."""


def template_coordinates(shape: tuple[int, ...], landmarks: Array) -> Array:
    """Return where each pixel falls on the 24×32 template, as (..., rows, cols, 2)."""
    points = transform(affine_between(landmarks, LOW_TEMPLATE), pixel_grid(shape))
    return points.reshape(*landmarks.shape[:-2], *shape, 2)


def tile(block_map: Array, shape: tuple[int, ...], corner: Corner = (0, 0)) -> Array:
    """Repeat an 8×8 map over a picture that starts at ``corner`` of its photo."""
    rows, cols = ((start + np.arange(size)) % 8 for start, size in zip(corner, shape))
    return block_map[rows[:, None], cols]


def standardise(low: Array) -> tuple[Array, Array]:
    """Remove brightness and contrast. Returns the result and the contrast that was removed."""
    contrast = low.std(axis=(-2, -1), keepdims=True) + np.float32(0.01)
    return (low - low.mean(axis=(-2, -1), keepdims=True)) / contrast, contrast


def inner_face(points: Array) -> Array:
    """Weigh template points (..., rows, cols, 2): most at the nose, and nearly 0 past the cheeks."""
    radius_squared = np.sum(((points - [11.5, 17.5]) / [7.5, 8.5]) ** 2, axis=-1)
    weights = np.clip(3 * (1 - radius_squared), 1e-6, 1).astype(np.float32)
    return weights / weights.sum(axis=(-2, -1), keepdims=True)


def standardise_by_face(low: Array, points: Array) -> tuple[Array, Array]:
    """Like :func:`standardise`, but measured on the inner face alone.

    In a photo, a bright wall behind a dark face would otherwise set the contrast, and the face
    would look faint. The factor makes up for the hair and ground that an aligned crop includes.
    """
    weights = inner_face(points)
    centred = low - np.sum(weights * low, axis=(-2, -1), keepdims=True)
    spread = np.sqrt(np.sum(weights * centred**2, axis=(-2, -1), keepdims=True))
    contrast = 1.6 * spread + np.float32(0.01)
    return centred / contrast, contrast


def photo_features(low: Array, landmarks: Array, large: Array | None = None) -> Array:
    """Return what a photo tells beyond its standardised small pixels.

    Parameters
    ----------
    low : (..., rows, cols)
    landmarks : (..., 3, 2)
    large : (..., 4 × rows, 4 × cols)
        For a soft face, the picture that ``low`` was shrunk from. It may hold some true detail.

    Returns
    -------
    (..., rows, cols, 21)
        The 4 × 4 block of what ``large`` has beyond bicubic. Then five numbers that are the same
        at every pixel: 1, the face's brightness, contrast and size, and whether it was shrunk.
    """
    points = template_coordinates(low.shape[-2:], landmarks)
    brightness = np.sum(inner_face(points) * low, axis=(-2, -1), keepdims=True)
    _, contrast = standardise_by_face(low, points)
    size = eye_distance(landmarks)[..., None, None] / eye_distance(LOW_TEMPLATE)
    features = np.zeros((*low.shape, PHOTO_FEATURES), np.float32)
    if large is not None:
        features[..., :16] = fold((4 * (large - bicubic(low)) / contrast)[..., None], 4)
    shrunk = np.any(features, axis=(-3, -2, -1), keepdims=True)[..., 0]
    # The factors bring each number to a spread of about 1.
    of_face: tuple[Array | int, ...]
    of_face = 1, 5 * (brightness - 0.45), 2 * np.log(contrast / 0.18), 2 * np.log(size), shrunk
    for channel, number in enumerate(of_face, 16):
        features[..., channel] = number
    return features


@dataclass(frozen=True)
class Network:
    """The weights, with kernels laid out as (size, size, inputs, outputs)."""

    position_map: Array  # (32, 24, channels)
    block_map: Array  # (8, 8, channels): JPEG's errors depend on a pixel's place in its block.
    first: Array
    first_bias: Array
    blocks: Array  # (blocks, 2, 3, 3, channels, channels)
    block_biases: Array
    last: Array
    last_bias: Array
    photo_weights: Array = field(default_factory=lambda: np.zeros((PHOTO_FEATURES, 1), np.float32))
    """(21, channels), for :func:`photo_features`. A network without them ignores those features."""

    def layers(self, standard: Array, place: Array, corner: Corner = (0, 0)) -> Array:
        """Run the layers on standardised pictures (..., rows, cols). Training runs this too.

        ``place`` is the position map's value at each pixel, (..., rows, cols, channels).
        """
        features = convolve(standard[..., None], self.first, self.first_bias) + place
        features = features + tile(self.block_map, standard.shape[-2:], corner)
        for kernels, biases in zip(self.blocks, self.block_biases):
            hidden = relu(convolve(features, kernels[0], biases[0]))
            features = features + convolve(hidden, kernels[1], biases[1])
        return unfold(convolve(features, self.last, self.last_bias), 4)[..., 0]

    def added_detail(
        self,
        low: Array,
        landmarks: Array | None = None,
        corner: Corner = (0, 0),
        large: Array | None = None,
    ) -> Array:
        """Predict what bicubic lacks, for one grey picture of any size.

        ``landmarks`` are in ``low``'s pixels. Without them it must be an aligned face.
        ``corner`` places JPEG's 8×8 blocks, which are counted from the photo's top left.
        ``large`` is as in :func:`photo_features`.
        """
        if landmarks is None:
            place, (standard, contrast) = self.position_map, standardise(low)
        else:
            points = template_coordinates(low.shape, landmarks)
            place = TRUST * sample_map(self.position_map, points)
            place += photo_features(low, landmarks, large) @ self.photo_weights
            standard, contrast = standardise_by_face(low, points)
        return contrast * self.layers(standard, place, corner)

    def __call__(self, low: Array) -> Array:
        """Enlarge an aligned face, or a stack of them, four times."""
        with one_thread():
            return bicubic(low) + each(self.added_detail, low, threads=2)

    def both_ways(self, low: Array) -> Array:
        """Average the result with that for the mirror image, which errs in other places."""
        return (self(low) + self(low[..., ::-1])[..., ::-1]) / 2
