"""Views of a spectrum: the usual pretreatments, each with its principal components."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import eigh
from scipy.sparse import diags_array

from skhsi.utils.arrays import Array, kernel_input, unit_rows
from skhsi.utils.compiled import kernel

PLAIN, ROOT, SNV = range(3)
#: Each view's name, with what is done to a spectrum and then to its bands.
RECIPES = {
    "spectra": (PLAIN, "standardise"),
    "roots": (ROOT, None),
    "derivative": (PLAIN, "differentiate"),
    "SNV derivative": (SNV, "differentiate"),
}
# With fewer bands a spectrum has no shape to speak of, so only the first view is used.
MIN_BANDS = 6
MAX_COMPONENTS = 48
# A derivative is the slope of a line through one part in this many of the bands.
WINDOWS = 50
MIN_WINDOW = 5
# Variances below these shares, of the largest and of the values' power, are rounding.
MIN_VARIANCE, MIN_POWER = 1e-11, 1e-14


@dataclass(frozen=True)
class View:
    """The map ``(form(spectra) − mean) @ axes``."""

    form: int
    mean: Array
    axes: Array

    def __call__(self, spectra: Array) -> Array:
        return self.centred(spectra) @ self.axes.astype(spectra.dtype, copy=False)

    def centred(self, spectra: Array) -> Array:
        """Return the spectra in this view's form, less the mean."""
        return _in_form(spectra, self.form, self.mean)

    def scaled(self, factors: Array) -> "View":
        """Return the view with each component multiplied by a factor."""
        return replace(self, axes=self.axes * factors)


def view_names(n_bands: int) -> list[str]:
    """Return the views that suit spectra of this length."""
    return list(RECIPES)[: None if n_bands >= MIN_BANDS else 1]


def learn_view(name: str, spectra: Array, limit: int) -> tuple[View, Array]:
    """Return a view whose components have unit variance, and their variances before.

    If the spectra are all alike in this view, it has one component, which is 0.
    """
    form, treatment = RECIPES[name]
    n_bands = spectra.shape[1]
    values = _in_form(spectra, form, np.zeros(n_bands))
    mean, powers = values.mean(axis=0), np.mean(values**2, axis=0)
    values -= mean
    matrix = diags_array(np.ones(n_bands))
    if treatment == "standardise":
        spreads = values.var(axis=0)
        spreads[spreads <= MIN_POWER * powers] = np.inf
        matrix = diags_array(spreads**-0.5)
    elif treatment == "differentiate":
        width = max(MIN_WINDOW, n_bands // WINDOWS | 1)
        ramp = np.arange(width) - (width - 1) / 2
        shape = n_bands, n_bands - width + 1
        matrix = diags_array(ramp, offsets=-np.arange(width), shape=shape)
    variances, axes = _principal_components(values @ matrix, limit)
    rounding = MIN_POWER * (powers @ matrix.power(2)).sum()
    is_real = variances > max(MIN_VARIANCE * variances[0], rounding)
    if not is_real.any():
        return View(form, mean, np.zeros((n_bands, 1))), np.ones(1)
    variances = variances[is_real]
    return View(form, mean, matrix @ axes[is_real].T / np.sqrt(variances)), variances


def _principal_components(centred: Array, limit: int) -> tuple[Array, Array]:
    """Return the leading variances, and their axes as rows, by the shorter side."""
    is_wide = centred.shape[1] > len(centred)
    gram = centred @ centred.T if is_wide else centred.T @ centred
    last = len(gram) - 1
    values, vectors = eigh(gram, subset_by_index=(max(last - limit + 1, 0), last))
    axes = unit_rows(vectors.T @ centred) if is_wide else vectors.T
    return values[::-1] / len(centred), axes[::-1]


def _in_form(spectra: Array, form: int, mean: Array) -> Array:
    out = np.empty(spectra.shape, spectra.dtype)
    _fill_form(kernel_input(spectra), form, kernel_input(mean, spectra.dtype), out)
    return out


@kernel
def _fill_form(spectra: Array, form: int, mean: Array, out: Array) -> None:
    n_bands, number = spectra.shape[1], spectra.dtype.type
    for row in range(len(spectra)):
        if form == ROOT:
            for band in range(n_bands):
                value = spectra[row, band]
                out[row, band] = np.copysign(np.sqrt(abs(value)), value) - mean[band]
            continue
        level, factor = number(0), number(1)
        if form == SNV:
            square = number(0)
            for band in range(n_bands):
                level += spectra[row, band]
            level /= number(n_bands)
            for band in range(n_bands):
                square += (spectra[row, band] - level) ** 2
            # A flat spectrum has no shape, only its rounding.
            is_flat = square <= n_bands * 1e-12 * level * level
            factor = number(0 if is_flat else np.sqrt(n_bands / square))
        for band in range(n_bands):
            out[row, band] = (spectra[row, band] - level) * factor - mean[band]
