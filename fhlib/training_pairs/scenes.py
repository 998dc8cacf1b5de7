"""Small made-up photos, with heads of every size and tilt in known places, to train the finder."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageFilter
from scipy import ndimage

from ..geometry import affine_between, corners, move, pixel_grid, rescale, transform, warp
from ..images import Array, as_bytes, as_float
from ..resample import blur
from . import appearance
from .appearance import UPRIGHT, Frame
from .cameras import compress
from .grounds import new_ground, random_view

SIDE = 160
"""A scene is drawn this wide. The scan sees it halved."""
HEAD_SHAPE, HEAD_EYES = (104, 80), 18
HEAD_LANDMARKS = HEAD_EYES * UPRIGHT + [39.5, 42]
CHANCES = {
    appearance.darker_skin: 0.2,
    appearance.mane: 0.25,
    appearance.fringe: 0.3,
    appearance.beard: 0.1,
    appearance.dark_lenses: 0.05,
    appearance.face_mask: 0.03,
    appearance.obstacle: 0.12,
    appearance.top_light: 0.3,
    appearance.side_light: 0.35,
}


@dataclass(frozen=True)
class Head:
    """A cut-out of a person, and its landmarks."""

    picture: Image.Image
    opacity: Image.Image
    landmarks: Array


def _turned(picture: Array, rng: Generator) -> tuple[Array, Array]:
    """Turn and nod a head as if it were an egg with a nose, and alter its proportions."""
    turn = np.array([rng.normal(0, 0.38), rng.normal(0, 0.18)]).clip(-0.8, 0.8)
    stretch = np.array([np.cos(turn[0]), rng.uniform(0.84, 1.1)])

    def source(points: Array) -> Array:
        across, down = (points / stretch).T
        egg = 0.9 * np.exp(-(((across / 1.05) ** 2 + ((down - 0.4) / 1.6) ** 2) ** 1.5))
        nose = 0.22 * np.exp(-((across / 0.3) ** 2) - ((down - 0.5) / 0.35) ** 2)
        return points / stretch - (egg + nose - 0.65)[:, None] * np.sin(turn)

    landmarks = UPRIGHT.copy()
    for _ in range(12):  # Find the points whose source is each landmark.
        landmarks += 0.7 * (UPRIGHT - source(landmarks))
    origin = HEAD_LANDMARKS[:2].mean(axis=0)
    sampled = source((pixel_grid(HEAD_SHAPE) - origin) / HEAD_EYES) * HEAD_EYES + origin
    picture = ndimage.map_coordinates(picture, sampled.T[::-1], order=1, mode="nearest")
    return picture.reshape(HEAD_SHAPE), landmarks * HEAD_EYES + origin


def _new_head(upright: Array, rng: Generator) -> Head:
    frame, picture = Frame.of(HEAD_SHAPE, HEAD_LANDMARKS), upright
    for look, chance in CHANCES.items():
        if rng.random() < chance:
            picture = look(picture, frame, rng)
    picture = picture.clip(0, 1)
    style, skin = rng.random(), appearance.skin_level(picture, frame)
    if style < 0.04:  # A line drawing.
        lines = blur(picture, rng.uniform(0.4, 1)) / (blur(picture, 2.5) + 0.01)
        picture = appearance.step(lines - rng.uniform(0.86, 0.96), rng.uniform(0.02, 0.1))
    elif style < 0.25:  # A hard print, or a flash that burns the skin out.
        hard = appearance.step(picture - skin * rng.uniform(0.6, 1), skin * rng.uniform(0.15, 0.7))
        picture = appearance.blend(picture, hard, np.array(rng.uniform(0.5, 1), np.float32))
    picture, landmarks = _turned(picture, rng)
    return Head(Image.fromarray(as_bytes(picture)), _cut_out(frame, rng), landmarks)


def _cut_out(frame: Frame, rng: Generator) -> Image.Image:
    opacity = frame.person(rng, rng.uniform(0.04, 0.2))
    if rng.random() < 0.3:
        opacity = frame.oval(0, 0.25, rng.uniform(0.95, 1.25), rng.uniform(1.35, 1.7), 0.12)
    elif rng.random() < 0.45:
        opacity = frame.oval(0, 0.5, 2.1, 2.7, 0.2)
    return Image.fromarray(as_bytes(opacity))


def _decoy(head: Head, ground: Image.Image, rng: Generator) -> Head:
    """Fill a head, or only its face, with something else. An outline alone is no face."""
    frame = Frame.of(HEAD_SHAPE, head.landmarks)
    picture = as_float(np.asarray(head.picture))
    stuff = random_view(ground, HEAD_SHAPE[0], rng)[:, : HEAD_SHAPE[1]]
    stuff = appearance.skin_level(picture, frame) + rng.uniform(0, 1.2) * (stuff - stuff.mean())
    if rng.random() < 0.5:
        stuff = appearance.blend(picture, stuff, frame.oval(0, 0.45, 1.1, 1.2, 0.12))
    return Head(Image.fromarray(as_bytes(stuff)), head.opacity, head.landmarks)


def heads(portraits: Sequence[tuple[Array, Array]], rng: Generator) -> Iterator[Head]:
    """Yield ever new heads, made from (grey photo, landmarks) pairs."""
    uprights = [
        warp(photo, affine_between(HEAD_LANDMARKS, landmarks), HEAD_SHAPE)
        for photo, landmarks in portraits
    ]
    while True:
        upright = uprights[rng.integers(len(uprights))]
        yield _new_head(upright[:, :: rng.choice([-1, 1])], rng)


def _tilt(rng: Generator) -> float:
    quarter_turns = rng.choice([0, 1, -1, 2], p=[0.74, 0.11, 0.11, 0.04])
    lean = rng.normal(0, 0.15) if rng.random() < 0.55 else rng.uniform(-0.87, 0.87)
    return quarter_turns * np.pi / 2 + lean


def _placed(head: Head, centre: Array, rng: Generator) -> Array:
    eyes = np.exp(rng.uniform(np.log(8.4), np.log(22)))
    return move(head.landmarks, centre - head.landmarks.mean(axis=0), _tilt(rng), eyes / HEAD_EYES)


def _paste(scene: Image.Image, head: Head, target: Array, rng: Generator) -> None:
    reached = transform(affine_between(head.landmarks, target), corners(HEAD_SHAPE))
    corner = np.floor(reached.min(axis=0)).astype(int)
    size = tuple(np.ceil(reached.max(axis=0)).astype(int) - corner)
    # Pillow counts from the first pixel's corner, not from its centre.
    affine = affine_between(target - corner + 0.5, head.landmarks + 0.5).ravel().tolist()
    picture, opacity = (
        part.transform(size, Image.Transform.AFFINE, affine, Image.Resampling.BICUBIC)
        for part in (head.picture, head.opacity)
    )
    gain = rng.uniform(0.25, 0.6) if rng.random() < 0.2 else rng.uniform(0.6, 1.35)
    tones = as_bytes(gain * np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.3)))
    scene.paste(Image.fromarray(tones[np.asarray(picture)]), tuple(corner), opacity)


def _photographed(scene: Image.Image, rng: Generator) -> Array:
    if rng.random() < 0.4:
        scene = scene.filter(ImageFilter.GaussianBlur(rng.uniform(0.3, 0.011 * scene.width)))
    if rng.random() < 0.25:
        scene = scene.filter(
            ImageFilter.UnsharpMask(rng.uniform(0.6, 2), int(rng.integers(30, 180)), 0)
        )
    picture = as_float(np.asarray(scene))
    if rng.random() < 0.06:  # A printer's screen of dots.
        y, x = np.ogrid[: scene.height, : scene.width]
        one, other = rng.uniform(1, 2.4, 2)
        dots = np.cos(one * x + other * y) + np.cos(other * x - one * y)
        picture = (picture + rng.uniform(0.02, 0.12) * dots).astype(np.float32)
    if rng.random() < 0.4:  # Dim, or faded.
        contrast = rng.uniform(0.25, 1)
        picture = picture * contrast + (1 - contrast) * rng.random() ** 3
    if rng.random() < 0.55:
        noise = rng.standard_normal(picture.shape, np.float32)
        picture = picture + noise * picture.std() * rng.uniform(0, 0.45) ** 2
    picture = as_bytes(picture)
    if rng.random() < 0.07:  # The few greys of an old GIF.
        levels = int(rng.integers(6, 24))
        picture = picture // levels * levels
    return compress(picture, int(rng.integers(25, 96))) if rng.random() < 0.4 else picture


def scenes(
    portraits: Sequence[tuple[Array, Array]], things: Sequence[Array], rng: Generator
) -> Iterator[tuple[Array, Array]]:
    """Yield 8-bit scenes for ever, each with the (faces, 3, 2) landmarks in it.

    Half are 80 pixels wide with eyes 4 to 11 apart, and half are twice that size. ``things`` are
    grey photos without people. The stocks of heads and grounds are slowly renewed.
    """
    pictures = [Image.fromarray(thing) for thing in things]
    new_heads = heads(portraits, rng)
    grounds, cast = [new_ground(pictures, portraits, rng)], [next(new_heads)]
    while True:
        if rng.random() < max(0.012, 8 / (8 + len(grounds) ** 2)):
            grounds = [*grounds[-1500:], new_ground(pictures, portraits, rng)]
        if rng.random() < 0.4:
            cast.append(next(new_heads))
            del cast[:-4000]
        ground = random_view(grounds[rng.integers(len(grounds))], SIDE, rng, rng.uniform(0.6, 1.8))
        contrast = min(rng.uniform(0, 2.5), 1)
        scene = Image.fromarray(as_bytes(ground * contrast + (1 - contrast) * rng.random()))
        for centre in rng.uniform(0, SIDE, (rng.integers(3), 2)):
            decoy = _decoy(cast[rng.integers(len(cast))], grounds[rng.integers(len(grounds))], rng)
            _paste(scene, decoy, _placed(decoy, centre, rng), rng)
        placed: list[Array] = []
        for centre in sorted(rng.uniform(6, SIDE - 6, (rng.integers(6), 2)), key=lambda c: c[1]):
            head = cast[rng.integers(len(cast))]
            target = _placed(head, centre, rng)
            room = 2.7 * np.linalg.norm(target[2] - target[:2].mean(axis=0)) + 8
            if all(np.linalg.norm(centre - other.mean(axis=0)) > room for other in placed):
                _paste(scene, head, target, rng)
                placed.append(target)
        landmarks = np.reshape(placed, (-1, 3, 2))
        if rng.random() < 0.5:
            scene, landmarks = scene.reduce(2), rescale(landmarks, 1 / 2)
        yield _photographed(scene, rng), landmarks
