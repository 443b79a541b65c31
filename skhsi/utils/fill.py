"""The one policy that tells measurements from fill, on the raw numbers."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from skhsi.utils.arrays import Array
from skhsi.utils.sampling import subsample

# A pixel's state. SPOILT lacks a measurement in some band. The last two are fill in
# every band: GUESSED from its values, and DECLARED by the file or the caller.
SPOILT, VALID, GUESSED, DECLARED = range(4)

# No sensor measures this much. Fills such as -3.4e38, 9.97e36 and -1.23e34 pass it,
# however many of their digits a header prints, and even if it prints none.
HUGE = np.float32(1e30)
# A marker is an undeclared fill value. It lies this far below or above the usual range
# of values, in widths of that range. The range is stretched to take in zero.
FAR_BELOW, FAR_ABOVE = 0.25, 2.0
# A pixel holds a marker in at least this many bands, unless it is a customary one.
MIN_MARKED_BANDS = 3
CUSTOMARY_MARKERS = (-9999, -32767, -32768)
# EMIT and AVIRIS put this in every pixel of the bands that water vapour hides.
PLACEHOLDER = -0.01
# In fewer pixels than this, a band can be 0 throughout by chance.
MIN_TELLING_PIXELS = 64
# The usual range is measured on at least this many spectra, and this many values.
MIN_PROBED, PROBED_VALUES = 48, 2**12


@dataclass(frozen=True)
class Fill:
    """The values that are no measurement in one image.

    Besides the declared ``values`` it guesses, unless one of those was NaN, that two
    kinds of pixel are fill: zero in every band, and marked by a value beyond ``low``
    or ``high``.
    """

    values: tuple[float, ...] = ()
    guesses: bool = False
    low: float = -np.inf
    high: float = np.inf

    @classmethod
    def decide(
        cls,
        pieces: Callable[[], Iterable[Array]],
        declared: Iterable[float],
        good: Array,
    ) -> tuple["Fill", Array]:
        """Return an image's fill, and which of its good bands hold a measurement.

        ``pieces()`` yields its raw values, and is read no further than it takes.
        """
        given = np.array(list(declared), float)
        values = tuple(given[~np.isnan(given)].tolist())
        fill = cls(values, len(values) == len(given) and int(good.sum()) > 1)
        if fill.guesses and len(probe := _probe(pieces(), values, good)):
            fill = fill._with_bounds(probe)
            is_placeholder = (np.abs(probe - PLACEHOLDER) < 1e-7).all(axis=0)
            good = good.copy()
            good[good] = ~is_placeholder
        return fill, _live_bands(pieces(), fill.values, good)

    def _with_bounds(self, probe: Array) -> "Fill":
        # However common a marker is, it is only one of the distinct values.
        distinct = np.unique(probe[~np.isnan(probe)])
        trim = len(distinct) // 100
        least, most = min(distinct[trim], 0), max(distinct[-1 - trim], 0)
        low, high = (
            least - FAR_BELOW * (most - least),
            most + FAR_ABOVE * (most - least),
        )
        constant = probe[0, (probe == probe[0]).all(axis=0)]
        dead = np.unique(constant[constant < low]).tolist()
        if dead:
            warnings.warn(
                f"Whole bands hold {dead[0]:g}, which is taken for fill. Pass "
                f"nodata={dead[0]:g} to declare it, or nodata=nan to keep it.",
                stacklevel=2,
            )
        # What every pixel holds is a band's own level, and no marker.
        low = min(low, np.nanmin(np.where(np.isin(probe, dead), 0, probe), 1).max())
        high = max(high, np.nanmax(probe, axis=1).min())
        return Fill((*self.values, *dead), True, float(low), float(high))

    @property
    def of_single_values(self) -> "Fill":
        """The part of the policy that needs none of a pixel's other bands."""
        return replace(Fill(), values=tuple(filter(None, self.values)))

    def screen(self, raw: Array, bands: Array, context: Array) -> Array:
        """Return the state of each pixel of ``(..., all bands)`` raw values.

        A pixel needs a measurement in each of ``bands``. Whether it is fill as a
        whole is judged on ``context``, since a dark pixel can be 0 in a few bands.
        """
        states = np.full(raw.shape[:-1], VALID, np.uint8)
        if self.guesses or any(self.values) or raw.dtype.kind == "f":
            for run in consecutive_runs(bands):
                self._screen_values(raw[..., run], states)
        if (far := states == GUESSED).any():
            states[far] = np.where(
                self._is_marked(raw[far][:, context]), GUESSED, VALID
            )
        if self.guesses or 0 in self.values:
            dark = (raw[..., context[0]] == 0) & (raw[..., context[-1]] == 0)
            dark[dark] = ~raw[dark][:, context].any(axis=1)
            states[dark] = DECLARED if 0 in self.values else GUESSED
        return states

    def _screen_values(self, raw: Array, states: Array) -> None:
        """Mark the pixels that lack a value as SPOILT, and far-off ones as GUESSED."""
        low, high = max(self.low, -float(HUGE)), min(self.high, float(HUGE))
        markers = self.of_single_values.values
        # The extremes of the whole take far less time than those of each pixel.
        least, most = float(raw.min()), float(raw.max())
        suspects = np.zeros(states.shape, bool)
        for marker in markers:
            margin = 1e-3 * abs(marker)  # A narrow type rounds the value.
            if not (marker < least - margin or marker > most + margin):
                low = max(low, marker + margin) if marker < 0 else low
                high = min(high, marker - margin) if marker > 0 else high
        if not least > low:
            suspects |= ~(raw.min(axis=-1).astype(float) > low)
        if not most < high:
            suspects |= ~(raw.max(axis=-1).astype(float) < high)
        if suspects.any():  # Most are plain fill, as their first band shows.
            is_fill = ~is_measured(raw[..., 0], markers)
            states[is_fill] = SPOILT
            suspects &= ~is_fill
        if suspects.any():
            spectra, before = raw[suspects], states[suspects]
            ends = np.array([spectra.min(axis=1), spectra.max(axis=1)], float)
            before[
                (before == VALID) & ((ends[0] < self.low) | (ends[1] > self.high))
            ] = GUESSED
            states[suspects] = np.where(
                is_measured(spectra, markers).all(axis=1), before, SPOILT
            )

    def _is_marked(self, spectra: Array) -> Array:
        """Tell a marker from an extreme: it is far from its pixel's values too."""
        spectra = np.where(is_measured(spectra, ()), spectra, 0).astype(float)
        least, most = spectra.min(axis=1), spectra.max(axis=1)
        enough = min(MIN_MARKED_BANDS, spectra.shape[1])
        is_top = spectra == most[:, None]
        below = (spectra == least[:, None]).sum(axis=1) >= enough
        below |= np.isin(least, CUSTOMARY_MARKERS)
        below &= (least < self.low) & (least < -FAR_BELOW * most)
        rest = np.where(is_top, 0, spectra).max(axis=1)
        above = (most > self.high) & (most > (1 + FAR_ABOVE) * rest)
        return np.asarray(below | above & (is_top.sum(axis=1) >= enough))


