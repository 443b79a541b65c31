"""Reading a scene from one file or several."""

import glob
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from skhsi.io._images.band_files import (
    are_bands,
    differ_in_numbers,
    in_natural_order,
    stacked_files,
)
from skhsi.io._products.quality import apply_flags
from skhsi.io._raster import Raster, Request
from skhsi.io._readers import open_raster
from skhsi.scene import Bands, Scene, StoredSource

_SIDECARS = (".aux.xml", ".ovr", ".msk", ".lonlat.tif")


def read_scene(
    path: str | PathLike[str] | Iterable[str | PathLike[str]],
    *,
    variable: str | None = None,
    band_axis: int | None = None,
    nodata: float | None = None,
    mask: ArrayLike | None = None,
    quality: bool | str | Sequence[str] = True,
    wavelengths: ArrayLike | None = None,
    drop_bands: ArrayLike | slice | None = None,
    dtype: DTypeLike | None = None,
) -> Scene:
    """Open an image or a sensor's product, whose format is told by its content.

    Bands that the file marks as bad, or that hold no measurement, are dropped.
    Pixels with a fill value in a remaining band are then masked, and the rest
    are scaled as the file says. The values stay on disk until they are needed,
    except those of ``.npz`` files, of MATLAB files before version 7.3 and of flat
    matrices.

    Parameters
    ----------
    path : path-like, or a list of them
        ENVI (the header or the data), TIFF, whatever else GDAL opens, HDF5, NetCDF,
        Zarr, MATLAB, ``.npy`` or ``.npz``; or a product of EnMAP, DESIS, PRISMA, NEON,
        Tanager, PACE, AVIRIS or EMIT. Several files, in a list or named by a pattern
        such as ``"B*.tif"``, are stacked in natural order if they are the bands of
        one grid, and are otherwise joined as a mosaic.
    variable : str, optional
        Which array to read, if a file holds several that fit.
    band_axis : {0, 1, 2, -1}, optional
        Where a bare array has its bands. By default the axis that is so named, or
        the one as long as the wavelengths, or else the last.
    nodata : float, optional
        A raw fill value, besides any that the file declares. A fill of 0 masks only
        pixels that are 0 in every band. NaN keeps undeclared fill: see ``Scene``.
    mask : array-like of shape (rows, cols), optional
        True where a pixel may be used.
    quality : bool or list of str, default=True
        Whether to mask the pixels that a product flags as cloudy or faulty, with a
        warning that counts them. A list, such as ``["cloud", "snow"]``, names the
        flags to apply instead of the usual ones.
    wavelengths : array-like of shape (bands,), optional
        The centres of all the file's bands in nm, in place of its own.
    drop_bands : array-like of int, or slice, optional
        More bad bands, by their positions in the file, from 0.
    dtype : {"float32", "float64"}, optional
        By default float32, unless the file's type has more precision.

    Returns
    -------
    Scene

    See Also
    --------
    write_scene : Saves a scene with its wavelengths.

    Examples
    --------
    >>> import numpy as np
    >>> from skhsi.io import read_scene
    >>> path = getfixture("tmp_path") / "cube.npy"
    >>> np.save(path, np.arange(24, dtype="int16").reshape(2, 3, 4))
    >>> read_scene(path)
    <Scene: 2 x 3 pixels, 4 bands, float32>
    """
    if dtype is not None and np.dtype(dtype) not in (np.float32, np.float64):
        raise ValueError(f"dtype must be float32 or float64; got {dtype}.")
    if band_axis not in (None, *range(-3, 3)):
        raise ValueError(f"band_axis must be 0, 1, 2 or -1; got {band_axis!r}.")
    n_bands = None if wavelengths is None else np.size(wavelengths)
    request = Request(variable, band_axis=band_axis, n_bands=n_bands)
    paths = _paths(path)
    rasters = {each: open_raster(each, request) for each in paths}
    to_scene = partial(_scene, nodata, quality, wavelengths, drop_bands, dtype)
    if len(rasters) == 1:
        return to_scene(rasters[paths[0]], mask)
    if not are_bands(list(rasters.values())):
        if mask is not None:
            raise ValueError(
                "mask= suits one image. Of tiles, take scene.pixels(mask)."
            )
        return Scene.mosaic(to_scene(raster, None) for raster in rasters.values())
    ordered = list(rasters)
    if differ_in_numbers(ordered):
        ordered = in_natural_order(ordered)
    if ordered != paths and wavelengths is not None:
        raise ValueError(
            "Bands are stacked in natural order, so list the files and wavelengths= "
            f"in that order: {', '.join(each.name for each in ordered)}."
        )
    return to_scene(stacked_files([rasters[each] for each in ordered]), mask)


def _paths(given: str | PathLike[str] | Iterable[str | PathLike[str]]) -> list[Path]:
    """Return the files, with patterns expanded, as not every shell does."""
    paths: list[Path] = []
    for name in [given] if isinstance(given, str | PathLike) else given:
        path = Path(name).expanduser()
        found = [] if path.exists() else glob.glob(str(path))
        images = [Path(each) for each in found if not each.endswith(_SIDECARS)]
        data = [each for each in images if each.suffix.lower() != ".hdr"]
        paths += in_natural_order(data or images) or [path]
    if not paths:
        raise ValueError("The list of files to read is empty.")
    return paths


def _scene(
    nodata: float | None,
    quality: bool | str | Sequence[str],
    wavelengths: ArrayLike | None,
    drop_bands: ArrayLike | slice | None,
    dtype: DTypeLike | None,
    raster: Raster,
    mask: ArrayLike | None,
) -> Scene:
    path, n_bands = raster.files[0], raster.storage.shape[2]
    if dtype is None:
        dtype = np.result_type(raster.storage.dtype, np.float32)
    if wavelengths is None:
        wavelengths = raster.wavelengths
    bands = Bands.checked(n_bands, wavelengths, raster.fwhm, raster.band_names)
    good = np.ones(n_bands, bool) if raster.good_bands is None else raster.good_bands
    if drop_bands is not None:
        good[bands.find(drop_bands)] = False
    if not good.any():
        raise ValueError(f"{path} has no band left once the bad ones are dropped.")

    clear, good = apply_flags(raster, quality, good)

    fills = [] if nodata is None else [nodata]
    # A fill of NaN stops zeros from being taken for fill. Many float images declare NaN
    # and still have a border of zeros, so it counts only in a map, whose zeros are
    # real.
    is_map = bands.wavelengths is None and bands.names is not None
    fills += [fill for fill in raster.fills if is_map or not np.isnan(fill)]
    source = StoredSource(
        raster.storage,
        dtype,
        nodata=fills,
        masks=(mask, clear),
        good=good,
        gains=raster.gains,
        offsets=raster.offsets,
        files=raster.files,
    )
    if raster.origin:
        bands = replace(bands, n_original=raster.origin[0], indices=raster.origin[1])
    return Scene.from_source(source, bands.select(source.bands), raster.georeference)
