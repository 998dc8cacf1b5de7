"""PSNR at scales 2 and 8 and as training people are added, and the mixture's held-out density."""

from collections.abc import Iterator

import numpy as np

import fhlib
from fhlib.constraints import GlobalSolver
from fhlib.eigenfaces import Eigenfaces
from fhlib.geometry import augment
from fhlib.images import GREY, Array
from fhlib.synthesis import FaceMixture

SAMPLES = 2400


def densities(faces: fhlib.FaceSet) -> Iterator[tuple[str, Array]]:
    known = fhlib.downsample(np.concatenate([faces.train, faces.train[..., ::-1]]))
    for label, kernels in {"1 component": 1, "6 components": 6}.items():
        mixture = FaceMixture.fit(known, kernels=kernels)
        yield f"log density, {label}", mixture.log_density(fhlib.downsample(faces.test))


def measure(faces: fhlib.FaceSet) -> Iterator[tuple[str, Array]]:
    truth, low = faces.test, fhlib.downsample(faces.test)
    yield "bicubic", fhlib.psnr(truth, fhlib.fit("bicubic").hallucinate(low))
    # At scale 2 only the soft constraint applies, and each example has four times the patches.
    fine = fhlib.fit("soft", faces, scale=2, rank=2000, variance=4 * GREY**2, examples=800)
    for scale, model in {2: fine, 8: fhlib.fit("hard", faces, scale=8)}.items():
        small = fhlib.downsample(truth, scale=scale)
        plain = fhlib.fit("bicubic", scale=scale)
        yield f"bicubic at scale {scale}", fhlib.psnr(truth, plain.hallucinate(small))
        yield f"two steps at scale {scale}", fhlib.psnr(truth, model.hallucinate(small))
    people = np.random.default_rng(0).permutation(np.unique(faces.train_people))
    for size in (3, 12, 50, 200, 800):
        photos = faces.train[np.isin(faces.train_people, people[:size])]
        space = Eigenfaces.fit(augment(photos, SAMPLES, jitter=7))
        result = GlobalSolver.of(space)(low, variance=4 * GREY**2)
        yield f"{size} people", fhlib.psnr(truth, result.clip(0, 1))
    yield from densities(faces)
