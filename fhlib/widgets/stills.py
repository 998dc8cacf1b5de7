"""Still pictures: what ``show`` displays, and what a stored notebook keeps of a live one."""

import io
from dataclasses import dataclass
from typing import Any

import numpy as np
from IPython.display import display
from PIL import Image

from .._sheets import Row, sheet


def with_palette(page: Image.Image) -> Image.Image:
    """Store a mostly grey page as 128 greys and 128 other colours, in a third of the bytes.

    Pillow's own quantiser spends its colours on the charts, and leaves bands in the faces.
    """
    pixels = np.asarray(page)
    if page.mode != "RGB" or not 0 < (tinted := np.ptp(pixels, axis=-1) > 2).mean() < 0.25:
        return page
    tints = Image.fromarray(pixels[tinted][None]).quantize(128)
    indices = pixels[..., 1] // 2
    indices[tinted] = np.asarray(tints)[0] + 128
    greys = np.linspace(0, 255, 128).round().astype(int).repeat(3).tolist()
    page = Image.fromarray(indices)
    page.putpalette(greys + (tints.getpalette() or []))
    return page


@dataclass(frozen=True)
class Still:
    """Rows of titled pictures. Jupyter shows them as one PNG, and the book lays them out itself."""

    rows: tuple[Row, ...]
    alt: str
    caption: str
    height: int

    def page(self) -> Image.Image:
        """Draw the rows and the caption."""
        return sheet(*self.rows, caption=self.caption, height=self.height)

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        file = io.BytesIO()
        with_palette(self.page()).save(file, "PNG")
        text = f"{self.alt}\n{self.caption}".strip()
        return {"image/png": file.getvalue(), "text/plain": text}, {"image/png": {"alt": self.alt}}


def show(*rows: Row, alt: str, caption: str = "", height: int = 256) -> None:
    """Display rows of titled pictures. ``alt`` describes them to a reader who cannot see them."""
    still = Still(rows, alt, caption, height)
    still.page()  # Raises for a bad picture. Inside ``display``, IPython would only print the error.
    display(still)
