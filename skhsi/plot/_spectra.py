"""Pictures of spectra."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import median_filter

from skhsi.library import SpectralLibrary
from skhsi.metrics import spectral_angle
from skhsi.plot._canvas import matplotlib, one_axes, palette, side_legend
from skhsi.plot._inputs import as_library, on_bands_of, paired
from skhsi.scene import Pixels
from skhsi.utils.arrays import Array, row_norms

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D

# One dropped band doubles the step between its neighbours.
GAP_IN_STEPS = 1.75
FIGURE_INCHES = (8, 4)


def plot_spectra(
    spectra: Any,
    wavelengths: ArrayLike | None = None,
    *,
    names: Sequence[str] | None = None,
    ax: Axes | None = None,
    **style: Any,
) -> Axes:
    """Draw spectra as lines that break where bands are missing.

    A line breaks at NaN, where bands were dropped, and where the wavelengths turn back
    because two detectors overlap.

    Parameters
    ----------
    spectra : array-like of shape (n_spectra, n_bands) or (n_bands,)
        Or ``Pixels``, a ``SpectralLibrary`` or a fitted unmixer, which bring their
        wavelengths.
    wavelengths : array-like of shape (n_bands,), optional
        The bands' centres in nm. Without any, the bands are numbered.
    names : sequence of str, optional
        The legend's entries. By default a library's names.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default a new figure.
    **style
        Properties of the lines, such as ``linewidth``.

    Returns
    -------
    matplotlib.axes.Axes

    See Also
    --------
    plot_endmembers : Spectra beside their references.

    Examples
    --------
    >>> ax = plot_spectra([1, 2, 3, 4, 5], [500, 510, 520, 700, 710])
    >>> ax.lines[0].get_ydata().tolist()
    [1.0, 2.0, 3.0, nan, 4.0, 5.0]
    """
    library = as_library(spectra, wavelengths, names, "spectrum")
    ax = one_axes(ax, FIGURE_INCHES)
    numbers = spectra.scene.band_indices if isinstance(spectra, Pixels) else None
    lines = _draw(ax, library, numbers)
    for line in lines:
        line.set(**style)
    if names is not None or isinstance(spectra, SpectralLibrary):
        side_legend(ax, lines, library.names)
    return ax


def plot_endmembers(
    endmembers: Any,
    references: Any = None,
    wavelengths: ArrayLike | None = None,
    *,
    names: Sequence[str] | None = None,
    rescale: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """Draw endmembers, each beside the reference that it matches.

    References are dashed, in their endmember's colour, and the legend gives each pair's
    angle. The pairs are those of :func:`skhsi.metrics.match_endmembers`.

    Parameters
    ----------
    endmembers : array-like of shape (n_endmembers, n_bands), or a fitted unmixer
        The spectra found.
    references : array-like of shape (n_references, n_bands) or SpectralLibrary
        The true spectra, if known. A library is resampled to the endmembers' bands.
    wavelengths : array-like of shape (n_bands,), optional
        The bands' centres in nm. By default the unmixer's.
    names : sequence of str, optional
        The names of the references, or without any, of the endmembers.
    rescale : bool, default=False
        Whether to give each reference its endmember's brightness.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    See Also
    --------
    plot_matches : For pairs that a library match has made.

    Examples
    --------
    >>> ax = plot_endmembers([[1, 0], [1, 1]], [[2, 2], [3, 0]], names=["sand", "moss"])
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['moss (0.000 rad)', 'sand (0.000 rad)', 'reference']
    """
    if references is None:
        found = as_library(endmembers, wavelengths, names, "endmember")
        return plot_spectra(found, ax=ax)
    found = as_library(endmembers, wavelengths, None, "endmember")
    truth = on_bands_of(found, references, names)
    rows, partners, ours, theirs = paired(found, truth)
    matched = truth.spectra[partners]
    if rescale:
        matched = _as_bright_as(found.spectra[rows], matched)
    entries, angles = found.names.tolist(), spectral_angle(ours, theirs)
    for row, name, angle in zip(rows, truth.names[partners], angles, strict=True):
        entries[row] = f"{name} ({angle:.3f} rad)"
    return _draw_pairs(ax, found, rows, matched, [*entries, "reference"])


def plot_matches(
    endmembers: SpectralLibrary, matched: SpectralLibrary, *, ax: Axes | None = None
) -> Axes:
    """Draw each endmember beside the library spectrum that it was named after.

    Library spectra are dashed, in their endmember's colour and at its brightness.

    Parameters
    ----------
    endmembers : SpectralLibrary of shape (n_endmembers, n_bands)
        Or a fitted unmixer, or an array. A library's names fill the legend.
    matched : SpectralLibrary
        One spectrum for each endmember, in order, such as
        ``library[matches.indices[:, 0]]``. It is resampled to the endmembers' bands.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    See Also
    --------
    plot_endmembers : Pairs the endmembers with references itself, one to one.
    skhsi.library.SpectralLibrary.match : Finds the matches.

    Examples
    --------
    >>> library = SpectralLibrary([[2, 2], [3, 0], [0, 1]], ["sand", "moss", "ice"])
    >>> found = [[1, 0], [1, 1]]
    >>> ax = plot_matches(found, library[library.match(found).indices[:, 0]])
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['moss', 'sand', 'library, rescaled']
    """
    found = as_library(endmembers, None, None, "endmember")
    twins = on_bands_of(found, matched)
    if twins.spectra.shape != found.spectra.shape:
        raise ValueError(
            "Give one matched spectrum for each endmember, on its bands: expected "
            f"shape {found.spectra.shape}; got {twins.spectra.shape}."
        )
    names = (found if isinstance(endmembers, SpectralLibrary) else twins).names
    rescaled = _as_bright_as(found.spectra, twins.spectra)
    rows = np.arange(len(found))
    return _draw_pairs(ax, found, rows, rescaled, [*names, "library, rescaled"])


def _as_bright_as(models: Array, spectra: Array) -> Array:
    """Give each spectrum its model's length, over the bands that the two share."""
    shared = np.isfinite(models) & np.isfinite(spectra)
    wanted, own = (row_norms(np.where(shared, each, 0)) for each in (models, spectra))
    return spectra * (wanted / np.where(own > 0, own, 1))[:, None]


