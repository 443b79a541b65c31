"""The immutable image."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NoReturn, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from skhsi.scene._bands import Bands, shared_bands
from skhsi.scene._cache import Memo
from skhsi.scene._calibration import calibrated
from skhsi.scene._crop import CropSource, checked_window, crop_of, window_around
from skhsi.scene._derived import FilteredSource, JoinedSource, PixelwiseSource
from skhsi.scene._georeference import Georeference
from skhsi.scene._identity import content_name
from skhsi.scene._mosaic import (
    MosaicSource,
    StackSource,
    place_on_one_grid,
    warn_of_lost_bands,
)
from skhsi.scene._opening import open_cube
from skhsi.scene._pixels import Pixels
from skhsi.scene._resampling import mix_bands, resampling_matrix, target_bands
from skhsi.scene._sources import ArraySource, Source, preset_states, require_one_image
from skhsi.scene._targets import target_positions
from skhsi.scene._typical import typical_spectra
from skhsi.scene._xarray import scene_parts, to_data_array
from skhsi.utils.arrays import Array, read_only
from skhsi.utils.fill import VALID, Fill
from skhsi.utils.units import MIN_BANDS, check_one_unit

Result = TypeVar("Result")


class Scene:
    """An immutable hyperspectral image, with its valid pixels and its bands.

    Bands that hold no measurement are dropped first. Pixels that then hold NaN,
    ``nodata`` or a magnitude of 1e30 or more in any band are masked. So, with a
    warning, is undeclared fill: pixels that are 0 in every band, or that hold one
    far-off value such as −9999.

    Parameters
    ----------
    cube : array-like of shape (rows, cols, bands)
        The values. A writable array is copied. Integers are read as float64. A Dask
        array, or a ``DataArray`` that is not in memory, stays lazy: only a first chunk
        is computed now, unless it has a dead band.
    mask : array-like of shape (rows, cols), optional
        True where a pixel is valid.
    wavelengths, fwhm : array-like of shape (bands,), optional
        The bands' centres and widths, in nm. Micrometres are converted.
    band_names : sequence of str, optional
        The bands' names.
    nodata : float, optional
        The fill value. A fill of 0 masks only pixels that are 0 in every band. NaN
        says that there is no other fill, and so keeps zeros and far-off values.
    crs : str or rasterio.crs.CRS, optional
        The coordinate system, such as ``"EPSG:32633"``.
    transform : Affine or sequence of 6 floats, optional
        ``(a, b, c, d, e, f)``, which put a pixel's upper left corner at
        ``x = a col + b row + c`` and ``y = d col + e row + f``.

    See Also
    --------
    Pixels : Its rows of spectra, which estimators take.
    skhsi.io.read_scene : Opens one from a file.

    References
    ----------
    :doc:`/conventions` gives the rules for fill, units and bands.

    Examples
    --------
    >>> import numpy as np
    >>> cube = np.ones((2, 3, 4))
    >>> cube[0, 0] = np.nan
    >>> Scene(cube).pixels().shape
    (5, 4)
    """

    _root: Scene | None = None
    #: Whether a fitted step that made this scene has judged the measured one's units.
    #:
    #: :meta private:
    has_checked_units = False

    def __init__(
        self,
        cube: ArrayLike,
        *,
        mask: ArrayLike | None = None,
        wavelengths: ArrayLike | None = None,
        fwhm: ArrayLike | None = None,
        band_names: Sequence[str] | None = None,
        nodata: float | None = None,
        crs: Any = None,
        transform: Any = None,
    ) -> None:
        source, alive = open_cube(cube, mask, nodata)
        self._source, self._memo = source, source.memo
        bands = Bands.checked(len(alive), wavelengths, fwhm, band_names)
        self._bands = bands.select(alive)
        self._georeference: Georeference | None = None
        if transform is not None or crs is not None:
            self._georeference = Georeference.checked(transform, crs)

    @classmethod
    def from_source(
        cls, source: Source, bands: Bands, georeference: Georeference | None = None
    ) -> Scene:
        """Wrap values that are read on demand.

        :meta private:
        """
        scene = cls.__new__(cls)
        scene._source, scene._memo = source, source.memo
        scene._bands, scene._georeference = bands, georeference
        return scene

    @classmethod
    def mosaic(cls, scenes: Iterable[Scene]) -> Scene:
        """Join georeferenced tiles of one grid, lazily. Gaps are masked.

        Where tiles overlap, the first valid one is used. A band that any tile has
        lost as dead or bad is dropped from all. Tiles in evidently different units
        are refused.
        """
        tiles = list(scenes)
        if not tiles:
            raise ValueError("A mosaic needs at least one scene.")
        starts, place = place_on_one_grid(
            [tile.georeference for tile in tiles], [tile.shape for tile in tiles]
        )
        tiles = _with_shared_bands(tiles)
        if tiles[0].shape[2] >= MIN_BANDS:
            check_one_unit([tile.typical_spectra for tile in tiles])
        source = MosaicSource([tile.source for tile in tiles], starts)
        return cls.from_source(source, tiles[0].bands, place)

    @classmethod
    def stack(cls, scenes: list[Scene]) -> tuple[Scene, Array]:
        """Return unrelated images as one scene, and the first row of each.

        :meta private:
        """
        if len(scenes) == 1:
            return scenes[0], np.zeros(1, int)
        shared = _with_shared_bands(scenes)
        warn_of_lost_bands([s.shape[2] for s in scenes], shared[0].shape[2])
        check_one_unit([scene.typical_spectra for scene in shared])
        source = StackSource([scene.source for scene in shared])
        return cls.from_source(source, shared[0].bands), source.starts[:, 0]

    @classmethod
    def join_bands(cls, scenes: list[Scene]) -> Scene:
        """Return the features of several scenes that derive from one, side by side.

        :meta private:
        """
        source = JoinedSource([s.source for s in scenes], [s.memo for s in scenes])
        joined = scenes[0]._derive(source, Bands.checked(source.shape[2]))
        joined.has_checked_units = any(scene.has_checked_units for scene in scenes)
        return joined

    @classmethod
    def from_xarray(cls, array: Any, band_dim: str | None = None) -> Scene:
        """Open a 3-D ``DataArray``, such as :meth:`to_xarray` or rioxarray gives.

        ``band_dim`` is needed unless that dimension is called ``band(s)`` or
        ``wavelength(s)``. The attributes ``_FillValue``, ``scale_factor`` and
        ``add_offset`` are applied, and so is a coordinate ``good_wavelengths``. Values
        that are not in memory stay so.
        """
        return cls.from_source(*scene_parts(array, band_dim))

    @property
    def source(self) -> Source:
        """Where the values come from.

        :meta private:
        """
        return self._source

    @property
    def bands(self) -> Bands:
        """All that is known about the bands.

        :meta private:
        """
        return self._bands

    @property
    def root(self) -> Scene:
        """The measured scene that this one derives from, or itself."""
        return self._root or self

    @property
    def memo(self) -> Memo:
        """The scene's place in the cache.

        :meta private:
        """
        return self._memo

    @property
    def georeference(self) -> Georeference | None:
        """The map grid, with the lookup table of a scene that is not stored on it.

        :meta private:
        """
        return self._georeference

    @property
    def crs(self) -> Any:
        """The coordinate system as a ``rasterio.crs.CRS``, if known."""
        return self._georeference and self._georeference.crs

    @property
    def transform(self) -> Any:
        """The ``Affine`` from columns and rows to x and y, if there is one.

        An EMIT scene has none: its maps reach the ground through a lookup table.
        Nor has a swath, whose maps keep its longitudes and latitudes.
        """
        place = self._georeference
        return place.affine if place and place.is_gridded else None

    @property
    def files(self) -> tuple[Path, ...]:
        """The files that the scene was read from."""
        return self._source.files

    @property
    def shape(self) -> tuple[int, int, int]:
        """``(rows, cols, bands)``."""
        return self._source.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type in which values are read: float32 or float64."""
        return self._source.dtype

    @property
    def wavelengths(self) -> Array | None:
        """The bands' centres in nm, if known."""
        return self._bands.wavelengths

    @property
    def fwhm(self) -> Array | None:
        """The bands' widths in nm, if known."""
        return self._bands.fwhm

    @property
    def band_names(self) -> Array | None:
        """The bands' names, if known."""
        return self._bands.names

    @property
    def band_indices(self) -> Array:
        """Each band's position in the cube or file, before any was dropped."""
        return self._bands.indices

    @property
    def mask(self) -> Array:
        """``(rows, cols)``, True where a pixel is valid."""
        return self._source.mask

    @property
    def typical_spectra(self) -> Array:
        """A fixed sample of at most 128 valid spectra, by which units are judged."""
        return self._memo.remember("typical", partial(typical_spectra, self._source))

    @property
    def cube(self) -> Array:
        """All the values, read-only, with NaN where masked."""
        if self._source.filter_tiling:  # Filter tile by tile, as for any other reader.
            pixels = self.pixels()
            return read_only(pixels.to_image(pixels))
        return read_only(self._source.read_masked())

    @property
    def fingerprint(self) -> str:
        """A hash of the measured image, which its derived scenes share."""
        return self._source.fingerprint

    def pixels(self, mask: ArrayLike | None = None) -> Pixels:
        """Return the valid pixels, or those of them in ``mask``, row by row."""
        chosen = self.mask
        if mask is not None:
            chosen = chosen & (preset_states(mask, self.shape) == VALID)
        return Pixels(self, np.flatnonzero(chosen))

    def labelled(
        self, label_map: ArrayLike, *, continuous: bool | None = None
    ) -> tuple[Pixels, Array]:
        """Return the valid, labelled pixels and their classes or values, row by row.

        Parameters
        ----------
        label_map : array-like of shape (rows, cols)
            Among classes, 0, NaN, None and the empty string mean unlabelled, and whole
            floats come back as integers. Among measured values, 0 is one of them, and
            NaN or a masked entry means that there is none.
        continuous : bool, optional
            Whether the map holds measured values. By default it does if any of them
            is not a whole number.

        Examples
        --------
        >>> import numpy as np
        >>> scene = Scene(np.ones((1, 3, 4)))
        >>> scene.labelled([[0, 2, np.nan]])[1].tolist()
        [2]
        >>> scene.labelled([[0, 0.2, np.nan]])[1].tolist()
        [0.0, 0.2]
        """
        index, labels = target_positions(label_map, self.mask, continuous)
        return Pixels(self, index), labels

    def crop(
        self,
        rows: slice | None = None,
        cols: slice | None = None,
        *,
        bounds: ArrayLike | None = None,
    ) -> Scene:
        """Return a window of the scene, lazily, in its place on the ground.

        Parameters
        ----------
        rows, cols : slice, optional
            The window, such as ``slice(100, 200)``.
        bounds : (left, bottom, right, top), optional
            Or a box in the scene's coordinate system, which the window covers.
        """
        if bounds is not None:
            if rows is not None or cols is not None:
                raise ValueError("Give either rows and cols, or bounds.")
            rows, cols = window_around(bounds, self._georeference)
        window = checked_window(rows, cols, self.shape)
        place = self._georeference
        place = place and place.cropped(*window, self.shape[1])
        return Scene.from_source(crop_of(self._source, window), self._bands, place)

    def select_bands(
        self,
        indices: ArrayLike | slice | None = None,
        *,
        wavelengths: ArrayLike | None = None,
        between: ArrayLike | None = None,
    ) -> Scene:
        """Return a scene of some bands. Fill in the others no longer masks a pixel.

        Parameters
        ----------
        indices : array-like of int or bool, or slice, optional
            Positions among this scene's bands, from 0.
        wavelengths : array-like, optional
            Or the band nearest to each of these, in nm.
        between : (low, high) or a list of such pairs, optional
            Or every band in these closed ranges, in nm.
        """
        kept = self._bands.find(indices, wavelengths, between)
        if not len(kept):
            raise ValueError(f"That leaves no band of {self!r}.")
        source, bands = self._source.select_bands(kept), self._bands.select(kept)
        if self._root is not None:
            return self._derive(source, bands)
        return Scene.from_source(source, bands, self._georeference)

    def drop_bands(
        self,
        indices: ArrayLike | slice | None = None,
        *,
        wavelengths: ArrayLike | None = None,
        between: ArrayLike | None = None,
    ) -> Scene:
        """Return a scene without some bands, named as for :meth:`select_bands`."""
        dropped = self._bands.find(indices, wavelengths, between)
        return self.select_bands(np.delete(np.arange(self.shape[2]), dropped))

    def resample(self, bands: Any, fwhm: ArrayLike | None = None) -> Scene:
        """Return the scene as another sensor would see it, lazily.

        The method is that of :meth:`skhsi.library.SpectralLibrary.resample`. A band
        within a quarter of a band's spacing of the scene's range takes the nearest
        one's value. Bands further out are left out, with a warning.

        Parameters
        ----------
        bands : Scene, Pixels, SpectralLibrary or array-like of shape (n_bands,)
            What has the new bands, or their centres in nm.
        fwhm : float or array-like of shape (n_bands,), optional
            Their widths in nm. By default those that ``bands`` knows.

        Examples
        --------
        >>> import numpy as np
        >>> ramp = Scene([[np.arange(11.0)]], wavelengths=range(400, 510, 10))
        >>> ramp.resample([425, 470], fwhm=10).cube.round(3).tolist()
        [[[2.5, 7.0]]]
        """
        target = target_bands(bands, fwhm)
        weights, target = resampling_matrix(self._bands, target, self.typical_spectra)
        mixed = self.map_pixels(partial(mix_bands, weights=weights), weights.shape[1])
        # The crop of the whole window makes it a measured scene, not a derived one.
        source = CropSource(mixed.source, self._source.whole_window)
        return Scene.from_source(source, target, self._georeference)

    def calibrate(self, white: Any, dark: Any = None) -> Scene:
        """Return ``(raw − dark) / (white − dark)``, by column and band, lazily.

        This turns a line-scan camera's counts into reflectance relative to the white
        panel. Where white is not above dark, a band is dropped if that would cost over
        a tenth of the columns, and otherwise the column is masked, with a warning.

        Parameters
        ----------
        white, dark : Scene or array-like
            Scans of shape ``(lines, cols, bands)``, which are averaged over their
            lines; or means of shape ``(cols, bands)`` or ``(bands,)``. Dark is 0 by
            default.

        Examples
        --------
        >>> import numpy as np
        >>> raw = Scene([[[300, 500], [150, 250]]])
        >>> raw.calibrate([[500, 900], [200, 400]], dark=[100, 100]).cube.tolist()
        [[[0.5, 0.5], [0.5, 0.5]]]
        """
        source, kept = calibrated(self._source, self._bands, white, dark)
        return Scene.from_source(source, self._bands.select(kept), self._georeference)

    def load(self) -> Scene:
        """Return the same scene in memory, where it no longer depends on a file."""
        require_one_image(self._source)
        source = ArraySource(self.cube, Fill(), files=self.files)
        return Scene.from_source(source, self._bands, self._georeference)

    def to_xarray(self) -> Any:
        """Return a ``(band, y, x)`` ``DataArray`` in memory, with NaN where masked.

        Its coordinates are the wavelengths, the pixels' centres and
        ``spatial_ref``, or a swath's ``longitude`` and ``latitude``, as far as they
        are known.
        """
        return to_data_array(self.cube, self._bands, self._georeference)

    def map_pixels(
        self,
        function: Callable[[Array], Array],
        n_bands: int | None = None,
        *,
        dtype: DTypeLike | None = None,
    ) -> Scene:
        """Derive a scene lazily by applying a function to each valid spectrum.

        Parameters
        ----------
        function : callable
            Maps ``(n, bands)`` to ``(n, n_bands)``. It is called whenever
            values are read, and must not change its input.
        n_bands : int, optional
            The number of new features. By default the bands keep their meaning.
        dtype : dtype, optional
            The function's output type, if it is not the scene's.
        """
        source = PixelwiseSource(
            self._source, self._memo, function, n_bands or self.shape[2], dtype
        )
        return self._derive(source, Bands.checked(n_bands) if n_bands else self._bands)

    def map_image(
        self,
        function: Callable[[Array, Array], Array],
        n_bands: int | None = None,
        *,
        reach: int,
        dtype: DTypeLike | None = None,
    ) -> Scene:
        """Derive a scene lazily by a spatial filter, which runs once for it.

        ``function(cube, mask)`` returns an image of the same rows and columns, and
        must not read masked pixels. A scene too large for memory is filtered in tiles
        that overlap by ``reach`` pixels. The other parameters are those of
        :meth:`map_pixels`.
        """
        count = n_bands or self.shape[2]
        source = FilteredSource(
            self._source, self._memo, function, count, dtype, reach=reach
        )
        return self._derive(source, Bands.checked(n_bands) if n_bands else self._bands)

    def _derive(self, source: Source, bands: Bands) -> Scene:
        scene = Scene.from_source(source, bands, self._georeference)
        scene._root, scene.has_checked_units = self.root, self.has_checked_units
        return scene

    def cached(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """Return ``function(self, *arguments)``, computed once per process if safe.

        It is computed anew if a user's own function or class is involved, since that
        may have changed. The function must be deterministic and its result must hold
        no scene. Arrays in the result may be read-only.
        """
        compute = partial(function, self, *arguments)
        name = content_name((function, arguments, self._bands))
        return self._memo.remember(name, compute) if name else compute()

    def pinned(self) -> Scene:
        """Return the scene for one job, during which users' code counts as fixed.

        :meta private:
        """
        scene = object.__new__(Scene)
        vars(scene).update(vars(self), _memo=self._memo.pinned())
        return scene

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_memo"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _memo=state["_source"].memo)

    def __array__(self, dtype: object = None, copy: object = None) -> NoReturn:
        # This is what a splitter or a foreign estimator tries with a bare scene.
        raise TypeError(
            "A Scene is not an array. Estimators and splitters take scene.pixels() or "
            "scene.labelled(label_map), and scene.cube holds the image's values."
        )

    def __deepcopy__(self, memo: object) -> Scene:
        return self

    def __repr__(self) -> str:
        n_rows, n_cols, n_bands = self.shape
        facts = [f"{n_rows} x {n_cols} pixels", f"{n_bands} bands", str(self.dtype)]
        if (nm := self.wavelengths) is not None:
            facts.append(f"{nm.min():.0f}-{nm.max():.0f} nm")
        if self._georeference is not None:
            facts.append("georeferenced")
        return f"<Scene: {', '.join(facts)}>"


def _with_shared_bands(scenes: list[Scene]) -> list[Scene]:
    pairs = zip(scenes, shared_bands([scene.bands for scene in scenes]), strict=True)
    return [s if len(kept) == s.shape[2] else s.select_bands(kept) for s, kept in pairs]
