"""A learned face finder: a quick scan proposes landmarks, and a closer look judges and corrects them.

Both are small convolutional networks. The scan runs over a pyramid of halved photos, and answers
for faces whose eyes are about 4.5 to 11 pixels apart, at any tilt. The closer look sees one
proposal at a time, turned upright and at one size, so it has far less to learn.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
from PIL import Image
from scipy import ndimage
from scipy.spatial import KDTree

from .._threads import one_thread, thread_pool
from ..geometry import eye_distance, mirror, move, pixel_grid, rescale, transform
from ..images import Array
from ..network.layers import Weights, layer, relu
from ..patches import fold, unfold

STRIDE = 4
"""The scan answers once for each block of this many pixels each way."""
REACH = 8
"""The scan gives landmarks as offsets from a block's centre, in units of this many pixels."""
LEAST_EYES, USUAL_EYES = 4.5, 8
TILE, RIM = 384, 32  # Tiles keep the work in the processor's cache. The rim is what a block sees.
BATCH = 8
CROP_SHAPE, CROP_EYES = (48, 40), 12
CROP_LANDMARKS = np.array([[13.5, 19], [25.5, 19], [19.5, 31.5]])
"""Where the closer look expects the eyes and the mouth."""
PROPOSED, PLAUSIBLE = -2.75, -2.5
"""The log odds that a face needs from the scan, and from a first closer look."""
BARS = (PLAUSIBLE, -0.5, 1.5, 4.25)
"""What it needs from each look in turn. The last was chosen on the CMU photos."""


def even_out(grey: Array) -> Array:
    """Remove brightness and contrast within 15×15 pixels, so that shadow and sun look alike."""
    tones = np.sqrt(np.maximum(grey, 0) + np.float32(0.01))  # Opens the shadows.
    tones -= ndimage.uniform_filter(tones, 15, axes=(-2, -1))
    variance = ndimage.uniform_filter(tones * tones, 15, axes=(-2, -1))
    return tones / np.sqrt(variance + np.float32(0.012**2))


def _block(weights: Weights, name: str, features: Array) -> Array:
    return features + layer(weights, f"{name}b", relu(layer(weights, f"{name}a", features)))


def scan(weights: Weights, evened: Array) -> Array:
    """Map (..., rows, cols) to (..., rows / 4, cols / 4, 7): log odds, then three (x, y) offsets."""
    features = relu(layer(weights, "scan1", fold(evened[..., None], STRIDE)))
    features = relu(layer(weights, "scan2", features))
    features = layer(weights, "scan3", fold(features, 2))
    features = _block(weights, "scan5", _block(weights, "scan4", features))
    return unfold(layer(weights, "scan6", relu(features)), 2)


def look(weights: Weights, views: Array) -> Array:
    """Map (n, 48, 40, 2) :func:`views_of` crops to (n, 7): log odds, then three (x, y) moves."""
    features = relu(layer(weights, "look1", fold(views, 2)))
    features = relu(layer(weights, "look2", features))
    features = _block(weights, "look4", layer(weights, "look3", fold(features, 2)))
    features = _block(weights, "look6", layer(weights, "look5", fold(relu(features), 2)))
    whole = relu(features).reshape(len(views), 1, 1, -1)
    return layer(weights, "look8", relu(layer(weights, "look7", whole)))[:, 0, 0]


def views_of(crops: Array) -> Array:
    """Show each crop twice: evened out, and with only its overall light and contrast removed."""
    middle = crops[:, 12:40, 8:32]
    mean, spread = (measure(middle, axis=(1, 2), keepdims=True) for measure in (np.mean, np.std))
    return np.stack([even_out(crops), np.tanh((crops - mean) / (2 * spread + 0.01))], axis=-1)


def pyramid(grey: Array) -> list[Array]:
    """Return a photo, and its halvings for as long as one could hold a face."""
    levels = [grey]
    while min(levels[-1].shape) >= 20:
        levels.append(np.asarray(Image.fromarray(levels[-1]).reduce(2)))
    return levels


