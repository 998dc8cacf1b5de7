"""How each kind of method is brought to bear on a face that is not aligned."""

from dataclasses import replace
from functools import cache

import numpy as np

from .._threads import thread_pool
from ..geometry import (
    LOW_SHAPE,
    SHAPE,
    TEMPLATE,
    affine_between,
    mirror,
    rescale,
    warp,
)
from ..images import Array
from ..methods import Method, Model, as_model, fit
from ..network import Corner, Network
from ..network.flow import Flow
from ..resample import bicubic, downsample
from .regions import View

SCALE = 4
"""Photos are always enlarged four times."""


def photo_model(method: Method) -> Model:
    """Return a method as a model, or say why it cannot enlarge a photo."""
    model = as_model(method)
    scale = model.camera.scale if model.camera else SCALE
    if model.low_shape not in (None, LOW_SHAPE) or scale != SCALE:
        raise ValueError(f"Photos need a model fitted at scale 4 on 96×128 faces, not {model}.")
    if model.camera and model.camera.sigma is None:
        raise ValueError(
            f"{model} has a camera made of matrices, which fit only one size of picture. "
            "For photos, fit it with Camera.box or Camera.gaussian."
        )
    return model


@cache
def _shipped_network() -> Network:
    return fit("network").algorithm


def network_of(model: Model) -> Network | None:
    """Return the network that a model is, or builds on. Only it can work beyond the face."""
    if isinstance(model.algorithm, Flow):
        return _shipped_network()
    return model.algorithm if isinstance(model.algorithm, Network) else None


def upright(network: Network, grey: Array, landmarks: Array, corner: Corner) -> Array:
    """Run the network after the quarter turns, which blur nothing, that leave a tilt within 45°."""
    across, down = landmarks[1] - landmarks[0]
    if across >= abs(down):
        return network.added_detail(grey, landmarks, corner)
    (top, left), width = corner, grey.shape[1]
    turned = np.column_stack([landmarks[:, 1], width - 1 - landmarks[:, 0]])
    return np.rot90(upright(network, np.rot90(grey), turned, (-left - width, top)), -1)


def _mirrored(network: Network, grey: Array, landmarks: Array, corner: Corner) -> Array:
    """Return the network's detail for the mirror image, which errs in other places."""
    (top, left), width = corner, grey.shape[1]
    return upright(network, grey[:, ::-1], mirror(landmarks, width), (top, -left - width))[:, ::-1]


def _from_template(aligned: Array, landmarks: Array, shape: tuple[int, ...]) -> Array:
    return warp(aligned, affine_between(rescale(landmarks, SCALE), TEMPLATE), shape)


def sampled(flow: Flow, smooth: Array, landmarks: Array) -> Array:
    """Return what the sampler adds to the network's large picture, which is its base here.

    That picture is already free of the camera's sharpening and JPEG's blocks, which the sampler
    has never seen.
    """
    base = warp(smooth, affine_between(TEMPLATE, rescale(landmarks, SCALE)), SHAPE)
    sample = replace(flow, enlarge=lambda low: base)(downsample(base))
    return _from_template(sample - base, landmarks, smooth.shape)


def by_network(model: Model, network: Network, face: View, around: View) -> tuple[Array, Array]:
    """Return the detail for a face, and for a view that holds it.

    The face gets the mean of two opinions: its part of the wider view's, and its mirror image's.
    """
    with thread_pool(1) as pool:
        second = pool.submit(_mirrored, network, *face)
        wide = upright(network, *around)
    top, left = SCALE * np.subtract(face.corner, around.corner)
    rows, cols = second.result().shape
    detail = (wide[top : top + rows, left : left + cols] + second.result()) / 2
    if isinstance(model.algorithm, Flow):
        detail += sampled(model.algorithm, bicubic(face.grey) + detail, face.landmarks)
    return detail, wide
