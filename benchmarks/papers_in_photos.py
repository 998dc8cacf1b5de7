"""The papers' methods on small photos of London's people, by size and by damage.

They learn from Congress. Each cell is a gain over bicubic, scored as `fhlib compare --photos` does.
"""

import argparse
import time
from functools import partial
from typing import Any

import fhlib
from fhlib.comparison import make_scenes, score_photos
from fhlib.images import GREY
from fhlib.training_pairs import degrade

CONDITIONS: dict[str, dict[str, Any]] = {
    "noise of 5": {"photograph": partial(degrade, noise=5 * GREY)},
    "noise of 10": {"photograph": partial(degrade, noise=10 * GREY)},
    "JPEG 60": {"photograph": partial(degrade, quality=60)},
    **{f"eyes {eyes}": {"eyes": (eyes, eyes)} for eyes in (6, 13, 18, 23)},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("conditions", nargs="*", metavar="CONDITION", help=", ".join(CONDITIONS))
    conditions = parser.parse_args().conditions or CONDITIONS
    congress, portraits = fhlib.load_faces("congress"), fhlib.load_faces("london").portraits
    models = [fhlib.fit(name, congress) for name in ("back-projection", "hard", "soft")]
    for condition in conditions:
        scenes, cells = make_scenes(portraits, **CONDITIONS[condition]), []
        for model in models:
            start = time.process_time()
            score = score_photos(model, scenes)
            seconds = (time.process_time() - start) / len(scenes)
            cells.append(f"{model.method} {score.gain:+.2f} ± {score.margin:.2f} ({seconds:.2f} s)")
        print(f"{condition:12}", "   ".join(cells), flush=True)
    print("The times are CPU seconds for each face, scoring included.")


if __name__ == "__main__":
    main()
