"""Locally linear embedding of a block among its neighbours (Zhang and Cham, §3.2)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .images import Array, require_count

BALANCE = 0.1
"""λ of Eq. 11."""
RIDGE = 0.01
"""The cost of leaving equal weights, as a share of the neighbours' scatter."""
ROUNDS = 4
"""Rounds of the alternation."""


@dataclass(frozen=True, repr=False)
class Embedding:
    """The result of the alternation, for any number of blocks at once."""

    weights: Array
    """W, (..., k), summing to one."""
    high: Array
    """I_H^AC, (..., d): the sharp neighbours, mixed with those weights."""
    energies: Array
    """(rounds + 1, ...): E1 + λE2 + the ridge, at the start and after each round."""


def _mix(weights: Array, neighbours: Array) -> Array:
    """Return Σ wⱼ · neighbourⱼ, as (..., d)."""
    return (weights[..., None, :] @ neighbours)[..., 0, :]


def _weight_solver(neighbours: Array, penalty: Array) -> Callable[[Array], Array]:
    """Return the function from a target (..., d) to the weights (..., k) that best mix to it.

    They minimise ‖target − Σ wⱼ · neighbourⱼ‖² + penalty · ‖w − 1/k‖², and sum to one. Around
    the neighbours' mean, the best w − 1/k sums to zero by itself, so this is plain ridge
    regression. Its matrix does not depend on the target, and is inverted only once.
    """
    count, mean = neighbours.shape[-2], neighbours.mean(axis=-2)
    centred = neighbours - mean[..., None, :]
    inverse = np.linalg.inv(centred @ centred.mT + penalty[..., None, None] * np.eye(count))
    return lambda target: 1 / count + _mix(_mix(target - mean, centred.mT), inverse)


def embed(
    query: Array,
    low: Array,
    high: Array,
    *,
    balance: float = BALANCE,
    ridge: float = RIDGE,
    rounds: int = ROUNDS,
) -> Embedding:
    """Minimise Eq. 11 alternately over the weights and the sharp block, from equal weights.

    Parameters
    ----------
    query : (..., d)
        I_L^AC: the interpolated block.
    low, high : (..., k, d)
        Its k neighbours' interpolated and sharp blocks, which Eq. 12 and Eq. 13 mix.
    balance
        λ. It changes only how fast the weights settle, on those that fit ``query`` alone.
    ridge
        The cost of leaving equal weights, as a share of the neighbours' scatter.
    rounds
        How often to alternate (§3.2.2).
    """
    require_count("rounds", rounds, 0)
    if not (balance >= 0 and ridge > 0):
        raise ValueError(f"Expected balance ≥ 0 and ridge > 0, got {balance} and {ridge}.")
    low, high, count = low.astype(float), high.astype(float), low.shape[-2]
    scatter = np.sum((low - low.mean(axis=-2, keepdims=True)) ** 2, axis=(-2, -1))
    penalty = ridge * scatter + 1e-9

    def joined(interpolated: Array, sharp: Array) -> Array:
        """Put two blocks end to end, so that one squared distance is E1 + λE2."""
        return np.concatenate([interpolated, balance**0.5 * sharp], axis=-1)

    def energy(weights: Array) -> Array:
        """Return Eq. 11 and the ridge. E2 is zero, since the sharp block is its own mixture."""
        misfit = np.sum((query - _mix(weights, low)) ** 2, axis=-1)
        return misfit + penalty * np.sum((weights - 1 / count) ** 2, axis=-1)

    best_weights = _weight_solver(joined(low, high), penalty)
    weights = np.full(low.shape[:-1], 1 / count)
    sharp, energies = _mix(weights, high), [energy(weights)]
    for _ in range(rounds):
        weights = best_weights(joined(query, sharp))
        sharp = _mix(weights, high)
        energies.append(energy(weights))
    return Embedding(weights, sharp.astype(np.float32), np.array(energies))
