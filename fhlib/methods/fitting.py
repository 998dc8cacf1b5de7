"""Making a :class:`Model` of a method's name, or of a function."""

from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

from ..eigenfaces import Eigenfaces
from ..faces import FaceSet, load_faces
from ..faces.identity import identify_training_faces, identify_weights_people
from ..resample import Camera
from . import learning
from .files import MethodFile
from .functions import PlainFunction, bound, name_of
from .learning import SAMPLES, SEED, WIDE_JITTER
from .model import Model
from .recipes import RECIPES, Learned
from .training_faces import Faces, training_faces

Method = Model | Callable[..., Any] | str
"""A model, a plain function, ``"FILE.py:FUNCTION"``, or a name in :data:`METHODS`."""

METHODS: dict[str, dict[str, Any]] = {name: asdict(recipe()) for name, recipe in RECIPES.items()}
"""Every method's name, with its settings and their defaults."""


def _settings_of(method: str) -> dict[str, Any]:
    if method not in METHODS:
        raise ValueError(
            f"Unknown method {method!r}. Choose from: {', '.join(METHODS)}. "
            "For a function of your own, write FILE.py:FUNCTION."
        )
    return METHODS[method]


def fit(method: str, faces: Faces = None, **settings: Any) -> Model:
    """Fit a method, or fetch the same fit from the cache.

    Parameters
    ----------
    method
        A name in :data:`METHODS`.
    faces
        A face set, or a stack (n, rows, cols) of aligned training faces. The default is
        ``load_faces()``. The interpolations ignore it, and so do the methods that come trained.
    **settings
        Replacements for the defaults in :data:`METHODS`.

    Examples
    --------
    >>> fit("back-projection", rounds=3).hallucinate([[0.2, 0.4]]).shape
    (4, 8)
    """
    known = _settings_of(method)
    if unknown := sorted(settings.keys() - known.keys()):
        raise ValueError(f"{method} has no setting {unknown[0]!r}. It has: {', '.join(known)}.")
    if (camera := settings.get("camera")) is not None:
        if not isinstance(camera, Camera):
            raise ValueError(f"camera must be a fhlib.Camera, got {type(camera).__name__}.")
        if settings.get("scale", camera.scale) != camera.scale:
            raise ValueError(f"scale={settings['scale']} contradicts {camera}. Give only one.")
    recipe = RECIPES[method](**settings)
    if not isinstance(recipe, Learned):
        model = recipe.fit(faces)
        seen = identify_weights_people(model.trained_on) if model.trained_on else frozenset()
        return replace(model, seen=seen)
    faces = load_faces() if faces is None else faces
    learned = faces if isinstance(faces, FaceSet) else training_faces(faces)[0]
    return replace(recipe.fit(faces), seen=identify_training_faces(learned))


def _fit_for(method: str, faces: Faces, camera: Camera | None) -> Model:
    """Fit a method with its defaults, telling it as much of the camera as it has settings for."""
    offered = {"scale": camera.scale, "camera": camera} if camera else {}
    known = _settings_of(method)
    return fit(method, faces, **{name: value for name, value in offered.items() if name in known})


def as_model(method: Method, faces: Faces = None, *, camera: Camera | None = None) -> Model:
    """Return any kind of method as a :class:`Model`.

    A plain function is given one small aligned face (rows, cols), float32 in 0–1, and returns
    the large one. If it has a parameter called ``scale`` or ``camera``, it is given that too,
    unless ``functools.partial`` has bound it.

    Parameters
    ----------
    method
        A model, a plain function, a name in :data:`METHODS`, or ``"FILE.py:FUNCTION"``, which
        runs that file.
    faces
        What a method given by name learns from, and what ``load_faces()`` returns in a file.
    camera
        The camera that will take the small faces. A method given by name is fitted for it. A
        model that is already fitted stays as it is, but must have the same scale.

    Examples
    --------
    >>> def blocks(low, scale):
    ...     return low.repeat(scale, axis=0).repeat(scale, axis=1)
    >>> as_model(blocks, camera=Camera.box((128, 96), 8)).hallucinate([[0.2, 0.4]]).shape
    (8, 16)
    """
    name, file = method if isinstance(method, str) else None, None
    if name is not None and ":" in name:
        path, _, function = name.rpartition(":")
        file = MethodFile(path, faces if isinstance(faces, FaceSet) and len(faces.train) else None)
        method = file.load(function)
    elif name is not None:
        method = _fit_for(name, faces, camera)
    if not isinstance(method, Model):
        if not callable(method):
            raise ValueError(
                f"{name or 'A method'} must be a function or a model, not {type(method).__name__}."
            )
        name, own_camera = name or name_of(method), bound(method).get("camera")
        own_camera = own_camera if isinstance(own_camera, Camera) else None
        method = Model(name, PlainFunction(method, name, own_camera, file), camera=own_camera)
    model = replace(method, method=name) if name else method
    return _with_camera(model, camera) if camera else model


def _with_camera(model: Model, camera: Camera) -> Model:
    """Tell a function of the camera, unless it has its own. Refuse a camera of another scale."""
    if isinstance(model.algorithm, PlainFunction) and model.camera is None:
        model = replace(model, algorithm=replace(model.algorithm, camera=camera), camera=camera)
    if model.camera and (scale := scale_of(model)) != camera.scale:
        raise ValueError(
            f"{model.method} enlarges {scale} times, so it cannot work at scale {camera.scale}."
        )
    return model


def scale_of(model: Model) -> int:
    """Return how many times a model enlarges: 4, unless it was made for another scale."""
    if isinstance(model.algorithm, PlainFunction):
        return model.algorithm.scale
    return model.camera.scale if model.camera else 4


def fit_eigenfaces(
    faces: Faces = None,
    *,
    rank: int | None = None,
    samples: int = SAMPLES,
    jitter: float = WIDE_JITTER,
    seed: int = SEED,
) -> Eigenfaces:
    """Return the eigenfaces of the augmented training faces, or the same from the cache.

    Parameters
    ----------
    faces
        A face set, or a stack (n, rows, cols). The default is ``load_faces()``.
    rank
        r. By default, as many as the samples support, up to 2,500.
    samples, jitter, seed
        How many samples to make of the faces, and the largest shift in pixels.
    """
    train, _ = training_faces(faces)
    return learning.eigenfaces(train, rank=rank, samples=samples, jitter=jitter, seed=seed)
