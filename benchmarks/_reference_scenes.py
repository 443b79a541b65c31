"""The real scenes that have reference endmembers."""

import os
from pathlib import Path
from typing import NamedTuple

import numpy as np

from skhsi import Pixels, Scene, datasets


class Reference(NamedTuple):
    pixels: Pixels
    endmembers: np.ndarray
    n_endmembers: int


def truth(name: str) -> dict[str, np.ndarray]:
    return dict(np.load(Path(os.environ["SKHSI_DATA"], "truth", f"{name}.npz")))


def reference(data) -> Reference:
    return Reference(data.scene.pixels(), data.endmembers, len(data.endmembers))


def real_scenes() -> dict[str, Reference]:
    scenes = {
        "Samson": reference(datasets.fetch_samson()),
        "Jasper Ridge": reference(datasets.fetch_jasper_ridge()),
    }
    # The full HySU scene also has a road and other plants, with no reference.
    counts = {"hysu_large": 6, "hysu_all": 6, "hysu_full": 8, "muufl_panels": 6}
    for name, count in counts.items():
        data = truth(name)
        scenes[name] = Reference(
            Scene(data["cube"]).pixels(), data["endmembers"], count
        )
    return scenes
