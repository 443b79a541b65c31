"""Orthogonal matching pursuit, of single pixels or of whole windows at once."""

import numpy as np

from skhsi.utils.arrays import Array
from skhsi.utils.compiled import inline, kernel
from skhsi.utils.threads import serial_blas

# Beyond this many atoms the Gram matrix is too large, and rows are made on demand.
MAX_GRAM_ATOMS = 4096
# The pursuit ends when no squared correlation with a residual reaches this.
EXPLAINED = 1e-13
# Keeps atoms that nearly lie in the support's span from winning on rounding errors.
DAMPING = 1e-6
# Scores this close are tied. The first pixel and atom win, so rounding never decides.
TIE = 1e-10


class Pursuit:
    """Greedy sparse coding against labelled atoms, which are unit rows in float64.

    Each step adds the atom that correlates best with the residual of any pixel of
    the window. If ``recursive``, it is judged by its part outside the support's
    span. ``n_windows`` tells how much work is coming.
    """

    def __init__(
        self, atoms: Array, codes: Array, n_steps: int, recursive: bool, n_windows: int
    ) -> None:
        self.atoms = atoms
        self.codes = codes
        self.n_steps = n_steps
        self.recursive = recursive
        repays = len(atoms) <= min(2 * n_windows * (n_steps - 1), MAX_GRAM_ATOMS)
        with serial_blas():
            self.gram = atoms @ atoms.T if repays else np.empty((0, 0))

    def class_residuals(self, spectra: Array, windows: Array) -> Array:
        """Code each window, and return the share of its norm that each class leaves.

        A row of ``windows`` lists rows of ``spectra``, which have length one or
        zero. The result has shape ``(n_windows, n_classes)``.
        """
        (n_windows, width), n_steps = windows.shape, self.n_steps
        picks = np.full((n_windows, n_steps), -1, np.intp)
        factors = np.zeros((n_windows, n_steps, n_steps))
        loads = np.zeros((n_windows, n_steps, width))
        # With every Gram row at hand, the windows take turns in one workspace.
        at_once = len(self.gram) > 0
        axes = np.empty((1 if at_once else n_windows, n_steps, len(self.atoms)))
        inputs = (spectra @ self.atoms.T, self.gram, windows, self.recursive)
        if at_once:
            _pursue(*inputs, picks, factors, loads, axes, 0, n_steps)
        else:
            for step in range(n_steps):
                if step:
                    axes[:, step] = self.atoms[picks[:, step - 1]] @ self.atoms.T
                _pursue(*inputs, picks, factors, loads, axes, step, step + 1)
        explained = np.zeros((n_windows, self.codes.max() + 1))
        _explain(self.codes, picks, factors, loads, explained)
        energies = np.take(spectra.any(axis=1), windows).sum(axis=1, keepdims=True)
        return np.sqrt(np.maximum(1 - explained / np.maximum(energies, 1), 0))


@kernel
def _pursue(
    products: Array,
    gram: Array,
    windows: Array,
    recursive: bool,
    picks: Array,
    factors: Array,
    loads: Array,
    all_axes: Array,
    first: int,
    last: int,
) -> None:
    """Make each window's picks from ``first`` up to ``last``.

    This is a QR factorisation of the picks, in which each vector is known only by its
    products with the others. For window i and the k-th column q of Q:

    - ``loads[i, k]`` holds q's products with the window's pixels;
    - ``factors[i, :, k]`` holds its products with the picks, a column of Rᵀ;
    - ``axes[k + 1]`` holds its products with all the atoms;
    - ``axes[0]`` holds the atoms' squared lengths outside the span of Q.

    Without ``gram``, the caller has put the latest pick's Gram row in ``axes[first]``.
    """
    n_atoms = products.shape[1]
    scores, scratch = np.empty(n_atoms), np.empty(n_atoms)
    # Before the first pick a pixel's best score is the same in all its windows.
    ceilings = np.full(len(products), np.inf)
    for i in range(len(windows)):
        axes = all_axes[i % len(all_axes)]
        for k in range(first, last):
            if k == 0:
                axes[0] = 1.0
            elif picks[i, k - 1] < 0:
                break
            else:
                row = gram[picks[i, k - 1]] if len(gram) else axes[k]
                _add_direction(row, factors[i, k - 1], axes, k, scratch)
            best, to_beat = -1, EXPLAINED
            for w, pixel in enumerate(windows[i]):
                if k == 0 and ceilings[pixel] <= to_beat:
                    continue
                rest = _without(products[pixel], loads[i, :, w], axes, k, scratch)
                top = _score(rest, axes[0], recursive and k > 0, scores)
                if k == 0:
                    ceilings[pixel] = top
                if top > to_beat:
                    best, to_beat = (
                        _first_reaching(scores, top * (1 - TIE)),
                        top * (1 + TIE),
                    )
            if best < 0 or axes[0, best] < EXPLAINED:
                break
            picks[i, k] = best
            factors[i, k, k] = np.sqrt(axes[0, best])
            for m in range(k):
                factors[i, k, m] = axes[m + 1, best]
            for w in range(windows.shape[1]):
                load = products[windows[i, w], best]
                for m in range(k):
                    load -= factors[i, k, m] * loads[i, m, w]
                loads[i, k, w] = load / factors[i, k, k]


