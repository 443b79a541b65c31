"""How much each pixel differs from its neighbours: the kernels of SPP and SSPP."""

import numpy as np

from skhsi.utils.arrays import Array, read_only
from skhsi.utils.compiled import kernel
from skhsi.utils.threads import run_blocks


def shift_toward_mean(cube: Array, mask: Array, mean: Array, radius: int) -> Array:
    """Return SPP's image ``(x − mean) / (1 + √α)² + mean`` (Peng et al., eq. 1-3)."""
    shifted = np.zeros(cube.shape, cube.dtype)
    cube, mask = read_only(cube), read_only(mask)
    centre = mean.astype(cube.dtype)
    lengths = np.empty(mask.shape)

    def measure(rows: slice) -> None:
        lengths[rows] = np.sqrt(
            np.einsum("ijk,ijk->ij", cube[rows], cube[rows], dtype=np.float64)
        )

    def shift(rows: slice) -> None:
        _shift(cube, mask, lengths, centre, radius, rows.start, rows.stop, shifted)

    run_blocks(measure, len(cube), 8)
    run_blocks(shift, len(cube), 8)
    return shifted


@kernel
def _shift(
    cube: Array,
    mask: Array,
    lengths: Array,
    mean: Array,
    radius: int,
    top: int,
    bottom: int,
    shifted: Array,
) -> None:
    n_rows, n_cols, n_bands = cube.shape
    for row in range(top, bottom):
        for col in range(n_cols):
            if not mask[row, col]:
                continue
            own = 1 / lengths[row, col] if lengths[row, col] > 0 else 0.0
            angles = weights = 0.0
            for r in range(max(row - radius, 0), min(row + radius + 1, n_rows)):
                for c in range(max(col - radius, 0), min(col + radius + 1, n_cols)):
                    if not mask[r, c] or (r == row and c == col):
                        continue
                    other = 1 / lengths[r, c] if lengths[r, c] > 0 else 0.0
                    # The chord keeps small angles exact, where arccos would not.
                    chord = 0.0
                    for band in range(n_bands):
                        chord += (
                            cube[row, col, band] * own - cube[r, c, band] * other
                        ) ** 2
                    angle = 2 * np.arcsin(min(np.sqrt(chord) / 2, 1.0))
                    weight = 1 / ((r - row) ** 2 + (c - col) ** 2)
                    if (own > 0) != (other > 0):  # One of the two spectra is all zero.
                        angle = np.pi / 2
                    angles += weight * angle
                    weights += weight
            kept = 1 / (1 + np.sqrt(angles / weights)) ** 2 if weights else 1.0
            for band in range(n_bands):
                deviation = cube[row, col, band] - mean[band]
                shifted[row, col, band] = deviation * kept + mean[band]


def heterogeneity(cube: Array, mask: Array, sigmas: tuple[float, ...]) -> Array:
    """Return the RMS difference from the Gaussian-filtered image, averaged over scales.

    The filter averages valid pixels only. The result has one band.
    """
    total = np.zeros(mask.shape)
    cube, mask = read_only(cube), read_only(mask)

    def measure(rows: slice) -> None:
        for sigma in sigmas:
            offsets = np.arange(gaussian_radius(sigma) + 1)
            taps = np.exp(-((offsets / sigma) ** 2) / 2)
            _add_difference(cube, mask, taps, rows.start, rows.stop, total)

    run_blocks(measure, len(cube), 8)
    return total[..., None] / len(sigmas)


def gaussian_radius(sigma: float) -> int:
    """Return the distance at which a Gaussian filter is cut off."""
    return int(3 * sigma + 0.5)


@kernel
def _add_difference(
    cube: Array, mask: Array, taps: Array, top: int, bottom: int, total: Array
) -> None:
    n_rows, n_cols, n_bands = cube.shape
    radius = len(taps) - 1
    # The filter is separable. Each column is filtered vertically just before the
    # horizontal pass needs it, into a ring buffer that stays in the CPU's cache.
    ring_size = 2 * radius + 1
    ring, ring_weights = np.empty((ring_size, n_bands)), np.empty(ring_size)
    smooth = np.empty(n_bands)
    for row in range(top, bottom):
        for ahead in range(n_cols + radius):
            if ahead < n_cols:
                slot = ahead % ring_size
                ring_weights[slot] = 0.0
                for band in range(n_bands):
                    ring[slot, band] = 0.0
                for r in range(max(row - radius, 0), min(row + radius + 1, n_rows)):
                    if mask[r, ahead]:
                        tap = taps[abs(r - row)]
                        ring_weights[slot] += tap
                        for band in range(n_bands):
                            ring[slot, band] += tap * cube[r, ahead, band]
            col = ahead - radius
            if col < 0 or not mask[row, col]:
                continue
            weight = squares = 0.0
            for band in range(n_bands):
                smooth[band] = 0.0
            for c in range(max(col - radius, 0), min(ahead + 1, n_cols)):
                slot, tap = c % ring_size, taps[abs(c - col)]
                weight += tap * ring_weights[slot]
                for band in range(n_bands):
                    smooth[band] += tap * ring[slot, band]
            for band in range(n_bands):
                squares += (cube[row, col, band] - smooth[band] / weight) ** 2
            total[row, col] += np.sqrt(squares / n_bands)