def placements(landmarks: Array) -> Array:
    """Return the shift, turn and zoom (n, 2, 3) that best takes the crop onto each face (n, 3, 2)."""
    crop, face = CROP_LANDMARKS @ [1, 1j], landmarks @ [1, 1j]  # (x, y) as x + iy
    spokes = crop - crop.mean()
    turn = face @ spokes.conj() / np.sum(abs(spokes) ** 2)
    columns = np.stack([turn, 1j * turn, face.mean(axis=-1) - turn * crop.mean()], axis=-1)
    return np.stack([columns.real, columns.imag], axis=-2)


def size_of(landmarks: Array) -> Array:
    """Return the eye distance that each face (n, 3, 2) would have if it looked at the camera."""
    return CROP_EYES * np.linalg.norm(placements(landmarks)[..., 0], axis=-1)


def crops_of(levels: list[Array], landmarks: Array) -> Array:
    """Cut each face out upright, from the level at which its eyes are 9 to 18 pixels apart."""
    depths = np.log2(size_of(landmarks) / 9 + 1e-9).clip(0, len(levels) - 1).astype(int)
    points = transform(placements(landmarks), pixel_grid(CROP_SHAPE))
    crops = np.empty(points.shape[:2], np.float32)
    for depth in np.unique(depths):
        x, y = np.moveaxis(rescale(points[depths == depth], 0.5**depth), -1, 0)
        crops[depths == depth] = ndimage.map_coordinates(
            levels[depth], [y, x], order=1, mode="nearest"
        )
    return crops.reshape(-1, *CROP_SHAPE)


def peaks(answers: Array, least: float) -> tuple[Array, Array]:
    """Return the log odds and the landmarks where a scan's odds peak above ``least``."""
    odds = answers[..., 0]
    rows, cols = np.nonzero((odds > least) & (odds == ndimage.maximum_filter(odds, 3)))
    centres = rescale(np.column_stack([cols, rows]), STRIDE)
    return odds[rows, cols], centres[:, None] + REACH * answers[rows, cols, 1:].reshape(-1, 3, 2)


def with_other_tilts(odds: Array, landmarks: Array) -> Array:
    """Add guesses, since the scan is surer of where a head is than of how it lies.

    A place is also tried upright, unless that is nearly its guess, and a likely one on each side.
    """
    usual = CROP_LANDMARKS - CROP_LANDMARKS.mean(axis=0)
    upright, *sideways = move(usual, angle=np.radians([0, -90, 90]), zoom=USUAL_EYES / CROP_EYES)
    centres = landmarks.mean(axis=1, keepdims=True)
    likely = centres[odds > PROPOSED / 2]
    centres = centres[np.abs(landmarks - centres - upright).max(axis=(1, 2), initial=0) > 2]
    return np.concatenate([landmarks, centres + upright, *(likely + side for side in sideways)])


def face_shaped(landmarks: Array) -> Array:
    """Tell which landmarks (n, 3, 2) have the mouth well below the eyes, as a face does."""
    return np.linalg.det(landmarks[:, 1:] - landmarks[:, :1]) > 0.4 * eye_distance(landmarks) ** 2


def distinct(odds: Array, landmarks: Array) -> Array:
    """Return the indices of the faces, surest first, that do not lie on a surer one."""
    centres, sizes = landmarks.mean(axis=1), size_of(landmarks)
    tree, covered, kept = KDTree(centres), np.zeros(len(odds), bool), []
    taken = np.zeros(len(odds), bool)
    for index in np.argsort(-odds, kind="stable"):
        near = tree.query_ball_point(centres[index], sizes[index])
        if not covered[index] and not taken[near].any():
            kept.append(index)
            covered[near] = taken[index] = True
    return np.array(kept, int)


