"""The one way to score a method: on aligned faces or on whole photos, alone or against another."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from .._threads import thread_pool
from ..enhancing import Enhancement
from ..faces import FaceSet
from ..images import Array, as_float, as_image
from ..methods import Method, Model, as_model
from ..metrics import detail, gain, mean_interval, psnr, realism, ssim
from ..resample import Camera
from .scenes import Scene, make_scenes

__all__ = ["Scene", "Score", "make_scenes", "paired", "rank", "score", "score_photos", "table"]

TIMED = 9
"""So many faces are enlarged one at a time, for the clock. The rest go as a stack, which is quicker."""


@dataclass(frozen=True)
class Score:
    """One method on one test set."""

    method: str
    trained_on: str | None
    psnr: float
    """The mean over faces, in dB."""
    psnr_min: float
    psnr_max: float
    gain: float
    """Decibels over bicubic: the mean over people."""
    margin: float
    """The half-width of the gain's 95% interval, or NaN with only one person."""
    ssim: float
    detail: float
    milliseconds: float
    """The median time for one face."""
    realism: float = np.nan
    """One value for all the faces together. Lower is better."""
    decibels: tuple[float, ...] = field(default=(), repr=False)
    """Each face's PSNR."""
    gains: tuple[float, ...] = field(default=(), repr=False)
    """Each face's gain."""
    people: tuple[str, ...] = field(default=(), repr=False)
    """Each face's person."""

    @classmethod
    def of(
        cls,
        model: Model,
        people: Iterable[str],
        *,
        decibels: Array,
        gains: Array,
        ssims: Array,
        details: Array,
        seconds: Array,
        realism: float,
    ) -> Self:
        """Sum up measures of shape (n,), with one value for each face. ``realism`` is the set's."""
        people = tuple(map(str, people))
        mean_gain, margin = mean_interval(gains, people)
        return cls(
            model.method,
            model.trained_on,
            psnr=float(decibels.mean()),
            psnr_min=float(decibels.min()),
            psnr_max=float(decibels.max()),
            gain=mean_gain,
            margin=margin,
            ssim=float(ssims.mean()),
            detail=float(details.mean()),
            milliseconds=float(1000 * np.median(seconds)),
            realism=realism,
            decibels=tuple(decibels.tolist()),
            gains=tuple(gains.tolist()),
            people=people,
        )


def _timed(function: Callable[[Any], Array], inputs: Iterable[Any]) -> tuple[list[Array], Array]:
    """Return a function's result for each input, and the seconds that each took."""
    results, seconds = [], []
    for one in inputs:
        start = time.perf_counter()
        results.append(function(one))
        seconds.append(time.perf_counter() - start)
    return results, np.array(seconds)


def _realism(truth: Array, results: Array) -> float:
    """Return NaN for true images with no texture, which still have every other measure."""
    try:
        return realism(truth, results)
    except ValueError:
        return np.nan


def score(
    model: Method, faces: FaceSet, camera: Camera | None = None, *, noise: float = 0
) -> Score:
    """Photograph the test faces small, enlarge them again, and measure the result.

    Parameters
    ----------
    model
        A model, a plain function, or anything else that :func:`~fhlib.methods.as_model` takes.
    faces
        Only ``faces.test`` is scored.
    camera
        By default the model's own, or else the 4 × 4 box average. Give a model another to see
        what a wrong assumption costs.
    noise
        The standard deviation of Gaussian noise added to the small faces, in 0–1 units. Every
        method gets the same noise, and none is told of it.

    Examples
    --------
    >>> import fhlib
    >>> round(score(fhlib.back_project, fhlib.load_faces("orl")).gain, 1)
    0.4
    """
    faces.examples(1)  # This refuses a set with no test faces.
    if not 0 <= noise <= 0.2:
        raise ValueError(f"noise must be from 0 to 0.2, or 51 grey levels, got {noise:.4g}.")
    truth = as_image(faces.test)
    model = as_model(model, faces, camera=camera)
    scale = truth.shape[-1] // model.low_shape[-1] if model.low_shape else 4
    camera = (camera or model.camera or Camera.box(truth.shape, scale)).resized(truth.shape)
    model = as_model(model, camera=camera)
    low = camera(truth)
    low += noise * np.random.default_rng(0).standard_normal(low.shape, np.float32)
    enlarged, seconds = _timed(model.hallucinate, low[:TIMED])
    results = np.array(
        enlarged + (list(model.hallucinate(low[TIMED:])) if len(low) > TIMED else [])
    )
    with thread_pool(1) as pool:
        texture = pool.submit(_realism, truth, results)  # It takes as long as the rest together.
        return Score.of(
            model,
            faces.test_people,
            decibels=psnr(truth, results),
            gains=gain(truth, results, low),
            ssims=ssim(truth, results),
            details=detail(truth, results),
            seconds=seconds,
            realism=texture.result(),
        )


