"""Putting hallucinated detail back into a photo enlarged four times.

Brightness is hallucinated; colour and transparency are interpolated. The photo itself is
never warped, because each warp blurs: only the added detail is carried back to it.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from .._threads import one_thread, thread_pool
from ..finding import Face, find_faces
from ..images import Array, as_bytes, as_float
from ..methods import Method
from ..network import Corner
from ..photos import as_photo
from ..resample import bicubic
from . import routes, template
from .regions import FACE, Piece, View, Window, regions_around
from .routes import SCALE

MAX_ENLARGED = 4_000_000
"""The most pixels that are enlarged in one piece."""


def window_of(face: Face, shape: tuple[int, ...]) -> Window:
    """Return the rows and columns that a face's template covers, in a photo of this shape."""
    return FACE.window(face.landmarks, shape)


def added_detail(
    model: Method,
    grey: Array,
    landmarks: Array,
    corner: Corner = (0, 0),
    *,
    corrected: bool = True,
) -> Array:
    """Return what a model adds to the bicubic enlargement of a grey picture of one face.

    Parameters
    ----------
    grey : (rows, cols)
    landmarks : (3, 2)
        In ``grey``'s pixels.
    corner
        The row and column of the photo at which ``grey`` starts.
    corrected
        Without this, a method that works on the template is not back-projected afterwards, so
        all of the detail is its own.

    Returns
    -------
    (4 × rows, 4 × cols)
    """
    model = routes.photo_model(model)
    if network := routes.network_of(model):
        view = View(grey, landmarks, corner)
        with one_thread():
            return routes.by_network(model, network, view, view)[0]
    return template.detail(model, grey, landmarks, corrected=corrected)


def _shares(pieces: list[Piece], room: Array) -> list[Array]:
    """Divide the ``room`` left at each pixel among pieces that overlap there, and use it up."""
    claimed = np.zeros(room.shape, np.float32)
    for piece in pieces:
        claimed[piece.window] += piece.weight
    shares = [p.weight * room[p.window] / np.maximum(claimed[p.window], 1) for p in pieces]
    for piece, share in zip(pieces, shares):
        room[piece.window] -= share
    return shares


@dataclass(frozen=True, repr=False)
class Enhancement:
    """A photo, and the detail to add to each of its faces. Any part can then be enlarged."""

    picture: Image.Image
    patches: list[tuple[Window, Array]]

    @classmethod
    def of(
        cls, photo: ArrayLike, faces: Iterable[Face], model: Method, *, corrected: bool = True
    ) -> Self:
        """Hallucinate the faces whose status is ``enhanced``. See :func:`added_detail`.

        The network also sharpens the hair and the shoulders around each.
        """
        pixels, model = _as_pixels(photo), routes.photo_model(model)
        chosen = [face.landmarks for face in faces if face.status == "enhanced"]
        inner = [FACE.piece(pixels, landmarks) for landmarks in chosen]
        if network := routes.network_of(model):
            regions = regions_around(chosen)
            outer = [region.piece(pixels, landmarks) for region, landmarks in zip(regions, chosen)]
            run = partial(routes.by_network, model, network)
            with thread_pool() as pool:
                pairs = list(pool.map(run, (p.view for p in inner), (p.view for p in outer)))
            details = [face for face, _ in pairs] + [around for _, around in pairs]
        else:  # One face at a time, since a student's function may not be safe in threads.
            outer = []
            details = [added_detail(model, *piece.view, corrected=corrected) for piece in inner]
        # Faces have first claim on a pixel, so that no neighbour's shoulder is drawn over one.
        room = np.ones(pixels.shape[:2], np.float32)
        shares = _shares(inner, room) + _shares(outer, room)
        patches = [
            (piece.window, detail * bicubic(share).clip(0, 1))
            for piece, detail, share in zip(inner + outer, details, shares)
        ]
        return cls(Image.fromarray(as_bytes(pixels)), patches)

    def enlarge(self, window: Window | None = None, *, plain: bool = False) -> Array:
        """Return a window, by default the whole photo, as uint8. ``plain`` adds no detail."""
        rows, cols = window or (slice(0, self.picture.height), slice(0, self.picture.width))
        size = (SCALE * (cols.stop - cols.start), SCALE * (rows.stop - rows.start))
        box = (cols.start, rows.start, cols.stop, rows.stop)
        large = np.array(self.picture.resize(size, Image.Resampling.BICUBIC, box))
        colour = np.atleast_3d(large)[..., : 3 if self.picture.mode.startswith("RGB") else 1]
        for (patch_rows, patch_cols), detail in [] if plain else self.patches:
            (into_y, from_y), (into_x, from_x) = (
                _shared(rows, patch_rows),
                _shared(cols, patch_cols),
            )
            part = colour[into_y, into_x]
            if part.size:
                # The same amount on red, green and blue changes luma and leaves chroma alone.
                levels = np.rint(255 * detail[from_y, from_x, None]).astype(np.int16)
                part[...] = np.clip(part + levels, 0, 255)
        return large


def _as_pixels(photo: ArrayLike) -> Array:
    """Check a photo. One of 8 bits stays so, since as floats a large one fills much memory."""
    if isinstance(photo, np.ndarray) and photo.dtype == np.uint8 and photo.shape[2:] in ((), (3,)):
        as_photo(photo[:1])
        return photo
    return as_photo(photo)


def _shared(one: slice, other: slice) -> tuple[slice, slice]:
    """Return where two spans overlap, enlarged, as counted from the start of each."""
    start = max(one.start, other.start)
    stop = max(min(one.stop, other.stop), start)
    first, second = (
        slice(SCALE * (start - s.start), SCALE * (stop - s.start)) for s in (one, other)
    )
    return first, second


def enhance(
    photo: ArrayLike, faces: Iterable[Face] | None = None, model: Method | None = None
) -> Array:
    """Enlarge a photo of up to 4 megapixels four times, hallucinating its small faces.

    Parameters
    ----------
    faces
        By default, those that :func:`find_faces` finds.
    model
        A model at scale 4, a plain function of one aligned face, or anything else that
        :func:`~fhlib.methods.as_model` takes. By default, ``fit("network")``.

    Examples
    --------
    >>> from skimage.data import astronaut
    >>> enhance(astronaut()[:200:4, 100:340:4]).shape
    (200, 240, 3)
    """
    photo = as_photo(photo)
    if photo.shape[0] * photo.shape[1] > MAX_ENLARGED:
        raise ValueError(
            "The photo is over 4 megapixels. Crop it, or use `fhlib enhance` for its faces."
        )
    faces = find_faces(photo) if faces is None else faces
    return as_float(Enhancement.of(photo, faces, model or "network").enlarge())
