"""Does `soft` beat Freeman's baseline with as many training photos as Liu et al. had?

Congress and FairFace together have 4,583. FairFace's crops lack the top and the bottom of the
template, so only the rows that both sets cover are used.
Congress alone, on the same rows, is the control.

Each method gets the settings that score best on held-out training people. It is then refitted on
all the training people, and scored on both sets' test people.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

import fhlib
from fhlib.bilateral import bilateral
from fhlib.constraints import GlobalSolver
from fhlib.geometry import augment
from fhlib.images import GREY, Array
from fhlib.markov import MarkovNetwork
from fhlib.metrics import mean_interval
from fhlib.propagation import propagate

ROWS = np.s_[:, 32:120]
HELD_OUT = 48
"""Faces on which the settings are chosen."""
SOFT, HARD, FREEMAN, UNFILTERED = "soft", "hard", "freeman", "freeman, no filter"
SCALED = "soft, rank 344"
"""These rows have 528 small pixels, not 768. This keeps the paper's eigenfaces to a pixel."""
RANKS = {SOFT: 500, SCALED: 344, HARD: 2000}


@dataclass(frozen=True)
class Settings:
    """What the paper leaves open."""

    variance: float
    """σ², in grey levels squared."""
    residues: str
    """Whether the training residues are those of ``inferred`` faces, or of ``projected`` ones."""
    agreement: float
    filter: tuple[float, float] | None
    """The filter's spatial and tonal widths, as multiples of the defaults."""


FILTERS = list(product((0.5, 0.7, 1), (1, 2, 4)))


def grid_of(first_steps: list[tuple[float, str]], filters: list[Any]) -> list[Settings]:
    rows = product(first_steps, (0.06, 0.25, 1), filters)
    return [Settings(first[0], first[1], agreement, widths) for first, agreement, widths in rows]


GRIDS = {
    SOFT: grid_of([(2, "inferred"), (8, "inferred"), (32, "inferred"), (8, "projected")], FILTERS),
    SCALED: grid_of([(8, "inferred")], FILTERS),
    HARD: grid_of([(0, "inferred")], FILTERS),
    FREEMAN: grid_of([(0, "inferred")], FILTERS),
    UNFILTERED: grid_of([(0, "inferred")], [None]),
}


def filtered(faces: Array, widths: tuple[float, float] | None) -> Array:
    if widths is None:
        return faces
    place, tone = widths
    spatial, tonal = (0.7 * place, 1.1 * place), (20 * GREY * tone, 40 * GREY * tone)
    return bilateral(faces, spatial=spatial, tonal=tonal)


class Training:
    """Faces and their mirror images, with jittered copies if that makes fewer than 4,400."""

    def __init__(self, faces: Array) -> None:
        count = max(2 * len(faces), 4400)
        self.space = fhlib.fit_eigenfaces(faces, rank=RANKS[HARD], samples=count)
        self.examples = augment(faces, count)

    def two_steps(
        self, method: str, variance: float, residues: str
    ) -> tuple[Callable[[Array], Array], MarkovNetwork]:
        first_step: Callable[[Array], Array] = fhlib.bicubic
        if method in RANKS:
            space = self.space.truncate(RANKS[method])
            first_step = GlobalSolver.of(space).freeze(variance=variance * GREY**2)
        if residues == "projected":
            smooth = space.reconstruct(space.project(self.examples))
        else:
            smooth = first_step(fhlib.downsample(self.examples))
        return first_step, MarkovNetwork.fit(smooth, self.examples)


def scores(
    method: str, train: Training, test: Array, grid: list[Settings]
) -> Iterator[tuple[Settings, Array]]:
    """Yield each test face's PSNR under each of the settings."""
    for variance, residues in dict.fromkeys((one.variance, one.residues) for one in grid):
        first_step, network = train.two_steps(method, variance, residues)
        smooth = first_step(fhlib.downsample(test))
        found = [network.candidates(face) for face in smooth]
        for agreement in dict.fromkeys(one.agreement for one in grid):
            both = smooth + [c.residue(propagate(c.grid(agreement))[-1]) for c in found]
            for widths in dict.fromkeys(one.filter for one in grid):
                result = filtered(both, widths).clip(0, 1)
                yield Settings(variance, residues, agreement, widths), fhlib.psnr(test, result)


def study(training: list[fhlib.FaceSet], testing: list[fhlib.FaceSet]) -> None:
    splits = [faces.validation() for faces in training]
    tuning_train = np.concatenate([split.train for split in splits])[ROWS]
    held_out = np.concatenate([split.examples(HELD_OUT // len(splits)) for split in splits])[ROWS]
    train = np.concatenate([faces.train for faces in training])[ROWS]
    test = np.concatenate([faces.test for faces in testing])[ROWS]
    print(f"Trained on {' and '.join(faces.name for faces in training)}: {len(train)} photos")

    decibels = {"bicubic": fhlib.psnr(test, fhlib.bicubic(fhlib.downsample(test)).clip(0, 1))}
    for_tuning, for_testing = Training(tuning_train), Training(train)
    for method, grid in GRIDS.items():
        best, _ = max(scores(method, for_tuning, held_out, grid), key=lambda row: row[1].mean())
        ((_, decibels[method]),) = scores(method, for_testing, test, [best])
        print(f"  {method}, best of {len(grid)}: {best}", flush=True)

    ends = np.cumsum([len(faces.test) for faces in testing])[:-1]
    print(f"  {'Tested on':40}" + "".join(f"{faces.name:>16}" for faces in testing))
    rivals = [(SOFT, UNFILTERED), (SOFT, FREEMAN), (SCALED, UNFILTERED)]
    rivals += [(HARD, UNFILTERED), (HARD, FREEMAN)]
    for first, second in [(SOFT, "bicubic"), *rivals]:
        leads = np.split(decibels[first] - decibels[second], ends)
        cells = (mean_interval(lead, faces.test_people) for lead, faces in zip(leads, testing))
        text = "".join(f"{mean:+9.2f} ± {margin:.2f}" for mean, margin in cells)
        print(f"  {f'{first} over {second}':40}{text}", flush=True)


if __name__ == "__main__":
    both_sets = [fhlib.load_faces(name) for name in ("congress", "fairface")]
    study(both_sets, both_sets)
    study(both_sets[:1], both_sets)
