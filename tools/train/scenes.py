"""Made-up photos, with heads of every size and tilt in known places, to train the finder."""

from collections import deque
from collections.abc import Iterator

import numpy as np
from backgrounds import Photos, mosaic, new_background, object_photos, random_view
from heads import EYES, Head, decoy, heads
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFilter

from fhlib.geometry import affine_between, corners, mirror, move, pixel_grid, rescale, transform
from fhlib.images import Array, as_bytes, as_float
from fhlib.training_pairs.cameras import compress

SIDE = 160
"""A scene is drawn this wide, with eyes 8.4 to 22 pixels apart."""
ACROSS = 6
"""A training photo is a mosaic of this many scenes each way."""
Scene = tuple[Image.Image, Array]


def _placed(head: Head, centre: Array, rng: Generator) -> Array:
    """Return a head's landmarks at a random size and tilt."""
    eyes = np.exp(rng.uniform(np.log(8.4), np.log(22)))
    quarter_turns = rng.choice([0, 1, -1, 2], p=[0.77, 0.1, 0.1, 0.03])
    lean = rng.normal(0, 0.15) if rng.random() < 0.6 else rng.uniform(-0.87, 0.87)
    tilt = quarter_turns * np.pi / 2 + lean
    return move(head.landmarks, centre - head.landmarks.mean(axis=0), tilt, eyes / EYES)


def _paste(scene: Image.Image, head: Head, target: Array, rng: Generator) -> None:
    """Paste a head, lighter or darker, so that its landmarks land on the target."""
    reached = transform(affine_between(head.landmarks, target), corners(head.picture.shape))
    corner = np.floor(reached.min(axis=0)).clip(0).astype(int)
    size = tuple(np.ceil(reached.max(axis=0)).clip(0, SIDE).astype(int) - corner)
    # Pillow counts from the first pixel's corner, not from its centre.
    affine = affine_between(target - corner + 0.5, head.landmarks + 0.5).ravel().tolist()
    gain = rng.uniform(0.3, 0.7) if rng.random() < 0.15 else rng.uniform(0.7, 1.45)
    tones = as_bytes(gain * np.linspace(0, 1, 256)[None] ** np.exp(rng.normal(0, 0.25)))[0]
    picture = Image.fromarray(tones.take(head.picture))
    picture = picture.transform(size, Image.Transform.AFFINE, affine, Image.Resampling.BICUBIC)
    opacity = Image.fromarray(head.opacity).transform(size, Image.Transform.AFFINE, affine)
    scene.paste(picture, tuple(corner), opacity)


def _scratch(scene: Image.Image, near: Array, rng: Generator) -> None:
    """Draw a line, usually a pale one, that passes near a point."""
    middle, reach = rng.normal(near, 4), rng.normal(0, 30, 2)
    points = np.array([middle - reach, middle, middle + reach + rng.normal(0, 5, 2)])
    grey = rng.integers(190, 256) if rng.random() < 0.75 else rng.integers(60)
    ImageDraw.Draw(scene).line(points.ravel().tolist(), int(grey), int(rng.integers(1, 5)))


def _draw(background: Image.Image, people: list[Head], decoys: list[Head], rng: Generator) -> Scene:
    """Paste the decoys, and as many of the people as there is room for."""
    view = random_view(background, SIDE, rng, rng.uniform(0.6, 1.8))
    contrast = min(rng.uniform(0, 3), 1)
    scene = Image.fromarray(as_bytes(view * contrast + (1 - contrast) * rng.random()))
    centres = rng.uniform(10, SIDE - 10, (len(decoys) + len(people), 2))
    for head, centre in zip(decoys, centres):
        _paste(scene, head, _placed(head, centre, rng), rng)
    faces: list[Array] = []
    for head, centre in zip(people, sorted(centres[len(decoys) :], key=lambda xy: xy[1])):
        target = _placed(head, centre, rng)
        room = 2.7 * np.linalg.norm(target[2] - target[:2].mean(axis=0)) + 8
        if all(np.linalg.norm(centre - other.mean(axis=0)) > room for other in faces):
            _paste(scene, head, target, rng)
            faces.append(target)
    for centre in centres[rng.random(len(centres)) < 0.07]:
        _scratch(scene, centre, rng)
    return scene, np.reshape(faces, (-1, 3, 2))


