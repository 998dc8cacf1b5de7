"""Face hallucination: infer a 96×128 face from 24×32 pixels.

Images are float32 in 0–1, rows first. Points are (x, y). The modules, and the names in
``__init__.pyi``, load on first use, which keeps ``import fhlib`` instant.

This is the map, in reading order. A layer imports only from itself and those before it.

Basics::

    images         what counts as an image
    resample       the camera A, and the enlargements that learn nothing
    geometry       the face template, affine maps, and jitter
    metrics        PSNR, gain, SSIM, detail, realism, and intervals over people
    patches        cutting an image into overlapping patches or blocks, and back
    search         exact nearest neighbours

Algorithms of Liu, Shum and Freeman::

    eigenfaces     the prior over whole faces (Eq. 13–14)
    constraints    the global face, hard or soft (Eq. 15–27)
    markov         the patch network's candidates and energies (Eq. 28–33)
    propagation    belief propagation, which chooses among them
    bilateral      the last filter (§3.5)
    two_step       those stages, joined (Eq. 12)
    alignment      putting a small face on the template (Eq. 34–41)
    synthesis      random faces

Algorithms of Zhang and Cham::

    lapped         the block DCT, with its prefilter and postfilter (§3.1)
    embedding      mixing a block from its neighbours (Eq. 6–13)
    dictionary     condensing the training blocks (§5)
    dct_inference  those stages, joined (§4)
    baker_kanade   the method that both papers compare with

Algorithms beyond the papers::

    posterior       all the faces that fit one small picture
    polishing       a last correction to landmarks
    network         the residual network and the flow sampler
    detection       the cascade, the learned finder, and a face's true resolution
    training_pairs  simulated photos to train those on
    training        the training itself, which needs PyTorch

Workflows, which read files::

    photos      reading and writing pictures
    downloads   fetching the larger face sets
    faces       face sets, split by person
    methods     fit, with one recipe for each method, and methods of your own
    finding     every face in a photo
    enhancing   a photo, enlarged with its faces hallucinated
    comparison  scoring any method, on faces or on photos
    groups      scores by self-reported group
    samples     the photos that the course shows

Front ends::

    plots      charts and diagrams
    widgets    pictures and sliders in a notebook
    exercises  check, which judges an answer to an exercise
    classroom  copying, updating, handing out and marking notebooks
    batch      enhancing many files
    cli        the fhlib command
"""

import pkgutil
from importlib import import_module
from typing import Any

import lazy_loader

from . import _cache  # noqa: F401  It notes the source now, before any algorithm is loaded from it.

_named, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    # The stub lists no modules, or `from fhlib import *` and `help` would load every one.
    is_module = any(module.name == name for module in pkgutil.iter_modules(__path__))
    return import_module(f".{name}", __name__) if is_module else _named(name)
