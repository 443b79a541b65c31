"""Views of a spectrum: the usual pretreatments, each with its principal components."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike
from scipy.linalg import eigh
from scipy.sparse import diags_array

from skhsi.utils.arrays import Array, kernel_input, unit_rows
from skhsi.utils.compiled import kernel

PLAIN, ROOT, SNV = range(3)


class Recipe(NamedTuple):
    """What is done to a spectrum, and how many of its components are kept."""

    form: int
    n_components: int = 48
    standardises: bool = False
    differentiates: bool = False


RECIPES = {
    # This one keeps more, so that no linear law is out of reach.
    "spectra": Recipe(PLAIN, 256, standardises=True),
    "roots": Recipe(ROOT),
    "derivative": Recipe(PLAIN, differentiates=True),
    "SNV derivative": Recipe(SNV, differentiates=True),
}
# With fewer bands a spectrum has no shape to speak of, so only the first view is used.
MIN_BANDS = 6
# A derivative is the slope of a line through one part in this many of the bands.
WINDOWS = 50
MIN_WINDOW = 5
# A band is scaled down if its noise variance is over this multiple of the median.
MAX_NOISE = 100
# Variances below these shares, of the largest and of the values' power, are rounding.
MIN_VARIANCE, MIN_POWER = 1e-11, 1e-14


@dataclass(frozen=True)
class View:
    """The map ``((form(spectra) − mean) · weights) @ axes``."""

    form: int
    mean: Array
    weights: Array
    axes: Array

    def __call__(self, spectra: Array, dtype: DTypeLike | None = None) -> Array:
        centred = self.centred(spectra, dtype)
        return centred @ self.axes.astype(centred.dtype, copy=False)

    def centred(self, spectra: Array, dtype: DTypeLike | None = None) -> Array:
        """Return what the axes are applied to, by default in the spectra's type."""
        out = np.empty(spectra.shape, dtype or spectra.dtype)
        mean = kernel_input(self.mean, out.dtype)
        weights = kernel_input(self.weights, out.dtype)
        _fill_form(kernel_input(spectra), self.form, mean, weights, out)
        return out

    def with_axes(self, axes: Array) -> "View":
        """Return the same view with other outputs."""
        return replace(self, axes=axes)


def view_names(n_bands: int) -> list[str]:
    """Return the views that suit spectra of this length."""
    return list(RECIPES)[: None if n_bands >= MIN_BANDS else 1]


def learn_view(recipe: Recipe, spectra: Array) -> tuple[View, Array]:
    """Return a view whose components have unit variance, and their variances before.

    If the spectra are all alike in this view, it has one component, which is 0.
    """
    n_bands = spectra.shape[1]
    weights = np.ones(n_bands)
    blank = View(recipe.form, np.zeros(n_bands), weights, np.zeros((n_bands, 1)))
    values = blank.centred(spectra)
    mean, rounding = values.mean(axis=0), MIN_POWER * np.mean(values**2, axis=0)
    values -= mean
    if recipe.standardises:
        spreads = values.var(axis=0)
        weights = np.where(spreads > rounding, spreads, np.inf) ** -0.5
    weights *= _noise_weights(values * weights)
    taps = np.ones(1)
    if recipe.differentiates:
        width = max(MIN_WINDOW, n_bands // WINDOWS | 1)
        taps = np.arange(width) - (width - 1) / 2
    shape = n_bands, n_bands - len(taps) + 1
    matrix = diags_array(taps, offsets=-np.arange(len(taps)), shape=shape)
    treated = (values * weights) @ matrix
    variances, axes = _principal_components(treated, recipe.n_components)
    floor = max(MIN_VARIANCE * variances[0], rounding @ weights**2 * (taps @ taps))
    if not (rank := np.count_nonzero(variances > floor)):
        return replace(blank, mean=mean, weights=weights), np.ones(1)
    axes = matrix @ axes[:rank].T / np.sqrt(variances[:rank])
    return View(recipe.form, mean, weights, axes), variances[:rank]


def _noise_weights(centred: Array) -> Array:
    """Return factors that quieten bands such as those of water vapour.

    A band's noise is the variance of its second difference.
    """
    if centred.shape[1] < MIN_BANDS:
        return np.ones(centred.shape[1])
    noise = np.pad(np.diff(centred, 2).var(axis=0), 1, "edge")
    limit = MAX_NOISE * np.median(noise)
    return np.sqrt(limit / np.maximum(noise, limit)) if limit else np.ones(len(noise))


def _principal_components(centred: Array, limit: int) -> tuple[Array, Array]:
    """Return the leading variances, and their axes as rows, by the shorter side."""
    is_wide = centred.shape[1] > len(centred)
    gram = centred @ centred.T if is_wide else centred.T @ centred
    last = len(gram) - 1
    values, vectors = eigh(gram, subset_by_index=(max(last - limit + 1, 0), last))
    axes = unit_rows(vectors.T @ centred) if is_wide else vectors.T
    return values[::-1] / len(centred), axes[::-1]


@kernel
def _fill_form(
    spectra: Array, form: int, mean: Array, weights: Array, out: Array
) -> None:
    n_bands, number = spectra.shape[1], out.dtype.type
    for row in range(len(spectra)):
        if form == ROOT:
            for band in range(n_bands):
                value = number(spectra[row, band])
                root = np.copysign(np.sqrt(abs(value)), value)
                out[row, band] = (root - mean[band]) * weights[band]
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
            value = (spectra[row, band] - level) * factor
            out[row, band] = (value - mean[band]) * weights[band]
