"""The flow sampler on Congress's test people, by scale and steps."""

import argparse
from pathlib import Path

import fhlib
from fhlib.comparison import score, table
from fhlib.widgets import sheet


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sheets", type=Path, help="a folder for 32 samples at each scale")
    folder, faces = parser.parse_args().sheets, fhlib.load_faces("congress")
    for scale in (4, 8):
        models = fhlib.fit("flow", scale=scale, steps=1), fhlib.fit("flow", scale=scale)
        print(f"Scale {scale}: one step, then the default")
        print(table([score(model, faces) for model in models]), flush=True)
        if folder:
            folder.mkdir(parents=True, exist_ok=True)
            low = fhlib.downsample(faces.test[:32], scale=scale)
            drawn = [
                ("", fhlib.fit("flow", scale=scale, seed=seed).hallucinate(face))
                for seed, face in enumerate(low)
            ]
            rows = [drawn[start : start + 8] for start in range(0, 32, 8)]
            sheet(*rows).save(folder / f"flow{scale}.png")


if __name__ == "__main__":
    main()
