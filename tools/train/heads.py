"""Cut-outs of heads for the finder's scenes: given hair, relit, partly covered and turned."""

from collections.abc import Iterator
from dataclasses import dataclass

import appearance
import numpy as np
from appearance import UPRIGHT, Frame, blend, skin_level, step
from backgrounds import Photos, random_view
from numpy.random import Generator
from PIL import Image
from scipy import ndimage

from fhlib.detection.learned import CROP_LANDMARKS, placements
from fhlib.geometry import affine_between, mirror, pixel_grid, transform, warp
from fhlib.images import Array, as_bytes, as_float
from fhlib.resample import blur

SHAPE, EYES = (104, 80), 18
BETWEEN_EYES = np.array([39.5, 42])
CHANCES = {
    appearance.darker_skin: 0.08,
    appearance.mane: 0.22,
    appearance.fringe: 0.25,
    appearance.beard: 0.08,
    appearance.dark_lenses: 0.06,
    appearance.face_mask: 0.06,
    appearance.obstacle: 0.1,
    appearance.top_light: 0.22,
    appearance.side_light: 0.33,
}


@dataclass(frozen=True)
class Head:
    """A picture of a head in 8 bits, how opaque each pixel is, and its landmarks."""

    picture: Array
    opacity: Array
    landmarks: Array


def _upright(photo: Array, landmarks: Array) -> Head:
    """Turn and scale a photo to the heads' frame. It fades out towards its own rounded border."""
    usual = EYES * UPRIGHT + BETWEEN_EYES
    placed = transform(placements(landmarks), CROP_LANDMARKS)  # Keeps the face's proportions.
    to_photo = affine_between(usual, placed)
    half = np.array(photo.shape[::-1]) / 2
    offsets = (transform(to_photo, pixel_grid(SHAPE)) - half) / half
    opacity = step(0.92 - np.linalg.norm(offsets, 4, axis=1), 0.1).reshape(SHAPE)
    landmarks = transform(affine_between(placed, usual), landmarks)
    return Head(as_bytes(warp(photo, to_photo, SHAPE)), as_bytes(opacity), landmarks)


def _on_portrait(close_up: Head, portrait: Head, frame: Frame) -> Array:
    """Give a tightly cropped face the hair, neck and shoulders of a portrait, at its own tone."""
    face, rest = as_float(close_up.picture), as_float(portrait.picture)
    gain = min((skin_level(face, frame) + 0.02) / (skin_level(rest, frame) + 0.02), 1.3)
    rest = blend(rest, gain * rest, frame.oval(0, 0.3, 1.5, 2.6, 0.4))
    return blend(rest, face, as_float(close_up.opacity))


def _printed(picture: Array, frame: Frame, rng: Generator) -> Array:
    """Now and then make a line drawing, or a hard print that burns the skin out."""
    style, skin = rng.random(), skin_level(picture, frame) + 0.01
    if style < 0.03:
        lines = blur(picture, rng.uniform(0.4, 1)) / (blur(picture, 2.5) + 0.01)
        return step(lines - rng.uniform(0.86, 0.96), rng.uniform(0.02, 0.1))
    if style < 0.2:
        hard = step(picture - skin * rng.uniform(0.6, 1), skin * rng.uniform(0.15, 0.7))
        return blend(picture, hard, np.array(rng.uniform(0.5, 1), np.float32))
    return picture


