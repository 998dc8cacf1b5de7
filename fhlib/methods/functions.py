"""A plain function as a method: calling it, and checking its answer."""

import inspect
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..images import Array, as_image, each
from ..resample import Camera
from .files import MethodFile, describe


def name_of(function: Callable[..., Any]) -> str:
    """Return what to call a function, a ``functools.partial`` or a callable object."""
    function = getattr(function, "func", function)
    return getattr(function, "__name__", type(function).__name__)


def bound(function: Callable[..., Any]) -> dict[str, Any]:
    """Return the keywords that ``functools.partial`` has bound to a function."""
    return function.keywords if isinstance(function, partial) else {}


@dataclass(frozen=True)
class PlainFunction:
    """A function from one small face to a large one, made to take stacks and to fail clearly."""

    function: Callable[..., Any]
    name: str
    camera: Camera | None
    """The camera in use. With None, the function is told of the 4 × 4 box average, but may
    enlarge by any whole number."""
    file: MethodFile | None = None
    """The file that it was loaded from, if any."""

    @property
    def scale(self) -> int:
        """The enlargement: the one that is bound to the function, or the camera's, or 4."""
        return bound(self.function).get("scale") or (self.camera.scale if self.camera else 4)

    def _keywords(self, low: Array) -> dict[str, Any]:
        """Return those of ``scale`` and ``camera`` that the function takes and has not bound."""
        asked = inspect.signature(self.function).parameters.keys() - bound(self.function).keys()
        keywords: dict[str, Any] = {"scale": self.scale} if "scale" in asked else {}
        if "camera" in asked:
            shape = tuple(side * self.scale for side in low.shape)
            keywords["camera"] = (self.camera or Camera.box(shape, self.scale)).resized(shape)
        return keywords

    def _enlarge(self, low: Array) -> Array:
        keywords = self._keywords(low)
        try:
            answer = self.function(low.copy(), **keywords)
        except (Exception, SystemExit) as error:
            raise ValueError(f"{self.name} raised {describe(error)}") from error
        if answer is None:
            raise ValueError(f"{self.name} returned None. Is its `return` missing?")
        try:
            high = as_image(answer)
        except ValueError as error:
            raise ValueError(f"{self.name} did not return a grey image. {error}") from None
        scale = self.camera.scale if self.camera else max(high.shape[-1] // low.shape[-1], 1)
        if high.shape != (expected := (low.shape[0] * scale, low.shape[1] * scale)):
            need = f"at scale {scale} that must be {expected}"
            raise ValueError(
                f"{self.name} returned shape {high.shape} for a face of shape {low.shape}, but "
                f"{need if self.camera else 'that must be a whole multiple of it'}. "
                "To be told the scale, give the function a parameter called `scale`."
            )
        return high

    def __call__(self, low: Array) -> Array:
        """Enlarge a face or a stack, unclipped."""
        with self.file.running() if self.file else nullcontext():
            return each(self._enlarge, low)
