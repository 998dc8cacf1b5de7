"""``fhlib compare``."""

import argparse
import json
import math
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import fields
from functools import partial
from typing import TYPE_CHECKING, Any

from ._terminal import say

if TYPE_CHECKING:
    from ..comparison import Score
    from ..faces import FaceSet

HELP = "rank methods, yours among them, on held-out people"


def _amount(text: str) -> float:
    try:
        if 0 <= (value := float(text)) <= 50:
            return value
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"expected a number from 0 to 50, got {text!r}")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--method",
        metavar="M",
        action="append",
        help="a built-in method, or FILE.py:FUNCTION, which runs that file; may be repeated; "
        "default: every built-in one",
    )
    parser.add_argument("--faces", metavar="SET", help="a named set or a folder, to train on")
    parser.add_argument(
        "--test-faces", metavar="SET", help="test on this set's test people instead"
    )
    parser.add_argument(
        "--scale",
        metavar="N",
        type=int,
        choices=[2, 4, 8, 16],
        default=4,
        help="2, 4, 8 or 16; default: 4",
    )
    parser.add_argument(
        "--blur", metavar="SIGMA", type=_amount, default=0, help="lens blur, in large pixels"
    )
    parser.add_argument(
        "--noise", metavar="LEVELS", type=_amount, default=0, help="sensor noise, in grey levels"
    )
    parser.add_argument(
        "--frames", action="store_true", help="take four shifted frames, interleaved at scale 2"
    )
    parser.add_argument(
        "--photos", action="store_true", help="score on whole photos, in which faces must be found"
    )
    parser.add_argument("--json", action="store_true", help="print the scores as JSON")


def _on_photos(args: argparse.Namespace, tested: "FaceSet") -> tuple[Callable[..., "Score"], str]:
    """Return how to score a model on whole photos, and a description of them."""
    from .._progress import progress
    from ..comparison import make_scenes, score_photos
    from ..images import GREY
    from ..training_pairs import degrade

    if args.scale != 4:
        raise ValueError("Photos are enlarged four times. Leave out --scale or --photos.")
    scenes = make_scenes(
        progress("Finding faces", [portrait for portrait in tested.portraits if portrait.is_test]),
        photograph=partial(degrade, softness=args.blur, noise=args.noise * GREY),
    )
    found = sum(scene.found for scene in scenes)
    return partial(score_photos, scenes=scenes), f"{len(scenes)} photos ({found} faces found)"


def _record(score: "Score", lead: tuple[float, float] | None) -> dict[str, Any]:
    """Return a row for JSON, which has no NaN or infinity."""
    row = {field.name: getattr(score, field.name) for field in fields(score) if field.repr}
    row["over_next"], row["over_next_margin"] = lead or (None, None)
    return {
        key: None if isinstance(value, float) and not math.isfinite(value) else value
        for key, value in row.items()
    }


def run(args: argparse.Namespace) -> int:
    from ..comparison import rank, score, table
    from ..faces import load_faces
    from ..faces.identity import identify_test_faces
    from ..images import GREY
    from ..methods import METHODS, as_model
    from ..resample import Camera

    if args.frames and (args.scale != 4 or args.blur or args.photos):
        raise ValueError("--frames is a camera of its own. Leave out --scale, --blur and --photos.")
    faces = load_faces(args.faces)
    tested = load_faces(args.test_faces) if args.test_faces else faces
    identify_test_faces(tested)  # This refuses an unusable set before any fit.
    camera = Camera.gaussian(tested.test.shape, args.scale, sigma=args.blur)
    if args.frames:
        camera = Camera.four_frames(tested.test.shape)
    if args.photos:
        scorer, what = _on_photos(args, tested)
    else:
        scorer = partial(score, faces=tested, camera=camera, noise=args.noise * GREY)
        what = f"{len(tested.test)} faces"

    scores, failed = [], False
    for method in dict.fromkeys(args.method or METHODS):
        try:
            with redirect_stdout(sys.stderr):  # What a student's function prints is not a score.
                scores.append(scorer(as_model(method, faces, camera=camera)))
        except ValueError as error:
            say(f"Left out {method}: {error}", error=True)
            # Not every built-in method has every scale. Unless it was asked for, that is no fault.
            failed |= bool(args.method) or camera.scale == 4

    if args.json:
        options = ("scale", "blur", "noise", "frames", "photos")
        setting = {name: getattr(args, name) for name in options}
        rows = [_record(*row) for row in rank(scores)]
        say(
            json.dumps({"faces": faces.name, "test_faces": tested.name, **setting, "methods": rows})
        )
    elif scores:
        say(f"Tested on {what} of {len(set(tested.test_people))} people from {tested.name}.")
        lens = "Four frames" if args.frames else f"Scale {args.scale}, blur {args.blur:g}"
        say(f"{lens}, noise {args.noise:g}. PSNR and gains are in dB.")
        for line in table(scores, ranked=True).splitlines():
            say(line)
    return int(failed)