def scenes(portraits: Photos, close_ups: Photos, rng: Generator) -> Iterator[Scene]:
    """Yield scenes for ever, each with its (faces, 3, 2) landmarks.

    Heads, decoys and backgrounds are slow to make, so each is kept and used several times.
    """
    objects, new_heads = object_photos(), heads(portraits, close_ups, rng)
    backgrounds: deque[Image.Image] = deque(maxlen=1500)
    people: deque[Head] = deque(maxlen=4000)
    decoys: deque[Head] = deque(maxlen=2000)

    def some(stock: deque[Head], most: int) -> list[Head]:
        return [stock[i] for i in rng.integers(len(stock), size=rng.integers(most + 1))]

    while True:
        if rng.random() < max(0.015, 8 / (8 + len(backgrounds) ** 2)):
            backgrounds.append(new_background(objects, portraits, close_ups, rng))
        background = backgrounds[rng.integers(len(backgrounds))]
        if rng.random() < 0.6 or not people:
            people.append(next(new_heads))
        if rng.random() < 0.25 or not decoys:
            decoys.append(decoy(people[-1], background, rng))
        yield _draw(background, some(people, 6), some(decoys, 2), rng)


def _photograph(scene: Image.Image, rng: Generator) -> Array:
    """Add some of the faults of a lens, a print, a sensor and a file."""
    if rng.random() < 0.35:
        scene = scene.filter(ImageFilter.GaussianBlur(rng.uniform(0.3, 0.012 * scene.width)))
    if rng.random() < 0.2:
        radius, percent = rng.uniform(0.6, 2), int(rng.integers(30, 180))
        scene = scene.filter(ImageFilter.UnsharpMask(radius, percent, 0))
    picture = as_float(np.asarray(scene))
    if rng.random() < 0.09:  # A halftone screen.
        y, x = np.ogrid[: scene.height, : scene.width]
        one, other = rng.uniform(1, 2.4, 2)
        phases = np.array([one * x + other * y, other * x - one * y], np.float32)
        picture = picture + rng.uniform(0.01, 0.1) * np.cos(phases).sum(axis=0)
    if rng.random() < 0.4:  # Dim, or faded.
        contrast = rng.uniform(0.25, 1)
        picture = picture * contrast + (1 - contrast) * rng.random() ** 3
    if rng.random() < 0.45:
        noise = rng.standard_normal(picture.shape, np.float32)
        picture = picture + noise * picture.std() * rng.uniform(0, 0.45) ** 2
    picture = as_bytes(picture)
    if rng.random() < 0.06:  # The few greys of an old GIF.
        spacing = int(rng.integers(6, 24))
        picture = picture // spacing * spacing
    return compress(picture, int(rng.integers(25, 96))) if rng.random() < 0.4 else picture


def training_photo(stock: deque[Scene], shrink: int, rng: Generator) -> tuple[Array, Array]:
    """Shrink some scenes, photograph each with its own camera, and join them, with landmarks."""
    pictures, faces = [], []
    for place in pixel_grid((ACROSS, ACROSS)):
        scene, landmarks = stock[rng.integers(len(stock))]
        if rng.random() < 0.5:
            scene = scene.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
            landmarks = mirror(landmarks, SIDE)
        pictures.append(_photograph(scene.reduce(shrink), rng))
        faces.append(rescale(landmarks + SIDE * place, 1 / shrink))
    return as_float(mosaic(pictures)), np.concatenate(faces)
