"""Naming spectra after the nearest references, when any value may be missing."""

import re
import warnings
from typing import NamedTuple

import numpy as np

from skhsi.scene import Rows, map_rows
from skhsi.utils.angles import angle_between
from skhsi.utils.arrays import Array, unit_rows
from skhsi.utils.continuum import remove_continuum

POOR_ANGLE = 0.2
POOR_ABSORPTION_ANGLE = float(np.arccos(0.9))
# Another material is a rival if its angle is within this factor of the best.
RIVAL_FACTOR = 1.25
# Depths below this share of a spectrum's peak are float32's rounding.
LEAST_DEPTH = 1e-6


class UnsureMatchWarning(UserWarning):
    """A best match by absorptions is poor, or another material fits nearly as well."""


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
        The name of another material whose angle is within 1.25 times the best, or "".
        Names that start with one word, as "Alunite GDS84" and "Alunite HS295" do,
        are one material.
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
    hull_positions: Array | None,
    n_best: int,
) -> Matches:
    """Match on the ``used`` bands: by absorptions, if given the bands' positions."""

    def prepare(block: Array) -> Array:
        block = block if used.all() else block.compress(used, axis=1)
        if hull_positions is None:
            return block
        return centred_depths(block, hull_positions[used])

    ranker = AngleRanker(prepare(references), _materials(names))
    ranked = map_rows(
        lambda block: np.stack(ranker.best(prepare(block), n_best), axis=1),
        rows,
        block_size=256,
    )
    indices, angles = ranked[:, 0].astype(np.intp), ranked[:, 1]
    found = np.where(np.isnan(angles), "", names[indices])
    matches = Matches(found[:, :-1], angles[:, :-1], indices[:, :-1])
    limit = POOR_ANGLE if hull_positions is None else POOR_ABSORPTION_ANGLE
    matches.poor = ~(angles[:, 0] <= limit)
    is_close = angles[:, -1] <= RIVAL_FACTOR * angles[:, 0]
    matches.rivals = np.where(is_close, found[:, -1], "")
    if hull_positions is not None and matches.unsure.any():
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
    totals = depths.sum(axis=1, where=present, keepdims=True)
    return depths - totals / present.sum(axis=1, keepdims=True).clip(1)


def _materials(names: Array) -> Array:
    """Number the names by their first word."""
    words = [(re.findall(r"[^\W\d_]+", name) or [name])[0].casefold() for name in names]
    return np.unique(words, return_inverse=True)[1]


class AngleRanker:
    """Ranks references against spectra, each pair over the bands that both have."""

    def __init__(self, references: Array, materials: Array) -> None:
        self.materials = materials
        self.present = np.isfinite(references)
        self.units = unit_rows(np.where(self.present, references, 0).astype(float))
        self.counted, self.squares = self.present.astype(float), self.units**2

    def best(self, spectra: Array, n_best: int) -> tuple[Array, Array]:
        """Return the nearest references' indices and angles, nearest first.

        One more column holds the nearest of another material than the first's.
        Few bands fit anything well, so a reference is ranked last, at NaN, if it
        shares under half as many bands with a spectrum as another does.
        """
        present = np.isfinite(spectra)
        values = np.where(present, spectra, 0).astype(float, copy=False)
        closeness = values @ self.units.T
        if present.all():
            present = present[:1]  # One row then serves the whole block.
        complete = present.all() and self.present.all()
        if not complete:
            scale = (values**2 @ self.counted.T) * (present @ self.squares.T)
            closeness /= np.sqrt(np.where(scale > 0, scale, 1))
            n_shared = present @ self.counted.T
            too_few = 2 * n_shared < n_shared.max(axis=1)[:, None].clip(1)
            np.copyto(closeness, -np.inf, where=too_few)

        def measure(chosen: Array) -> Array:
            first, second = values, self.units[chosen]
            if not complete:
                first, second = first * self.present[chosen], second * present
            # Two spectra with no shape at all are no evidence of one material.
            angles = np.where(
                second.any(axis=1), angle_between(first, second), np.pi / 2
            )
            is_ranked = np.isfinite(closeness[np.arange(len(chosen)), chosen])
            return np.where(is_ranked, angles, np.nan)

        indices = np.argpartition(closeness, -n_best, axis=1)[:, -n_best:]
        angles = np.column_stack([measure(chosen) for chosen in indices.T])
        order = np.lexsort((indices, angles))
        indices, angles = (np.take_along_axis(a, order, 1) for a in (indices, angles))

        is_same = self.materials[indices[:, :1]] == self.materials
        np.copyto(closeness, -np.inf, where=is_same)
        rivals = closeness.argmax(axis=1)
        return np.c_[indices, rivals], np.c_[angles, measure(rivals)]
