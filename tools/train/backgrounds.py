"""Pictures without a face, from which the finder learns what to reject."""

from collections.abc import Sequence
from string import ascii_letters, digits

import numpy as np
from appearance import Frame, blend, step
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage
from skimage import data
from sklearn.datasets import load_sample_images

from fhlib.geometry import eye_distance
from fhlib.images import Array, as_bytes, as_float

Photos = Sequence[tuple[Array, Array]]
"""8-bit grey photos, each with its landmarks."""
SIDE = 384
OBJECTS = "brick cat coffee coins grass gravel hubble_deep_field immunohistochemistry moon page rocket text"


def object_photos() -> list[Image.Image]:
    """Return the photos without a face that come with our dependencies, the richest repeated."""
    photos = [getattr(data, name)() for name in OBJECTS.split()]
    photos += [data.stereo_motorcycle()[0]] * 3 + [data.camera()[210:]]
    photos += load_sample_images().images * 2
    return [Image.fromarray(photo).convert("L") for photo in photos]


def random_view(picture: Image.Image, side: int, rng: Generator, zoom: float = 1) -> Array:
    """Cut a square from anywhere in a picture, turned, stretched and perhaps mirrored."""
    angle = rng.integers(4) * np.pi / 2 + rng.uniform(-0.8, 0.8) * (rng.random() < 0.5)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear = turn * np.exp(rng.normal(0, 0.15, 2)) * [rng.choice([-1, 1]), 1] / zoom
    reach = np.abs(linear).sum(axis=1) * side / 2
    linear *= min(1, *(np.divide(picture.size, 2) / reach))  # Stay inside the picture.
    reach = np.abs(linear).sum(axis=1) * side / 2
    centre = reach + rng.random(2) * (picture.size - 2 * reach)
    affine = np.column_stack([linear, centre - linear.sum(axis=1) * side / 2]).ravel().tolist()
    view = picture.transform(
        (side, side), Image.Transform.AFFINE, affine, Image.Resampling.BILINEAR
    )
    return as_float(np.asarray(view))


def mosaic(pictures: Sequence[Array]) -> Array:
    """Lay a square number of square pictures side by side, row by row."""
    count, side = round(len(pictures) ** 0.5), len(pictures[0])
    return np.reshape(pictures, (count, count, side, side)).swapaxes(1, 2).reshape(count * side, -1)


def _smooth_noise(rng: Generator, cells: int) -> Array:
    """Return noise of spread near 1, with about ``cells`` bumps each way."""
    coarse = Image.fromarray(rng.standard_normal((cells, cells), np.float32))
    return np.asarray(coarse.resize((SIDE, SIDE), Image.Resampling.BICUBIC))


def _dead_leaves(rng: Generator) -> Array:
    """Drop ever smaller shapes on each other. This model has the statistics of a photo."""
    page = Image.new("L", (SIDE, SIDE), int(rng.integers(256)))
    pen, count = ImageDraw.Draw(page), rng.integers(200, 1500)
    sizes = rng.uniform(2, 6) / np.sort(rng.uniform(0.001, 1, count)) ** 0.6
    kinds = rng.choice(5, count, p=rng.dirichlet([0.6] * 5))
    for size, kind in zip(sizes, kinds):
        centre, grey = rng.uniform(0, SIDE, 2), int(rng.integers(256))
        half = size * np.exp(rng.normal(0, 0.4, 2))
        box, thickness = [*(centre - half), *(centre + half)], int(rng.integers(1, 5))
        if kind == 0:
            pen.ellipse(box, grey)
        elif kind == 1:
            pen.rectangle(box, grey)
        elif kind == 2:
            pen.polygon(rng.normal(centre, size, (4, 2)).ravel().tolist(), grey)
        elif kind == 3:
            pen.line(rng.normal(centre, 3 * size, (3, 2)).ravel().tolist(), grey, thickness)
        else:
            start = rng.uniform(0, 360)
            pen.arc(box, start, start + rng.uniform(90, 500), grey, thickness)
    return as_float(np.asarray(page)) * (0.8 + 0.15 * _smooth_noise(rng, int(rng.integers(4, 40))))


