"""Cover fractions from a library of classes."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from skhsi.base import Rows, Unmixer, on_used_bands, pair_spectra
from skhsi.unmixing._classes import group_by_class
from skhsi.unmixing._fractions.misfits import LibraryFit, measure_misfits
from skhsi.unmixing._fractions.mixtures import simulate_pixels
from skhsi.unmixing._fractions.regression import HingeRegression
from skhsi.utils.arrays import Array, Seed, row_norms
from skhsi.utils.sampling import subsample

N_MISFITS = 2000
# White noise, relative to the library's RMS, for scenes that show too little of theirs.
LEAST_NOISE = 0.006
MIXTURES_PER_SPECTRUM = 400
MIN_MIXTURES, MAX_MIXTURES = 2000, 12_000
# The library's Gram matrix then takes 800 MB.
MAX_SPECTRA = 10_000
# Each class then appears in only some hundreds of the mixtures.
MAX_CLASSES = 100


class FractionUnmixer(Unmixer):
    """Each class's share of a pixel's area, from a library of example spectra.

    ``fit`` simulates pixels of known cover, and learns to predict it (after Okujeni
    and others). Each mixes one to four of the library's spectra, under random shade,
    plus what the library fails to explain in a random pixel of ``X``. The regression
    is a network of one hidden layer on the principal components, of which only the
    output layer is fitted, by a convex loss. It gives each class's fraction times the
    pixel's light, and dividing by their sum removes the shade.

    Every spectrum is taken to be about as common as any other. Where classes look
    alike, the one with more spectra therefore gets more of the cover. Brightness is
    evidence too, so a library far brighter than the scene favours its dark classes.

    Parameters
    ----------
    library : SpectralLibrary or array-like of shape (n_spectra, n_bands)
        In the same units as the data, with at most 10,000 spectra in 100 classes. A
        library is resampled to the scene's wavelengths.
    classes : array-like of shape (n_spectra,), optional
        Each spectrum's class. By default a library's classes, or else its names; the
        rows of an array are each a class.
    random_state : int, RandomState or None, default=None
        Seeds the simulation and the hidden layer.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        Sorted. They are the outputs, and ``get_feature_names_out`` gives them.
    abundances_ : ndarray of shape (n_pixels, n_classes)
        The fractions of the rows seen in ``fit``. They are not negative and sum to
        one, but are NaN for a pixel with no light from any class.
    spectra_ : ndarray of shape (n_spectra, n_bands)
        The library on the data's bands.
    endmembers_ : ndarray of shape (n_classes, n_bands)
        Each class's mean spectrum. ``inverse_transform`` mixes these.
    used_bands_ : ndarray of shape (n_bands,)
        True for the bands in which every spectrum has a value. Only they count.

    See Also
    --------
    MESMA : Tells which of the library's spectra each pixel holds.
    LinearUnmixer : Exact abundances, for one spectrum a material.

    Notes
    -----
    ``residuals`` gives the least RMS error of any non-negative mixture of the
    library's spectra. It is high where the library lacks a material.

    References
    ----------
    Okujeni, van der Linden, Tits, Somers and Hostert, "Support vector regression and
    synthetically mixed training data for quantifying urban land cover", Remote Sensing
    of Environment 137, 2013.

    Examples
    --------
    >>> spectra = [[0.1, 0.1, 0.6], [0.1, 0.2, 0.4], [0.4, 0.4, 0.4]]
    >>> unmixer = FractionUnmixer(spectra, ["grass", "grass", "soil"], random_state=0)
    >>> unmixer.fit_transform([[0.176, 0.176, 0.416]]).round(1)
    array([[0.6, 0.4]])
    >>> unmixer.get_feature_names_out().tolist()
    ['grass', 'soil']
    """

    used_bands_: Array

    depends_on_units = True  # Brightness is evidence: it tells trees from grass.

    def __init__(
        self, library: Any, classes: Any = None, *, random_state: Seed = None
    ) -> None:
        self.library = library
        self.classes = classes
        self.random_state = random_state

    def find_endmembers(self, rows: Rows) -> Array:
        """Learn the regression, and return each class's mean spectrum."""
        self.spectra_ = pair_spectra(self, rows, self.library)
        self.classes_, codes, means = group_by_class(
            self.spectra_, self.library, self.classes
        )
        self.endmember_names_ = self.classes_.astype(str)
        self.constraint_ = "scaled"
        if len(codes) > MAX_SPECTRA or len(self.classes_) > MAX_CLASSES:
            raise ValueError(
                f"FractionUnmixer takes at most {MAX_SPECTRA:,} spectra in "
                f"{MAX_CLASSES} classes; got {len(codes):,} in {len(self.classes_):,}. "
                "Give the library classes, or select part of it."
            )
        spectra = on_used_bands(self, self.spectra_)
        if not spectra.any():
            raise ValueError("The library is zero in every band.")

        seed = check_random_state(self.random_state).randint(2**31)
        chosen = subsample(len(rows), N_MISFITS, seed)
        sample = on_used_bands(self, np.asarray(rows[chosen]))
        noise = LEAST_NOISE * np.sqrt(np.mean(spectra**2))
        misfits, light, band_weights = measure_misfits(spectra, sample, noise)
        # Shade only darkens, so a scene that outshines its library is calibrated apart.
        spectra = spectra * max(1, light)
        count = min(max(MIXTURES_PER_SPECTRUM * len(codes), MIN_MIXTURES), MAX_MIXTURES)
        rng = np.random.default_rng(seed)
        pixels, amounts = simulate_pixels(spectra, codes, misfits, noise, count, rng)
        self._regression = HingeRegression(pixels, amounts, band_weights, rng)
        return means

    def abundance_function(self) -> Callable[[Array], Array]:
        """Return the fitted map from a block of spectra to their fractions."""

        def fractions(block: Array) -> Array:
            spectra = on_used_bands(self, block)
            amounts = np.maximum(self._regression(spectra), 0)
            light = amounts.sum(axis=1)
            is_lit = (light > 0) & (row_norms(spectra) > 0)
            return amounts / np.where(is_lit, light, np.nan)[:, None]

        return fractions

    def misfit_function(self) -> Callable[[Array], tuple[Array, Array]]:
        """Return the fitted map from a block to its fractions and its RMS errors."""
        fractions = self.abundance_function()
        fit = LibraryFit(on_used_bands(self, self.spectra_))

        def misfit(block: Array) -> tuple[Array, Array]:
            errors, _ = fit(on_used_bands(self, block))
            return fractions(block), row_norms(errors) / errors.shape[1] ** 0.5

        return misfit

    def _mixture_function(self) -> Callable[[Array], tuple[Array, Array]]:
        library_fit = LibraryFit(on_used_bands(self, self.spectra_))

        def fit(block: Array) -> tuple[Array, Array]:
            spectra = on_used_bands(self, block)
            errors, amounts = library_fit(spectra)
            return spectra - errors, np.count_nonzero(amounts, axis=1)

        return fit
