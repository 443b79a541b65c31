"""The USGS spectral library of 1995."""

import numpy as np
from sklearn.utils import Bunch

from skhsi.datasets._download import Folder, locate
from skhsi.io import read_library
from skhsi.library import SpectralLibrary

DRY_VEGETATION = (
    "Cheatgrass*",
    "Dry_Long_Grass*",
    "Sage_Brush*",
    "Saltbrush*",
    "Tumbleweed*",
)
# 400 to 2500 nm, less the cores of the two water-vapour bands, leaves 206 bands.
DRY_VEGETATION_RANGES_NM = ((400, 1355), (1415, 1825), (1905, 2500))


def fetch_usgs_library(*, data_home: Folder = None, download: bool = True) -> Bunch:
    """Load the USGS library of 1995: 498 spectra, mostly minerals, on 224 AVIRIS bands.

    By the U.S. Geological Survey, in the public domain.

    Parameters
    ----------
    data_home : path, optional
        The data folder. By default ``$SKHSI_DATA``, or else ``~/skhsi_data``.
    download : bool, default=True
        Whether to download a missing file, or raise ``FileNotFoundError``.

    Returns
    -------
    Bunch
        ``library``, a :class:`~skhsi.library.SpectralLibrary`, and its spectra and
        names as ``endmembers`` and ``endmember_names``.
    """
    path = locate("usgs/USGS_1995_Library.mat", data_home, download)
    return _bunch(read_library(path))


def fetch_dry_vegetation(*, data_home: Folder = None, download: bool = True) -> Bunch:
    """Load five dry plants on 206 bands, for the simulation of Peng et al. (2017).

    The paper does not say which spectra or bands it took. These are cheatgrass, dry
    long grass, sagebrush, saltbrush and tumbleweed, from 400 to 2500 nm without the
    strongest water-vapour bands. Pass ``library`` to :func:`make_corner_scene`. The
    parameters and result are those of :func:`fetch_usgs_library`.
    """
    usgs = fetch_usgs_library(data_home=data_home, download=download).library
    plants = usgs.select(*DRY_VEGETATION)
    edges = np.ravel(DRY_VEGETATION_RANGES_NM)
    kept = np.searchsorted(edges, plants.wavelengths) % 2 == 1
    return _bunch(
        SpectralLibrary(
            plants.spectra[:, kept],
            plants.names,
            wavelengths=plants.wavelengths[kept],
            fwhm=plants.fwhm[kept],
        )
    )


def _bunch(library: SpectralLibrary) -> Bunch:
    names = library.names.tolist()
    return Bunch(library=library, endmembers=library.spectra, endmember_names=names)
