"""What every method becomes once it is fitted."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from .._threads import one_thread
from ..images import Array, as_grey, as_image
from ..resample import Camera

_TESTED: ContextVar[frozenset[str]] = ContextVar("tested faces", default=frozenset())


@dataclass(frozen=True, repr=False)
class Model:
    """A fitted method. :func:`fit` and :func:`as_model` make one."""

    method: str
    """Its name."""
    algorithm: Any
    """The method itself, a function of small faces, with its stages as attributes."""
    trained_on: str | None = None
    """The name of the faces that it learned from, or None if it learns nothing."""
    low_shape: tuple[int, ...] | None = None
    """The size of the small faces that it takes, or None for any size."""
    camera: Camera | None = None
    """The camera that it was made to undo, or None for a function that was told of none."""
    seen: frozenset[str] = frozenset()
    """The faces and people that it learned from, on which it cannot be scored."""

    def hallucinate(self, low: ArrayLike) -> Array:
        """Enlarge one small aligned face, or a stack of them.

        Parameters
        ----------
        low : (..., rows, cols)
            I_L, in grey.

        Returns
        -------
        (..., rows × scale, cols × scale)
            I_H, as float32, clipped to 0–1.
        """
        _refuse_leak(self)
        with one_thread():
            return self.algorithm(as_image(as_grey(low, shape=self.low_shape))).clip(0, 1)

    def __repr__(self) -> str:
        return f"<{self.method}" + (f", trained on {self.trained_on}>" if self.trained_on else ">")


def _refuse_leak(model: Model) -> None:
    if not model.seen.isdisjoint(_TESTED.get()):
        raise ValueError(
            f"{model.method} learned from {model.trained_on}, which includes people that it is "
            "now tested on, so its score would be too high. Fit and score on one set, as in "
            "split = faces.validation(); score(fit(name, split), split), or test on other people."
        )


@contextmanager
def testing(model: Model, identifiers: frozenset[str]) -> Iterator[None]:
    """Refuse a model that learned from these test faces, and any such model that it calls."""
    token = _TESTED.set(identifiers)
    try:
        _refuse_leak(model)
        yield
    finally:
        _TESTED.reset(token)
