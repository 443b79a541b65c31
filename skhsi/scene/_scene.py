"""The immutable image."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NoReturn, TypeVar

import joblib
import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from skhsi.scene._bands import Bands
from skhsi.scene._cache import Token
from skhsi.scene._crop import CropSource, checked_window, window_around
from skhsi.scene._derived import DerivedSource, FilteredSource, PixelwiseSource
from skhsi.scene._georeference import Georeference
from skhsi.scene._mosaic import MosaicSource, place_on_one_grid, with_shared_bands
from skhsi.scene._pixels import Pixels
from skhsi.scene._sources import ArraySource, Source, private_copy
from skhsi.scene._xarray import scene_arguments, scene_to_xarray
from skhsi.utils.arrays import Array, read_only
from skhsi.utils.labels import labelled_positions
from skhsi.utils.nodata import live_bands
from skhsi.utils.threads import run_blocks

Result = TypeVar("Result")


class Scene:
    """An immutable hyperspectral image, with its valid pixels and its bands.

    Bands that hold no measurement are dropped first. Pixels that then hold NaN,
    ``nodata`` or a magnitude of 1e30 or more in any band are masked.

    Parameters
    ----------
    cube : array-like of shape (rows, cols, bands)
        The values. A writable array is copied. Integers are read as float64.
    mask : array-like of shape (rows, cols), optional
        True where a pixel is valid.
    wavelengths, fwhm : array-like of shape (bands,), optional
        The bands' centres and widths, in nm.
    band_names : sequence of str, optional
        The bands' names.
    nodata : float, optional
        The fill value. A fill of 0 masks only pixels that are 0 in every band.
    crs : str or rasterio.crs.CRS, optional
        The coordinate system, such as ``"EPSG:32633"``.
    transform : Affine or sequence of 6 floats, optional
        ``(a, b, c, d, e, f)``, which put a pixel's upper left corner at
        ``x = a col + b row + c`` and ``y = d col + e row + f``.

    Examples
    --------
    >>> import numpy as np
    >>> cube = np.ones((2, 3, 4))
    >>> cube[0, 0] = np.nan
    >>> Scene(cube).pixels().shape
    (5, 4)
    """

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
        values = _checked_cube(cube)
        bands = Bands.checked(values.shape[2], wavelengths, fwhm, band_names)
        alive = live_bands([values], nodata, np.ones(values.shape[2], bool))
        if not alive.any():
            raise ValueError("The cube has no valid pixel: it is all NaN or no-data.")
        values = private_copy(values) if alive.all() else values.compress(alive, axis=2)
        place = None
        if transform is not None or crs is not None:
            place = Georeference.checked(transform, crs)
        self._set_up(ArraySource(values, nodata), bands.select(alive), mask, place)

    def _set_up(
        self,
        source: Source,
        bands: Bands,
        mask: ArrayLike | None,
        georeference: Georeference | None,
    ) -> None:
        self._source = source
        self._bands = bands
        self._declared_mask = None if mask is None else _checked_mask(mask, self.shape)
        self._georeference = georeference
        self._mask: Array | None = None
        self._fingerprint: str | None = None
        self._root: Scene | None = None
        self._lineage = ""
        self._token = Token()

    @classmethod
    def from_source(
        cls,
        source: Source,
        bands: Bands,
        mask: ArrayLike | None = None,
        georeference: Georeference | None = None,
    ) -> Scene:
        """Wrap values that are read on demand.

        :meta private:
        """
        scene = cls.__new__(cls)
        scene._set_up(source, bands, mask, georeference)
        return scene

    @classmethod
    def mosaic(cls, scenes: Iterable[Scene]) -> Scene:
        """Join georeferenced tiles of one grid, lazily. Gaps are masked.

        Where tiles overlap, the first valid one is used. A band that any tile has
        lost as dead or bad is dropped from all.
        """
        tiles = list(scenes)
        if not tiles:
            raise ValueError("A mosaic needs at least one scene.")
        starts, place = place_on_one_grid(tiles)
        tiles = with_shared_bands(tiles)
        return cls.from_source(MosaicSource(tiles, starts), tiles[0].bands, None, place)

    @classmethod
    def from_xarray(cls, array: Any, band_dim: str | None = None) -> Scene:
        """Load a 3-D ``DataArray``, such as :meth:`to_xarray` or rioxarray gives.

        ``band_dim`` is needed unless that dimension is called ``band(s)`` or
        ``wavelength(s)``. The attributes ``_FillValue``, ``scale_factor`` and
        ``add_offset`` are applied.
        """
        return cls(**scene_arguments(array, band_dim))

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
        """The measured scene that this one derives from, or itself.

        :meta private:
        """
        return self._root or self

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
        """
        place = self._georeference
        return place.affine if place and place.lookup is None else None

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
        if self._root is not None:
            return self._root.mask
        if self._mask is None:
            # Through the cache, so that a worker scans a file once, not once a task.
            mask = self._scan() if self._source.nbytes else self.cached(Scene._scan)
            self._mask = read_only(mask)
        return self._mask

    def valid(self, rows: slice, cols: slice) -> Array:
        """Return a window of the mask, without reading the rest of a file for it.

        :meta private:
        """
        area = (rows.stop - rows.start) * (cols.stop - cols.start)
        if self._mask is not None or 2 * area > self.shape[0] * self.shape[1]:
            return self.mask[rows, cols]
        return self._scan_window(rows, cols)

    def _scan_window(self, rows: slice, cols: slice) -> Array:
        valid = self._source.valid(rows, cols)
        declared = self._declared_mask
        return read_only(valid if declared is None else valid & declared[rows, cols])

    def _scan(self) -> Array:
        mask = np.empty(self.shape[:2], bool)
        windows = list(self._source.windows())

        def scan(block: slice) -> None:
            mask[windows[block.start]] = self._scan_window(*windows[block.start])

        run_blocks(scan, len(windows), 1)
        return mask

    @property
    def cube(self) -> Array:
        """All the values, read-only, with NaN where masked."""
        if self._source.filter_side:  # Filter tile by tile, as for any other reader.
            pixels = self.pixels()
            return read_only(pixels.to_image(pixels))
        cube = self._source.read(*self._source.whole_window)
        if not self.mask.all():
            cube = np.where(self.mask[..., None], cube, self.dtype.type(np.nan))
        return read_only(cube)

    @property
    def fingerprint(self) -> str:
        """A hash of the measured image, which its derived scenes share."""
        if self._root is not None:
            return self._root.fingerprint
        if self._fingerprint is None:
            content = (self._source, self._declared_mask, self._bands)
            self._fingerprint = joblib.hash(content, "sha1", coerce_mmap=True)
        return self._fingerprint

    def pixels(self, mask: ArrayLike | None = None) -> Pixels:
        """Return the valid pixels, or those of them in ``mask``, row by row."""
        chosen = self.mask
        if mask is not None:
            chosen = chosen & _checked_mask(mask, self.shape)
        return Pixels(self, np.flatnonzero(chosen))

    def labelled(self, label_map: ArrayLike) -> tuple[Pixels, Array]:
        """Return the valid, labelled pixels and their labels, row by row.

        In ``label_map``, of shape ``(rows, cols)``, 0, NaN, None and the empty
        string mean unlabelled. Floats must be whole, and come back as integers.
        """
        index, labels = labelled_positions(label_map, self.mask)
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
        place = self._georeference and self._georeference.cropped(
            *window, self.shape[1]
        )
        return Scene.from_source(CropSource(self, window), self._bands, None, place)

    def select_bands(
        self,
        indices: ArrayLike | slice | None = None,
        *,
        wavelengths: ArrayLike | None = None,
        between: ArrayLike | None = None,
    ) -> Scene:
        """Return a scene of some bands. Pixels that only others spoilt become valid.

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
        bands = self._bands.select(kept)
        if self._root is not None:
            pick = partial(np.take, indices=kept, axis=1)
            return _derive(PixelwiseSource(self, pick, len(kept), None), bands)
        source = self._source.select_bands(kept)
        return Scene.from_source(source, bands, self._declared_mask, self._georeference)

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

    def load(self) -> Scene:
        """Return the same scene in memory, where it no longer depends on a file."""
        source = ArraySource(self.cube, files=self.files)
        return Scene.from_source(source, self._bands, None, self._georeference)

    def to_xarray(self) -> Any:
        """Return a ``(y, x, band)`` ``DataArray`` in memory, with NaN where masked.

        Its coordinates are the wavelengths, the pixels' centres and
        ``spatial_ref``, as far as they are known.
        """
        return scene_to_xarray(self)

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
            Maps ``(n, bands)`` to ``(n, n_bands)``. It is picklable, such as a
            ``functools.partial``, and neither it nor its input ever changes.
        n_bands : int, optional
            The number of new features. By default the bands keep their meaning.
        dtype : dtype, optional
            The function's output type, if it is not the scene's.
        """
        source = PixelwiseSource(self, function, n_bands or self.shape[2], dtype)
        return _derive(source, Bands.checked(n_bands) if n_bands else self._bands)

    def map_image(
        self,
        function: Callable[[Array, Array], Array],
        n_bands: int | None = None,
        *,
        reach: int,
        dtype: DTypeLike | None = None,
    ) -> Scene:
        """Derive a scene lazily by a spatial filter, whose result is cached.

        ``function(cube, mask)`` returns a new image and must not read masked
        pixels. A scene too large for memory is filtered in tiles that overlap by
        ``reach`` pixels. The other parameters are those of :meth:`map_pixels`.
        """
        source = FilteredSource(self, function, n_bands or self.shape[2], dtype, reach)
        return _derive(source, Bands.checked(n_bands) if n_bands else self._bands)

    def cached(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """Return ``function(self, *arguments)``, computed once per process.

        The function must be deterministic and its result must hold no scene.
        Arrays in the result are read-only.
        """
        name = joblib.hash((function, arguments))
        return self.remember(name, partial(function, self, *arguments))

    def remember(
        self, name: str, compute: Callable[[], Result], version: object = None
    ) -> Result:
        """Cache a result of this scene under a name, one version at a time.

        :meta private:
        """
        return self._token.remember(self._lineage + name, compute, version)

    def __reduce__(self) -> tuple[Any, ...]:
        if self._root is not None:
            return _restore_derived, (self._source, self._bands, self._lineage)
        parts = (self._source, self._bands, self._declared_mask, self._georeference)
        # A file is scanned where it is read, which may be on another machine.
        mask = self.mask if self._source.nbytes else None
        return _restore, (parts, mask, self.fingerprint)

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
        if self.wavelengths is not None:
            facts.append(
                f"{self.wavelengths.min():.0f}-{self.wavelengths.max():.0f} nm"
            )
        if self._georeference is not None:
            facts.append("georeferenced")
        return f"<Scene: {', '.join(facts)}>"


def _derive(source: DerivedSource, bands: Bands) -> Scene:
    parent = source.parent
    recipe = (parent._lineage, type(source), source.function, source.dtype.str)
    return _restore_derived(source, bands, joblib.hash(recipe))


def _restore_derived(source: DerivedSource, bands: Bands, lineage: str) -> Scene:
    scene = Scene.from_source(source, bands, None, source.parent._georeference)
    scene._root = source.parent.root
    scene._token = source.parent._token
    scene._lineage = lineage
    return scene


def _restore(parts: tuple[Any, ...], mask: Array | None, fingerprint: str) -> Scene:
    scene = Scene.from_source(*parts)
    scene._mask = None if mask is None else read_only(mask)
    scene._fingerprint = fingerprint
    scene._token = Token.for_copy(fingerprint)
    return scene


def _checked_cube(cube: ArrayLike) -> Array:
    values = np.asanyarray(cube)
    if values.ndim != 3 or values.size == 0:
        raise ValueError(
            f"A cube has shape (rows, cols, bands), none of them 0; got {values.shape}."
        )
    if values.dtype.kind not in "biuf":
        raise ValueError(f"A cube holds real numbers; got type {values.dtype}.")
    if np.ma.is_masked(values):
        return np.where(np.ma.getmaskarray(values), np.nan, np.asarray(values))
    return np.asarray(values)


def _checked_mask(mask: ArrayLike, shape: tuple[int, ...]) -> Array:
    values = np.asarray(mask)
    if values.shape != shape[:2]:
        raise ValueError(
            f"The mask has shape {values.shape}, but the image is {shape[:2]}."
        )
    if values.dtype.kind not in "biuf" or not np.isfinite(values).all():
        raise ValueError("A mask holds booleans, True where a pixel is valid.")
    return values.astype(bool)
