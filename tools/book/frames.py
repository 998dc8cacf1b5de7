"""Pictures for the book: every frame of a live one is drawn beforehand, and a script swaps them.

Each panel is a file of its own, at its true size. A panel that many frames share is stored once,
and titles stay text, which wraps on a phone.
"""

import hashlib
import io
import json
from html import escape
from pathlib import Path
from typing import Any

import ipywidgets
import numpy as np
from PIL import Image
from selection import Selection, Setting, mentioned

from fhlib._sheets import Picture, titled, with_zoom
from fhlib.widgets.controls import stops
from fhlib.widgets.live import Explorer
from fhlib.widgets.stills import Still

MOST_FRAMES, MOST_REQUIRED = 400, 800
"""Stops are added up to the first. Those that the text needs may make as many as the second."""
BLOCK, LARGE = 4096, 60_000
"""Bytes: what a disk allots at a time, and the size above which a colour photo may lose a little."""


def _encode(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.save(file, "WEBP", lossless=True, method=1, quality=25)
    if file.tell() > LARGE and image.mode != "L":
        file = io.BytesIO()
        image.save(file, "WEBP", quality=92)
    return file.getvalue()


def _kind(image: Image.Image, zoom: int) -> str:
    """Name a panel's class in book.css, which says how far it may shrink on a phone."""
    if image.mode == "RGB" and zoom == 1 and np.mean(np.asarray(image) == 255) > 0.3:
        return "drawing"  # A chart or a diagram, known by its white background. It holds words.
    return "face" if image.width * zoom <= 300 else "photo"


def _control_html(control: ipywidgets.ValueWidget, labels: list[str], start: int) -> str:
    name = f"<span>{escape(control.description)}</span>"
    if isinstance(control, ipywidgets.Checkbox):
        return f'<label class="tick"><input type="checkbox"{" checked" * start}>{name}</label>'
    if isinstance(control, ipywidgets.Dropdown):
        options = (f"<option{' selected' * (i == start)}>{escape(s)}" for i, s in enumerate(labels))
        return f"<label>{name}<select>{''.join(options)}</select></label>"
    shown, longest = escape(labels[start]), max(map(len, labels))
    return (
        f'<label>{name}<input type="range" max="{len(labels) - 1}" value="{start}" '
        f'aria-label="{escape(control.description)}" aria-valuetext="{shown}">'
        f'<span class="value" style="width:{longest + 1}ch">{shown}</span></label>'
    )


class PanelFolder:
    """A folder of panels, which pages reach at ``address``, and the HTML that shows them."""

    def __init__(self, folder: Path, address: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.address = folder, address
        self.size = 0
        """The bytes that the folder takes on a disk."""
        self._kinds: dict[str, str] = {}

    def _panel(self, title: str, picture: Picture, height: int) -> tuple[str, str, int, int, str]:
        """Store a picture. Returns its title, its file, its size on the page, and its kind."""
        image, zoom = with_zoom(picture, height)
        content = f"{image.mode}{image.size}{zoom}".encode() + image.tobytes()
        name = hashlib.sha256(content).hexdigest()[:12] + ".webp"
        if name not in self._kinds:
            written = (self.folder / name).write_bytes(_encode(image))
            self.size += -(-written // BLOCK) * BLOCK
            self._kinds[name] = _kind(image, zoom)
        return title, name, image.width * zoom, image.height * zoom, self._kinds[name]

    def _pictures_html(self, still: Still) -> str:
        rows = []
        for row in still.rows:
            panels = (self._panel(title, picture, still.height) for title, picture in titled(row))
            rows.append(
                "".join(
                    f'<div class="{kind}" style="--width:{width}px">'
                    f"<span>{escape(title)}</span>"
                    f'<img src="{self.address}{name}" width="{width}" height="{height}" '
                    f'alt="{escape(title or still.alt)}" loading="lazy"></div>'
                    for title, name, width, height, kind in panels
                )
            )
        body = "".join(f'<div class="row">{row}</div>' for row in rows)
        return (
            f'<div class="pictures" role="img" aria-label="{escape(still.alt)}">{body}</div>'
            f'<figcaption aria-live="polite">{escape(still.caption)}</figcaption>'
        )

    def still_html(self, still: Still) -> str:
        """Lay a still picture out."""
        return f'<figure class="sheet">{self._pictures_html(still)}</figure>'

    def live_html(self, widget: Explorer, *, near: str, far: str, budget: float) -> str:
        """Draw a widget's frames in about ``budget`` bytes, and return it with its controls.

        Every stop that the ``near`` text mentions is kept, whatever that costs. Those that the
        ``far`` text mentions are the first to be added.
        """
        controls = list(widget.controls.values())
        labels = [[label for label, _ in stops(control)] for control in controls]
        values = [[value for _, value in stops(control)] for control in controls]
        opening = tuple(own.index(control.value) for own, control in zip(values, controls))
        required = [
            set(range(len(own)))
            if isinstance(control, ipywidgets.Dropdown)
            else {0, len(own) - 1} | mentioned(own, near)
            for own, control in zip(labels, controls)
        ]
        wanted = [mentioned(own, far) for own in labels]
        frames: dict[Setting, tuple[str, list[Any]]] = {}
        start = self.size

        def affordable(selection: Selection) -> bool:
            count = len(selection.settings())
            return count <= MOST_FRAMES and count * (self.size - start) / len(frames) <= budget

        selection = Selection.of(required, opening, MOST_REQUIRED)
        while True:
            for setting in selection.settings():
                if setting not in frames:
                    chosen = (own[stop] for own, stop in zip(values, setting))
                    still = widget.still(**dict(zip(widget.controls, chosen)))
                    panels = [self._panel(*panel, still.height) for panel in titled(still.rows[0])]
                    frames[setting] = still.caption, panels
            offers = selection.finer(list(map(len, labels)), wanted)
            if (finer := next(filter(affordable, offers), None)) is None:
                break
            selection = finer

        kept = [sorted(own) for own in selection.kept]
        shown = [[own[stop] for stop in places] for own, places in zip(labels, kept)]

        def renumbered(setting: Setting) -> list[int]:
            return [places.index(stop) for places, stop in zip(kept, setting)]

        script = {
            "address": self.address,
            "labels": shown,
            "frames": [(renumbered(setting), *frame) for setting, frame in frames.items()],
        }
        data = json.dumps(script, separators=(",", ":")).replace("<", "\\u003c")
        inputs = "".join(map(_control_html, controls, shown, renumbered(opening)))
        return (
            f'<figure class="sheet live"><form class="controls" autocomplete="off">{inputs}</form>'
            f"{self._pictures_html(widget.still())}"
            f'<script type="application/json">{data}</script></figure>'
        )
