"""The spectral library."""

from __future__ import annotations

from collections.abc import Iterable
from difflib import get_close_matches
from fnmatch import fnmatchcase
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from skhsi.library._matching import Matches, match_rows
from skhsi.library._pairing import check_pairing, no_shared_bands
from skhsi.scene import Pixels, Rows, Scene
from skhsi.utils.arrays import Array, float_type, read_only
from skhsi.utils.fill import blank_bands
from skhsi.utils.parameters import check_count, check_number
from skhsi.utils.resampling import SAME_WIDTH, resample_spectra
from skhsi.utils.wavelengths import (
    WAVELENGTH_TOLERANCE_NM,
    given_in_nanometres,
    limits_in_nanometres,
    same_wavelengths,
)

# The USGS libraries mark a deleted value with -1.23e34.
LOWEST_VALUE = -1e30


class SpectralLibrary:
    """An immutable set of named spectra on common bands.

    ``library[key]`` takes a position, a slice, a list of positions or a boolean
    mask, and gives another library.

    Parameters
    ----------
    spectra : array-like of shape (n_spectra, n_bands)
        NaN, infinity, masked entries and the USGS's −1.23e34 mean missing.
    names : sequence of str, optional
        They may repeat. By default the classes, or else "spectrum 1" and so on.
    classes : sequence of str, optional
        The material that each spectrum is an example of.
    wavelengths, fwhm : array-like of shape (n_bands,), optional
        The bands' centres and widths in nm, in any order. Micrometres are converted.

    Attributes
    ----------
    spectra, names, classes, wavelengths, fwhm : ndarray or None
        The parameters, as read-only arrays. Missing values are NaN.

    See Also
    --------
    skhsi.io.read_library : Opens one from a file.
    skhsi.unmixing.FractionUnmixer : Maps the cover of its classes.

    References
    ----------
    :doc:`/libraries` shows its uses.

    Examples
    --------
    >>> library = SpectralLibrary(
    ...     [[0.05, 0.04, 0.50], [0.10, 0.20, 0.30], [0.06, 0.03, 0.01]],
    ...     ["grass", "soil", "water"],
    ...     wavelengths=[550, 670, 860],
    ... )
    >>> library.match([[0.02, 0.02, 0.24]], n_best=2).names.tolist()
    [['grass', 'soil']]
    >>> library.select("gr*", "water")
    <SpectralLibrary: 2 spectra, 3 bands, 550-860 nm>
    """

    def __init__(
        self,
        spectra: ArrayLike,
        names: ArrayLike | None = None,
        *,
        classes: ArrayLike | None = None,
        wavelengths: ArrayLike | None = None,
        fwhm: ArrayLike | None = None,
    ) -> None:
        self.spectra = _checked_spectra(spectra)
        shape = self.spectra.shape
        self.classes = _along_axis(classes, "classes", shape, 0)
        self.wavelengths = _along_axis(wavelengths, "wavelengths", shape, 1)
        self.fwhm = _along_axis(fwhm, "fwhm", shape, 1)
        if self.wavelengths is not None:
            centres, widths = given_in_nanometres(self.wavelengths, self.fwhm)
            self.wavelengths = read_only(centres)
            self.fwhm = None if widths is None else read_only(widths)
        labels = _along_axis(classes if names is None else names, "names", shape, 0)
        if labels is None:
            labels = read_only(np.array([f"spectrum {i + 1}" for i in range(shape[0])]))
        self.names = labels

    def select(self, *patterns: str | Iterable[str]) -> SpectralLibrary:
        """Return the spectra with given names or classes, in the patterns' order.

        Parameters
        ----------
        *patterns : str, or lists of them
            Each is a whole name or class, or else a shell pattern such as
            ``"alunite*"``, in any letter case. One that matches nothing is an error.
        """
        groups = ([each] if isinstance(each, str) else each for each in patterns)
        chosen = [index for pattern in chain(*groups) for index in self._find(pattern)]
        return self[list(dict.fromkeys(chosen))]

    def scaled(self, factor: float) -> SpectralLibrary:
        """Return the library in other units, with every value times ``factor``."""
        factor = check_number(factor, "factor", closed="neither")
        return self._with_spectra(self.spectra * factor)

    def resample(
        self,
        bands: Scene | Pixels | SpectralLibrary | ArrayLike,
        fwhm: ArrayLike | None = None,
    ) -> SpectralLibrary:
        """Return the library as a sensor with Gaussian band responses would see it.

        Each spectrum is joined by straight lines and integrated under a Gaussian of
        width ``sqrt(fwhm² − library_fwhm²)``, since it is blurred by its own bands
        already. An unknown width is taken to be the local spacing of the bands.

        Nothing is extrapolated. A band is NaN if its centre lies outside the
        library's range, in a gap between its bands or beside a missing value, or if
        most of its response does.

        Parameters
        ----------
        bands : Scene, Pixels, SpectralLibrary or array-like of shape (n_bands,)
            What has the new bands, or their centres in nm.
        fwhm : float or array-like of shape (n_bands,), optional
            Their widths in nm. By default those that ``bands`` knows.

        Examples
        --------
        >>> ramp = SpectralLibrary([np.arange(101.0)], wavelengths=range(400, 501))
        >>> ramp.resample([430, 460, 520], fwhm=10).spectra.round(3).tolist()
        [[30.0, 60.0, nan]]
        """
        centres, widths = _described_bands(bands) or (np.atleast_1d(bands), None)
        if centres is None or self.wavelengths is None:
            lacking = "library" if self.wavelengths is None else type(bands).__name__
            raise ValueError(f"Cannot resample: the {lacking} has no wavelengths.")
        if fwhm is not None:
            widths = (
                np.full(len(centres), fwhm) if np.isscalar(fwhm) else np.array(fwhm)
            )
        target = SpectralLibrary(
            np.ones(len(centres)), wavelengths=centres, fwhm=widths
        )
        centres, widths = target.wavelengths, target.fwhm
        assert centres is not None
        is_unchanged = same_wavelengths(self.wavelengths, centres)
        if widths is None or self.fwhm is None:
            is_unchanged = is_unchanged and fwhm is None
        elif is_unchanged:
            is_unchanged = bool((widths <= SAME_WIDTH * self.fwhm).all())
        if is_unchanged:
            spectra = self.spectra
        else:
            spectra = resample_spectra(
                self.spectra,
                self.wavelengths,
                self.fwhm,
                centres,
                widths,
                WAVELENGTH_TOLERANCE_NM,
            ).astype(self.spectra.dtype)
        if np.isnan(spectra).all():
            raise no_shared_bands(self.wavelengths, centres)
        return SpectralLibrary(
            spectra, self.names, classes=self.classes, wavelengths=centres, fwhm=widths
        )

    def match(
        self,
        spectra: Pixels | SpectralLibrary | ArrayLike,
        wavelengths: ArrayLike | None = None,
        *,
        n_best: int = 5,
        wavelength_range: tuple[float, float] | None = None,
        remove_continuum: bool = False,
    ) -> Matches:
        """Rank the library's spectra by their angle to each given spectrum.

        The library is resampled to the spectra's bands, and each pair is compared
        over the bands that both have. A library spectrum that shares under half as
        many bands as another is ranked last, with an angle of NaN.

        Parameters
        ----------
        spectra : Pixels, SpectralLibrary or array-like of shape (n_spectra, n_bands)
            Their brightness and unit do not matter. NaN means missing.
        wavelengths : array-like of shape (n_bands,), optional
            The band centres in nm, for spectra that do not carry them. Without any,
            the spectra must be on the library's own bands.
        n_best : int, default=5
            How many matches to return, at most.
        wavelength_range : (float, float), optional
            Compare only the bands between these two wavelengths, in nm.
        remove_continuum : bool, default=False
            Compare absorptions: each spectrum's depths below its convex hull over
            the compared bands. The angle is then the arccosine of their correlation,
            which neither a slope nor dilution with a featureless material changes.

        Returns
        -------
        Matches
            ``names``, ``angles`` and ``indices``, each ``(n_spectra, n_best)``; and
            ``unsure``, which marks the best matches that are poor or have a rival.

        Warns
        -----
        UnsureMatchWarning
            If a match of absorptions is unsure, since a mineral's name is apt to be
            read without its angle.
        """
        n_best = min(check_count(n_best, "n_best"), len(self))
        rows: Rows = (
            spectra if isinstance(spectra, Pixels) else _checked_spectra(spectra)
        )
        centres, widths = _described_bands(spectra) or (None, None)
        if wavelengths is not None:
            centres = _along_axis(wavelengths, "wavelengths", rows.shape, 1)
        if centres is None or self.wavelengths is None:
            check_pairing(self.spectra.shape[1], rows.shape[1], centres)
            library = self
        else:
            library = self.resample(centres if widths is None else spectra)
        centres = library.wavelengths if centres is None else centres

        used = np.asarray(np.isfinite(library.spectra).any(axis=0))
        if not isinstance(rows, Pixels):
            used &= np.isfinite(rows).any(axis=0)
        if wavelength_range is not None:
            used &= _within(centres, wavelength_range)
        if isinstance(rows, Pixels):
            used &= ~blank_bands(rows.scene.typical_spectra, library.spectra)
        elif centres is not None:  # Endmembers are few, but stand for many pixels.
            used &= ~blank_bands(rows, library.spectra, min_spectra=1)
        if used.sum() < 2 + remove_continuum:
            raise ValueError(
                f"The spectra and the library share {used.sum()} good bands"
                f"{'' if wavelength_range is None else ' in wavelength_range (nm)'}, "
                "too few to compare their shapes."
            )
        positions = np.arange(len(used)) if centres is None else centres
        return match_rows(
            rows,
            library.spectra,
            self.names,
            used,
            positions,
            remove_continuum,
            n_best,
        )

    def _find(self, pattern: str) -> list[int]:
        if not isinstance(pattern, str):
            raise TypeError(f"Give each name or pattern as a string; got {pattern!r}.")
        labels = [self.names] if self.classes is None else [self.names, self.classes]
        table = np.array(labels)
        found = table == pattern
        if not found.any():
            wanted = pattern.casefold()
            found.flat = [
                label == wanted or fnmatchcase(label, wanted)
                for label in map(str.casefold, table.flat)
            ]
        if not found.any():
            known = dict.fromkeys(table.ravel().tolist())
            close = [label for label in known if wanted in label.casefold()][:3]
            close = close or get_close_matches(pattern, known)
            hint = f" The closest are {', '.join(map(repr, close))}." if close else ""
            raise ValueError(
                f"No name or class matches {pattern!r}; * stands for any text.{hint}"
            )
        return list(np.flatnonzero(found.any(axis=0)))

    def __len__(self) -> int:
        return len(self.spectra)

    def __getitem__(self, key: Any) -> SpectralLibrary:
        if isinstance(key, str):
            return self.select(key)
        rows = np.atleast_1d(np.arange(len(self))[key])
        return self._with_spectra(self.spectra[rows], rows)

    def _with_spectra(self, spectra: Array, rows: Any = slice(None)) -> SpectralLibrary:
        """Return a library on the same bands, with the labels of some rows."""
        return SpectralLibrary(
            spectra,
            self.names[rows],
            classes=None if self.classes is None else self.classes[rows],
            wavelengths=self.wavelengths,
            fwhm=self.fwhm,
        )

    def __array__(
        self, dtype: DTypeLike | None = None, copy: bool | None = None
    ) -> Array:
        return self.spectra.astype(dtype or self.spectra.dtype, copy=bool(copy))

    def __deepcopy__(self, memo: object) -> SpectralLibrary:
        return self

    def __repr__(self) -> str:
        facts = [f"{len(self)} spectra", f"{self.spectra.shape[1]} bands"]
        if self.classes is not None:
            facts.insert(1, f"{len(set(self.classes))} classes")
        if self.wavelengths is not None:
            low, high = self.wavelengths.min(), self.wavelengths.max()
            facts.append(f"{low:.0f}-{high:.0f} nm")
        return f"<SpectralLibrary: {', '.join(facts)}>"


