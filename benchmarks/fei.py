"""The FEI benchmark as TLcR-RL uses it, with that set's own degradation in place of A.

Takes an .npz with train_high, test_high, train_low and test_low (0-255), and blur_rows and
blur_cols. The network is trained here, on the 360 training faces alone, and is not saved. That
takes most of the time, and needs PyTorch; `--steps 0` leaves it out.
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import fhlib
from fhlib._threads import one_thread
from fhlib.geometry import augment
from fhlib.images import Array
from fhlib.network import Network
from fhlib.resample import Camera

ROWS: dict[str, tuple[str, dict]] = {
    **{name: (name, {}) for name in ("bicubic", "back-projection", "soft", "hard", "freeman")},
    "freeman, no filter": ("freeman", {"bilateral": False}),
    "baker-kanade": ("baker-kanade", {}),
    "dct": ("dct", {}),
    "dct by position": ("dct", {"by_position": True}),
}


def pairs(faces: Array, camera: Camera, seed: int) -> Iterator[tuple[Array, Array]]:
    rng = np.random.default_rng(seed)
    pool = augment(faces, 24_000, jitter=2.5, rng=rng)
    while True:
        # Resampling softens a face a little, so a third of each batch is left as it was.
        high = pool[
            np.concatenate([rng.integers(2 * len(faces), size=5), rng.integers(len(pool), size=11)])
        ]
        high = high ** np.exp(rng.normal(0, 0.15, (16, 1, 1))).astype(np.float32)
        yield camera(high), high


def trained_network(faces: Array, camera: Camera, args: argparse.Namespace) -> Network:
    import torch

    from fhlib.training import Trainable, train

    torch.set_num_threads(args.threads)
    model = Trainable(shape=camera.low_shape)
    for _ in train(model, pairs(faces, camera, 0), steps=args.steps, rate=5e-3):
        pass
    return model.export()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--steps", type=int, default=6000, help="0 skips the network")
    parser.add_argument("--method", action="append", choices=ROWS, help="default: all")
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()
    data = np.load(args.data)
    faces, truth, low = (
        (data[key] / 255).astype(np.float32) for key in ("train_high", "test_high", "test_low")
    )
    camera = Camera(data["blur_rows"], data["blur_cols"])

    def report(name: str, result: Array) -> None:
        result = result.clip(0, 1)
        decibels, structure = fhlib.psnr(truth, result).mean(), fhlib.ssim(truth, result).mean()
        print(f"{name:18} {decibels:.2f} dB  SSIM {structure:.3f}", flush=True)

    for row in args.method or ROWS:
        method, settings = ROWS[row]
        report(row, fhlib.fit(method, faces, camera=camera, **settings).hallucinate(low))
    if args.steps:
        start = time.perf_counter()
        report("network", trained_network(faces, camera, args)(low))
        print(f"trained in {(time.perf_counter() - start) / 60:.1f} min")


if __name__ == "__main__":
    with one_thread():  # NumPy's idle threads would take time from PyTorch's.
        main()
