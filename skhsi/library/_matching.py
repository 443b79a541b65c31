"""Naming spectra after the nearest references, when any value may be missing."""

import re
import warnings
from typing import NamedTuple

import numpy as np

from skhsi.library._angles import Angles, References
from skhsi.scene import Rows, map_rows
from skhsi.utils.arrays import Array
from skhsi.utils.continuum import remove_continuum

POOR_ANGLE = 0.2
POOR_ABSORPTION_ANGLE = float(np.arccos(0.9))
# Another material is a rival if its angle is within this factor of the best.
RIVAL_FACTOR = 1.25
# A second opinion compares slopes, between the means of about this many runs of bands.
# It is blind to dilution and to broad shapes, which many materials share.
N_RUNS, MIN_RUNS = 25, 8
SLOPE_RIVAL_FACTOR = 1.5
# Depths below this share of a spectrum's peak are float32's rounding.
LEAST_DEPTH = 1e-6


class UnsureMatchWarning(UserWarning):
    """A best match by absorptions is poor, or another material fits nearly as well.

    See Also
    --------
    Matches : Tells which matches are unsure.
    """


class _Ranking(NamedTuple):
    names: Array
    angles: Array
    indices: Array


class Matches(_Ranking):
    """The result of :meth:`SpectralLibrary.match`. It unpacks as its first three.

    Attributes
    ----------
    names : ndarray of shape (n_spectra, n_best)
        The library's names, with the best match first.
    angles : ndarray of shape (n_spectra, n_best)
        In radians.
    indices : ndarray of shape (n_spectra, n_best)
        The positions in the library, which tell equal names apart.
    poor : ndarray of shape (n_spectra,)
        True where even the best angle is over 0.2 or, with ``remove_continuum``,
        over 0.45, which is a correlation under 0.9.
    rivals : ndarray of shape (n_spectra,)
        The name of another material whose angle is within 1.25 times the best, or
        whose slopes fit within 1.5 times as well as this material's; or else "".
        Names that start with one word, as "Alunite GDS84" and "Alunite HS295" do,
        are one material.

    See Also
    --------
    SpectralLibrary.match : Makes one.
    skhsi.plot.plot_matches : Draws the matched spectra.

    References
    ----------
    Kruse et al., "The spectral image processing system (SIPS): interactive
    visualization and analysis of imaging spectrometer data", Remote Sensing of
    Environment 44, 1993.
    """

    poor: Array
    rivals: Array

    @property
    def unsure(self) -> Array:
        """Whether each best match is poor or has a rival, of shape (n_spectra,)."""
        return self.poor | (self.rivals != "")


def match_rows(
    rows: Rows,
    references: Array,
    names: Array,
    used: Array,
    positions: Array,
    by_depths: bool,
    n_best: int,
) -> Matches:
    """Match on the ``used`` bands, which lie at ``positions``, by angle or depths."""
    bands = np.flatnonzero(used)[np.argsort(positions[used], kind="stable")]
    materials = _materials(names)

    def shapes(spectra: Array) -> Array:
        return centred_depths(spectra, positions[bands]) if by_depths else spectra

    known = references[:, bands]
    known_shapes, known_slopes = References(shapes(known)), References(_slopes(known))

    def rank(block: Array) -> Array:
        spectra = block.take(bands, axis=1)
        first = Angles(shapes(spectra), known_shapes)
        indices, angles = first.nearest(n_best)
        is_same = materials[indices[:, :1]] == materials
        rivals = first.rivals(is_same, RIVAL_FACTOR)
        if len(bands) >= MIN_RUNS:
            second = Angles(_slopes(spectra), known_slopes)
            others = second.rivals(is_same, SLOPE_RIVAL_FACTOR)
            rivals = np.where(rivals < 0, others, rivals)
        return np.column_stack([indices, angles, rivals])

    table = map_rows(rank, rows, block_size=256)
    indices, angles = table[:, :n_best].astype(np.intp), table[:, n_best:-1]
    rivals = table[:, -1].astype(np.intp)
    matches = Matches(np.where(np.isnan(angles), "", names[indices]), angles, indices)
    limit = POOR_ABSORPTION_ANGLE if by_depths else POOR_ANGLE
    matches.poor = ~(angles[:, 0] <= limit)
    matches.rivals = np.where(rivals < 0, "", names[rivals])
    if by_depths and matches.unsure.any():
        warnings.warn(
            f"{matches.unsure.sum():,} of {len(rows):,} best matches are unsure: "
            f"{matches.poor.sum():,} are poor, and for the rest another material fits "
            "nearly as well. The result's unsure, poor and rivals say which.",
            UnsureMatchWarning,
            stacklevel=3,
        )
    return matches


def centred_depths(spectra: Array, positions: Array) -> Array:
    """Return the depths below each row's upper hull, less their mean.

    Mixing with grey scales these depths all alike. It would not so scale depths
    relative to the hull, and those name fewer minerals right.
    """
    present = np.isfinite(spectra)
    peaks = np.max(np.abs(spectra), axis=1, where=present, initial=0, keepdims=True)
    # Lifted to between 1 and 3, every row has a hull that can be divided out.
    lifted = spectra / np.where(peaks > 0, peaks, 1).astype(float) + 2
    depths = lifted / remove_continuum(lifted, positions) - lifted
    depths[np.max(depths, axis=1, where=present, initial=0) < LEAST_DEPTH] *= 0
    return _centred(depths)


def _slopes(spectra: Array) -> Array:
    """Return the steps between runs of bands, less their mean."""
    length = max(1, spectra.shape[1] // N_RUNS)
    runs = spectra[:, : spectra.shape[1] // length * length].astype(float)
    return _centred(np.diff(runs.reshape(len(runs), -1, length).mean(axis=2)))


def _centred(values: Array) -> Array:
    present = np.isfinite(values)
    totals = values.sum(axis=1, where=present, keepdims=True)
    return values - totals / present.sum(axis=1, keepdims=True).clip(1)


def _materials(names: Array) -> Array:
    """Number the names by their first word."""
    words = [(re.findall(r"[^\W\d_]+", name) or [name])[0].casefold() for name in names]
    return np.unique(words, return_inverse=True)[1]
