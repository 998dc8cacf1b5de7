"""Pictures without a face, for the finder to learn what to pass over."""

from collections.abc import Sequence
from string import ascii_letters, digits

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

from ..images import Array, as_bytes, as_float
from .appearance import Frame, blend, step

SIDE = 384


def random_view(picture: Image.Image, side: int, rng: Generator, zoom: float = 1) -> Array:
    """Cut a square from anywhere in a picture, turned, stretched and perhaps mirrored."""
    angle = rng.integers(4) * np.pi / 2 + rng.uniform(-0.8, 0.8) * (rng.random() < 0.5)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear = turn * np.exp(rng.normal(0, 0.15, 2)) * [rng.choice([-1, 1]), 1] / zoom
    reach = np.abs(linear).sum(axis=1) * side / 2
    linear *= min(1, *(np.divide(picture.size, 2) / reach))  # Stay inside the picture.
    reach = np.abs(linear).sum(axis=1) * side / 2
    centre = reach + rng.random(2) * (picture.size - 2 * reach)
    affine = np.column_stack([linear, centre - linear.sum(axis=1) * side / 2])
    view = picture.transform((side, side), Image.AFFINE, affine.ravel().tolist(), Image.BILINEAR)  # type: ignore[attr-defined]
    return as_float(np.asarray(view))


def _clouds(rng: Generator, cells: int) -> Array:
    """Return smooth noise of spread near 1, with about ``cells`` bumps each way."""
    coarse = Image.fromarray(rng.standard_normal((cells, cells), np.float32))
    return np.asarray(coarse.resize((SIDE, SIDE), Image.Resampling.BICUBIC))


def _leaves(rng: Generator) -> Array:
    """Drop ever smaller shapes on each other. This "dead leaves" model has a photo's statistics."""
    page = Image.new("L", (SIDE, SIDE), int(rng.integers(256)))
    pen, kinds = ImageDraw.Draw(page), rng.dirichlet([0.6] * 5)
    for size in np.sort(rng.uniform(2, 6) / rng.uniform(0.001, 1, rng.integers(200, 1500)) ** 0.6)[
        ::-1
    ]:
        centre, grey, kind = rng.uniform(0, SIDE, 2), int(rng.integers(256)), rng.choice(5, p=kinds)
        half = size * np.exp(rng.normal(0, 0.4, 2))
        if kind < 2:
            (pen.ellipse, pen.rectangle)[kind]([*(centre - half), *(centre + half)], grey)
        elif kind == 4:
            start, thickness = rng.uniform(0, 360), int(rng.integers(1, 4))
            end = start + rng.uniform(90, 500)
            pen.arc([*(centre - half), *(centre + half)], start, end, grey, thickness)
        elif kind == 2:
            pen.polygon(rng.normal(centre, size, (4, 2)).ravel().tolist(), grey)
        else:
            pen.line(
                rng.normal(centre, 3 * size, (3, 2)).ravel().tolist(), grey, int(rng.integers(1, 5))
            )
    return as_float(np.asarray(page)) * (0.8 + 0.15 * _clouds(rng, int(rng.integers(4, 40))))


def _print(rng: Generator) -> Array:
    """Set lines of random letters and numbers."""
    page, top = Image.new("L", (SIDE, SIDE), 255), 0
    size = int(np.exp(rng.uniform(2.2, 4.2)))
    font, signs = (
        ImageFont.load_default(size),
        list(ascii_letters + 2 * digits + "OOoo()-=.,      "),
    )
    while top < SIDE:
        line = "".join(rng.choice(signs, 3 * SIDE // size))
        ImageDraw.Draw(page).text(
            (0, top), line, 0, font, stroke_width=int(rng.integers(size // 16 + 1))
        )
        top += int(size * rng.uniform(0.8, 1.4))
    return as_float(np.asarray(page))


def _foliage(rng: Generator) -> Array:
    """Add up noise of every size."""
    slope = rng.uniform(0, 0.8)
    noise = sum(_clouds(rng, cells) / cells**slope for cells in (6, 12, 24, 48, 96, 192))
    return step(noise / np.std(noise), rng.uniform(0.5, 3))


def without_face(photo: Array, landmarks: Array, rng: Generator) -> Array:
    """Keep a portrait's hair, ears, clothes and ground, and paint its face over."""
    frame = Frame.of(photo.shape, landmarks)
    filling = as_float(np.roll(photo, rng.choice([-1, 1]) * len(photo) * 2 // 5, axis=0))
    away = frame.oval(0, 0.4, 1.05, 1.15, 0.2)
    filling = blend(filling, 0.4, np.roll(away, len(photo) * 2 // 5, axis=0))
    filling = blend(filling, 0.4, np.roll(away, -(len(photo) * 2 // 5), axis=0))
    return blend(as_float(photo), filling, away)


def new_ground(
    things: Sequence[Image.Image], portraits: Sequence[tuple[Array, Array]], rng: Generator
) -> Image.Image:
    """Make a collage of photos of things, parts of portraits, shapes, print and noise."""

    def piece() -> Array:
        kind = rng.choice(5, p=[0.38, 0.2, 0.2, 0.12, 0.1])
        if kind == 0:
            return random_view(
                things[int(rng.integers(len(things)))], SIDE, rng, rng.uniform(0.7, 1.5)
            )
        if kind == 1:
            side = int(rng.choice([64, 96, 128, 192]))
            chosen = [portraits[i] for i in rng.integers(len(portraits), size=4)]
            parts = [
                Image.fromarray(as_bytes(without_face(photo, marks, rng)))
                for photo, marks in chosen
            ]
            count = SIDE // side
            views = [random_view(parts[i % 4], side, rng, 0.6) for i in range(count**2)]
            return np.reshape(views, (count, count, side, side)).swapaxes(1, 2).reshape(SIDE, SIDE)
        return (_leaves, _print, _foliage)[kind - 2](rng)

    ground = piece()
    for _ in range(rng.integers(3)):
        ground = blend(
            ground, piece(), step(_clouds(rng, int(rng.integers(4, 20))), rng.uniform(0.03, 0.5))
        )
    if rng.random() < 0.4:  # Crumple it, like cloth.
        cells = int(rng.integers(6, 24))
        moves = np.array([_clouds(rng, cells), _clouds(rng, cells)]) * rng.uniform(40, 130) / cells
        ground = ndimage.map_coordinates(
            ground, np.indices(ground.shape) + moves, order=1, mode="reflect"
        )
    if rng.random() < 0.25:  # Symmetry makes almost anything look like a face.
        width = int(rng.choice([24, 32, 48, 64]))
        strips = ground.reshape(SIDE, -1, 2, width)[:, :, 0]
        ground = np.stack([strips, strips[..., ::-1]], axis=2).reshape(SIDE, SIDE)
    return Image.fromarray(as_bytes(1 - ground if rng.random() < 0.3 else ground))
