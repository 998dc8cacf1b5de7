"""The work of ``fhlib enhance``: which photos there are, and what is written for each."""

import hashlib
import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from .. import _cache
from .._threads import thread_pool
from ..enhancing import MAX_ENLARGED, SCALE, Enhancement
from ..enhancing.notes import notes_on
from ..finding import find_faces
from ..images import Array
from ..methods import Model
from ..photos import photo_bytes
from ..photos.decoding import decode
from ..photos.encoding import encode, has_transparency
from ..photos.listing import survey
from ..photos.metadata import Metadata
from ..photos.zooming import true_pixels
from .ledger import Record, Source, claim
from .pictures import aligned_views, contact_sheet, face_crop

__all__ = ["Job", "Settings", "aligned_views", "plan", "run"]


@dataclass(frozen=True)
class Job:
    """A photo, and the path that its results' names start with unless another photo's do."""

    photo: Path
    stem: Path


@dataclass(frozen=True)
class Settings:
    """How every photo of a batch is treated."""

    model: Model
    method_version: str = ""
    """Whatever tells this method from another of the same name, such as its file's text."""
    boxes: Sequence[Sequence[float]] = ()
    suffix: str = ".png"
    overwrite: bool = False
    inputs: frozenset[Path] = frozenset()
    """The resolved paths of the whole batch, which are never written to."""

    def digest(self) -> str:
        """Return a text that changes with anything here that changes a result."""
        method = [self.model.method, self.model.trained_on, self.method_version]
        choices = [
            repr(sorted(_cache.sources_of(__name__).items())),
            *method,
            list(self.boxes),
            self.suffix,
        ]
        return hashlib.sha256(json.dumps(choices).encode()).hexdigest()


def plan(sources: Iterable[Path], folder: Path) -> tuple[list[Job], dict[Path, str]]:
    """List the photos among files and folders, each once, and the subfolders that did not open.

    Names keep the photo's extension, so ``a.jpg`` and ``a.png`` do not clash.
    """
    jobs: dict[str, Job] = {}
    unreadable: dict[Path, str] = {}
    for source in sources:
        # Unlike pathlib's, these functions raise nothing for a forbidden path or a loop of links.
        if os.path.isdir(source):  # noqa: PTH112
            found = survey(source)
            unreadable |= found.unreadable
            names = {photo: photo.relative_to(source) for photo in found.photos}
        else:
            names = {source: Path(source.name)}
        for photo, name in names.items():
            jobs.setdefault(os.path.realpath(photo), Job(photo, folder / name))
    return list(jobs.values()), unreadable


def _results(
    pixels: Array, metadata: Metadata, settings: Settings
) -> tuple[dict[str, bytes], dict[str, Any]]:
    """Return each file by the end of its name, and a report that names them in the same way."""
    photo, zoom = true_pixels(pixels)
    faces = find_faces(photo, boxes=[tuple(zoom.true_box(box)) for box in settings.boxes])
    enhancement = Enhancement.of(photo, faces, settings.model)
    notes = notes_on(photo, faces, zoom)
    suffix = ".png" if has_transparency(photo) else settings.suffix
    if suffix != settings.suffix:
        notes.append("JPEG cannot hold its transparency, so the results are PNG.")

    crops = [f"face{number:02}{suffix}" for number in range(1, len(faces) + 1)]
    output = f"x4{suffix}" if photo.shape[0] * photo.shape[1] <= MAX_ENLARGED else None
    overview = f"sheet{suffix}" if faces else None
    with thread_pool(2) as pool:  # Pillow compresses one picture while the next is made.
        files = {}

        def add(ending: str, picture: Array, factor: float | None) -> None:
            kept = metadata.enlarged(factor / zoom.factor) if factor else Metadata(metadata.taken)
            files[ending] = pool.submit(encode, picture, ending, kept)

        if output:
            add(output, enhancement.enlarge(), SCALE)
        if overview:
            add(overview, contact_sheet(photo, faces, enhancement, settings.model.method), None)
        for face, ending in zip(faces, crops):
            add(ending, *face_crop(photo, face, enhancement))
    described = [
        {"landmarks": zoom.to_file(f.landmarks).round(2).tolist(), "status": f.status, "crop": crop}
        for f, crop in zip(faces, crops)
    ]
    report = {"output": output, "sheet": overview, "faces": described, "notes": notes}
    return {ending: file.result() for ending, file in files.items()}, report


def run(job: Job, settings: Settings) -> dict[str, Any]:
    """Enhance one photo unless that is done, and return the report that ``--json`` prints."""
    decoded, metadata = decode(job.photo)
    pixels = photo_bytes(decoded)
    source = Source.of(job.photo, metadata, job.stem.parent)
    with claim(job.stem, source, pixels) as place:
        earlier = place.record
        same = earlier is not None and earlier.is_of(source, settings.digest())
        carry_on = same and not settings.overwrite
        done = carry_on and place.is_complete()
        if earlier and done:
            report = earlier.report
            if earlier.source != source:  # The photo has moved.
                place.save(replace(earlier, source=source), {}, keep_existing=True)
        else:
            place.guard(place.files(), settings.inputs, may_replace=same or settings.overwrite)
            files, report = _results(pixels, metadata, settings)
            new = {place.path(ending) for ending in files} - set(place.files())
            place.guard(new, settings.inputs, may_replace=settings.overwrite)
            record = Record(place.stem.name, source, settings.digest(), list(files), report)
            place.save(record, files, keep_existing=carry_on)

    def named(ending: str | None) -> str | None:
        return ending and str(place.path(ending))

    if place.stem != job.stem:
        taken = f"The name {job.stem.name} belongs to another photo's results."
        report = report | {"notes": [*report["notes"], taken]}
    return (
        {"input": str(job.photo)}
        | report
        | {
            "output": named(report["output"]),
            "sheet": named(report["sheet"]),
            "faces": [face | {"crop": named(face["crop"])} for face in report["faces"]],
            "already_done": done,
        }
    )
