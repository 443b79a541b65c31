"""Blind unmixing that chooses its own method."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import nnls

from skhsi._numerics.abundances import AbundanceSolver
from skhsi._numerics.adjacency import adjacent_rows, average_alike, sample_tiles
from skhsi._numerics.arrays import Array, Seed
from skhsi._numerics.extrapolation import MAX_SPILL, extrapolate, spill
from skhsi._numerics.first_vertices import explaining_vertices, extreme_vertices
from skhsi._numerics.moments import Moments
from skhsi._numerics.outliers import find_outliers
from skhsi._numerics.pure_pixels import typical_pure_pixels
from skhsi._numerics.signal_space import SignalSpace, material_count
from skhsi.scene import Pixels
from skhsi.scene._rows import Rows, row_moments
from skhsi.scene._validation import check_option
from skhsi.unmixing._blind import BlindUnmixer
from skhsi.unmixing._sample import Sample, subsample

MAX_SEARCHED = 2**16


class AutoUnmixer(BlindUnmixer):
    """Find a scene's materials and their abundances, with nothing to tune."""

    def __init__(
        self,
        n_endmembers: int | None = None,
        *,
        endmember_scale: str = "natural",
        random_state: Seed = None,
    ) -> None:
        self.n_endmembers = n_endmembers
        self.endmember_scale = endmember_scale
        self.random_state = random_state

    @property
    def _constraint(self) -> str:
        is_free = self.brightness_varies_ or self.endmember_scale == "peak"
        return "scaled" if is_free else "full"

    def _find_endmembers(self, sample: Sample, rng: np.random.RandomState) -> Array:
        check_option(self.endmember_scale, "endmember_scale", ("natural", "peak"))
        rows = sample.rows
        count = None if self.n_endmembers is None else sample.count(self.n_endmembers)
        if isinstance(rows, Pixels) and len(rows) > MAX_SEARCHED:
            chosen = sample_tiles(rows.coords, MAX_SEARCHED, rng)
        else:
            chosen = subsample(len(rows), MAX_SEARCHED, rng)
        table = _Table(rows[chosen])
        outliers = find_outliers(table.spectra, table.moments, table.neighbours)
        self.outliers_ = sample.positions[chosen[outliers]]
        if outliers.any():
            table = _Table(rows[chosen[~outliers]])
        count = count or sample.count(material_count(table.moments))
        space = SignalSpace.of(table.spectra, table.moments, count)
        self.brightness_varies_ = not space.height
        self.materials_vary_ = not space.is_exact
        points = average_alike(
            space.points(table.spectra), table.neighbours, space.noise
        )
        start = (extreme_vertices if space.is_exact else explaining_vertices)(
            points, count
        )
        weights, self.purity_threshold_ = typical_pure_pixels(
            points, start, not space.is_exact
        )
        vertices = weights @ points
        endmembers = space.spectra(vertices) + space.remainders(weights, table.spectra)
        moved = np.zeros(count, bool)
        least = space.noise / 100
        self.spill_ = spill(points, vertices, least)
        if count > 1 and self.spill_ > MAX_SPILL:
            vertices, moved = extrapolate(points, vertices, least, space.is_exact, rng)
            if not space.height:
                amounts = AbundanceSolver(vertices, "nonnegative")(points)
                gains = nnls(amounts, np.ones(len(amounts)))[0]
                vertices = vertices / np.maximum(gains, gains.max() / 100)[:, None]
            endmembers[moved] = np.maximum(
                space.spectra(vertices)[moved], min(0, table.spectra.min())
            )
        self.n_pure_pixels_ = np.count_nonzero(weights, axis=1) * ~moved
        if self.endmember_scale == "peak":
            peaks = np.abs(endmembers).max(axis=1, keepdims=True)
            endmembers /= np.where(peaks > 0, peaks, 1)
        return endmembers


@dataclass
class _Table:
    rows: Rows

    @cached_property
    def spectra(self) -> Array:
        return np.asarray(self.rows)

    @cached_property
    def moments(self) -> Moments:
        return row_moments(self.spectra)

    @cached_property
    def neighbours(self) -> Array:
        if isinstance(self.rows, Pixels):
            return adjacent_rows(self.rows.coords)
        return np.empty((len(self.rows), 0), np.intp)
