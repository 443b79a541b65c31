"""Basic thresholding: code a pixel by ridge regression on its closest atoms."""

import numpy as np
from scipy.special import expit

from skhsi.utils.arrays import Array, unit_rows
from skhsi.utils.compiled import inline, kernel
from skhsi.utils.threads import run_blocks

# This many correlations stay in a core's cache between the product and the search.
SCREEN_VALUES = 2**18
MIN_SCREEN_ROWS = 64
# Leave-one-out means settle long before this many atoms have been left out.
MAX_LEFT_OUT = 512
# The numbers of atoms that are tried: the first seven together, and then two at a time
# until the loss is this many times its least.
SIZES = np.array([1, 2, 3, 5, 7, 10, 14, 20, 28, 40, 56, 80, 112])
N_FIRST_SIZES = 7
TOLERATED_RISE = 1.05
# The power of the ratio of residuals in the smooth count of errors.
SHARPNESS = 16


def unit_atoms(rows: Array) -> Array:
    """Return rows of length one in float64, the form of atoms and of pixels."""
    return unit_rows(np.ascontiguousarray(rows, np.float64))


class Dictionary:
    """Unit-length training spectra, and the class index of each."""

    def __init__(self, rows: Array, codes: Array) -> None:
        self.atoms = unit_atoms(rows)
        self.codes = np.array(codes, np.int64)
        self.n_classes = int(self.codes.max()) + 1
        self._narrow_atoms = np.ascontiguousarray(self.atoms.T, np.float32)

    def residuals(self, rows: Array, n_atoms: int, alpha: float) -> Array:
        """Return ``(n_rows, n_classes)``: what each class leaves of each unit row.

        A class that has no atom among the ``n_atoms`` closest leaves all of it.
        """
        left_out = np.full(len(rows), -1)
        return self._code(unit_atoms(rows), left_out, np.array([n_atoms]), alpha)[:, 0]

    def choose_size(self, alpha: float) -> int:
        """Return the number of atoms that is best when atoms are left out in turn.

        With r the ratio of the true class's residual to its best rival's, the loss is
        the mean of r¹⁶ / (1 + r¹⁶), a smooth count of errors. The mean of r itself
        rewards widening margins that are already safe, and picks too many atoms.
        Larger sizes are tried until the loss clearly rises.
        """
        n_atoms, n_features = self.atoms.shape
        left_out = np.flatnonzero(np.bincount(self.codes)[self.codes] > 1)
        if self.n_classes == 1 or not len(left_out):
            return 1
        left_out = left_out[:: -(-len(left_out) // MAX_LEFT_OUT)].copy()
        sizes = SIZES[: np.searchsorted(SIZES, max(2, min(n_atoms, n_features)))]
        losses = self._left_out_losses(left_out, sizes[:N_FIRST_SIZES], alpha)
        while len(losses) < len(sizes) and losses[-1] < TOLERATED_RISE * losses.min():
            more = self._left_out_losses(left_out, sizes[len(losses) :][:2], alpha)
            losses = np.append(losses, more)
        return int(sizes[losses.argmin()])

    def _left_out_losses(self, left_out: Array, sizes: Array, alpha: float) -> Array:
        residuals = self._code(self.atoms[left_out], left_out, sizes, alpha)
        of_true_class = (np.arange(len(left_out)), slice(None), self.codes[left_out])
        true = residuals[of_true_class]
        residuals[of_true_class] = np.inf
        # Ridge shrinkage alone leaves about alpha, so smaller residuals are equal.
        ratios = (true + alpha) / (residuals.min(axis=2) + alpha)
        return np.asarray(expit(SHARPNESS * np.log(ratios)).mean(axis=0))

    def _code(
        self, pixels: Array, left_out: Array, sizes: Array, alpha: float
    ) -> Array:
        """Return ``(n_pixels, n_sizes, n_classes)`` residuals of unit pixels."""
        residuals = np.ones((len(pixels), len(sizes), self.n_classes))

        def code(block: slice) -> None:
            estimates = pixels[block].astype(np.float32) @ self._narrow_atoms
            shape = (len(estimates), sizes[-1])
            support, products = np.empty(shape, np.int64), np.empty(shape)
            _closest(
                estimates, pixels[block], left_out[block], self.atoms, support, products
            )
            _class_residuals(
                self.atoms,
                self.codes,
                support,
                products,
                sizes,
                alpha,
                residuals[block],
            )

        n_rows = np.clip(SCREEN_VALUES // len(self.atoms), MIN_SCREEN_ROWS, 256)
        run_blocks(code, len(pixels), int(n_rows))
        return residuals


@inline
def _dot(first: Array, i: int, second: Array, j: int, length: int) -> float:
    total = 0.0
    for k in range(np.uint64(length)):
        total += first[i, k] * second[j, k]
    return total


@kernel
def _closest(
    estimates: Array,
    pixels: Array,
    left_out: Array,
    atoms: Array,
    support: Array,
    products: Array,
) -> None:
    """Find each pixel's atoms of largest absolute product, best first.

    ``left_out`` is the atom that each pixel may not use, or −1.

    The float32 products in ``estimates`` only rule atoms out. The rest are measured
    again in float64, so the choice does not depend on how BLAS rounded a block.
    """
    n_atoms, n_features = atoms.shape
    size = support.shape[1]
    slack = np.float32(2.4e-7 * (2 + np.sqrt(n_features)))
    # Atom i is in lane i % n_lanes. If the peaks of `size` lanes reach a value, so do
    # `size` atoms. Bisection finds such a value, and only atoms that reach it count.
    n_lanes = min(n_atoms, 32 * (2 + size // 16))
    peaks = np.empty(n_lanes, np.float32)
    for row in range(len(pixels)):
        if left_out[row] >= 0:
            estimates[row, left_out[row]] = 0
        peaks[:] = 0
        for start in range(0, n_atoms, n_lanes):
            for i in range(np.uint64(min(n_lanes, n_atoms - start))):
                value = abs(estimates[row, np.uint64(start) + i])
                peaks[i] = value if value > peaks[i] else peaks[i]
        low, high = np.float32(0), np.float32(1.01)
        while high - low > slack:
            middle = (low + high) * np.float32(0.5)
            n_above = np.float32(0)
            for lane in range(n_lanes):
                n_above += np.float32(peaks[lane] >= middle)
            low = middle if n_above >= size else low
            high = middle if n_above <= size else high
        cutoff = low - slack

        n_found = 0
        for lane in range(n_lanes):
            if peaks[lane] < cutoff:
                continue
            for atom in range(lane, n_atoms, n_lanes):
                if abs(estimates[row, atom]) < cutoff or atom == left_out[row]:
                    continue
                product = _dot(pixels, row, atoms, atom, n_features)
                place = n_found
                while place and abs(products[row, place - 1]) < abs(product):
                    if place < size:
                        support[row, place] = support[row, place - 1]
                        products[row, place] = products[row, place - 1]
                    place -= 1
                if place < size:
                    support[row, place], products[row, place] = atom, product
                n_found = min(n_found + 1, size)


@kernel
def _fill_gram(atoms: Array, chosen: Array, gram: Array) -> None:
    """Fill the lower triangle, two rows by four columns at a time, and some padding."""
    last = len(chosen) - 1
    for i in range(0, last + 1, 2):
        r, s = chosen[i], chosen[min(i + 1, last)]
        for j in range(0, i + 1, 4):
            a, b = chosen[j], chosen[min(j + 1, last)]
            c, d = chosen[min(j + 2, last)], chosen[min(j + 3, last)]
            ra = rb = rc = rd = sa = sb = sc = sd = 0.0
            for k in range(atoms.shape[1]):
                ra += atoms[r, k] * atoms[a, k]
                rb += atoms[r, k] * atoms[b, k]
                rc += atoms[r, k] * atoms[c, k]
                rd += atoms[r, k] * atoms[d, k]
                sa += atoms[s, k] * atoms[a, k]
                sb += atoms[s, k] * atoms[b, k]
                sc += atoms[s, k] * atoms[c, k]
                sd += atoms[s, k] * atoms[d, k]
            gram[i, j], gram[i, j + 1], gram[i, j + 2], gram[i, j + 3] = ra, rb, rc, rd
            gram[i + 1, j], gram[i + 1, j + 1] = sa, sb
            gram[i + 1, j + 2], gram[i + 1, j + 3] = sc, sd


@kernel
def _class_residuals(
    atoms: Array,
    codes: Array,
    support: Array,
    products: Array,
    sizes: Array,
    alpha: float,
    residuals: Array,
) -> None:
    """Solve the ridge system on each leading part of each support.

    The parts are nested, so one Cholesky factor serves them all. ``residuals``,
    ``(n_pixels, n_sizes, n_classes)``, comes in holding ones.
    """
    largest = support.shape[1]
    gram = np.empty((largest + 1, largest + 3))
    # The diagonal holds reciprocals, and the last row the forward substitution.
    factor = np.empty((largest + 1, largest))
    weights = np.empty(largest)
    classes = np.empty(largest, np.int64)
    for row in range(len(support)):
        for i in range(largest):
            classes[i] = codes[support[row, i]]
        _fill_gram(atoms, support[row], gram)
        for j in range(largest):
            pivot = gram[j, j] + alpha - _dot(factor, j, factor, j, j)
            scale = 1 / np.sqrt(max(pivot, alpha))
            factor[j, j] = scale
            for i in range(j + 1, largest + 1):
                entry = gram[i, j] if i < largest else products[row, j]
                factor[i, j] = (entry - _dot(factor, i, factor, j, j)) * scale

        for choice, size in enumerate(sizes):
            for i in range(size):
                weights[i] = factor[largest, i]
            for i in range(size - 1, -1, -1):
                weight = weights[i] = weights[i] * factor[i, i]
                for j in range(i):
                    weights[j] -= weight * factor[i, j]
            # |y - Dx|² = 1 - 2 xᵀDᵀy + xᵀDᵀDx, with x restricted to one class.
            for i in range(size):
                cross = 0.5 * gram[i, i] * weights[i] - products[row, i]
                for j in range(i):
                    cross += gram[i, j] * weights[j] * (classes[j] == classes[i])
                residuals[row, choice, classes[i]] += 2 * weights[i] * cross
            for code in range(residuals.shape[2]):
                squared = residuals[row, choice, code]
                residuals[row, choice, code] = np.sqrt(max(squared, 0.0))
