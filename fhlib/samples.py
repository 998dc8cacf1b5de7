"""Small photos to try things on. None needs a download."""

import numpy as np
from matplotlib import cbook
from PIL import Image
from skimage import data

from .faces import load_faces
from .geometry import affine_between, eye_distance, move, pixel_grid, rescale, warp
from .images import Array, as_bytes, as_float
from .photos import read_photo
from .resample import downsample


def _reduced(photo: Array, factor: int) -> Array:
    return as_float(np.asarray(Image.fromarray(photo).reduce(factor)))


def astronaut(shrink: int = 4) -> Array:
    """NASA's portrait of Eileen Collins (public domain), the top of it, ``shrink`` times smaller."""
    return _reduced(data.astronaut()[:288, 80:368], shrink)


def grace_hopper(shrink: int = 8) -> Array:
    """The US Navy's portrait of Grace Hopper (public domain), ``shrink`` times smaller."""
    path = str(cbook.get_sample_data("grace_hopper.jpg", asfileobj=False))
    return _reduced(as_bytes(read_photo(path))[:512], shrink)


def group_picture(*, seed: int = 0) -> tuple[Array, Array, Array]:
    """Compose a picture of ORL's five test people, each at a known size and tilt.

    Returns the small picture, the true one at four times its size, and the landmarks
    (5, 3, 2) in the small picture's pixels.
    """
    rng = np.random.default_rng(seed)
    people = {p.person: p for p in reversed(load_faces("orl").portraits) if p.is_test}
    canvas, placed = np.full((176, 608), 0.22, np.float32), []
    for place, name in enumerate(sorted(people)):
        grey, landmarks = people[name].grey(), people[name].landmarks
        centre = np.array([72 + 116 * place, 96]) + rng.uniform(-8, 8, 2)
        zoom = rng.uniform(31, 41) / eye_distance(landmarks)
        target = move(landmarks, centre - landmarks.mean(axis=0), rng.uniform(-0.12, 0.12), zoom)
        # Fade each photo out towards its corners, so that its rectangle does not show.
        radius = np.sum(
            (2 * pixel_grid(grey.shape) / np.subtract(grey.shape[::-1], 1) - 1) ** 4, axis=1
        )
        opacity = np.clip(3 * (1 - radius), 0, 1).reshape(grey.shape)
        affine = affine_between(target, landmarks)
        canvas += warp(opacity, affine, canvas.shape) * (warp(grey, affine, canvas.shape) - canvas)
        placed.append(target)
    truth = as_float(as_bytes(canvas))
    return downsample(truth), truth, rescale(placed, 1 / 4)
