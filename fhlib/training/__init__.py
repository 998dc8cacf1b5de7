"""Training the network, and the optimiser that every model shares. Only this package needs PyTorch.

The recipes of the shipped models are in the project's ``tools/train``, which ``make weights`` runs.
"""

from .network import Trainable, train

__all__ = ["Trainable", "train"]
