"""The immutable image."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import joblib
import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from skhsi._numerics.arrays import Array, read_only
from skhsi._numerics.threads import run_blocks
from skhsi.scene._bands import Bands
from skhsi.scene._cache import Token
from skhsi.scene._derived import DerivedSource, FilteredSource, PixelwiseSource
from skhsi.scene._labels import labelled_positions
from skhsi.scene._pixels import Pixels
from skhsi.scene._sources import ArraySource, Source, live_bands, private_copy

Result = TypeVar("Result")


class Scene:
    """An immutable hyperspectral image, with its valid pixels and its bands.

    Bands that hold no measurement are dropped first. Pixels that then hold NaN,
    infinity or ``nodata`` in any band are masked.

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
    ) -> None:
        values = _checked_cube(cube)
        bands = Bands.checked(values.shape[2], wavelengths, fwhm, band_names)
        alive = live_bands(values, nodata)
        if not alive.any():
            raise ValueError("The cube has no valid pixel: it is all NaN or no-data.")
        values = private_copy(values) if alive.all() else values.compress(alive, axis=2)
        declared = None if mask is None else _checked_mask(mask, values.shape)
        self._set_up(ArraySource(values, nodata), bands.select(alive), declared)

    def _set_up(self, source: Source, bands: Bands, declared: Array | None) -> None:
        self._source = source
        self._bands = bands
        self._declared_mask = declared
        self._mask: Array | None = None
        self._fingerprint: str | None = None
        self._root: Scene | None = None
        self._lineage = ""
        self._token = Token()

    @classmethod
    def from_source(
        cls, source: Source, bands: Bands, mask: Array | None = None
    ) -> Scene:
        """Wrap values that are read on demand.

        :meta private:
        """
        scene = cls.__new__(cls)
        scene._set_up(source, bands, mask)
        return scene

    @property
    def source(self) -> Source:
        """Where the values come from.

        :meta private:
        """
        return self._source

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
            mask = np.empty(self.shape[:2], bool)
            windows = list(self._source.windows())

            def scan(block: slice) -> None:
                window = windows[block.start]
                mask[window] = self._source.valid(*window)

            run_blocks(scan, len(windows), 1)
            if self._declared_mask is not None:
                mask &= self._declared_mask
            self._mask = read_only(mask)
        return self._mask

    @property
    def cube(self) -> Array:
        """All the values, read-only, with NaN where masked."""
        cube = self._source.read(slice(0, self.shape[0]), slice(0, self.shape[1]))
        if not self.mask.all():
            cube = np.where(self.mask[..., None], cube, self.dtype.type(np.nan))
        return read_only(cube)

    @property
    def fingerprint(self) -> str:
        """A hash of the measured image, which its derived scenes share."""
        if self._root is not None:
            return self._root.fingerprint
        if self._fingerprint is None:
            content = (self._source, self._declared_mask, self.wavelengths)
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
        return _derive(source, n_bands is None)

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
        return _derive(source, n_bands is None)

    def cached(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """Return ``function(self, *arguments)``, computed once per process.

        The function must be deterministic and its result must hold no scene.
        Arrays in the result are read-only.
        """
        name = joblib.hash((self._lineage, function, arguments))
        return self._token.remember(name, lambda: function(self, *arguments))

    def __reduce__(self) -> tuple[Any, ...]:
        if self._root is not None:
            return _restore_derived, (self._source, self._bands, self._lineage)
        parts = (self._source, self._bands, self._declared_mask, self.mask)
        return _restore, (*parts, self.fingerprint)

    def __deepcopy__(self, memo: object) -> Scene:
        return self

    def __repr__(self) -> str:
        n_rows, n_cols, n_bands = self.shape
        facts = [f"{n_rows} x {n_cols} pixels", f"{n_bands} bands", str(self.dtype)]
        if self.wavelengths is not None:
            facts.append(
                f"{self.wavelengths.min():.0f}-{self.wavelengths.max():.0f} nm"
            )
        return f"<Scene: {', '.join(facts)}>"


def _derive(source: DerivedSource, keeps_bands: bool) -> Scene:
    parent = source.parent
    bands = parent._bands if keeps_bands else Bands.checked(source.shape[2])
    recipe = (parent._lineage, type(source), source.function, source.dtype.str)
    return _restore_derived(source, bands, joblib.hash(recipe))


def _restore_derived(source: DerivedSource, bands: Bands, lineage: str) -> Scene:
    scene = Scene.from_source(source, bands)
    scene._root = source.parent._root or source.parent
    scene._token = source.parent._token
    scene._lineage = lineage
    return scene


def _restore(
    source: Source, bands: Bands, declared: Array | None, mask: Array, fingerprint: str
) -> Scene:
    scene = Scene.from_source(source, bands, declared)
    scene._mask = read_only(mask)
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
