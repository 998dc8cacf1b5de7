"""Hallucination block by block in the DCT domain (Zhang and Cham)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .dictionary import condense
from .embedding import BALANCE, RIDGE, ROUNDS, Embedding, embed
from .images import Array, Seed, as_grey, each, require_count
from .lapped import (
    BLOCK,
    block_dct,
    from_blocks,
    inverse_block_dct,
    postfilter,
    prefilter,
    to_blocks,
)
from .resample import Camera, back_project, spline
from .search import Index

AC = slice(1, 16)
"""The coefficients that are learned. DC comes from the spline, and the rest are zero."""
DOMAINS = ("lapped", "plain", "pixels")
"""What a block may be described by. The first is the paper's."""
SIZE = 500
"""Entries in the dictionary."""
NEIGHBOURS = 16
"""k: the entries that are mixed for each block."""


def describe(image: Array, domain: str = DOMAINS[0]) -> Array:
    """Return all 64 numbers of each block: its DCT with or without the prefilter, or its pixels.

    Parameters
    ----------
    image : (..., rows, cols)
        A large grey face, or a stack. If its last blocks are cut short, the edge is repeated.
    domain
        ``"lapped"``, ``"plain"`` or ``"pixels"``.

    Returns
    -------
    (..., rows / 8, cols / 8, 64)
    """
    if domain not in DOMAINS:
        raise ValueError(f"Unknown domain {domain!r}. Choose from: {', '.join(DOMAINS)}.")
    image = as_grey(image)
    if any(missing := [-side % BLOCK for side in image.shape[-2:]]):
        image = np.pad(image, [(0, 0)] * (image.ndim - 2) + [(0, n) for n in missing], mode="edge")
    if domain == "pixels":
        return to_blocks(image)
    return block_dct(prefilter(image) if domain == "lapped" else image)


def _learned(blocks: Array, domain: str) -> Array:
    return blocks if domain == "pixels" else blocks[..., AC]


@dataclass(frozen=True, repr=False)
class BlockLearner:
    """A dictionary of (interpolated, sharp) blocks, and the settings for using it."""

    low: Index
    high: Array  # (entries, d), or (entries, rows, cols, d) with a dictionary for each position
    scale: int
    domain: str
    neighbours: int = NEIGHBOURS
    balance: float = BALANCE
    ridge: float = RIDGE
    rounds: int = ROUNDS
    camera: Camera | None = None
    """If it is given, each result is back-projected through it. The paper needs no such step."""

    @classmethod
    def fit(
        cls,
        low: Array,
        high: Array,
        *,
        size: int | None = SIZE,
        by_position: bool = False,
        domain: str = DOMAINS[0],
        rng: Seed = 0,
    ) -> Self:
        """Build the dictionary from stacks of small and large faces.

        Parameters
        ----------
        low, high : (n, rows, cols)
            The same faces, small and large.
        size
            The most entries to keep. ``None`` keeps every block.
        by_position
            Keep every block and match only at the same position. This goes beyond the paper.
        domain
            ``"lapped"`` is the paper's method, ``"plain"`` leaves out the prefilter, and
            ``"pixels"`` is the comparison of §6.2, which learns raw pixels, brightness included.
        """
        low, high = as_grey(low), as_grey(high)
        scale = high.shape[-1] // low.shape[-1]
        if high.shape != (*low.shape[:-2], *(scale * side for side in low.shape[-2:])):
            raise ValueError(f"Faces of shape {high.shape} are no enlargement of {low.shape}.")
        keys, values = (
            _learned(describe(x, domain), domain) for x in (spline(low, scale=scale), high)
        )
        if not by_position:
            keys, values = (x.reshape(-1, x.shape[-1]) for x in (keys, values))
            if size is not None:
                keys, values = condense(keys, values, size, rng=rng)
        return cls(Index.of(keys), np.ascontiguousarray(values), scale, domain)

    @property
    def by_position(self) -> bool:
        """Whether each block position has a dictionary of its own."""
        return self.high.ndim > 2

    def nearest(self, query: Array) -> tuple[Array, Array]:
        """Return the k entries nearest to each block: the neighbours of Eq. 7 and Eq. 8.

        Parameters
        ----------
        query : (rows, cols, d)
            I_L^AC, for every block of one face.

        Returns
        -------
        low, high : (rows, cols, k, d)
            The neighbours' interpolated blocks, and their sharp ones.
        """
        require_count("neighbours", self.neighbours, 1)
        entries, _ = self.low.nearest(query, min(self.neighbours, len(self.low)))
        if not self.by_position:
            return self.low.keys[entries], self.high[entries]
        # An entry is then a whole face, of which each block takes the part at its own position.
        row, col, _ = np.indices(entries.shape, sparse=True)  # type: ignore[misc]
        return self.low.keys[entries, row, col], self.high[entries, row, col]

    def infer(self, low: Array) -> tuple[Array, Embedding]:
        """Return I_H, one face before the postfilter (§4), and how each block was mixed."""
        blocks = describe(spline(low, scale=self.scale), self.domain)
        query = _learned(blocks, self.domain)
        mix = embed(
            query, *self.nearest(query), balance=self.balance, ridge=self.ridge, rounds=self.rounds
        )
        if self.domain == "pixels":
            return from_blocks(mix.high), mix
        return inverse_block_dct(np.concatenate([blocks[..., :1], mix.high], axis=-1)), mix

    def __call__(self, low: Array) -> Array:
        """Return I_H*, unclipped, for a small face (rows, cols) or a stack."""
        low = as_grey(low)
        inferred = each(lambda one: self.infer(one)[0], low, threads=2)
        high = postfilter(inferred) if self.domain == "lapped" else inferred
        high = high[..., : self.scale * low.shape[-2], : self.scale * low.shape[-1]]
        if self.camera is None:
            return high
        # The paper trusts the spline's DC and drops all but 16 coefficients. A blur or a shift
        # spoils the first, and at scale 2 the small face itself holds more than 16.
        return high + back_project(low - self.camera(high), camera=self.camera)
