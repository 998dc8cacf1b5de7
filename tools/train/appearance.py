"""What studio portraits lack, painted on: other light, other skin, and things in front of the face.

Each function takes a grey picture, its :class:`Frame` and a random generator, and returns a
new picture. The sizes are in eye distances, so they serve a face of any size and tilt.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator

from fhlib.geometry import affine_between
from fhlib.images import Array
from fhlib.resample import blur

UPRIGHT = np.array([[-0.5, 0], [0.5, 0], [0, 1.04]])
"""The eyes and the mouth in a :class:`Frame`."""


def step(distance: Array, width: float) -> Array:
    """Rise smoothly from 0 to 1 as ``distance`` goes from −``width`` to ``width``."""
    ramp = np.clip(distance * (0.5 / width) + 0.5, 0, 1)
    return ramp * ramp * (3 - 2 * ramp)


def blend(under: Array | float, over: Array | float, opacity: Array) -> Array:
    return (under + opacity * (over - under)).astype(np.float32, copy=False)


@dataclass(frozen=True)
class Frame:
    """How far each pixel lies across and down the face, from the point between the eyes."""

    across: Array
    down: Array

    @classmethod
    def of(cls, shape: tuple[int, ...], landmarks: Array) -> Self:
        y, x = (np.arange(size, dtype=np.float32) for size in shape)
        affine = affine_between(landmarks, UPRIGHT).astype(np.float32)
        return cls(*(a * x + (b * y + c)[:, None] for a, b, c in affine))

    def oval(self, x: float, y: float, wide: float, tall: float, edge: float) -> Array:
        """Return 1 inside an ellipse of these half-axes and 0 outside, with a soft ``edge``."""
        radius = np.sqrt(((self.across - x) / wide) ** 2 + ((self.down - y) / tall) ** 2)
        return step((1 - radius) * min(wide, tall), edge)

    def pair(self, x: float, y: float, wide: float, tall: float, edge: float) -> Array:
        """Return an :meth:`oval` on each side of the nose."""
        return Frame(np.abs(self.across), self.down).oval(x, y, wide, tall, edge)

    def beyond(self, angle: float, offset: float, edge: float) -> Array:
        """Return 1 on one side of a line that passes ``offset`` from the nose. Angle 0 is right."""
        along = float(np.cos(angle)) * self.across + float(np.sin(angle)) * (self.down - 0.5)
        return step(along - offset, edge)

    def person(self, rng: Generator, edge: float) -> Array:
        """Return a rough mask of the head, the neck and the shoulders."""
        wide, tall = rng.uniform(1.0, 1.45), rng.uniform(1.55, 2.05)
        head = self.oval(rng.normal(0, 0.06), rng.normal(0.05, 0.1), wide, tall, edge)
        neck = self.oval(0, 1.8, 0.8, 1.2, edge)
        return np.maximum(np.maximum(head, neck), self.oval(0, 4, 2.8, rng.uniform(1.7, 2.2), edge))


def skin_level(picture: Array, frame: Frame) -> float:
    """Return the mean grey of the cheeks and the nose."""
    cheeks = (np.abs(frame.across) < 0.6) & (np.abs(frame.down - 0.45) < 0.2)
    return float(picture[cheeks].mean()) if cheeks.any() else 0.5


def darker_skin(picture: Array, frame: Frame, rng: Generator) -> Array:
    """Darken skin, but its highlights, the lips, the teeth and the whites of the eyes less."""
    skin, share = np.clip(skin_level(picture, frame), 0.2, 0.75), rng.uniform(0.3, 0.7)
    shine = rng.uniform(1.3, 2)
    curve = [0, 0.6 * share * skin, share * skin, min(shine * share * skin, 0.8), 0.9]
    dark = np.interp(picture, [0, 0.55 * skin, skin, 1.25 * skin, 1], curve)
    spared = rng.uniform(0.3, 0.9) * frame.pair(0.5, 0, 0.2, 0.06, 0.05)
    spared += rng.uniform(0, 0.5) * frame.oval(0, 1.05, 0.4, 0.16, 0.12)
    return blend(picture, dark, frame.oval(0, 0.2, 1.35, 2.1, 0.3) * (1 - spared))


def side_light(picture: Array, frame: Frame, rng: Generator) -> Array:
    """Shade one side of the face, gradually or with a hard edge."""
    angle = rng.choice([0, np.pi]) + rng.normal(0, 0.5)
    shadow = frame.beyond(angle, rng.normal(0, 0.25), np.exp(rng.uniform(-2.3, 0.6)))
    return picture * (1 - rng.uniform(0.4, 0.88) * shadow)


def top_light(picture: Array, frame: Frame, rng: Generator) -> Array:
    """Cast the shadows of a high sun: in the eye sockets, and under the nose and the chin."""
    sockets = frame.pair(0.48, -0.03, rng.uniform(0.3, 0.45), rng.uniform(0.15, 0.3), 0.14)
    nose = frame.oval(rng.normal(0, 0.1), 0.78, 0.28, rng.uniform(0.08, 0.18), 0.08)
    chin = frame.oval(0, 2.05, 0.9, 0.4, 0.15)
    return picture * (1 - rng.uniform(0.3, 0.8) * np.minimum(sockets + nose + chin, 1))


def back_light(picture: Array, frame: Frame, rng: Generator) -> Array:
    """Darken the person, before a bright ground."""
    ground = 1 - rng.uniform(0, 0.5) * (1 - picture)
    dark = picture * rng.uniform(0.15, 0.55) + rng.uniform(0, 0.08)
    return blend(ground, dark, frame.person(rng, np.exp(rng.uniform(-3.3, -1))))


def _cloth(frame: Frame, rng: Generator, level: float) -> Array:
    """Return a plain surface with a little shading and a few soft folds."""
    slope, bend, pitch = rng.normal(0, 0.08), rng.normal(0, 0.3), rng.uniform(4, 22)
    folds = np.sin(pitch * (frame.down + bend * frame.across**2)) * rng.uniform(0, 0.04)
    return level * (1 + slope * frame.across - abs(bend) * 0.4 * frame.across**2 + folds)


def face_mask(picture: Array, frame: Frame, rng: Generator) -> Array:
    """Cover the mouth and the nose."""
    top = rng.uniform(0.2, 0.5) + rng.uniform(0, 0.2) * np.abs(frame.across)
    shape = frame.oval(0, 0.75, rng.uniform(0.9, 1.15), rng.uniform(0.8, 1.1), 0.025)
    cloth = _cloth(frame, rng, rng.uniform(0.05, 0.95))
    return blend(picture, cloth, shape * step(frame.down - top, 0.025))


def dark_lenses(picture: Array, frame: Frame, rng: Generator) -> Array:
    """Put sunglasses on."""
    wide, tall = rng.uniform(0.34, 0.47), rng.uniform(0.2, 0.34)
    lenses = frame.pair(0.52, rng.normal(0.04, 0.03), wide, tall, 0.025)
    bridge = frame.oval(0, -0.08, 1.1, rng.uniform(0.02, 0.05), 0.02)
    glass = rng.uniform(0.02, 0.2) * (1 + rng.normal(0, 1) * frame.down)
    return blend(picture, glass, np.maximum(lenses, bridge))


def fringe(picture: Array, frame: Frame, rng: Generator) -> Array:
    """Cover the forehead with dark hair or a cap."""
    strands = np.sin(frame.across * rng.uniform(5, 25)) * rng.uniform(0, 0.06)
    hairline = rng.uniform(-0.9, -0.2) + rng.normal(0, 0.15) * frame.across + strands
    hairline += rng.uniform(0, 1.5) * frame.across**4
    hair = step(hairline - frame.down, rng.uniform(0.03, 0.15)) * frame.oval(0, 0, 1.4, 1.9, 0.08)
    return blend(picture, picture * rng.uniform(0.05, 0.3) + 0.6 * rng.random() ** 4, hair)


def mane(picture: Array, frame: Frame, rng: Generator) -> Array:
    """Frame the face with long or full hair, a hood or a scarf."""
    strands = blur(rng.standard_normal(picture.shape, np.float32), rng.uniform(0.5, 2))
    hair = rng.uniform(0.15, 0.9) ** 2 * (1 + rng.uniform(0.05, 0.4) * strands / strands.std())
    face = frame.oval(rng.normal(0, 0.08), 0.4, rng.uniform(0.85, 1.1), rng.uniform(1.15, 1.5), 0.1)
    whole = frame.oval(0, rng.uniform(-0.4, 0.6), rng.uniform(1.3, 1.9), rng.uniform(1.6, 2.3), 0.1)
    return blend(picture, hair, whole * (1 - face))


def beard(picture: Array, frame: Frame, rng: Generator) -> Array:
    """Darken the upper lip, and half the time the jaw too."""
    hair = frame.oval(0, 0.86, rng.uniform(0.35, 0.55), rng.uniform(0.07, 0.13), 0.06)
    if rng.random() < 0.5:
        jaw = frame.oval(0, 0.95, 1.05, 0.95, 0.12) * (1 - frame.oval(0, 0.3, 0.9, 0.6, 0.2))
        hair = np.maximum(hair, jaw * (1 - frame.oval(0, 1.06, 0.35, 0.1, 0.05)))
    return picture * (1 - rng.uniform(0.4, 0.85) * hair)


def obstacle(picture: Array, frame: Frame, rng: Generator) -> Array:
    """Put a plain thing, such as a hand or a cup, before one part of the face."""
    x, y = rng.normal(0, 0.8), rng.normal(0.8, 0.7)
    shape = frame.oval(x, y, rng.uniform(0.2, 0.6), rng.uniform(0.2, 0.6), 0.03)
    return blend(picture, _cloth(frame, rng, rng.uniform(0.05, 0.95)), shape)
