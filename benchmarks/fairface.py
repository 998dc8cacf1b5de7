"""Finding and enhancing faces in ordinary snapshots, by group.

Each of FairFace's test photos is shrunk until its eyes are 8 to 10 pixels apart, and scored as in
london.py. The groups are the guesses of FairFace's annotators.
"""

import argparse
import csv
from collections.abc import Sequence

import numpy as np
from london import held_out

import fhlib
from fhlib.comparison import make_scenes, score_photos
from fhlib.downloads import LABELS, folder_of
from fhlib.faces.portraits import Portrait
from fhlib.images import Array
from fhlib.metrics import mean_interval


def labels(portraits: Sequence[Portrait], column: str) -> Array:
    """Return each portrait's ``race``, ``gender`` or ``age``, as FairFace's tables give it."""
    given = {}
    for table in LABELS["fairface"]:
        with (folder_of("fairface") / table).open(encoding="utf-8", newline="") as file:
            given |= {row["file"]: row[column] for row in csv.DictReader(file)}
    return np.array([given["/".join(portrait.path.parts[-2:])] for portrait in portraits])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="use held-out training people")
    parser.add_argument("--weights", help="the network's, if not the shipped ones")
    args = parser.parse_args()
    tested = [portrait for portrait in fhlib.load_faces("fairface").portraits if portrait.is_test]
    portraits = held_out("fairface") if args.tuning else tested
    scenes = make_scenes(portraits)
    gains = np.asarray(score_photos(fhlib.fit("network", weights=args.weights), scenes).gains)
    people, found = np.array([s.person for s in scenes]), np.array([s.found for s in scenes])
    groups = {"Everyone": np.ones(len(scenes), bool)}
    for given in (labels(portraits, "gender"), labels(portraits, "race")):
        groups |= {name: given == name for name in np.unique(given)}
    for name, members in groups.items():
        gain, margin = mean_interval(gains[members], people[members])
        share = found[members].mean()
        print(f"| {name} | {members.sum()} | {share:.1%} | {gain:+.2f} ± {margin:.2f} |")


if __name__ == "__main__":
    main()
