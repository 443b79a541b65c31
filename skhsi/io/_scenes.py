"""Reading a scene from a file."""

from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from skhsi.io._raster import Request
from skhsi.io._readers import open_raster
from skhsi.scene import Bands, Scene, StoredSource


def read_scene(
    path: str | PathLike[str],
    *,
    variable: str | None = None,
    nodata: float | None = None,
    mask: ArrayLike | None = None,
    wavelengths: ArrayLike | None = None,
    drop_bands: ArrayLike | slice | None = None,
    dtype: DTypeLike | None = None,
) -> Scene:
    """Open an ENVI, GeoTIFF, MATLAB, ``.npy`` or EMIT NetCDF image.

    Bands that the file marks as bad, or that hold no measurement, are dropped.
    Pixels with a fill value in a remaining band are then masked, and the rest
    are scaled as the file says. The values stay on disk until they are needed,
    except those of MATLAB files before version 7.3 and of flat matrices.

    Parameters
    ----------
    path : path-like
        For ENVI, the header or the data file.
    variable : str, optional
        Which array of a ``.mat`` or ``.nc`` file to read, if several fit.
    nodata : float, optional
        A raw fill value, besides any that the file declares. A fill of 0 masks only
        pixels that are 0 in every band. NaN keeps undeclared fill: see ``Scene``.
    mask : array-like of shape (rows, cols), optional
        True where a pixel may be used.
    wavelengths : array-like of shape (bands,), optional
        The centres of all the file's bands in nm, in place of its own.
    drop_bands : array-like of int, or slice, optional
        More bad bands, by their positions in the file, from 0.
    dtype : {"float32", "float64"}, optional
        By default float32, unless the file's type has more precision.

    Returns
    -------
    Scene

    Examples
    --------
    >>> import numpy as np
    >>> from skhsi.io import read_scene
    >>> path = getfixture("tmp_path") / "cube.npy"
    >>> np.save(path, np.arange(24, dtype="int16").reshape(2, 3, 4))
    >>> read_scene(path)
    <Scene: 2 x 3 pixels, 4 bands, float32>
    """
    raster = open_raster(Path(path), Request(variable))
    n_bands = raster.storage.shape[2]
    if dtype is None:
        dtype = np.result_type(raster.storage.dtype, np.float32)
    elif np.dtype(dtype) not in (np.float32, np.float64):
        raise ValueError(f"dtype must be float32 or float64; got {dtype}.")
    if wavelengths is None:
        wavelengths = raster.wavelengths
    bands = Bands.checked(n_bands, wavelengths, raster.fwhm, raster.band_names)
    good = np.ones(n_bands, bool) if raster.good_bands is None else raster.good_bands
    if drop_bands is not None:
        good[bands.find(drop_bands)] = False
    if not good.any():
        raise ValueError(f"{path} has no band left once the bad ones are dropped.")

    fills = [] if nodata is None else [nodata]
    # Any float file may declare NaN, but only in a map does that vouch for its zeros.
    is_map = bands.wavelengths is None and bands.names is not None
    if raster.nodata is not None and (is_map or not np.isnan(raster.nodata)):
        fills.append(raster.nodata)
    source = StoredSource(
        raster.storage,
        dtype,
        nodata=fills,
        mask=mask,
        good=good,
        gains=raster.gains,
        offsets=raster.offsets,
        files=raster.files,
    )
    return Scene.from_source(source, bands.select(source.bands), raster.georeference)
