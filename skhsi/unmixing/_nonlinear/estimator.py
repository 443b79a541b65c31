"""Abundances of known endmembers that do not mix linearly."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from skhsi.base import (
    Rows,
    Unmixer,
    check_option,
    known_names,
    on_used_bands,
    pair_spectra,
    typical_spectra,
)
from skhsi.unmixing._nonlinear.bilinear import BilinearSolver, mix_bilinearly
from skhsi.utils.abundances import AbundanceSolver
from skhsi.utils.albedo import Hapke
from skhsi.utils.arrays import Array, row_norms

# The bilinear model has a term for each pair.
MAX_ENDMEMBERS = {"hapke": 2000, "bilinear": 50}


class NonlinearUnmixer(Unmixer):
    """Abundances of known endmembers, where light meets more than one of them.

    ``"hapke"`` is for powders and soils. It turns the spectra and the endmembers into
    single-scattering albedos w, and minimises ``‖w − a W‖²`` over the abundances a,
    which are not negative and sum to one. They are shares of the grains'
    cross-section, or of mass if ``densities`` and ``grain_sizes`` are given.

    ``"bilinear"`` is for canopies and streets, where light bounces from one surface
    to another. It fits ``x = Σ cᵢ eᵢ + g Σ_{i<j} cᵢ cⱼ eᵢ eⱼ`` with c, g ≥ 0, and the
    abundances are ``c / Σ c``. Fan's model has ``g = 1`` and ``Σ c = 1``. Here each
    pixel has its own strength g and, for shade, its own brightness ``Σ c``; a weak
    penalty keeps them near 0 and 1 where the spectrum leaves them open.

    Parameters
    ----------
    endmembers : SpectralLibrary or array-like of shape (n_endmembers, n_bands)
        In the same units as the data. A library is resampled to the scene's
        wavelengths, and names the outputs.
    model : {"hapke", "bilinear"}, default="hapke"
    incidence, emergence : float, default=30 and 0
        For Hapke: the angles of the light and of the sensor from the surface's normal,
        in degrees.
    white : float, default=1
        For Hapke: the value of a white panel, such as 100 or 10,000. The model needs
        true reflectance, so data that evidently have another are refused.
    densities, grain_sizes : array-like of shape (n_endmembers,), optional
        For Hapke: the solids' densities and the grains' diameters, in any unit. One
        that is not given is taken to be equal for all.

    Attributes
    ----------
    endmembers_ : ndarray of shape (n_endmembers, n_bands)
        NaN outside ``used_bands_``.
    endmember_names_ : ndarray of shape (n_endmembers,) or None
        A library's names, with repeats numbered.
    used_bands_ : ndarray of shape (n_bands,)
        True for the bands in which every endmember has a value. Only they count.
    abundances_ : ndarray of shape (n_pixels, n_endmembers)
        Those of the rows seen in ``fit``. The bilinear model gives NaN for a black
        pixel.
    strength_ : float
        For the bilinear model: the median g in a sample of the data, per unit of the
        data. ``inverse_transform`` uses it, since abundances do not hold g.

    See Also
    --------
    LinearUnmixer : For materials that lie side by side.
    skhsi.preprocessing.SingleScatteringAlbedo : Lets blind unmixers work on powders.

    References
    ----------
    Hapke, "Bidirectional reflectance spectroscopy: 1. Theory", Journal of Geophysical
    Research 86, 1981.

    Fan, Hu, Miller and Li, "Comparative study between a new nonlinear model and common
    linear model for analysing laboratory simulated-forest hyperspectral data",
    International Journal of Remote Sensing 30, 2009.

    Examples
    --------
    Half a dark powder hides most of a bright one.

    >>> bright, dark = [0.8, 0.9, 0.7], [0.05, 0.06, 0.08]
    >>> NonlinearUnmixer([bright, dark]).fit_transform([[0.15, 0.16, 0.17]]).round(1)
    array([[0.5, 0.5]])
    """

    used_bands_: Array

    def __init__(
        self,
        endmembers: Any,
        model: str = "hapke",
        *,
        incidence: float = 30,
        emergence: float = 0,
        white: float = 1,
        densities: Any = None,
        grain_sizes: Any = None,
    ) -> None:
        self.endmembers = endmembers
        self.model = model
        self.incidence = incidence
        self.emergence = emergence
        self.white = white
        self.densities = densities
        self.grain_sizes = grain_sizes

    def find_endmembers(self, rows: Rows) -> Array:
        """Put the endmembers on the rows' bands, and set the model up."""
        model = check_option(self.model, "model", tuple(MAX_ENDMEMBERS))
        hapke = Hapke(self.incidence, self.emergence, self.white)
        spectra = pair_spectra(self, rows, self.endmembers)
        self.endmember_names_ = known_names(self.endmembers)
        if len(spectra) > MAX_ENDMEMBERS[model]:
            raise ValueError(
                f"The {model} model takes at most {MAX_ENDMEMBERS[model]:,} "
                f"endmembers; got {len(spectra):,}."
            )
        known = on_used_bands(self, spectra)
        typical = on_used_bands(self, typical_spectra(rows))
        self._mixing: _Intimate | _Bilinear
        if model == "hapke":
            hapke.check_scale(known)
            hapke.check_scale(typical, may_be_dark=True)
            masses = _positive(self.densities, "densities", len(known))
            masses *= _positive(self.grain_sizes, "grain_sizes", len(known))
            self._mixing = _Intimate(known, hapke, masses)
        elif self.densities is not None or self.grain_sizes is not None:
            raise ValueError('densities and grain_sizes need model="hapke".')
        else:
            self._mixing = _Bilinear(known, typical)
            self.strength_ = self._mixing.strength
        return spectra

    def abundance_function(self) -> Callable[[Array], Array]:
        """Return the fitted map from a block of spectra to their abundances."""
        return lambda block: self._mixing.unmix(on_used_bands(self, block))

    def misfit_function(self) -> Callable[[Array], tuple[Array, Array]]:
        """Return the fitted map from a block to its abundances and its RMS errors."""

        def misfit(block: Array) -> tuple[Array, Array]:
            spectra = on_used_bands(self, block)
            abundances, mixtures = self._mixing.explain(spectra)
            return abundances, row_norms(spectra - mixtures) / spectra.shape[1] ** 0.5

        return misfit

    def inverse_transform(self, X: Any) -> Array:
        """Return the spectra that abundances mix under the model, in full light.

        Parameters
        ----------
        X : array-like of shape (n_pixels, n_endmembers)

        Returns
        -------
        ndarray of shape (n_pixels, n_bands)
        """
        spectra = super().inverse_transform(X)
        spectra[:, self.used_bands_] = self._mixing.mix(np.asarray(X, float))
        return spectra

    def _mixture_function(self) -> Callable[[Array], tuple[Array, Array]]:
        def fit(block: Array) -> tuple[Array, Array]:
            abundances, mixtures = self._mixing.explain(on_used_bands(self, block))
            return mixtures, (abundances > 0).sum(axis=1) + self._mixing.n_added

        return fit


