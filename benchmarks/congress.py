"""Measure again the Congress scores that the chapters show, and rewrite notebooks/results/."""

import argparse
import json
import pkgutil
from importlib import import_module
from pathlib import Path

import numpy as np
import studies

import fhlib

RESULTS = Path(__file__).parent.parent / "notebooks" / "results"
CHAPTERS = [study.name.removeprefix("chapter_") for study in pkgutil.iter_modules(studies.__path__)]


def store(chapter: str, faces: fhlib.FaceSet) -> None:
    """Run one chapter's study, and keep each person's mean score."""
    _, person = np.unique(faces.test_people, return_inverse=True)
    lines = []
    for label, scores in import_module(f"studies.chapter_{chapter}").measure(faces):
        means = np.bincount(person, weights=scores) / np.bincount(person)
        print(f"{chapter}  {label:<48} {means.mean():8.3f}")
        values = json.dumps(means.round(3).tolist(), allow_nan=False, separators=(",", ":"))
        lines.append(f"{json.dumps(label)}: {values}")
    text = "{\n" + ",\n".join(lines) + "\n}\n"
    (RESULTS / f"congress_{chapter}.json").write_text(text, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chapters", nargs="*", help=f"some of {', '.join(CHAPTERS)}; default: all")
    chapters = parser.parse_args().chapters or CHAPTERS
    if unknown := sorted(set(chapters) - set(CHAPTERS)):
        parser.error(f"chapter {unknown[0]} has no study. Choose from: {', '.join(CHAPTERS)}.")
    faces = fhlib.load_faces("congress")
    for chapter in chapters:
        store(chapter, faces)


if __name__ == "__main__":
    main()
