"""Printing for the commands."""

import sys


def say(text: object, *, error: bool = False) -> None:
    """Print a line. Control characters in a file name are shown, not sent to the terminal."""
    from tqdm import tqdm

    stream = sys.stderr if error else sys.stdout
    joiners = "\u200c\u200d"  # They are part of the spelling of Persian and Indic names.
    line = "".join(c if c.isprintable() or c in joiners else ascii(c)[1:-1] for c in str(text))
    encoding = stream.encoding or "ascii"
    tqdm.write(line.encode(encoding, "backslashreplace").decode(encoding), stream)
    stream.flush()
