"""Applying a method that expects aligned faces to a face in a photo."""

from ..geometry import LOW_SHAPE, LOW_TEMPLATE, SHAPE, TEMPLATE, affine_between, rescale, warp
from ..images import Array
from ..methods import Model
from ..methods.functions import PlainFunction
from ..resample import Camera, back_project, bicubic, downsample


def detail(model: Model, grey: Array, landmarks: Array, *, corrected: bool = True) -> Array:
    """Return what any model but the network adds to ``bicubic(grey)``: (4 × rows, 4 × cols)."""
    if model.low_shape is None and not isinstance(model.algorithm, PlainFunction):
        return model.algorithm(grey) - bicubic(grey)
    low = warp(grey, affine_between(LOW_TEMPLATE, landmarks), LOW_SHAPE)
    high, plain = model.hallucinate(low), bicubic(grey)
    surplus = max(len(high) // SHAPE[0], 1)  # A function that is tied to scale 8 is averaged down.
    if high.shape != (surplus * SHAPE[0], surplus * SHAPE[1]):
        raise ValueError(
            f"{model.method} returned shape {high.shape} for a face of shape {LOW_SHAPE}, "
            f"but photos need {SHAPE}."
        )
    aligned = downsample(high, scale=surplus) - bicubic(low).clip(0, 1)
    detail = warp(aligned, affine_between(rescale(landmarks, 4), TEMPLATE), plain.shape)
    if not corrected:
        return detail
    # Wherever the photo's own pixels can judge, they overrule the model.
    camera = (model.camera or Camera.box(SHAPE)).resized(plain.shape)
    return detail + back_project(grey - camera(plain + detail), rounds=2, camera=camera)
