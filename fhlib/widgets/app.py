"""Chapter 09's app: choose a photo, correct its faces, compare methods, and save."""

import html
import io
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import ipywidgets
import numpy as np

from .. import samples
from ..methods import METHODS, fit
from ..photos.metadata import Metadata
from .chooser import Chooser
from .controls import choice
from .overview import Overview, numbered
from .preview import ALT, Preview
from .stills import Still
from .workbench import Workbench, counted

NUDGES = [f"{point} {axis}" for point in ("left eye", "right eye", "mouth") for axis in "xy"]
_STATUS = {"too-small": "too small to enhance", "already-large": "already large"}


def _row(*children: ipywidgets.Widget) -> ipywidgets.Box:
    return ipywidgets.Box(children, layout={"flex_flow": "row wrap", "align_items": "center"})


def _field(label: str, hint: str = "", **options: Any) -> ipywidgets.Text:
    looks = {"style": {"description_width": "initial"}, "layout": {"width": "420px"}}
    return ipywidgets.Text(description=label, placeholder=hint, **looks, **options)


def _nudge_slider(label: str) -> ipywidgets.FloatSlider:
    looks = {"style": {"description_width": "72px"}, "layout": {"width": "268px"}}
    return ipywidgets.FloatSlider(min=-4, max=4, step=0.25, description=label, **looks)


def _write(line: ipywidgets.HTML, text: str, role: str = "status") -> None:
    """Show text, which may hold a file's name, as text."""
    colour = "var(--jp-error-color1, #b00)" if role == "alert" else "inherit"
    style = f"color: {colour}; line-height: 1.5; overflow-wrap: anywhere"
    line.value = text and f'<div role="{role}" style="{style}">{html.escape(text)}</div>'