class _Intimate:
    """Mixing in albedo. ``masses`` are the materials' per unit of cross-section."""

    n_added = -1  # The sum to one fixes an abundance.

    def __init__(self, endmembers: Array, hapke: Hapke, masses: Array) -> None:
        self.hapke, self.masses = hapke, masses
        self.albedos = hapke.albedo(endmembers)
        self.solver = AbundanceSolver(self.albedos)

    def unmix(self, spectra: Array) -> Array:
        return _shares(self.solver(self.hapke.albedo(spectra)) * self.masses)

    def mix(self, abundances: Array) -> Array:
        return self.hapke.reflectance(_shares(abundances / self.masses) @ self.albedos)

    def explain(self, spectra: Array) -> tuple[Array, Array]:
        abundances = self.unmix(spectra)
        return abundances, self.mix(abundances)


class _Bilinear:
    """Mixing with second bounces, whose usual strength ``typical`` spectra tell."""

    n_added = 1  # The strength.

    def __init__(self, endmembers: Array, typical: Array) -> None:
        self.endmembers, self.solver = endmembers, BilinearSolver(endmembers)
        self.strength = float(np.median(self._solve(typical)[1]))

    def _solve(self, spectra: Array) -> tuple[Array, Array]:
        unknowns, n_unfinished = self.solver(spectra)
        if n_unfinished:
            warnings.warn(
                "The bilinear fit did not converge in some pixels. Their residuals "
                "tell whether the endmembers explain them.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return unknowns[:, :-1], unknowns[:, -1:] / self.solver.peak

    def unmix(self, spectra: Array) -> Array:
        return _shares(self._solve(spectra)[0])

    def mix(self, abundances: Array) -> Array:
        return mix_bilinearly(abundances, self.strength, self.endmembers)

    def explain(self, spectra: Array) -> tuple[Array, Array]:
        amounts, strengths = self._solve(spectra)
        return _shares(amounts), mix_bilinearly(amounts, strengths, self.endmembers)


def _shares(amounts: Array) -> Array:
    totals = amounts @ np.ones((amounts.shape[1], 1))
    return amounts / np.where(totals > 0, totals, np.nan)


def _positive(values: Any, name: str, count: int) -> Array:
    if values is None:
        return np.ones(count)
    array = np.asarray(values)
    is_numbers = array.shape == (count,) and array.dtype.kind in "iuf"
    if not (is_numbers and (np.isfinite(array) & (array > 0)).all()):
        raise ValueError(
            f"{name} must hold a positive number for each of the {count} endmembers; "
            f"got {values!r}."
        )
    return array.astype(float)
