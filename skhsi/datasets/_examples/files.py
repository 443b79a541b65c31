"""The one entry to the simulated jobs."""

import atexit
import shutil
import tempfile
from os import PathLike
from pathlib import Path

import numpy as np
from sklearn.utils import Bunch

from skhsi.base import check_option
from skhsi.datasets._examples.farmland import write_fields, write_targets
from skhsi.datasets._examples.lab import write_lab
from skhsi.datasets._examples.minerals import write_minerals
from skhsi.datasets._examples.town import write_town

WRITERS = {
    "fields": write_fields,
    "lab": write_lab,
    "minerals": write_minerals,
    "targets": write_targets,
    "town": write_town,
}


def simulate_files(name: str, folder: str | PathLike[str] | None = None) -> Bunch:
    """Write the files of a small simulated job, to stand in for your own.

    Every spectrum is invented, and only resembles the material that it is named after.
    The files show how a job is done, not how well a method does on real data. They
    are the same on each call. This needs the ``io`` extra, and no network.

    Parameters
    ----------
    name : {"fields", "lab", "minerals", "targets", "town"}
        The job. Its files are listed below.
    folder : path-like, optional
        A new or empty folder. By default a temporary one, which is deleted when Python
        exits.

    Returns
    -------
    Bunch
        The paths of ``folder`` and of these files:

        - ``"fields"``: an ``image`` of farmland, ``polygons`` with the field "crop",
          and ``plots``, points with the field "chlorophyll".
        - ``"lab"``: a line-scan camera's raw ``scans`` of plastic flakes and their
          ``labels``, both lists, and its ``white`` and ``dark`` references.
        - ``"minerals"``: an ``image`` of four minerals and a ``library`` of seven.
        - ``"targets"``: an ``image`` of farmland with small objects, a ``library`` of
          one tarpaulin, and the ``truth``, points whose field "kind" is "tarpaulin" or
          "other".
        - ``"town"``: an ``image`` of mixed pixels, a ``library`` with classes, and each
          class's true ``cover``.

    See Also
    --------
    make_mixed_scene : A simulated scene in memory, of any size.
    skhsi.io.read_scene : Opens the images.

    Examples
    --------
    >>> from skhsi.io import read_scene
    >>> read_scene(simulate_files("town").image)
    <Scene: 80 x 110 pixels, 106 bands, float32, 400-2500 nm, georeferenced>
    """
    check_option(name, "name", tuple(WRITERS))
    if folder is None:
        folder = tempfile.mkdtemp(prefix=f"skhsi-{name}-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    path = Path(folder).expanduser()
    path.mkdir(parents=True, exist_ok=True)
    if any(path.iterdir()):
        raise FileExistsError(f"{path} is not empty. Name a new folder.")
    return Bunch(folder=path, **WRITERS[name](path, np.random.default_rng(0)))