@dataclass(frozen=True, repr=False)
class Finder:
    """The weights of the scan and of the closer look."""

    weights: Weights

    def _propose(self, level: Array, depth: int, top: int, left: int) -> Array:
        """Scan one tile of one level, and return landmarks (n, 3, 2) in the photo's pixels."""
        corner = np.maximum([left - RIM, top - RIM], 0)
        tile = level[corner[1] : top + TILE + RIM, corner[0] : left + TILE + RIM]
        tile = np.pad(tile, [(0, -size % (2 * STRIDE)) for size in tile.shape], "edge")
        landmarks = with_other_tilts(*peaks(scan(self.weights, even_out(tile)), PROPOSED)) + corner
        # A face in the rim belongs to the next tile. The slack keeps one that lies on the border.
        within = np.abs(landmarks.mean(axis=1) - [left, top] - TILE / 2) < TILE / 2 + STRIDE
        return rescale(landmarks[within.all(axis=1)], 2**depth)

    def look_closely(
        self, levels: list[Array], landmarks: Array, *, both_ways: bool = True
    ) -> tuple[Array, Array]:
        """Judge rough landmarks (n, 3, 2), and return their log odds and better landmarks.

        ``both_ways`` averages the answer with that for the mirror image, which errs differently.
        """
        views = views_of(crops_of(levels, landmarks))
        answers = look(self.weights, views)
        odds, points = answers[:, 0], CROP_LANDMARKS + answers[:, 1:].reshape(-1, 3, 2)
        if both_ways:
            answers = look(self.weights, views[:, :, ::-1])
            mirrored = mirror(CROP_LANDMARKS + answers[:, 1:].reshape(-1, 3, 2), CROP_SHAPE[1])
            odds, points = (odds + answers[:, 0]) / 2, (points + mirrored) / 2
        return odds, transform(placements(landmarks), points)

    def settle(self, levels: list[Array], landmarks: Array) -> tuple[Array, Array]:
        """Average looks from nearer and farther. A true face holds up, and a chance likeness fades."""
        centres = landmarks.mean(axis=1, keepdims=True)
        views = [centres + zoom * (landmarks - centres) for zoom in (0.88, 1, 1.12)]
        odds, points = zip(*(self.look_closely(levels, view) for view in views))
        return np.mean(odds, axis=0), np.mean(points, axis=0)

    def near(self, levels: list[Array], guess: Array) -> Array:
        """Return the landmarks of the face that a user marked roughly, or the guess if none shows."""
        angles, zooms = np.meshgrid(np.radians([0, -35, 35, -90, 90]), [0.8, 1, 1.25])
        landmarks = move(guess, angle=angles.ravel(), zoom=zooms.ravel())
        with one_thread():
            for _ in range(4):
                odds, landmarks = self.look_closely(levels, landmarks)
        strayed = np.linalg.norm((landmarks - guess).mean(axis=1), axis=1) > size_of(guess)
        odds[strayed | ~face_shaped(landmarks)] = -np.inf
        return landmarks[odds.argmax()] if odds.max() > PLAUSIBLE else guess

    def __call__(self, levels: list[Array], *, least_eyes: float = 0) -> tuple[Array, Array]:
        """Return the log odds (n,) and landmarks (n, 3, 2) of the faces in a :func:`pyramid`.

        Levels that could only hold faces with eyes nearer than ``least_eyes`` are passed over.
        """
        tiles = [
            (level, depth, top, left)
            for depth, level in enumerate(levels)
            if 2 ** (depth + 1) * LEAST_EYES > least_eyes
            for top, left in product(*(range(0, size, TILE) for size in level.shape))
        ]
        with thread_pool() as pool:
            landmarks = np.concatenate(
                [np.empty((0, 3, 2)), *pool.map(self._propose, *zip(*tiles))]
            )
            # Each look centres a face better for the next, and leaves fewer to look at.
            glance = partial(self.look_closely, both_ways=False)
            judges: list[Callable[..., tuple[Array, Array]]]
            judges = [glance, glance, self.look_closely, self.settle]
            for judge, least in zip(judges, BARS):
                if len(landmarks) == 0:
                    return np.empty(0), landmarks
                batches = np.array_split(landmarks, -(-len(landmarks) // BATCH))
                looked = pool.map(partial(judge, levels), batches)
                odds, landmarks = map(np.concatenate, zip(*looked))
                kept = np.flatnonzero((odds > least) & face_shaped(landmarks))
                kept = kept[distinct(odds[kept], landmarks[kept])]
                odds, landmarks = odds[kept], landmarks[kept]
        return odds, landmarks
