"""The finder on covered faces, and its CPU time beside another version's.

The masks, sunglasses and scratches are drawn here, not by the code that makes training scenes.
"""

import argparse
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from london import held_out
from numpy.random import Generator
from PIL import Image, ImageDraw

import fhlib
from fhlib.comparison import Scene, make_scenes
from fhlib.geometry import affine_between, eye_distance, transform
from fhlib.images import Array, as_bytes, as_float

FACE = np.array([[-0.5, 0], [0.5, 0], [0, 1]])
"""The eyes and the mouth, in the units in which the coverings are drawn."""
TIMER = """
import sys, time, fhlib
photo, seconds = fhlib.read_photo(sys.argv[1]), []
for _ in range(4):
    start = time.process_time()
    faces = fhlib.find_faces(photo)
    seconds.append(time.process_time() - start)
print(min(seconds), len(faces))
"""
Pen = ImageDraw.ImageDraw
Place = Callable[[list[tuple[float, float]]], list[float]]


def mask(pen: Pen, place: Place, unit: float, rng: Generator) -> None:
    """A pleated mask with ear loops."""
    grey = int(rng.choice([30, 120, 190, 235]))
    right = [(0, 0.25), (0.85, 0.45), (0.8, 1.2), (0.35, 1.65)]
    pen.polygon(place(right + [(-x, y) for x, y in right[::-1]]), grey)
    for y in (0.7, 0.95, 1.2):
        pen.line(place([(-0.7, y), (0.7, y)]), int(0.85 * grey), round(0.04 * unit))
    for side in (-1, 1):
        pen.line(place([(0.85 * side, 0.45), (1.1 * side, 0.1)]), grey, round(0.04 * unit))


def sunglasses(pen: Pen, place: Place, unit: float, rng: Generator) -> None:
    """Opaque, angular lenses with a highlight."""
    grey = int(rng.integers(5, 45))
    lens = [(0.1, -0.2), (0.95, -0.22), (0.9, 0.2), (0.7, 0.35), (0.3, 0.33), (0.13, 0.1)]
    pen.line(place([(-1.1, -0.12), (1.1, -0.12)]), grey, round(0.08 * unit))
    for side in (-1, 1):
        pen.polygon(place([(side * x, y) for x, y in lens]), grey)
        pen.line(place([(0.5 * side + 0.1, -0.1), (0.5 * side + 0.2, 0)]), 150, round(0.05 * unit))


def scratch(pen: Pen, place: Place, unit: float, rng: Generator) -> None:
    """A white line right across the face."""
    angle, y = rng.uniform(0, np.pi), rng.uniform(0, 0.8)
    ends = [(reach * np.cos(angle), y + reach * np.sin(angle)) for reach in (-2.5, 2.5)]
    pen.line(place(ends), 250, round(rng.uniform(0.08, 0.18) * unit))


def cover(draw: Callable[..., None], truth: Array, landmarks: Array, rng: Generator) -> Array:
    picture, affine = Image.fromarray(as_bytes(truth)), affine_between(FACE, landmarks)

    def place(points: list[tuple[float, float]]) -> list[float]:
        return list(transform(affine, np.array(points)).ravel())

    draw(ImageDraw.Draw(picture), place, float(eye_distance(landmarks)), rng)
    return as_float(np.asarray(picture))


def report(label: str, scenes: list[Scene]) -> None:
    found = sum(scene.found for scene in scenes)
    others = sum(len(scene.faces) for scene in scenes) - found
    error = np.median([scene.error for scene in scenes])
    print(
        f"{label:18} found {found:3} of {len(scenes):3} ({found / len(scenes):.1%}), "
        f"{others} others, median error {error:.2f}"
    )


def covered(args: argparse.Namespace) -> None:
    portraits = held_out() if args.tuning else fhlib.load_faces("london").portraits
    for draw in (mask, sunglasses, scratch):
        report(draw.__name__, make_scenes(portraits, light=partial(cover, draw)))


def cpu_time(args: argparse.Namespace) -> None:
    for photo in args.photos:
        seconds = []
        for python in (sys.executable, args.baseline):
            command = [python, "-P", "-c", TIMER, photo]  # -P: import no fhlib from this folder.
            time, faces = subprocess.check_output(command, text=True).split()
            seconds.append(float(time))
            print(f"{photo.name}, {python}: {faces} faces in {seconds[-1]:.3f} CPU s")
        print(f"{photo.name}: {seconds[0] / seconds[1]:.2f} of the baseline's time")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    command = commands.add_parser("covered")
    command.add_argument("--tuning", action="store_true", help="use held-out training people")
    command.set_defaults(run=covered)
    command = commands.add_parser("time")
    command.add_argument("baseline", help="a Python that has the other version of fhlib")
    command.add_argument("photos", nargs="+", type=Path)
    command.set_defaults(run=cpu_time)
    args = parser.parse_args()
    args.run(args)


if __name__ == "__main__":
    main()
