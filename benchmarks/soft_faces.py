"""Enhancing soft faces at their own size, by kind of damage.

Each London portrait is shrunk until its eyes are 40 to 120 pixels apart, damaged in colour, and
enhanced at scale 1 with the defaults. The gain is over the damaged input, on a disc of one eye
distance around the landmarks. The damage is made here, not by the code that makes training pairs.
"""

import argparse
import io
from collections.abc import Callable

import numpy as np
from london import held_out
from numpy.random import Generator
from PIL import Image, ImageFilter

import fhlib
from fhlib.faces.portraits import Portrait
from fhlib.geometry import eye_distance, pixel_grid
from fhlib.images import Array, as_float
from fhlib.photos import brightness

Picture = Image.Image


def saved(picture: Picture, quality: int) -> Picture:
    picture.save(file := io.BytesIO(), "JPEG", quality=quality)
    return Image.open(file)


def noisy(picture: Picture, levels: float, rng: Generator) -> Picture:
    """Add noise to the brightness, and half as much to each colour."""
    shape = (picture.height, picture.width)
    noise = rng.normal(0, levels, (*shape, 1)) + rng.normal(0, levels / 2, (*shape, 3))
    return Image.fromarray((np.asarray(picture) + noise).round().clip(0, 255).astype(np.uint8))


def blurred(picture: Picture, eyes: float, rng: Generator) -> Picture:
    return picture.filter(ImageFilter.GaussianBlur(eyes * rng.uniform(0.02, 0.07)))


def shrunk(picture: Picture, eyes: float, rng: Generator) -> Picture:
    side = round(picture.width * rng.uniform(7, 20) / eyes)
    return picture.resize((side, side), Image.Resampling.HAMMING)


def enlarged(picture: Picture, eyes: float, rng: Generator) -> Picture:
    return shrunk(picture, eyes, rng).resize(picture.size)


def from_the_web(picture: Picture, eyes: float, rng: Generator) -> Picture:
    small = shrunk(picture.filter(ImageFilter.GaussianBlur(0.02 * eyes)), eyes, rng)
    return saved(noisy(small, 3, rng), 70).resize(picture.size)


def printed(picture: Picture, eyes: float, rng: Generator) -> Picture:
    """Dither each ink to dots, and scan that a little out of focus."""
    inks = [channel.convert("1").convert("L") for channel in picture.split()]
    return Image.merge("RGB", inks).filter(ImageFilter.GaussianBlur(0.8))


DAMAGE: dict[str, Callable[[Picture, float, Generator], Picture]] = {
    "none": lambda picture, eyes, rng: picture,
    "JPEG 85": lambda picture, eyes, rng: saved(picture, 85),
    "blur": blurred,
    "enlarged before": enlarged,
    "blur, noise, JPEG, enlarged": from_the_web,
    "grain": lambda picture, eyes, rng: noisy(picture, rng.uniform(8, 18), rng),
    "dithered print": printed,
}


def sharp_photo(portrait: Portrait, eyes: float) -> tuple[Picture, Array]:
    """Return the head with its eyes so far apart, and which pixels are its inner face."""
    apart, centre = eye_distance(portrait.landmarks), portrait.landmarks.mean(axis=0)
    box = np.concatenate([centre - 2 * apart, centre + 2 * apart]).tolist()
    head = Image.open(portrait.path).convert("RGB").crop(box)
    side = round(4 * eyes)
    disc = np.linalg.norm(pixel_grid((side, side)) - side / 2, axis=1) < eyes
    return head.resize((side, side), Image.Resampling.LANCZOS), disc.reshape(side, side)


def gains(truth: Array, photo: Array, result: Array, disc: Array) -> list[float]:
    """Return the dB gained in brightness, and in the colour that is left without it."""
    before, after = (as_float(picture)[disc] - as_float(truth)[disc] for picture in (photo, result))
    luma = [brightness(0.5 + error[None] / 2).T * 2 - 1 for error in (before, after)]
    chroma = before - luma[0], after - luma[1]
    return [
        10 * np.log10((np.mean(a**2) + 1e-9) / (np.mean(b**2) + 1e-9)) for a, b in (luma, chroma)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", metavar="DAMAGE", help=", ".join(DAMAGE))
    parser.add_argument("--tuning", action="store_true", help="use held-out FairFace people")
    parser.add_argument("--method", default="network")
    parser.add_argument("--weights", help="the network's, if not the shipped ones")
    parser.add_argument("--every", type=int, default=1, help="use one portrait in so many")
    args = parser.parse_args()
    portraits = held_out("fairface") if args.tuning else fhlib.load_faces("london").portraits
    model = fhlib.fit(args.method, **({"weights": args.weights} if args.weights else {}))
    for kind in args.kinds or DAMAGE:
        rng, scores, touched = np.random.default_rng(0), [], 0
        for portrait in portraits[:: args.every]:
            eyes = rng.uniform(40, min(120, max(float(eye_distance(portrait.landmarks)) / 1.3, 40)))
            truth, disc = sharp_photo(portrait, eyes)
            photo = np.asarray(DAMAGE[kind](truth, eyes, rng))
            result = fhlib.enhance(photo, model=model, scale=1)
            touched += not np.array_equal(result, as_float(photo))
            scores.append(gains(np.asarray(truth), photo, result, disc))
        luma, chroma = np.transpose(scores)
        print(
            f"{kind:28} touched {touched:3} of {len(luma)}, gain {luma.mean():+.2f} dB, "
            f"{np.count_nonzero(luma < -0.3)} lose over 0.3, colour {chroma.mean():+.2f} dB",
            flush=True,
        )


if __name__ == "__main__":
    main()
