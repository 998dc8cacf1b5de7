"""The whole method of Liu et al.: a smooth face, then local detail, then the filter."""

from collections.abc import Callable
from dataclasses import dataclass

from ._threads import one_thread
from .bilateral import bilateral
from .constraints import PhotoSolver
from .images import Array, each
from .markov import AGREEMENT, CANDIDATES, ROUNDS, MarkovNetwork


@dataclass(frozen=True, repr=False)
class TwoStep:
    """With a global model as ``smooth`` this is Eq. 12; with bicubic, Freeman's baseline."""

    smooth: Callable[[Array], Array]
    """The first step, from I_L to I_H^g."""
    markov: MarkovNetwork
    """The second step, from I_H^g to I_H^l."""
    candidates: int = CANDIDATES
    rounds: int = ROUNDS
    agreement: float = AGREEMENT
    bilateral: bool = True
    """Whether the filter of §3.5 comes last."""
    photo_solver: PhotoSolver | None = None
    """The first step for a face that is not aligned, if it has a form for that."""

    def local(self, smooth: Array) -> Array:
        """Return I_H^l, the detail that the Markov network adds to one smooth face (rows, cols)."""
        return self.markov(
            smooth, count=self.candidates, rounds=self.rounds, agreement=self.agreement
        )

    def _finish(self, smooth: Array) -> Array:
        face = smooth + self.local(smooth)
        return bilateral(face) if self.bilateral else face

    def __call__(self, low: Array) -> Array:
        """Return I_H = I_H^g + I_H^l (Eq. 6), unclipped, for a small face or a stack."""
        smooth = self.smooth(low)
        with one_thread():
            return each(self._finish, smooth, threads=2)