class PhotoApp(ipywidgets.VBox):
    """Controls round one :class:`Workbench`. They hold no state: each change redraws them from it."""

    def __init__(self, bench: Workbench) -> None:
        self.bench: Workbench | None = None
        self._model, self._busy = cache(fit), False
        self.heading, self.about_face, self.outcome = (ipywidgets.HTML() for _ in range(3))

        self.chooser = Chooser(self._upload_started, self._open)
        self.path = _field("or type its path", "~/Pictures/class.jpg")
        self.open_button = ipywidgets.Button(description="Open", layout={"width": "70px"})
        self.overview = Overview()
        self.box = _field("Drag a box round a missed head, or type", "x, y, width, height")
        self.add_button = ipywidgets.Button(description="Add face", layout={"width": "100px"})

        self.face = ipywidgets.Dropdown(layout={"width": "110px"})
        self.drop_button = ipywidgets.Button(description="Drop face", layout={"width": "100px"})
        self.nudges = [_nudge_slider(name) for name in NUDGES]
        self.other = choice("compare", METHODS, "bicubic")
        self.method = choice("with, and save", METHODS, "network")
        self.picture = Preview(self._explain)
        self.save_as = _field("file name")
        self.save_button = ipywidgets.Button(description="Save", button_style="primary")

        pairs = (ipywidgets.VBox(self.nudges[n : n + 2]) for n in (0, 2, 4))
        self.face_part = ipywidgets.VBox(
            [
                _row(self.face, self.drop_button, self.about_face),
                _row(*pairs),
                _row(self.other, self.method),
                self.picture,
            ]
        )
        self.photo_part = ipywidgets.VBox(
            [
                self.overview,
                _row(self.box, self.add_button),
                self.face_part,
                _row(self.save_as, self.save_button),
            ]
        )
        top = _row(self.chooser, self.path, self.open_button)
        super().__init__([top, self.heading, self.photo_part, self.outcome])
        self.add_class("fhlib-app")
        self._connect()
        with self._step():
            self._start(bench)

    def _connect(self) -> None:
        def handler(
            action: Callable[[Workbench], object], *, dragged: bool = False
        ) -> Callable[..., None]:
            def handle(*_: object) -> None:
                if self.bench and not self._busy:
                    with self._step(dragged=dragged):
                        action(self.bench)

            return handle

        self.open_button.on_click(lambda _: self._open_path())
        self.overview.on_msg(lambda _, sent, __: handler(lambda b: self._pointed(b, sent))())
        self.add_button.on_click(handler(self._add_typed))
        self.drop_button.on_click(handler(Workbench.drop))
        self.save_button.on_click(handler(self._save))
        self.face.observe(handler(lambda b: setattr(b, "selected", self.face.value)), "value")
        for control in self.nudges:
            control.observe(handler(self._nudge, dragged=True), "value")
        for menu in (self.other, self.method):
            menu.observe(handler(self._fit), "value")

    @contextmanager
    def _step(self, *, dragged: bool = False) -> Iterator[None]:
        """Make one change, then redraw. Errors are shown, since Jupyter would hide them in a log."""
        if not dragged:
            self.picture.wait()
        self._busy = True  # Redrawing moves the controls, and that is not the user's doing.
        self.outcome.value = ""
        try:
            try:
                yield
            finally:
                self._redraw(dragged)
        except Exception as error:
            self._explain(error)
        finally:
            self._busy = False

    def _explain(self, error: Exception) -> None:
        plain = isinstance(error, OSError | ValueError)
        _write(self.outcome, str(error) if plain else repr(error), "alert")

    def _forget(self, name: str) -> None:
        """Put the last photo away first, so that nothing of it can be saved under the next one."""
        self.bench = None
        self.box.value = self.save_as.value = self._suggested = self.outcome.value = ""
        self.photo_part.layout.display = "none"
        _write(self.heading, f"Reading {name}…")

    def _start(self, bench: Workbench) -> None:
        self._forget(bench.name)
        self.overview.display_photo(bench.photo, bench.name)
        self.bench = bench

    def _upload_started(self, name: str) -> None:
        self.path.value = ""
        self._forget(name)

    def _open(self, file: Path | io.BytesIO) -> None:
        with self._step():
            self._forget(file.name)
            self._start(Workbench.open(file))

    def _open_path(self) -> None:
        if text := self.path.value.strip().strip("\"'"):  # Windows copies a path with quotes.
            self._open(Path(os.path.expanduser(text)))  # noqa: PTH111  pathlib's may raise.

    def _pointed(self, bench: Workbench, sent: dict[str, Any]) -> None:
        if "box" in sent:
            bench.add(np.round(sent["box"], 1).tolist())
        elif sent["select"] < len(bench.marks):
            bench.selected = sent["select"]

    def _add_typed(self, bench: Workbench) -> None:
        try:
            x, y, width, height = map(float, self.box.value.strip("() ").replace(",", " ").split())
        except ValueError:
            raise ValueError("Type the head's box as four numbers: x, y, width, height.") from None
        bench.add((x, y, width, height))
        self.box.value = ""

    def _nudge(self, bench: Workbench) -> None:
        bench.nudge(np.reshape([control.value for control in self.nudges], (3, 2)))

    def _fit(self, _: Workbench) -> None:
        for menu in (self.other, self.method):
            _write(
                self.about_face, f"Fitting {menu.value}. The first time, this may take a minute…"
            )
            self._model(menu.value)

    def _save(self, bench: Workbench) -> None:
        _write(self.outcome, "Saving…")
        path = Path(self.save_as.value.strip().strip("\"'") or self._suggested).expanduser()
        _write(self.outcome, bench.save(path, self._model(self.method.value)))

    def _redraw(self, dragged: bool) -> None:
        self.photo_part.layout.display = None if self.bench else "none"
        if not (bench := self.bench):
            _write(self.heading, "No photo is open.")
            return
        rows, cols = bench.photo.shape[:2]
        self._title = f"{bench.name}: {cols}×{rows} pixels, {counted(len(bench.marks))}."
        huge = ["It is over 4 megapixels, so Save writes the selected face."] * bench.is_huge
        _write(self.heading, " ".join([self._title, *bench.notes, *huge]))
        with self.overview.hold_sync():
            self.overview.frames = [mark.frame for mark in bench.marks]
            self.overview.selected = bench.selected
        if self.save_as.value == self._suggested:  # A name that the user typed stays.
            self.save_as.value = self._suggested = bench.suggested_name()
        self.face_part.layout.display = None if bench.marks else "none"
        if bench.marks:
            self._redraw_face(bench, dragged)

    def _redraw_face(self, bench: Workbench, dragged: bool) -> None:
        self.face.options = [(f"face {n + 1}", n) for n in range(len(bench.marks))]
        self.face.value = bench.selected
        for control, nudge in zip(self.nudges, bench.mark.nudges.ravel()):
            control.value = nudge
        face = bench.mark.face
        status = _STATUS.get(face.status, face.status)
        _write(self.about_face, f"Its eyes are {face.eye_distance:.1f} pixels apart: {status}.")
        models = []
        try:
            models = [self._model(menu.value) for menu in (self.other, self.method)]
        finally:  # If a fit fails, the last face's results must not stay on show.
            (self.picture.follow if dragged else self.picture.draw)(bench, models)

    def _repr_mimebundle_(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        live = super()._repr_mimebundle_(**options)
        if not self.bench:
            return live, {}
        whole = numbered(self.bench.photo, self.overview.frames, self.bench.selected)
        rows = [{self._title: whole}]
        if self.bench.marks:
            rows.append({f"face {self.bench.selected + 1}": self.picture.page})
        alt = f"The photo app. A photo with numbered faces. {ALT}"
        caption = "Run this cell in JupyterLab to choose a photo, correct its faces, and save."
        data, metadata = Still(tuple(rows), alt, caption, 0)._repr_mimebundle_()
        return live | data, metadata


def photo_app() -> PhotoApp:
    """Open chapter 09's app on two sample portraits. It writes nothing until Save is pressed."""
    sample = np.hstack([samples.astronaut()[:64], samples.grace_hopper()])
    return PhotoApp(Workbench.of("sample.png", sample, Metadata()))