@inline
def _add_direction(
    gram_row: Array, factor: Array, axes: Array, k: int, scratch: Array
) -> None:
    """Orthonormalise the latest pick, as seen through its products with the atoms."""
    rest = _without(gram_row, factor, axes, k - 1, scratch)
    axis, lengths, scale = axes[k], axes[0], 1 / factor[k - 1]
    for j in range(len(axis)):
        along = rest[j] * scale
        axis[j] = along
        lengths[j] -= along * along


@kernel
def _score(
    correlations: Array, lengths: Array, recursive: bool, scores: Array
) -> float:
    """Fill in the atoms' scores, and return the largest."""
    # Non-negative floats sort as their bits do, and integer maxima vectorise.
    top = np.int64(0)
    for j in range(len(scores)):
        score = correlations[j] * correlations[j]
        if recursive:
            score /= lengths[j] + DAMPING
        scores[j] = score
        top = max(top, np.float64(score).view(np.int64))
    return np.int64(top).view(np.float64)


@kernel
def _without(row: Array, amounts: Array, axes: Array, k: int, out: Array) -> Array:
    """Subtract ``amounts`` of the first ``k`` directions, three to each pass."""
    for m in range(0, k, 3):
        a, b, c = axes[m + 1], axes[min(m + 2, k)], axes[min(m + 3, k)]
        p = amounts[m]
        q = amounts[m + 1] if m + 1 < k else 0.0
        r = amounts[m + 2] if m + 2 < k else 0.0
        # Two loops, since one whose input may be its output does not vectorise.
        if m == 0:
            for j in range(len(out)):
                out[j] = row[j] - (p * a[j] + q * b[j] + r * c[j])
        else:
            for j in range(len(out)):
                out[j] -= p * a[j] + q * b[j] + r * c[j]
    return out if k else row


@inline
def _first_reaching(scores: Array, enough: float) -> int:
    first = len(scores) - 1
    for j in range(len(scores)):
        first = min(first, j if scores[j] >= enough else len(scores))
    return first


@kernel
def _explain(
    codes: Array, picks: Array, factors: Array, loads: Array, explained: Array
) -> None:
    """Find by how much each class's part of the code lowers the squared norm."""
    n_windows, n_steps, width = loads.shape
    weights, overlaps = np.empty(n_steps), np.empty((n_steps, n_steps))
    for i in range(n_windows):
        size = 0
        while size < n_steps and picks[i, size] >= 0:
            size += 1
        for k in range(size):
            for n in range(k + 1):
                overlap = 0.0
                if codes[picks[i, n]] == codes[picks[i, k]]:
                    for m in range(n + 1):
                        overlap += factors[i, k, m] * factors[i, n, m]
                overlaps[n, k] = overlap if n == k else 2 * overlap
        for w in range(width):
            for k in range(size - 1, -1, -1):
                weight, product = loads[i, k, w], 0.0
                for m in range(k + 1, size):
                    weight -= factors[i, m, k] * weights[m]
                weights[k] = weight / factors[i, k, k]
                for m in range(k + 1):
                    product += 2 * factors[i, k, m] * loads[i, m, w]
                for m in range(k, size):
                    product -= overlaps[k, m] * weights[m]
                explained[i, codes[picks[i, k]]] += weights[k] * product
