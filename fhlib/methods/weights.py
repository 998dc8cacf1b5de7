"""Weight files: NumPy ``.npz`` files of plain arrays, so loading one runs no code."""

import zipfile
from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np

from .._storage import DATA, replacing
from ..images import Array
from ..network import Network
from ..network.flow import Flow
from ..network.layers import Weights
from ..resample import back_project

SHIPPED = DATA / "network.npz"


def flow_file(scale: int, folder: Path = DATA) -> Path:
    """Return where the flow sampler's weights for a scale are."""
    return folder / f"flow{scale}.npz"


def save_weights(path: Path, weights: Weights, trained_on: str) -> None:
    """Write arrays at half precision, with the name of the faces that taught them."""
    arrays = {name: array.astype(np.float16) for name, array in weights.items()}
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, trained_on=trained_on, **arrays)  # type: ignore[arg-type]


def load_weights(path: str | Path) -> tuple[dict[str, Array], str]:
    """Return the arrays in a file, and the name of the faces that they were trained on."""
    try:
        with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file) as stored:
            names = [name for name in stored if name != "trained_on"]
            arrays = {name: stored[name].astype(np.float32) for name in names}
            return arrays, str(stored["trained_on"])
    except (KeyError, ValueError, zipfile.BadZipFile) as error:
        raise ValueError(f"{path} is not a file that fhlib's training wrote.") from error


def save_network(path: Path, network: Network, trained_on: str) -> None:
    """Write the network's weights, for ``fit("network", weights=path)``."""
    save_weights(path, asdict(network), trained_on)


def load_network(path: str | Path = SHIPPED) -> tuple[Network, str]:
    """Return the network in a file, and the name of the faces that it was trained on."""
    arrays, trained_on = load_weights(path)
    try:
        return Network(**arrays), trained_on
    except TypeError as error:
        raise ValueError(f"{path} is not a file that the network's training wrote.") from error


def untrained_flow(scale: int, network: Path = SHIPPED) -> Flow:
    """Return the sampler without its weights: with only the smooth guess that it builds on."""
    if scale not in (4, 8):
        raise ValueError(f"flow was trained at scales 4 and 8, not {scale!r}. Choose one of those.")
    if scale == 8:
        return Flow({}, partial(back_project, scale=8), 8)
    return Flow({}, load_network(network)[0].both_ways, 4)
