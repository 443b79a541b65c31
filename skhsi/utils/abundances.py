"""Least-squares abundances under each constraint of the linear mixing model."""

import numpy as np

from skhsi.utils.arrays import Array
from skhsi.utils.faces import MAX_VARIABLES, face_maps, solve_on_faces
from skhsi.utils.pivoting import solve_nonnegative
from skhsi.utils.projection import project

CONSTRAINTS = ("full", "nonnegative", "sum_to_one", "none", "scaled")

# An explicit inverse is accurate enough to be the answer up to this condition number.
MAX_CONDITION = 1e6


class NonnegativeSolver:
    """Minimises ``½ aᵀ gram a − linearᵀ a`` over ``a ≥ 0``, exactly, row by row.

    With ``sum_to_one`` the entries of ``a`` also add up to one.
    """

    def __init__(self, gram: Array, sum_to_one: bool) -> None:
        size = len(gram)
        self.sum_to_one = sum_to_one
        self.shift = np.zeros(size)
        if sum_to_one:
            # On the simplex neither centring nor a constant moves the minimum. They
            # make the matrix definite, even with a zero (shade) endmember.
            self.shift = gram.sum(axis=0) / size
            gram = gram - self.shift - self.shift[:, None] + self.shift.sum() / size
            gram = gram + (np.trace(gram) / size**2 or 1.0)
        self.gram = np.ascontiguousarray(gram, np.float64)
        values, vectors = np.linalg.eigh(self.gram)
        self.is_well_conditioned = bool(values[0] * MAX_CONDITION > values[-1])
        kept = values > 1e-12 * values[-1]
        self.inverse = (vectors[:, kept] / values[kept]) @ vectors[:, kept].T
        if sum_to_one:
            self.inverse -= self.inverse.sum() / size**2
        self.constant = sum_to_one / size
        has_table = self.is_well_conditioned and size <= MAX_VARIABLES
        self.maps = face_maps(self.inverse, self.constant) if has_table else None

    def __call__(self, linear: Array, guess: Array | None = None) -> Array:
        """Solve for each row. A guess, such as the last solution, only saves time."""
        linear = linear - self.shift
        if self.maps is not None:
            solutions = np.empty(linear.shape)
            rest = solve_on_faces(self.maps, linear, solutions)
            if len(rest):
                solutions[rest] = self._pivot(linear[rest], solutions[rest])
            return solutions
        start = linear @ self.inverse + self.constant
        if guess is not None:
            # A negative entry keeps the kernel from taking the guess as final.
            start = np.where(guess.all(axis=1, keepdims=True), start, guess - 1e-300)
        return self._pivot(linear, start, keep_feasible=self.is_well_conditioned)

    def with_ridges(self, linear: Array, ridges: Array, guess: Array) -> Array:
        """Solve with ``½ ridge ‖a‖²`` added, where each row has a ridge of its own."""
        return self._pivot(linear - self.shift, guess.copy(), ridges)

    def _pivot(
        self,
        linear: Array,
        start: Array,
        ridges: Array | None = None,
        keep_feasible: bool = False,
    ) -> Array:
        """Overwrite ``start`` with the solutions, by a Cholesky factor for each row."""
        ridges = np.zeros(len(linear)) if ridges is None else ridges
        solve_nonnegative(
            self.gram, linear, ridges, self.sum_to_one, keep_feasible, start
        )
        return start


class AbundanceSolver:
    """Maps a block of spectra to their float64 abundances, under one constraint."""

    def __init__(self, endmembers: Array, constraint: str = "full") -> None:
        endmembers = np.asarray(endmembers, np.float64)
        sum_to_one = constraint in ("full", "sum_to_one")
        origin = endmembers.sum(axis=0) * (sum_to_one / len(endmembers))
        centred = endmembers - origin
        self.constraint = constraint
        self.solver = None
        if constraint in ("none", "sum_to_one"):
            self.axes = np.ascontiguousarray(np.linalg.pinv(centred, 1e-12).T)
            self.offset = sum_to_one / len(centred) - self.axes @ origin
        else:
            self.axes, self.offset = centred, -centred @ origin
            self.solver = NonnegativeSolver(centred @ centred.T, sum_to_one)

    def __call__(self, spectra: Array, guess: Array | None = None) -> Array:
        return self.from_products(project(spectra, self.axes), guess)

    def from_products(self, products: Array, guess: Array | None = None) -> Array:
        """Finish from the spectra's dot products with ``axes``."""
        linear = products + self.offset
        if self.solver is None:
            return linear
        abundances = self.solver(linear, guess)
        return to_fractions(abundances) if self.constraint == "scaled" else abundances


def to_fractions(weights: Array) -> Array:
    """Divide non-negative rows by their sums. An all-zero row gets equal shares."""
    totals = weights.sum(axis=1, keepdims=True)
    equal = np.full_like(weights, 1 / weights.shape[1])
    return np.divide(weights, totals, out=equal, where=totals > 0)
