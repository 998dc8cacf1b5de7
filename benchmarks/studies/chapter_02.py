"""PSNR of the global face: rank against softness, then noise, misalignment and sharpness."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

import fhlib
from fhlib.constraints import GlobalSolver
from fhlib.images import GREY, Array

FEATURES = np.s_[:, 48:108, 16:80]
"""The eyes, nose and mouth of a stack of faces."""


def measure(faces: fhlib.FaceSet) -> Iterator[tuple[str, Array]]:
    truth, low = faces.test, fhlib.downsample(faces.test)
    solver = GlobalSolver.of(fhlib.fit_eigenfaces(faces))
    for rank, variance in [(500, 40), (2000, 0), (2000, 16), (2000, 40)]:
        result = solver(low, rank=rank, variance=variance * GREY**2)
        yield f"r = {rank}, variance {variance}", fhlib.psnr(truth, result.clip(0, 1))

    # The paper does not jitter its faces. Mirrored, these support a rank a little under 2,000.
    plain = GlobalSolver.of(fhlib.fit_eigenfaces(faces, samples=2 * len(faces.train), jitter=0))
    moved = ndimage.shift(truth, (0, 0, 4), order=0, mode="nearest")
    noise = 10 * GREY * np.random.default_rng(0).standard_normal(low.shape)
    damages = {"noise": (truth, low + noise), "shift": (moved, fhlib.downsample(moved))}
    for training, solve in {"jitter": solver, "no jitter": plain}.items():
        methods = {"soft": (500, 40), "hard": (min(2000, solve.space.rank), 0)}
        for name, (rank, variance) in methods.items():
            clean, *damaged = (
                fhlib.psnr(large, solve(small, rank=rank, variance=variance * GREY**2).clip(0, 1))
                for large, small in [(truth, low), *damages.values()]
            )
            for damage, quality in zip(damages, damaged):
                yield f"{name}, {training}, loss to {damage}", clean - quality
            result = solve(low, rank=rank, variance=variance * GREY**2).clip(0, 1)
            yield f"{name}, {training}, detail", fhlib.detail(truth[FEATURES], result[FEATURES])
