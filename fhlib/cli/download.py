"""``fhlib download``."""

import argparse

from ._terminal import say

HELP = "fetch a larger face set"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("set", choices=["congress", "fairface", "london"])


def run(args: argparse.Namespace) -> int:
    from ..downloads import TERMS, download

    say(TERMS[args.set])
    say(f"Every file is checked and in {download(args.set)}")
    return 0