def _text(rng: Generator) -> Array:
    """Set lines of random letters and numbers."""
    page, top = Image.new("L", (SIDE, SIDE), 255), 0
    size = int(np.exp(rng.uniform(2.2, 4.2)))
    font = ImageFont.load_default(size)
    signs = list(ascii_letters + 2 * digits + "OOoo()-=.,      ")
    while top < SIDE:
        line, boldness = "".join(rng.choice(signs, 3 * SIDE // size)), rng.integers(size // 16 + 1)
        ImageDraw.Draw(page).text((0, top), line, 0, font, stroke_width=int(boldness))
        top += int(size * rng.uniform(0.8, 1.4))
    return as_float(np.asarray(page))


def _fractal_noise(rng: Generator) -> Array:
    """Add up noise of every size, which looks like foliage."""
    slope = rng.uniform(0, 0.8)
    noise = sum(_smooth_noise(rng, cells) / cells**slope for cells in (6, 12, 24, 48, 96, 192))
    return step(noise / np.std(noise), rng.uniform(0.5, 3))


def _without_face(photo: Array, landmarks: Array, rng: Generator) -> Array:
    """Keep a portrait's hair, ears, clothes and background, and paint its face over."""
    face = Frame.of(photo.shape, landmarks).oval(0, 0.4, 1.05, 1.15, 0.2)
    shift = rng.choice([-1, 1]) * len(photo) * 2 // 5
    filling = np.roll(blend(as_float(photo), 0.4, face), shift, axis=0)
    return blend(as_float(photo), filling, face)


def _portrait_parts(portraits: Photos, rng: Generator) -> Array:
    """Tile pieces of portraits whose faces are painted over."""
    side, pictures = int(rng.choice([48, 64, 96, 128])), []
    for index in rng.integers(len(portraits), size=6):
        photo, landmarks = portraits[index]
        picture = Image.fromarray(as_bytes(_without_face(photo, landmarks, rng)))
        pictures.append(picture.reduce(int(rng.integers(1, 3))))
    return mosaic(
        [random_view(pictures[i % 6], side, rng, 0.7) for i in range((SIDE // side) ** 2)]
    )


def _face_parts(close_ups: Photos, rng: Generator) -> Array:
    """Tile pieces of faces that are too small to hold both eyes and the mouth."""
    views = []
    for index in rng.integers(len(close_ups), size=(SIDE // 48) ** 2):
        photo, landmarks = close_ups[index]
        zoom = rng.uniform(48, 70) / float(eye_distance(landmarks))
        views.append(random_view(Image.fromarray(photo), 48, rng, zoom))
    return mosaic(views)


def new_background(
    objects: list[Image.Image], portraits: Photos, close_ups: Photos, rng: Generator
) -> Image.Image:
    """Make a collage of photos of objects, parts of people, shapes, text and noise."""
    makers = [
        lambda: random_view(objects[rng.integers(len(objects))], SIDE, rng, rng.uniform(0.6, 1.5)),
        lambda: _portrait_parts(portraits, rng),
        lambda: _face_parts(close_ups, rng),
        lambda: _dead_leaves(rng),
        lambda: _text(rng),
        lambda: _fractal_noise(rng),
    ]
    kinds = rng.choice(len(makers), rng.integers(1, 4), p=[0.33, 0.22, 0.09, 0.16, 0.1, 0.1])
    picture, *others = (makers[kind]() for kind in kinds)
    for other in others:
        where = step(_smooth_noise(rng, int(rng.integers(4, 20))), rng.uniform(0.03, 0.5))
        picture = blend(picture, other, where)
    if rng.random() < 0.4:  # Crumple it, like cloth.
        cells = int(rng.integers(6, 24))
        moves = np.array([_smooth_noise(rng, cells), _smooth_noise(rng, cells)])
        places = np.indices(picture.shape) + moves * rng.uniform(40, 130) / cells
        picture = ndimage.map_coordinates(picture, places, order=1, mode="reflect")
    if rng.random() < 0.25:  # Symmetry makes almost anything look like a face.
        width = int(rng.choice([24, 32, 48, 64]))
        strips = picture.reshape(SIDE, -1, 2, width)[:, :, 0]
        picture = np.stack([strips, strips[..., ::-1]], axis=2).reshape(SIDE, SIDE)
    return Image.fromarray(as_bytes(1 - picture if rng.random() < 0.3 else picture))
