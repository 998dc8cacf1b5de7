"""Record a released edition of the chapters, so that later releases can mark and update its copies.

Run it on a release's own checkout, before any chapter changes again.
"""

import argparse
import json
import re
from dataclasses import asdict
from pathlib import Path

from fhlib.classroom import course, editions


def record(release: str, notebooks: list[Path]) -> str:
    """Return the record as JSON, with a line for each cell."""
    entries = []
    for path in notebooks:
        entry = asdict(editions.Chapter.of(path.name, course.read(path), release))
        entry["cells"] = [
            {key: value for key, value in cell.items() if value} for cell in entry["cells"]
        ]
        entries.append(json.dumps(entry).replace('{"id": ', '\n  {"id": ').replace(", \n", ",\n"))
    return "[\n" + ",\n".join(entries) + "\n]\n"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", help="such as 0.2")
    release = parser.parse_args().release
    if not re.fullmatch(r"\d+(\.\d+)+", release):
        parser.error(f"expected a release's number, such as 0.2; got {release!r}")
    target = editions.RECORDS / f"{release}.json"
    if target.exists():
        parser.error(f"{target} exists, and students' copies may depend on it")
    target.write_text(record(release, course.chapters()), encoding="utf-8")
    print(f"Wrote {target}")