def _described_bands(holder: object) -> tuple[Array | None, Array | None] | None:
    """Return the wavelengths and widths of something that knows its bands."""
    holder = holder.scene if isinstance(holder, Pixels) else holder
    if isinstance(holder, Scene | SpectralLibrary):
        return holder.wavelengths, holder.fwhm
    return None


def _within(wavelengths: Array | None, limits: tuple[float, float]) -> Array:
    if wavelengths is None:
        raise ValueError("wavelength_range needs wavelengths, and none are known.")
    if np.shape(limits) != (2,):
        raise ValueError(f"wavelength_range is (low, high) in nm; got {limits!r}.")
    low, high = np.sort(limits_in_nanometres(limits, wavelengths))
    return (wavelengths >= low) & (wavelengths <= high)


def _checked_spectra(spectra: Any) -> Array:
    if isinstance(spectra, Scene):
        raise ValueError("Spectra are rows, not a whole image: pass scene.pixels().")
    values = np.atleast_2d(np.asarray(spectra))
    if values.ndim != 2 or values.size == 0:
        raise ValueError(
            f"Spectra have shape (n_spectra, n_bands), neither 0; got {values.shape}."
        )
    if values.dtype.kind not in "biufO":
        raise ValueError(f"Spectra hold real numbers; got type {values.dtype}.")
    values = values.astype(float_type(values.dtype), order="C")
    missing = (values < LOWEST_VALUE) | (values == np.inf)
    if np.ma.is_masked(spectra):
        missing |= np.ma.getmaskarray(spectra)
    values[missing] = np.nan
    return read_only(values)


def _along_axis(
    values: ArrayLike | None, name: str, shape: tuple[int, ...], axis: int
) -> Array | None:
    """Check one label for each spectrum (axis 0) or one number for each band."""
    if values is None:
        return None
    array = np.atleast_1d(np.array(values, dtype=float if axis else str))
    if array.shape != (shape[axis],):
        transposed = array.shape == (shape[1 - axis],)
        raise ValueError(
            f"{name} has shape {array.shape}, but there are {shape[0]} spectra of "
            f"{shape[1]} bands."
            + (" Spectra are rows: pass the transpose." if transposed else "")
        )
    if axis and not (np.isfinite(array) & (array >= 0)).all():
        raise ValueError(f"{name} must be finite and not negative, in nm.")
    return read_only(array)