def _turned(picture: Array, landmarks: Array, rng: Generator) -> tuple[Array, Array]:
    """Turn and nod a head as if it were an ellipsoid with a nose, and alter its proportions."""
    turn = np.array([rng.normal(0, 0.42), rng.normal(0, 0.18)]).clip(-0.85, 0.85)
    stretch = np.array([np.cos(turn[0]), rng.uniform(0.86, 1.1)])

    def source(pixels: Array) -> Array:
        points = (pixels - BETWEEN_EYES) / (EYES * stretch)
        across, down = points.T
        skull = 0.9 * np.exp(-(((across / 1.05) ** 2 + ((down - 0.4) / 1.6) ** 2) ** 1.5))
        nose = 0.22 * np.exp(-((across / 0.3) ** 2) - ((down - 0.5) / 0.35) ** 2)
        return (points - (skull + nose - 0.65)[:, None] * np.sin(turn)) * EYES + BETWEEN_EYES

    moved = landmarks.copy()
    for _ in range(12):  # Find the points whose source is each landmark.
        moved += 0.7 * (landmarks - source(moved))
    sampled = source(pixel_grid(SHAPE)).T[::-1]
    return ndimage.map_coordinates(picture, sampled, order=1, mode="nearest").reshape(SHAPE), moved


def _cropped(picture: Array, rng: Generator) -> Array:
    """Repeat the edges of a tight crop, as the finder does where a photo ends."""
    left, top = (BETWEEN_EYES - EYES * rng.uniform([1, 0.6], [1.8, 1.8])).astype(int)
    right, bottom = (BETWEEN_EYES + EYES * rng.uniform([1, 1.5], [1.8, 2.4])).astype(int)
    rows, cols = np.arange(SHAPE[0]).clip(top, bottom), np.arange(SHAPE[1]).clip(left, right)
    return picture[np.ix_(rows, cols)]


def _varied(picture: Array, landmarks: Array, frame: Frame, rng: Generator) -> Head:
    for change, chance in CHANCES.items():
        if rng.random() < chance:
            picture = change(picture, frame, rng)
    picture = picture * max(0.27 / (skin_level(picture, frame) + 0.02), 1)  # Keep it visible.
    picture = _printed(picture.clip(0, 1), frame, rng)
    if rng.random() < 0.65:
        picture, landmarks = _turned(picture, landmarks, rng)
    outline = rng.random()
    if outline < 0.25:  # The face alone.
        opacity = frame.oval(0, 0.25, rng.uniform(0.95, 1.25), rng.uniform(1.35, 1.7), 0.12)
    elif outline < 0.65:
        opacity = frame.person(rng, rng.uniform(0.04, 0.2))
    else:  # With the photo's own background.
        opacity = frame.oval(0, 0.5, 2.1, 2.7, 0.2)
        picture = _cropped(picture, rng) if outline > 0.9 else picture
    return Head(as_bytes(picture), as_bytes(opacity), landmarks)


def heads(portraits: Photos, close_ups: Photos, rng: Generator) -> Iterator[Head]:
    """Yield ever new heads. ``portraits`` show head and shoulders, and ``close_ups`` a face."""
    whole, tight = ([_upright(*photo) for photo in photos] for photos in (portraits, close_ups))
    while True:
        portrait, close_up = whole[rng.integers(len(whole))], tight[rng.integers(len(tight))]
        chosen = portrait if rng.random() < 0.27 else close_up
        frame = Frame.of(SHAPE, chosen.landmarks)
        if chosen is portrait:
            picture = as_float(portrait.picture)
        else:
            picture = _on_portrait(close_up, portrait, frame)
        head = _varied(picture, chosen.landmarks, frame, rng)
        if rng.random() < 0.5:
            landmarks = mirror(head.landmarks, SHAPE[1])
            head = Head(head.picture[:, ::-1], head.opacity[:, ::-1], landmarks)
        yield head


def decoy(head: Head, background: Image.Image, rng: Generator) -> Head:
    """Fill a head, or only its face, with something else. An outline alone is no face."""
    frame, picture = Frame.of(SHAPE, head.landmarks), as_float(head.picture)
    filling = random_view(background, SHAPE[0], rng)[:, : SHAPE[1]]
    filling = skin_level(picture, frame) + rng.uniform(0, 1.2) * (filling - filling.mean())
    if rng.random() < 0.5:
        filling = blend(picture, filling, frame.oval(0, 0.45, 1.1, 1.2, 0.12))
    return Head(as_bytes(filling), head.opacity, head.landmarks)
