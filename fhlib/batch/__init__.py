"""The work of ``fhlib enhance``: which photos there are, and what is written for each."""

from .jobs import Job, Settings, plan, run
from .pictures import aligned_views

__all__ = ["Job", "Settings", "aligned_views", "plan", "run"]
