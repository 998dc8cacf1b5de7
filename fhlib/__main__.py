"""``python -m fhlib`` is the ``fhlib`` command."""

from .cli import main

if __name__ == "__main__":
    raise SystemExit(main())
