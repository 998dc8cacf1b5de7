"""Finding and enhancing faces in ordinary snapshots, by group.

Each of FairFace's test photos is shrunk until its eyes are 8 to 10 pixels apart, and scored as in
london.py. The groups are the guesses of FairFace's annotators.
"""

import argparse

import numpy as np
from london import held_out

import fhlib
from fhlib.comparison import make_scenes, score_photos
from fhlib.groups import fairface_labels
from fhlib.metrics import mean_interval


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
    for given in (fairface_labels(portraits, "gender"), fairface_labels(portraits, "race")):
        groups |= {name: given == name for name in np.unique(given)}
    for name, members in groups.items():
        gain, margin = mean_interval(gains[members], people[members])
        share = found[members].mean()
        print(f"| {name} | {members.sum()} | {share:.1%} | {gain:+.2f} ± {margin:.2f} |")


if __name__ == "__main__":
    main()
