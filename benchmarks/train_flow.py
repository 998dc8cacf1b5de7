"""Train the flow sampler. With the defaults, this remakes flow8.npz and flow4.npz in data/.

Scale 8 starts from nothing. Scale 4 starts from scale 8's weights, and builds on the network.
"""

import argparse
from dataclasses import replace

import numpy as np
from training_run import TrainingSet, follow, new_parser

import fhlib
from fhlib._threads import one_thread
from fhlib.methods.weights import flow_file, load_weights, save_weights, untrained_flow
from fhlib.metrics import gain
from fhlib.training.descent import Learner, descend
from fhlib.training.flow import losses, new_weights, views

PLANS = {8: (14_000, 20_000, 1e-2), 4: (8000, 14_000, 6e-3)}
"""For each scale: the steps, the crops to draw from, and the rate."""


def train(scale: int, people: TrainingSet, args: argparse.Namespace) -> None:
    steps, crops, rate = PLANS[scale]
    steps, crops = (max(round(args.effort * count), 1) for count in (steps, crops))
    rng, flow = np.random.default_rng([args.seed, scale]), untrained_flow(scale)
    start = new_weights(rng) if scale == 8 else load_weights(flow_file(8, args.output))[0]
    learner = Learner(start, bfloat16=not args.float32)
    faces = views(people.photos + people.extra[::3], crops, rng)

    def report() -> str:
        low = fhlib.downsample(people.watched, scale=scale)
        means = replace(flow, weights=learner.export(), steps=1)(low).clip(0, 1)
        return f"loss; one step gains {gain(people.watched, means, low).mean():+.2f} dB"

    batches = losses(learner, flow, faces, rng)
    follow(descend(learner.parameters.values(), batches, steps=steps, rate=rate), steps, report)
    save_weights(flow_file(scale, args.output), learner.export(), people.name)


def main() -> None:
    parser = new_parser(__doc__, "the folder to write into")
    parser.add_argument("--scale", type=int, choices=PLANS, help="train only this one")
    parser.add_argument("--effort", type=float, default=1, help="multiplies the steps and crops")
    args = parser.parse_args()
    people = TrainingSet.of(args)
    for scale in [args.scale] if args.scale else PLANS:
        train(scale, people, args)


if __name__ == "__main__":
    with one_thread():  # NumPy's idle threads would take time from PyTorch's.
        main()
