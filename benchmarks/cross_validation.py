"""Cross-validate the papers' methods over ORL's training people, and store each person's PSNR.

The people are split into five folds. Each fold is scored by methods that were fitted to the other
four. Chapter 00 and the appendix read the result.
"""

import json
from pathlib import Path

import numpy as np

import fhlib
from fhlib.images import Array

RESULT = Path(__file__).parent.parent / "notebooks" / "results" / "orl_cross_validation.json"
METHODS = ("bicubic", "back-projection", "soft", "hard", "freeman")


def cross_validate(method: str, faces: fhlib.FaceSet, **settings: bool) -> Array:
    """Return each training person's mean PSNR, in the order of their names."""
    means = {}
    for fold in range(5):
        split = faces.validation(fold)
        model = fhlib.fit(method, split, **settings)
        decibels = fhlib.psnr(split.test, model.hallucinate(fhlib.downsample(split.test)))
        for person in set(split.test_people):
            means[person] = decibels[split.test_people == person].mean()
    return np.array([means[person] for person in sorted(means)], dtype=float)


def store(rows: dict[str, Array]) -> None:
    lines = []
    for label, means in rows.items():
        print(f"{label:20} {means.mean():.3f}")
        lines.append(f"{json.dumps(label)}: {json.dumps(means.round(3).tolist())}")
    RESULT.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    orl = fhlib.load_faces("orl")
    rows = {method: cross_validate(method, orl) for method in METHODS}
    rows["freeman, no filter"] = cross_validate("freeman", orl, bilateral=False)
    store(rows)
