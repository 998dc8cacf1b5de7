"""Redraw the README's strip of samples, from the test face of ORL with the median gain."""

from pathlib import Path

import fhlib
from fhlib.widgets import sheet

faces = fhlib.load_faces("orl").test
small = fhlib.downsample(faces, scale=8)
gains = fhlib.gain(faces, fhlib.fit("flow", scale=8, steps=1).hallucinate(small), small)
typical = gains.argsort()[len(faces) // 2]
truth, low = faces[typical], small[typical]
samples = {f"guess {n + 1}": fhlib.fit("flow", scale=8, seed=n).hallucinate(low) for n in range(5)}
page = sheet({"12×16 pixels": low, **samples, "the truth": truth})
page.save(Path(__file__).parents[1] / "docs" / "samples.png", optimize=True)
