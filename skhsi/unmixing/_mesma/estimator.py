"""Multiple endmember spectral mixture analysis."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from skhsi.base import (
    Rows,
    Unmixer,
    auto_or_number,
    check_count,
    check_spectra,
    map_rows,
    on_used_bands,
    pair_spectra,
)
from skhsi.unmixing._classes import group_by_class
from skhsi.unmixing._mesma.search import ModelSearch
from skhsi.utils.arrays import Array
from skhsi.utils.labels import distinct_names

# Shares of the library's typical value. At a reflectance of 0.25 they come to the
# customary 0.025 and 0.007.
DEFAULT_MAX_RMSE = 0.1
DEFAULT_MIN_GAIN = 0.028
# Long blocks keep the bookkeeping, which holds the GIL, small beside the search.
BLOCK = 4096


class Models(NamedTuple):
    """The result of :meth:`MESMA.unmix`."""

    #: ``(n_pixels, n_classes + 1)``, with shade last; NaN where no model fits.
    fractions: Array
    #: ``(n_pixels, n_classes)``: the position in the library of each class's
    #: spectrum, or −1.
    models: Array
    #: ``(n_pixels,)``: the model's root-mean-square error.
    rmse: Array


class MESMA(Unmixer):
    """Unmixing in which each pixel chooses its own spectra from a library.

    A model is ``x = Σ fᵢ eᵢ + (1 − Σ fᵢ) shade``, with at most one spectrum from each
    class. Every model is fitted by least squares. Of each size, the one with the
    least RMSE within the limits is kept, and it is chosen over the next smaller one
    only if it gains ``min_gain``. A pixel that no model fits has NaN fractions and
    RMSE, and models −1.

    Parameters
    ----------
    endmembers : SpectralLibrary or array-like of shape (n_spectra, n_bands)
        In the same units as the data. A library is resampled to the scene's
        wavelengths.
    classes : array-like of shape (n_spectra,), optional
        Each spectrum's class. By default a library's classes, or else its names; the
        rows of an array are each a class.
    max_classes : int, default=2
        The most classes in a pixel, besides shade. The literature counts shade, and
        calls the default "two- and three-endmember models".
    shade : array-like of shape (n_bands,), optional
        The shade spectrum, on the data's bands. Zero by default.
    fraction_range, shade_range : (float, float) or None
        The lowest and highest fractions allowed. None lifts the limit.
    max_rmse : float, "auto" or None, default="auto"
        The largest error allowed, in the data's units. "auto" is a tenth of the
        library's typical value, which is the median of its spectra's means. Published
        protocols use a reflectance of 0.025.
    min_gain : float or "auto", default="auto"
        The fall in RMSE that one more class must bring. "auto" is 0.028 of the
        library's typical value, and published protocols use a reflectance of 0.007.
        Lower values give more mixed pixels.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        Sorted. The outputs are these, and then shade.
    abundances_ : ndarray of shape (n_pixels, n_classes + 1)
        The fractions of the rows seen in ``fit``.
    models_, rmse_ : ndarray
        Those rows' spectra and errors, as :meth:`unmix` gives them.
    spectra_ : ndarray of shape (n_spectra, n_bands)
        The library on the data's bands.
    endmembers_ : ndarray of shape (n_classes + 1, n_bands)
        Each class's mean spectrum, and shade. ``inverse_transform`` mixes these,
        since fractions do not tell which spectra were chosen.
    used_bands_ : ndarray of shape (n_bands,)
        True for the bands in which every spectrum has a value. Only they count.
    max_rmse_, min_gain_ : float
        The limits applied.

    See Also
    --------
    FractionUnmixer : Gives every pixel its cover, and is nearer to mapped cover.

    References
    ----------
    Roberts, Gardner, Church, Ustin, Scheer and Green, "Mapping chaparral in the Santa
    Monica Mountains using multiple endmember spectral mixture models", Remote Sensing
    of Environment 65, 1998.

    Examples
    --------
    >>> spectra = [[0.1, 0.1, 0.6], [0.1, 0.2, 0.4], [0.4, 0.4, 0.4]]
    >>> mesma = MESMA(spectra, classes=["grass", "grass", "soil"])
    >>> mesma.fit_transform([[0.17, 0.22, 0.32]]).round(3)
    array([[0.5, 0.3, 0.2]])
    >>> mesma.get_feature_names_out().tolist(), mesma.models_.tolist()
    (['grass', 'soil', 'shade'], [[1, 2]])
    """

    def __init__(
        self,
        endmembers: Any,
        classes: Any = None,
        *,
        max_classes: int = 2,
        shade: Any = None,
        fraction_range: tuple[float, float] | None = (-0.05, 1.05),
        shade_range: tuple[float, float] | None = (0.0, 0.8),
        max_rmse: float | str | None = "auto",
        min_gain: float | str = "auto",
    ) -> None:
        self.endmembers = endmembers
        self.classes = classes
        self.max_classes = max_classes
        self.shade = shade
        self.fraction_range = fraction_range
        self.shade_range = shade_range
        self.max_rmse = max_rmse
        self.min_gain = min_gain

    def find_endmembers(self, rows: Rows) -> Array:
        """Put the library on the rows' bands, and return its class means and shade."""
        for name in "models_", "rmse_":  # Those of an earlier fit.
            self.__dict__.pop(name, None)
        self.spectra_ = pair_spectra(self, rows, self.endmembers)
        self.classes_, codes, means = group_by_class(
            self.spectra_, self.endmembers, self.classes
        )
        self.endmember_names_ = distinct_names([*map(str, self.classes_), "shade"])
        shade = np.zeros(rows.shape[1]) if self.shade is None else self.shade
        if np.shape(shade) != rows.shape[1:] or not np.isfinite(shade).all():
            raise ValueError(
                f"shade must be one finite spectrum of {rows.shape[1]} bands."
            )
        shade = np.asarray(shade, float)

        level = np.median(np.abs(on_used_bands(self, self.spectra_)).mean(axis=1))
        self.max_rmse_ = np.inf
        if self.max_rmse is not None:
            self.max_rmse_ = auto_or_number(
                self.max_rmse, "max_rmse", DEFAULT_MAX_RMSE * level
            )
        self.min_gain_ = auto_or_number(
            self.min_gain, "min_gain", DEFAULT_MIN_GAIN * level
        )
        self._search = ModelSearch(
            on_used_bands(self, self.spectra_),
            codes,
            shade[self.used_bands_],
            check_count(self.max_classes, "max_classes"),
            _range(self.fraction_range, "fraction_range")
            + _range(self.shade_range, "shade_range"),
            self.max_rmse_,
            self.min_gain_,
        )
        return np.where(self.used_bands_, [*means, shade], np.nan)

    def _keep_abundances(self, rows: Rows) -> None:
        self.abundances_, self.models_, self.rmse_ = self._choose(rows)

    def unmix(self, X: Any) -> Models:
        """Return each pixel's fractions, with the spectra chosen and the error.

        Parameters
        ----------
        X : Pixels or array-like of shape (n_pixels, n_bands)

        Returns
        -------
        fractions : ndarray of shape (n_pixels, n_classes + 1)
            As ``transform`` gives them, with shade last.
        models : ndarray of shape (n_pixels, n_classes)
            The position in the library of each class's spectrum, or −1 for none.
        rmse : ndarray of shape (n_pixels,)
        """
        return self._choose(check_spectra(self, X, reset=False))

    def _choose(self, rows: Rows) -> Models:
        def search(block: Array) -> Array:
            return np.column_stack(self._search(on_used_bands(self, block))).astype(
                rows.dtype
            )

        table, n_outputs = map_rows(search, rows, BLOCK), len(self.endmembers_)
        models = table[:, n_outputs:-1].astype(np.intp)
        return Models(table[:, :n_outputs].copy(), models, table[:, -1].copy())

    def abundance_function(self) -> Callable[[Array], Array]:
        return lambda block: self._search(on_used_bands(self, block))[0]

    def misfit_function(self) -> Callable[[Array], tuple[Array, Array]]:
        return lambda block: self._search(on_used_bands(self, block))[::2]

    def _mixture_function(self) -> Callable[[Array], tuple[Array, Array]]:
        def fit(block: Array) -> tuple[Array, Array]:
            fractions, models, _ = self._search(on_used_bands(self, block))
            # A pixel with no model is left to the shade.
            weights = np.where(models >= 0, fractions[:, :-1], 0)
            mixtures = np.tile(self._search.shade, (len(block), 1))
            for weight, chosen in zip(weights.T, models.T, strict=True):
                mixtures += weight[:, None] * self._search.axes[chosen]
            return mixtures, (models >= 0).sum(axis=1)

        return fit


def _range(limits: Any, name: str) -> tuple[float, float]:
    if limits is None:
        return -np.inf, np.inf
    if np.shape(limits) != (2,) or not limits[0] <= limits[1]:
        raise ValueError(f"{name} is (lowest, highest) or None; got {limits!r}.")
    return float(limits[0]), float(limits[1])