def _draw_pairs(
    ax: Axes | None,
    found: SpectralLibrary,
    rows: Array,
    partners: Array,
    entries: list[str],
) -> Axes:
    """Draw spectra, and dashed partners for some rows, which the last entry names."""
    ax = one_axes(ax, FIGURE_INCHES)
    lines = _draw(ax, found)
    dashed = _draw(ax, SpectralLibrary(partners, wavelengths=found.wavelengths))
    for row, line in zip(rows, dashed, strict=True):
        line.set(color=lines[row].get_color(), linestyle="--", linewidth=1)
    key = matplotlib("lines").Line2D([], [], color="0.3", linestyle="--", linewidth=1)
    side_legend(ax, [*lines, key], entries)
    return ax


def _draw(
    ax: Axes, library: SpectralLibrary, numbers: Array | None = None
) -> list[Line2D]:
    x = library.wavelengths
    ax.set_xlabel("Band" if x is None else "Wavelength (nm)")
    ax.spines[["top", "right"]].set_visible(False)
    if x is None:
        x = np.arange(library.spectra.shape[1]) if numbers is None else numbers
    breaks = _breaks(x)
    x = np.insert(x.astype(float), breaks, np.nan)
    values = np.insert(library.spectra, breaks, np.nan, axis=1)
    lines = []
    for y, colour in zip(values, palette(len(values)), strict=True):
        # A band between two gaps has no line, so it gets a dot.
        seen = np.pad(np.isfinite(y), 1)
        alone = seen[1:-1] & ~seen[:-2] & ~seen[2:]
        dots = {"marker": ".", "markevery": alone} if alone.any() else {}
        lines += ax.plot(x, y, color=colour, **dots)
    return lines


def _breaks(x: Array) -> Array:
    """Return the bands that do not follow on from the one before."""
    steps = np.diff(x) * (1 if x[-1] >= x[0] else -1)
    if not len(steps):
        return np.array([], int)
    usual = np.maximum(median_filter(steps, 9, mode="mirror"), np.median(steps))
    return np.flatnonzero((steps < 0) | (steps > GAP_IN_STEPS * usual)) + 1
