"""Finding the photos in a folder, with a reason for whatever is left out."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from PIL import Image

from .decoding import RAW_SUFFIXES, SUFFIXES, identify
from .encoding import NOTICE

RESULT_ENDING = r"(x[124]|sheet|face\d{2,})\.(png|jpg)"
"""What ``fhlib enhance`` puts after a photo's name and a dot."""


@dataclass
class Survey:
    """What a folder holds. Each file that is left out comes with the reason."""

    photos: list[Path] = field(default_factory=list)
    unreadable: dict[Path, str] = field(default_factory=dict)
    """Files, subfolders and links that could not be opened."""
    passed_over: dict[Path, str] = field(default_factory=dict)
    """Earlier results, and links to what is listed anyway."""
    other_files: dict[Path, str] = field(default_factory=dict)
    """What is hidden, or is no photo."""


def _is_photo(path: Path) -> bool:
    """Tell by content, or else by name, so that a damaged or RAW photo is refused by name later."""
    if not path.is_file():
        return False
    if path.suffix.lower() in (*SUFFIXES, *RAW_SUFFIXES):
        return True
    with path.open("rb") as file:
        try:
            identify(file)
        except Exception as error:  # Each format's reader has errors of its own.
            return isinstance(error, Image.DecompressionBombError)
    return True


def _is_result(path: Path) -> bool:
    """Tell whether a file has a result's name, and fhlib's notice in its metadata."""
    if not re.fullmatch(rf".+\.{RESULT_ENDING}", path.name):
        return False
    with path.open("rb") as file:
        return NOTICE.encode() in file.read(4096)


def survey(folder: Path) -> Survey:
    """Search a folder, its subfolders and its links. A hidden folder is not entered."""
    found = Survey()
    seen = dict.fromkeys(folder.resolve().parents, "a folder above this one")
    direct = [folder]
    linked: list[Path] = []
    while direct or linked:
        # Links come last, so that whatever is reached twice is listed under its real name.
        path = direct.pop() if direct else linked.pop(0)
        if path != folder and path.name.startswith("."):
            found.other_files[path] = "hidden"
            continue
        try:
            real = Path(os.path.realpath(path, strict=True))
            if not path.is_dir() and not _is_photo(path):
                found.other_files[path] = "not a photo"
                continue
            if real in seen:
                found.passed_over[path] = f"a link to {seen[real]}"
            elif path.is_dir():
                for child in sorted(path.iterdir()):
                    (linked if child.is_symlink() else direct).append(child)
            elif _is_result(path):
                found.passed_over[path] = "a result of fhlib enhance, so its detail is invented"
            else:
                found.photos.append(path)
            seen.setdefault(real, f"{path.relative_to(folder).as_posix()}, which is listed already")
        except OSError as error:
            kind = "a link that leads nowhere" if os.path.islink(path) else "cannot be opened"  # noqa: PTH114
            found.unreadable[path] = f"{kind}: {error.strerror}"
    found.photos.sort()
    return found
