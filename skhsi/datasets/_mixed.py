"""Public scenes with reference endmembers."""

from typing import Any

import numpy as np
from scipy.io import loadmat
from sklearn.utils import Bunch

from skhsi._numerics.arrays import Array, Seed
from skhsi.datasets._download import Folder, locate, only_array
from skhsi.datasets._noise import add_noise
from skhsi.scene import Scene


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
        ``scene``, ``endmembers`` of shape (n_endmembers, n_bands), ``endmember_names``
        and ``abundances`` of shape (rows, cols, n_endmembers).
    """
    image, truth = (
        _variables(f"samson/{name}.mat", data_home, download)
        for name in ("samson_1", "end3")
    )
    return _referenced(image["V"], truth, 95, ["soil", "tree", "water"])


def fetch_jasper_ridge(*, data_home: Folder = None, download: bool = True) -> Bunch:
    """Load Jasper Ridge: 100 × 100 pixels, 198 bands, of tree, water, dirt and road.

    The references are by Zhu (arXiv:1708.05125). The published integers are divided by
    5000, which is the endmembers' scale. The parameters and result are those of
    :func:`fetch_samson`.
    """
    image, truth = (
        _variables(f"jasper_ridge/{name}.mat", data_home, download)
        for name in ("jasperRidge2_R198", "end4")
    )
    spectra = image["Y"] / image["maxValue"]
    return _referenced(spectra, truth, 100, ["tree", "water", "dirt", "road"])


def fetch_cuprite(*, data_home: Folder = None, download: bool = True) -> Bunch:
    """Load a crop of Cuprite: 50 × 90 pixels, 188 AVIRIS bands, as reflectance.

    The crop is by Zhuang and Bioucas-Dias, who unmix it with 3 endmembers. The
    parameters are those of :func:`fetch_samson`.

    Returns
    -------
    Bunch
        ``scene``, with wavelengths, and as ``endmembers`` and ``endmember_names``
        Zhu's 12 reference minerals of the full scene, not all of which are in the crop.
    """
    cube = only_array(locate("cuprite/Rcuprite50x90x188.mat", data_home, download))
    truth = _variables("cuprite/Cuprite12_groundTruth.mat", data_home, download)
    bands = truth["slctBnds"] - 1
    return Bunch(
        scene=Scene(cube / 10_000, wavelengths=1000 * truth["waveLength"][bands]),
        endmembers=truth["M"][bands].T.copy(),
        endmember_names=[name.split()[1] for name in truth["cood"]],
    )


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
    parameters and the result are those of :func:`fetch_samson`.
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
    return Bunch(
        scene=Scene(add_noise(cube, snr, random_state)),
        endmembers=spectra.T[support],
        endmember_names=[f"spectrum {position}" for position in support],
        abundances=np.moveaxis(maps[support], 0, 2).copy(),
        library=spectra.T.copy(),
        support=support,
    )


def _variables(name: str, data_home: Folder, download: bool) -> dict[str, Any]:
    return loadmat(locate(name, data_home, download), simplify_cells=True)


def _referenced(
    spectra: Array, truth: dict[str, Any], side: int, names: list[str]
) -> Bunch:
    """Fold MATLAB's matrices, with one column a pixel, in its column-major order."""
    cube, abundances = (
        np.ascontiguousarray(matrix.T.reshape(side, side, -1, order="F"))
        for matrix in (spectra, truth["A"])
    )
    return Bunch(
        scene=Scene(cube),
        endmembers=truth["M"].T.copy(),
        endmember_names=names,
        abundances=abundances,
    )
