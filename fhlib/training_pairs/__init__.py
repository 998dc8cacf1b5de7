"""Examples to train on, degraded as photos really are.

``cameras`` makes a picture small, ``damage`` makes it soft at its own size, ``appearance`` changes
the light and covers parts of the face, and ``batches`` joins these into the network's examples.
"""

from .cameras import degrade

__all__ = ["degrade"]
