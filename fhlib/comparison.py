"""Scoring methods on the same test faces."""

import time
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from .faces import FaceSet
from .methods import Model, fit
from .metrics import detail, mean_interval, psnr, ssim
from .resample import downsample


@dataclass(frozen=True)
class Score:
    """One method on one test set. ``gain`` is PSNR over bicubic, give or take ``margin`` (95%)."""

    method: str
    trained_on: str | None
    psnr: float
    psnr_min: float
    psnr_max: float
    gain: float
    margin: float
    ssim: float
    detail: float
    milliseconds: float


def score(model: Model, faces: FaceSet) -> Score:
    """Shrink the test faces, enlarge them again one at a time, and measure the result."""
    truth = faces.test
    if len(truth) == 0:
        raise ValueError(f"{faces.name} has no test faces. A set needs at least two people.")
    low, results, seconds = downsample(truth), np.empty_like(truth), []
    for index, face in enumerate(low):
        start = time.perf_counter()
        results[index] = model.hallucinate(face)
        seconds.append(time.perf_counter() - start)
    decibels = psnr(truth, results)
    gains = decibels - psnr(truth, fit("bicubic").hallucinate(low))
    measures = (
        *(decibels.mean(), decibels.min(), decibels.max()),
        *mean_interval(gains, faces.test_people),
        *(ssim(truth, results).mean(), detail(truth, results).mean(), 1000 * np.median(seconds)),
    )
    return Score(model.method, model.trained_on, *map(float, measures))


def table(scores: Iterable[Score]) -> str:
    """Lay scores out as text, one method to a line."""
    lines = [
        "method            PSNR    min    max   gain (95%)    SSIM  detail      time  trained on"
    ]
    for s in scores:
        margin = f"± {s.margin:.2f}" if np.isfinite(s.margin) else ""
        lines.append(
            f"{s.method:<15} {s.psnr:6.2f} {s.psnr_min:6.2f} {s.psnr_max:6.2f}  {s.gain:+.2f} "
            f"{margin:<6}  {s.ssim:.3f} {s.detail:7.2f} {s.milliseconds:6.1f} ms  {s.trained_on or '-'}"
        )
    return "\n".join(lines)
