"""Endmembers that the user supplies."""

from collections.abc import Callable
from copy import copy
from typing import Any

import numpy as np
from sklearn.utils import check_array

from skhsi.base import Rows, Unmixer, check_number, check_spectra, reduce_rows
from skhsi.library._pairing import Library, check_pairing, complete_bands
from skhsi.scene import Pixels
from skhsi.utils.arrays import Array
from skhsi.utils.labels import distinct_names

N_PROBED_ROWS = 64
# No lighting explains data this many times brighter or darker than the endmembers.
BRIGHTER, DARKER = 500, 2000
# Less is needed where one side looks like a 0-1 reflectance and the other cannot be.
MAX_REFLECTANCE = 2
ACROSS_UNITS = 20
MIN_TELLING_BANDS = 4


class KnownUnmixer(Unmixer):
    """Base of the unmixers that are given an array or a library as ``endmembers``."""

    endmembers: Any
    n_features_in_: int
    wavelengths_: Array | None

    def _pair(self, X: Any, endmembers: Any) -> tuple[Rows, Array]:
        """Validate ``X``, and return its rows and the endmembers on its bands.

        This sets ``endmember_names_``, and ``used_bands_``, outside which the
        endmembers are NaN.
        """
        rows = check_spectra(self, X, reset=True)
        self.endmember_names_ = None
        if isinstance(endmembers, Library):
            library = self._on_bands(endmembers, X)
            self.used_bands_ = complete_bands(library.spectra, library.names)
            self.endmember_names_ = distinct_names(library.names)
            spectra = np.where(self.used_bands_, library.spectra.astype(float), np.nan)
        else:
            spectra = check_endmembers(endmembers, rows.shape[1])
            self.used_bands_ = np.ones(rows.shape[1], bool)
        self._range = float(np.nanmin(spectra)), float(np.nanmax(spectra))
        self._check_units(rows, may_be_dark=False)
        return rows, spectra

    def _on_bands(self, library: Library, X: Any) -> Library:
        wavelengths = self.wavelengths_
        if wavelengths is not None and library.wavelengths is not None:
            return library.resample(X)
        has_lost_bands = (
            isinstance(X, Pixels)
            and wavelengths is None
            and X.scene.root.wavelengths is not None
        )
        if has_lost_bands and library.wavelengths is not None:
            raise ValueError(
                "An earlier step turned the bands into features with no wavelengths, "
                "which a library cannot be paired with. Drop that step, or pass the "
                "library's spectra, as an array, through it too."
            )
        check_pairing(library, self.n_features_in_, wavelengths)
        if wavelengths is None:  # A later scene must then be on the library's bands.
            self.wavelengths_ = library.wavelengths
        return library

    def _check_units(self, rows: Rows, may_be_dark: bool) -> None:
        """Refuse rows whose scale is out of all proportion to the endmembers'.

        After ``fit``, a batch may be any one corner of a scene, such as its shadows.
        """
        if isinstance(rows, Pixels) and rows.scene.source.is_tiled:
            rows = rows[: N_PROBED_ROWS**2]  # A wide probe would filter every tile.
        # Steps of the golden ratio never fall in line with the image's width.
        chosen = np.arange(N_PROBED_ROWS) * 0.6180339887 % 1 * len(rows)
        probe = np.asarray(rows[np.unique(chosen.astype(int))])[:, self.used_bands_]
        peaks = np.sort(probe.max(axis=1))
        bright, known = float(peaks[len(peaks) * 9 // 10]), self._range[1]
        if min(bright, known) <= 0:
            return
        crosses = min(bright, known) <= MAX_REFLECTANCE < max(bright, known)
        crosses &= probe.shape[1] >= MIN_TELLING_BANDS
        too_bright = bright > known * (ACROSS_UNITS if crosses else BRIGHTER)
        if may_be_dark:
            too_dark = crosses and known > DARKER * peaks[-1]
        else:
            too_dark = known > peaks[-1] * (ACROSS_UNITS if crosses else DARKER)
        if too_bright or too_dark:
            raise ValueError(
                f"The data range from {probe.min():g} to {peaks[-1]:g} (in a sample), "
                f"but the endmembers from {self._range[0]:g} to {known:g}. Their units "
                "evidently differ, as reflectance x 10,000 does from 0-1 reflectance: "
                "rescale one of them, as with library.scaled(10_000)."
            )

    def _unmix(self, rows: Rows) -> Array:
        self._check_units(rows, may_be_dark=True)
        return super()._unmix(rows)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return the outputs' names: a library's, with repeats numbered."""
        default = super().get_feature_names_out(input_features)
        names = self.endmember_names_
        return default if names is None else names.astype(object)

    def score(self, X: Any, y: Any = None) -> float:
        """Return the mean log-likelihood of the used bands. Higher is better.

        The model spreads pixels over the endmembers' simplex, and adds Gaussian noise.
        """
        rows = check_spectra(self, X, reset=False)
        if self.used_bands_.all():
            return super().score(X)
        narrow = copy(self)
        narrow.__dict__.pop("feature_names_in_", None)
        narrow.endmembers_ = self.endmembers_[:, self.used_bands_]
        spectra = rows[:, self.used_bands_]
        check_spectra(narrow, spectra, reset=True)
        return Unmixer.score(narrow, spectra)


class SelectingUnmixer(KnownUnmixer):
    """Base of the unmixers in which each pixel uses a few of many spectra."""

    def _used(self, spectra: Array) -> Array:
        used = self.used_bands_
        return spectra if used.all() else spectra.compress(used, axis=1)

    def _misfit_function(self) -> Callable[[Array], tuple[Array, Array]]:
        """Return the map from rows to their mean squared errors and spectra used."""
        raise NotImplementedError

    def score(self, X: Any, y: Any = None) -> float:
        """Return minus the estimated RMSE on bands left out. Higher is better.

        This is generalised cross-validation: a pixel that uses k spectra on B bands
        has its squared error divided by ``(1 − k/B)²``. Unlike the plain error, it
        does not always favour using more spectra.

        Parameters
        ----------
        X : Pixels or array-like of shape (n_pixels, n_bands)
        y : ignored

        Returns
        -------
        float
            In the data's units.
        """
        rows = check_spectra(self, X, reset=False)
        self._check_units(rows, may_be_dark=True)
        n_bands, misfit = self.used_bands_.sum(), self._misfit_function()

        def total(block: Array) -> float:
            errors, n_spectra = misfit(block)
            return float(
                np.sum(errors * (n_bands / (n_bands - n_spectra).clip(1)) ** 2)
            )

        return -float(np.sqrt(reduce_rows(total, rows) / len(rows)))


def auto_or_number(value: Any, name: str, auto: float) -> float:
    """Validate a parameter that is "auto" or a number that is not negative."""
    is_auto = isinstance(value, str) and value == "auto"
    return float(auto) if is_auto else check_number(value, name)


def check_endmembers(endmembers: Any, n_bands: int, name: str = "endmembers") -> Array:
    """Return a float64 copy of spectra given as rows, on the data's bands."""
    if np.ndim(endmembers) != 2:
        raise ValueError(
            f"{name} must be 2-D, (n_endmembers, n_bands); got {np.ndim(endmembers)} "
            "dimensions. read_library opens a file."
        )
    spectra = check_array(endmembers, dtype=np.float64, copy=True, input_name=name)
    if spectra.shape[1] != n_bands:
        hint = (
            f" Spectra are rows: transpose {name}." if len(spectra) == n_bands else ""
        )
        raise ValueError(
            f"{name} has shape {spectra.shape}, but the data have {n_bands} bands "
            f"(n_features={n_bands}).{hint}"
        )
    return np.ascontiguousarray(spectra)
