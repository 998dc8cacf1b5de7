"""Finding boxes that may hold a face, with scikit-image's LBP cascade, as the paper does.

The learned finder, which :func:`fhlib.find_faces` uses by default, is beside it in this package.
"""

from collections.abc import Iterator
from functools import cache
from itertools import product

import numpy as np
from PIL import Image
from scipy.spatial import KDTree
from skimage import data, feature

from .._threads import thread_pool
from ..images import Array

WINDOW = 24
"""The side of the square that the cascade judges."""
LEVEL_RATIO = 1.15
FEWEST_VOTES = 17
RIM = 6  # Windows may hang this far over the photo's edge, for cut and tightly cropped faces.
TILE = 400  # The cascade sums pixels in float32, which is too coarse over a larger area.
IN_BOX = np.array([[-0.19, -0.12], [0.19, -0.12], [0, 0.28]])
"""Where the landmarks lie, on average, from a box's centre and in units of its side."""


@cache
def _cascade() -> "feature.Cascade":  # scikit-image loads it only now, which takes a while.
    return feature.Cascade(data.lbp_frontal_face_cascade_filename())


def _hits(tile: Array, step: int) -> Array:
    """Return the top-left (x, y) of every window that the cascade accepts, at this size only."""
    found = _cascade().detect_multi_scale(
        tile - tile.mean(),
        scale_factor=2,
        step_ratio=step,
        min_size=(WINDOW, WINDOW),
        max_size=(WINDOW + 1, WINDOW + 1),
        min_neighbor_number=0,
        intersection_score_threshold=2,  # No overlap reaches 2, so hits come back ungrouped.
    )
    return np.array([(hit["c"], hit["r"]) for hit in found], float).reshape(-1, 2)


def _view(picture: Image.Image, corner: Array, size: Array, side: float) -> Array:
    """Zoom so that ``side`` pixels fill a window, and cut ``size`` pixels from ``corner``."""
    zoom = WINDOW / side
    last = np.maximum(np.multiply(picture.size, zoom).astype(int), 1)
    start = np.clip(corner, 0, last - 1)
    stop = np.clip(corner + size, start + 1, last)
    box = (*start / zoom, *np.minimum(stop / zoom, picture.size))
    inner = np.asarray(picture.resize(tuple(stop - start), Image.Resampling.BICUBIC, box))
    x, y = (np.arange(n) + shift for n, shift in zip(size, corner - start))
    return inner.take(y, axis=0, mode="clip").take(x, axis=1, mode="clip")


def _boxes(hits: Array, corner: Array, side: float) -> Array:
    """Turn hits in one view of one pyramid level into (centre x, centre y, side) in the photo."""
    centres = (hits + corner + WINDOW / 2) * side / WINDOW - 0.5
    return np.column_stack([centres, np.full(len(hits), side)])


def _group(hits: Array) -> list[Array]:
    """Split hits into groups that show the same face, the best supported first."""
    reach = KDTree(hits[:, :2]).query_ball_point(hits[:, :2], 0.25 * hits[:, 2])
    near = [
        np.array(others)[abs(np.log(hits[others, 2] / side)) < 0.45]
        for others, side in zip(reach, hits[:, 2])
    ]
    free, groups = np.ones(len(hits), bool), []
    for seed in np.argsort([-len(others) for others in near], kind="stable"):
        if free[seed]:
            groups.append(hits[near[seed][free[near[seed]]]])
            free[near[seed]] = False
    return groups


def look_closely(picture: Image.Image, box: Array) -> Array:
    """Scan every pixel and seven sizes around a box, and its mirror image too.

    Returns the mean of the hits as (centre x, centre y, side), and their number.
    """
    reach, hits = 4, []
    for side in box[2] * 1.1 ** np.arange(-3, 4):
        corner = np.rint((box[:2] + 0.5) * WINDOW / side - WINDOW / 2).astype(int) - reach
        view = _view(picture, corner, np.full(2, WINDOW + 2 * reach + 1), side)
        mirrored = _hits(view[:, ::-1], 1) * [-1, 1] + [2 * reach + 1, 0]
        hits.append(_boxes(np.concatenate([_hits(view, 1), mirrored]), corner, side))
    found = np.concatenate(hits)
    return np.append(found.mean(axis=0) if len(found) else box, len(found))


def _tiles(size: tuple[int, int], side: float) -> Iterator[tuple[Array, Array, float]]:
    """Yield the corner, size and window side of each view that covers the image pyramid."""
    while side <= 1.5 * min(size):
        end = np.multiply(size, WINDOW / side).astype(int) + RIM - WINDOW + 1
        for corner in product(range(-RIM, end[0], TILE), range(-RIM, end[1], TILE)):
            yield np.array(corner), np.minimum(end - corner, TILE) + WINDOW, side
        side *= LEVEL_RATIO


def overlaps(box: Array, others: Array) -> Array:
    """Tell which of ``others`` is so close to ``box`` that both must show one face."""
    return np.hypot(*(others[:, :2] - box[:2]).T) < 0.5 * np.maximum(others[:, 2], box[2])


def require_width(smallest: float) -> None:
    """Refuse to look for heads too narrow to hold a face."""
    if not smallest >= 6:
        raise ValueError(f"smallest must be at least 6 pixels, got {smallest}.")


def detect(grey: Array, *, smallest: float = 12) -> Array:
    """Return a row (centre x, centre y, side) for each face in a grey photo, the surest first.

    A sparse scan of an image pyramid proposes places, and a dense scan of each counts its
    votes. ``smallest`` is the least side to look for, in pixels.
    """
    require_width(smallest)
    picture = Image.fromarray(grey)
    # The cascade ignores contrast, so it sees faces in the grain of a blank wall.
    clear = min(0.08, 0.35 * float(grey.std())) + 1e-6

    def scan(tile: tuple[Array, Array, float]) -> Array:
        return _boxes(_hits(_view(picture, *tile), 2), tile[0], tile[2])

    def judge(group: Array) -> Array:
        box = look_closely(picture, group.mean(axis=0))
        corner = np.rint((box[:2] + 0.5) * WINDOW / box[2]).astype(int) - 9
        box[3] *= np.clip(_view(picture, corner, np.full(2, 18), box[2]).std() / clear, 0.25, 1)
        return box

    with thread_pool() as pool:
        hits = np.concatenate([np.empty((0, 3)), *pool.map(scan, _tiles(picture.size, smallest))])
    kept = np.empty((0, 3))
    for box in sorted(map(judge, _group(hits)), key=lambda box: -box[3]):
        if box[3] >= FEWEST_VOTES and not overlaps(box, kept).any():
            kept = np.vstack([kept, box[:3]])
    return kept