def warn_of_guess(states: Array, is_whole: bool = True) -> bool:
    """Say how many pixels were taken for fill, and return whether any was."""
    if count := np.count_nonzero(states == GUESSED):
        warnings.warn(
            f"{'' if is_whole else 'At least '}{count:,} pixels are 0 in every band, "
            "or hold one far-off value such as -9999. They are taken for fill, and "
            "left out. Declare it with nodata=, or keep them with nodata=nan.",
            stacklevel=3,
        )
    return bool(count)


def blank_bands(
    spectra: Array, known: Array | None = None, min_spectra: int = MIN_TELLING_PIXELS
) -> Array:
    """Return the bands that a product set to 0, as many do where water absorbs.

    They are 0 in all of ``spectra``, and in none of the ``known`` ones, if there are
    any. Fewer than ``min_spectra`` show none. The warning says that they are left out,
    which the caller must do.
    """
    blank = np.asarray(~spectra.any(axis=0) & spectra.any())
    blank &= len(spectra) >= min_spectra
    if known is not None:
        blank &= known.all(axis=0) & ~np.isnan(known).all(axis=0)
    if blank.any():
        warnings.warn(
            f"{blank.sum()} bands are 0 throughout the data, which is taken to mean "
            "that they were not measured. They are left out.",
            stacklevel=2,
        )
    return blank


def is_measured(raw: Array, nodata: float | tuple[float, ...] | None) -> Array:
    """Return which raw values are not NaN, huge or one of the fill values."""
    measured = np.abs(raw) < HUGE if raw.dtype.kind == "f" else np.ones(raw.shape, bool)
    for fill in () if nodata is None else np.ravel(nodata).tolist():
        # In the raw type, since a fill is printed with fewer digits than float64 has.
        with np.errstate(over="ignore", invalid="ignore"):
            stored = np.array(fill).astype(raw.dtype)
        if raw.dtype.kind == "f" or float(stored) == fill:
            measured &= raw != stored
    return measured


def consecutive_runs(bands: Array) -> list[slice]:
    """Return slices of consecutive bands, which read in place where an index copies."""
    ends = [0, *(np.flatnonzero(np.diff(bands) != 1) + 1).tolist(), len(bands)]
    return [slice(int(bands[a]), int(bands[b - 1]) + 1) for a, b in pairwise(ends)]


def _probe(pieces: Iterable[Array], values: tuple[float, ...], good: Array) -> Array:
    """Return some spectra that are not flat, with NaN for what is not measured."""

    def varied(spectra: Array) -> Array:
        spectra = spectra[:, good]
        measured = is_measured(spectra, tuple(filter(None, values)))
        spectra = np.where(measured, spectra, np.nan).astype(float)
        return spectra[np.fmin.reduce(spectra, 1) < np.fmax.reduce(spectra, 1)]

    count = max(MIN_PROBED, PROBED_VALUES // len(good))
    for piece in pieces:
        drawn = subsample(piece.shape[0] * piece.shape[1], count)
        if len(found := varied(piece[np.divmod(drawn, piece.shape[1])])) > 1:
            return found
        for strip in _short_strips(piece):
            if len(found := varied(strip.reshape(-1, len(good)))) > 1:
                return found
    return np.empty((0, len(good)))


def _live_bands(pieces: Iterable[Array], fill: tuple[float, ...], good: Array) -> Array:
    """Return which good bands hold a measurement.

    A pixel with one value in all its bands may be an undeclared border, so it
    keeps a band alive only in an image that has no other kind of pixel.
    """
    seen, alive = np.zeros((2, len(good)), bool)
    for raw in (strip for piece in pieces for strip in _short_strips(piece)):
        spectra = raw[is_measured(raw[..., good & ~alive], fill).any(axis=-1)]
        measured = is_measured(spectra, fill) & good
        first = np.take_along_axis(spectra, measured.argmax(axis=1)[:, None], axis=1)
        varies = (measured & (spectra != first)).any(axis=1)
        seen |= measured.any(axis=0)
        alive |= measured[varies].any(axis=0)
        if np.array_equal(alive if good.sum() > 1 else seen, good):
            break
    return alive if alive.any() else seen


def _short_strips(cube: Array) -> Iterator[Array]:
    height = max(1, 2**15 // cube[0].size)
    return (cube[top : top + height] for top in range(0, len(cube), height))