def _middle(image: Array, side: int) -> Array:
    top, left = ((length - side) // 2 for length in image.shape)
    return image[top : top + side, left : left + side]


def score_photos(model: Method, scenes: Sequence[Scene], *, corrected: bool = False) -> Score:
    """Enhance whole photos, and measure the result on each one's inner face.

    The gain is over the plainly enlarged photo, so a face that was not found gains nothing.
    SSIM, detail and realism are those of the square around the inner face.

    Parameters
    ----------
    model
        Anything that :func:`~fhlib.methods.as_model` takes.
    scenes
        From :func:`make_scenes`.
    corrected
        :func:`~fhlib.enhancing.enhance` back-projects the result of a method that works on the
        template, and that would lift even bicubic. So it is left out, unless this is True.
    """
    if not scenes:
        raise ValueError("There are no scenes to score.")
    ready = as_model(model)

    def enlarge(scene: Scene, plain: bool = False) -> Array:
        faces = [] if plain else scene.faces
        return as_float(Enhancement.of(scene.photo, faces, ready, corrected=corrected).enlarge())

    results, seconds = _timed(enlarge, scenes)
    rows, squares = [], []
    for scene, result in zip(scenes, results):
        truth, inside = scene.truth, scene.inner_face
        ours, plain = (psnr([truth[inside]], [x[inside]]) for x in (result, enlarge(scene, True)))
        square = np.ix_(inside.any(axis=1), inside.any(axis=0))
        crops = truth[square], result[square]
        rows.append((ours, ours - plain, ssim(*crops), detail(*crops)))
        squares.append(crops)
    side = min(min(true.shape) for true, _ in squares)  # Realism wants stacks, so of one size.
    true, found = np.array([[_middle(x, side) for x in crops] for crops in squares]).swapaxes(0, 1)
    decibels, gains, ssims, details = np.transpose(rows)
    people = [scene.person for scene in scenes]
    return Score.of(
        ready,
        people,
        decibels=decibels,
        gains=gains,
        ssims=ssims,
        details=details,
        seconds=seconds,
        realism=_realism(true, found),
    )


def paired(a: Score, b: Score) -> tuple[float, float]:
    """Return the decibels by which ``a`` beats ``b``, and the half-width of their 95% interval.

    The two are subtracted face by face, and then averaged over people. A face that is hard
    for both cancels out, so this can separate methods whose own intervals overlap.
    """
    if not a.people or a.people != b.people:
        raise ValueError(f"{a.method} and {b.method} were not scored on the same faces.")
    return mean_interval(np.subtract(a.decibels, b.decibels), a.people)


def rank(scores: Iterable[Score]) -> list[tuple[Score, tuple[float, float] | None]]:
    """Sort scores by gain, best first, each with its :func:`paired` lead over the next."""
    ranked = sorted(scores, key=lambda one: -one.gain)
    return list(zip(ranked, [*map(paired, ranked, ranked[1:]), None]))


def _interval(mean: float, margin: float) -> str:
    return f"{mean:+.2f} ± {margin:.2f}" if np.isfinite(margin) else f"{mean:+.2f}"


def table(scores: Iterable[Score], *, ranked: bool = False) -> str:
    """Lay scores out as text, one method to a line.

    With ``ranked``, the best comes first, and a column gives each one's lead over the next.
    """
    rows = rank(scores) if ranked else [(one, None) for one in scores]
    width = max([15, *(len(one.method) for one, _ in rows)])
    lines = [
        f"{'method':<{width}}   PSNR    min    max   gain (95%)  {'   over next  ' * ranked}"
        "  SSIM  detail  realism      time  trained on"
    ]
    for s, lead in rows:
        over_next = f"{_interval(*lead) if lead else '':<12}  " * ranked
        lines.append(
            f"{s.method:<{width}} {s.psnr:6.2f} {s.psnr_min:6.2f} {s.psnr_max:6.2f}  "
            f"{_interval(s.gain, s.margin):<12}  {over_next}{s.ssim:.3f} {s.detail:7.2f} "
            f"{s.realism:8.2f} {s.milliseconds:6.1f} ms  {s.trained_on or '-'}"
        )
    return "\n".join(lines)
