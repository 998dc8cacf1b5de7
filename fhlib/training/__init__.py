"""Training the network, the finder and the flow sampler. Only this package needs PyTorch.

``make weights`` uses it to remake every shipped model.
"""

from .network import Trainable, train

__all__ = ["Trainable", "train"]
