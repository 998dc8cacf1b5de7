"""Whole-photo quality on the London set, and its scores by self-reported group.

Each photo is shrunk until the eyes are a given number of pixels apart, enhanced with our own
detection, and scored on a disc of one eye distance around the landmarks' mean. A face that
is not found counts as no gain. Needs `fhlib download london` and `congress`.
"""

import argparse
import json

import numpy as np

import fhlib
from fhlib import groups
from fhlib.geometry import affine_between, eye_distance, move, pixel_grid, rescale, warp
from fhlib.images import Array, as_bytes, as_float
from fhlib.training_pairs import degrade

CASES: dict[str, tuple[tuple[float, float], dict]] = {
    "eyes 8-10, clean": ((8, 10), {}),
    "eyes 8-10, JPEG 75": ((8, 10), {"quality": 75}),
    "eyes 8-10, noise 5 levels": ((8, 10), {"noise": 5 / 255}),
    "eyes 8-10, blur 0.5 px": ((8, 10), {"softness": 2}),
    "eyes 8-10, tilted 15 degrees": ((8, 10), {}),
    **{f"eyes {eyes}": ((eyes, eyes), {}) for eyes in (6, 9, 13, 18, 24)},
}


def scene(
    grey: Array, landmarks: Array, eyes: float, tilt: float, shift: Array
) -> tuple[Array, Array]:
    """Return the true large photo, six eye distances wide, and its landmarks."""
    side = 4 * round(6 * eyes)
    centring = side / 2 - landmarks.mean(axis=0) + shift
    target = move(landmarks, centring, tilt, 4 * eyes / eye_distance(landmarks))
    return as_float(as_bytes(warp(grey, affine_between(target, landmarks), (side, side)))), target


def photos(models: list[fhlib.Model], cases: list[str]) -> None:
    london = [(p.grey(), p.landmarks) for p in fhlib.load_faces("london").portraits]
    for case in cases:
        eyes, damage = CASES[case]
        rng, gains, errors = np.random.default_rng(0), [], []
        for grey, landmarks in london:
            tilt = rng.choice([-1, 1]) * np.radians(15) * ("tilted" in case)
            truth, target = scene(grey, landmarks, rng.uniform(*eyes), tilt, rng.uniform(-4, 4, 2))
            photo = degrade(truth, rng=rng, **damage)
            faces = fhlib.find_faces(photo)
            true = rescale(target, 1 / 4)
            misses = [
                np.linalg.norm(f.landmarks - true, axis=1).mean() * 9 / eye_distance(true)
                for f in faces
            ]
            errors.append(min(misses, default=np.inf))
            disc = np.linalg.norm(
                pixel_grid(truth.shape) - target.mean(axis=0), axis=1
            ) <= eye_distance(target)
            results = [
                fhlib.enhance(photo, [], models[0]),
                *(fhlib.enhance(photo, faces, m) for m in models),
            ]
            plain, *ours = (
                fhlib.psnr(truth.ravel()[None, disc], r.ravel()[None, disc]) for r in results
            )
            gains.append(np.subtract(ours, plain))
        found = np.count_nonzero(np.less(errors, 4))
        print(
            f"{case}: {found} of {len(london)} found, median landmark error {np.median(errors):.2f}"
        )
        for model, gain in zip(models, np.transpose(gains)):
            print(
                f"  {model!r:40} {gain.mean():+.2f} dB, worst photo {gain.min():+.2f}", flush=True
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", action="store_true", help="rewrite data/london_groups.json")
    args = parser.parse_args()
    if args.store:
        congress = fhlib.load_faces("congress")
        models = [fhlib.fit(name, congress) for name in ("soft", "network")]
        rows = [row for m in models for row in groups.group_scores(m, congress.train.mean(axis=0))]
        groups.STORED.write_text(
            "[\n" + ",\n".join(map(json.dumps, rows)) + "\n]\n", encoding="utf-8"
        )
        return
    photos([fhlib.fit(name) for name in fhlib.METHODS if name != "bicubic"], list(CASES)[:2])
    photos([fhlib.fit("network")], list(CASES)[2:])


if __name__ == "__main__":
    main()
