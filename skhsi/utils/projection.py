"""Dot products of many spectra with a few axes."""

import numpy as np

from skhsi.utils.arrays import Array, kernel_input
from skhsi.utils.compiled import kernel

# Past this many axes, BLAS repays the cost of packing its operands.
MAX_KERNEL_AXES = 12


def project(rows: Array, axes: Array) -> Array:
    """Return ``rows @ axes.T``, accumulated in float64 whatever the rows' type."""
    if not 0 < len(axes) <= MAX_KERNEL_AXES:
        return rows.astype(np.float64, copy=False) @ axes.T
    products = np.empty((len(rows), len(axes)))
    axes = kernel_input(axes, np.float64)
    _project(kernel_input(rows), axes, products)
    return products


@kernel
def _project(rows: Array, axes: Array, products: Array) -> None:
    """Fill two rows by four axes at a time; at the edges, indices repeat."""
    n_rows, n_bands = rows.shape
    last_axis = len(axes) - 1
    half = (n_rows + 1) // 2
    for r in range(half):
        s = min(r + half, n_rows - 1)  # Two distant streams read memory faster.
        for a in range(0, last_axis + 1, 4):
            b, c, d = (
                min(a + 1, last_axis),
                min(a + 2, last_axis),
                min(a + 3, last_axis),
            )
            ra = rb = rc = rd = sa = sb = sc = sd = 0.0
            for band in range(n_bands):
                first, second = rows[r, band], rows[s, band]
                ra += first * axes[a, band]
                rb += first * axes[b, band]
                rc += first * axes[c, band]
                rd += first * axes[d, band]
                sa += second * axes[a, band]
                sb += second * axes[b, band]
                sc += second * axes[c, band]
                sd += second * axes[d, band]
            products[r, a], products[r, b], products[r, c] = ra, rb, rc
            products[s, a], products[s, b], products[s, c] = sa, sb, sc
            products[r, d], products[s, d] = rd, sd
