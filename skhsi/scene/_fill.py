"""Finding fill that nobody declared, so that no fit takes it for a measurement."""

import warnings

import numpy as np

from skhsi.scene._pixels import Pixels
from skhsi.scene._rows import Rows, map_rows
from skhsi.scene._scene import Scene
from skhsi.utils.arrays import Array

# With fewer bands, real pixels can be flat or equal by chance.
MIN_BANDS = 8
PROBE_SIZE = 1024
MIN_REPEATS = 5
# More common spectra than this are dark ground, coarsely quantised.
MAX_FILL_SPECTRA = 3
# A marker, such as -9999 or 65535, lies this many times the usual range, which takes
# in zero, below or above it. It fills at least this many bands of its pixel.
FAR_BELOW, FAR_ABOVE = 0.25, 2.0
MIN_MARKED_BANDS = 3
MIN_DISTINCT_VALUES = 100
MEASURED, ZEROS, OTHER_FILL = range(3)


def without_fill(rows: Rows, warn: bool = False) -> Array | slice:
    """Return an index of the rows that are measurements.

    Fill is a spectrum of zeros, one that is exactly flat, one that recurs exactly
    although the other pixels are noisy, or one that holds a marker. If all rows are
    fill, all are kept.
    """
    probe = _probe(rows)
    has_many_bands = rows.shape[1] >= MIN_BANDS
    repeated = _repeated_spectra(probe) if has_many_bands else []
    bounds = _usual_bounds(probe)

    def classify(block: Array) -> Array:
        kinds = np.zeros(len(block), np.int8)
        first = block[:, 0].copy()
        for spectrum in repeated:
            kinds[_equal_rows(block, first == spectrum[0], spectrum)] = OTHER_FILL
        suspects = first == block[:, block.shape[1] // 2]
        flat = _equal_rows(block, suspects, first[suspects, None])
        kinds[flat] = OTHER_FILL if has_many_bands else MEASURED
        kinds[_marked_rows(block, *bounds)] = OTHER_FILL
        kinds[flat[first[flat] == 0]] = ZEROS
        return kinds

    kinds = map_rows(classify, rows)
    if warn and kinds.all() and has_many_bands:
        warnings.warn(
            "Every pixel is zero or flat, which looks like fill.", stacklevel=2
        )
    if kinds.all() or not kinds.any():
        return slice(None)
    if warn and (n_fill := np.count_nonzero(kinds == OTHER_FILL)):
        _warn(n_fill, "are flat, repeated exactly or far out of range")
    return np.flatnonzero(kinds == MEASURED)


def measured_mask(scene: Scene) -> Array:
    """Return the valid pixels, less those in which the measured image holds a marker.

    Other fill lies among the data, where it does little harm and may well be real.
    """
    mask = scene.root.cached(_unmarked_mask)
    return scene.mask if mask is None else mask


def measured_pixels(scene: Scene) -> Pixels:
    """Return the pixels from which to learn about a whole scene."""
    return Pixels(scene, np.flatnonzero(measured_mask(scene)))


def _unmarked_mask(scene: Scene) -> Array | None:
    pixels = scene.pixels()
    bounds = _usual_bounds(_probe(pixels))
    marked = map_rows(lambda block: _marked_rows(block, *bounds), pixels)
    if marked.all() or not marked.any():
        return None
    _warn(np.count_nonzero(marked), "repeat a value that is far out of range")
    return pixels.to_image(~marked)


def _warn(n_pixels: int | np.integer, sign: str) -> None:
    warnings.warn(
        f"{n_pixels} pixels {sign}, which looks like fill, so the fit leaves them out. "
        "Declare them with Scene(cube, nodata=...) or Scene(cube, mask=...).",
        stacklevel=3,
    )


def _probe(rows: Rows) -> Array:
    if len(rows) <= PROBE_SIZE:
        return np.ascontiguousarray(rows)
    # A stride could fall in step with the image's width, and miss a border.
    chosen = np.random.default_rng(0).integers(len(rows), size=PROBE_SIZE)
    return np.ascontiguousarray(rows[np.unique(chosen)])


def _equal_rows(block: Array, suspects: Array, values: Array) -> Array:
    return np.flatnonzero(suspects)[(block[suspects] == values).all(axis=1)]


def _repeated_spectra(probe: Array) -> list[Array]:
    as_bytes = probe.view(np.dtype((np.void, probe[0].nbytes))).ravel()
    _, firsts, counts = np.unique(as_bytes, return_index=True, return_counts=True)
    single = probe[firsts[counts == 1]].astype(np.float64)
    # In a resampled image every spectrum recurs, so fill must stand out from that.
    is_common = counts >= int(MIN_REPEATS * counts.mean())
    if not 0 < is_common.sum() <= MAX_FILL_SPECTRA or len(single) < MIN_BANDS**2:
        return []
    # Pure regions of a noise-free simulation recur too, but its rank is low.
    strengths = np.linalg.svd(single, compute_uv=False)
    if strengths[len(strengths) * 3 // 4] < 1e-7 * strengths[0]:
        return []
    return list(probe[firsts[is_common]])


def _usual_bounds(probe: Array) -> tuple[float, float]:
    """Return limits beyond which a repeated value is a marker."""
    # However common a marker is, it is only one of the distinct values.
    values = np.unique(probe[:: probe.size // 2**13 + 1])
    if len(values) < MIN_DISTINCT_VALUES:
        return -np.inf, np.inf
    low, high = values[[len(values) // 100, -1 - len(values) // 100]].tolist()
    low, high = min(low, 0), max(high, 0)
    # What every pixel holds is a dead band, and no reason to drop any.
    return (
        min(low - FAR_BELOW * (high - low), probe.min(axis=1).max()),
        max(high + FAR_ABOVE * (high - low), probe.max(axis=1).min()),
    )


def _marked_rows(block: Array, low: float, high: float) -> Array:
    marked = np.zeros(len(block), bool)
    for extreme, is_past, bound in (np.min, np.less, low), (np.max, np.greater, high):
        if is_past(extreme(block), bound):
            ends = extreme(block, axis=1)
            n_bands = np.count_nonzero(block == ends[:, None], axis=1)
            marked |= is_past(ends, bound) & (n_bands >= MIN_MARKED_BANDS)
    return marked
