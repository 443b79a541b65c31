"""Public scenes with reference endmembers."""

from typing import Any

import numpy as np
from scipy.io import loadmat
from sklearn.utils import Bunch

from skhsi.datasets._download import Folder, locate, only_array
from skhsi.datasets._noise import add_noise
from skhsi.library import SpectralLibrary
from skhsi.scene import Scene
from skhsi.utils.arrays import Array, Seed


def fetch_samson(*, data_home: Folder = None, download: bool = True) -> Bunch:
    """Load Samson: 95 × 95 pixels, 156 bands, of soil, tree and water.

    The references are by Zhu (arXiv:1708.05125). The endmembers are scaled to a peak
    near 1, so they are brighter than the scene's pure pixels, and the abundances were
    estimated from them rather than measured.

    Parameters
    ----------
    data_home : path, optional
        The data folder. By default ``$SKHSI_DATA``, or else ``~/skhsi_data``.
    download : bool, default=True
        Whether to download a missing file, or raise ``FileNotFoundError``.

    Returns
    -------
    Bunch
        ``scene``, ``endmembers`` of shape (n_endmembers, n_bands), ``endmember_names``,
        ``abundances`` of shape (rows, cols, n_endmembers), and ``library``: Borsoi's
        example spectra of each material, with the endmembers' names as their classes.
    """
    image, truth, examples = (
        _variables(f"samson/{name}.mat", data_home, download)
        for name in ("samson_1", "end3", "spectral_library_samson")
    )
    return _referenced(image["V"], truth, examples, 95, ["soil", "tree", "water"])


def fetch_jasper_ridge(*, data_home: Folder = None, download: bool = True) -> Bunch:
    """Load Jasper Ridge: 100 × 100 pixels, 198 bands, of tree, water, dirt and road.

    The references are by Zhu (arXiv:1708.05125). The published integers are divided by
    5000, which is the endmembers' scale. The parameters and result are those of
    :func:`fetch_samson`.
    """
    image, truth, examples = (
        _variables(f"jasper_ridge/{name}.mat", data_home, download)
        for name in ("jasperRidge2_R198", "end4", "spectral_library_jasperRidge")
    )
    spectra = image["Y"] / image["maxValue"]
    return _referenced(spectra, truth, examples, 100, ["tree", "water", "dirt", "road"])


def fetch_no_pure_pixels(
    *,
    snr: float | None = 30.0,
    random_state: Seed = None,
    data_home: Folder = None,
    download: bool = True,
) -> Bunch:
    """Load a simulation of 6 endmembers in which no abundance exceeds 0.75.

    It has 105 × 105 pixels and 224 bands, and is by Rasti et al. (MiSiCNet). The file
    is noise-free: ``snr`` and ``random_state`` go to :func:`add_noise`. The other
    parameters and the result are those of :func:`fetch_samson`, with no library.
    """
    cube, spectra, abundances = (
        only_array(locate(f"no_pure_pixels/{name}.mat", data_home, download))
        for name in ("Y_clean", "E", "A_true")
    )
    return Bunch(
        scene=Scene(add_noise(cube, snr, random_state)),
        endmembers=spectra.T.copy(),
        endmember_names=[f"material {number}" for number in range(1, 7)],
        abundances=np.ascontiguousarray(abundances),
    )


def fetch_dc1(
    *,
    snr: float | None = 30.0,
    random_state: Seed = None,
    data_home: Folder = None,
    download: bool = True,
) -> Bunch:
    """Load DC1, a simulation of 5 spectra from a library of 240, for sparse unmixing.

    It has 75 × 75 pixels and 224 bands, and is by Iordache et al. The parameters are
    those of :func:`fetch_no_pure_pixels`.

    Returns
    -------
    Bunch
        As from :func:`fetch_samson`, for the 5 spectra; ``library``, with all 240; and
        ``support``, the positions of the 5 in it.
    """
    cube, spectra, maps = (
        only_array(locate(f"dc1/{name}.mat", data_home, download))
        for name in ("Y_clean", "EE", "XT")
    )
    support = np.flatnonzero(maps.any(axis=(1, 2)))
    library = SpectralLibrary(spectra.T)
    return Bunch(
        scene=Scene(add_noise(cube, snr, random_state)),
        endmembers=library.spectra[support],
        endmember_names=library.names[support].tolist(),
        abundances=np.moveaxis(maps[support], 0, 2).copy(),
        library=library,
        support=support,
    )


def _variables(name: str, data_home: Folder, download: bool) -> dict[str, Any]:
    return loadmat(locate(name, data_home, download), simplify_cells=True)


def _referenced(
    spectra: Array,
    truth: dict[str, Any],
    examples: dict[str, Any],
    side: int,
    names: list[str],
) -> Bunch:
    """Fold MATLAB's matrices, with one column a pixel, in its column-major order."""
    cube, abundances = (
        np.ascontiguousarray(matrix.T.reshape(side, side, -1, order="F"))
        for matrix in (spectra, truth["A"])
    )
    groups = {name: examples[f"lib{k}"].T for k, name in enumerate(names, 1)}
    library = SpectralLibrary(
        np.vstack(list(groups.values())),
        [f"{name} {k + 1}" for name, rows in groups.items() for k in range(len(rows))],
        classes=[name for name, rows in groups.items() for _ in rows],
    )
    return Bunch(
        scene=Scene(cube),
        endmembers=truth["M"].T.copy(),
        endmember_names=names,
        abundances=abundances,
        library=library,
    )
