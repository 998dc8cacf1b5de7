"""Redraw the README's strip of samples, from one of ORL's test people."""

from pathlib import Path

import fhlib
from fhlib.widgets import sheet

truth = fhlib.load_faces("orl").examples(2)[1]
low = fhlib.downsample(truth, scale=8)
samples = {f"guess {n + 1}": fhlib.fit("flow", scale=8, seed=n).hallucinate(low) for n in range(5)}
page = sheet({"12×16 pixels": low, **samples, "the truth": truth})
page.save(Path(__file__).parents[1] / "docs" / "samples.png", optimize=True)
