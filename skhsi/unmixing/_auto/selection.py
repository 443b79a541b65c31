"""Choosing the cells whose mixtures explain the rest, and how many it takes."""

import numpy as np

from skhsi.unmixing._auto import constants
from skhsi.unmixing._auto.cells import Cells
from skhsi.unmixing._extractors.searches import greedy_picks
from skhsi.utils.abundances import to_fractions
from skhsi.utils.arrays import Array
from skhsi.utils.compiled import kernel
from skhsi.utils.pivoting import ROUNDING, solve_nonnegative

# A choice of cells is its loss, and its members.
Choice = tuple[float, list[int]]


class Selection:
    """The cells whose mixtures best fit the others, for each number of them.

    A cell whose squared misfit is m adds ``m² / (m + VARIATION)`` times its weight to
    the loss, so a misfit that variation could explain costs almost nothing.

    The search adds cells to two more than are wanted, and then removes them again. Two
    variants can stand in for one material in a way that no single exchange undoes.
    """

    def __init__(self, cells: Cells) -> None:
        self.cells = cells
        self.gram = cells.directions @ cells.directions.T
        self.choices = [self._with_best_addition([], (np.inf, []))]

    def count(self, most: int, least: int = 1) -> int:
        """Count the materials that each explain more than variation could."""
        directions, weights = self.cells.directions, self.cells.weights
        # In a scene of low contrast, distinct materials differ by less than VARIATION.
        contrast = weights @ self._fit(self.choices[0][1])[1]
        limit = min(constants.VARIATION, constants.MAX_VARIATION_SHARE * contrast)
        # There are no more materials than dimensions. Further cells could only be
        # mixtures of materials that are nowhere pure.
        powers = np.linalg.eigvalsh(directions.T * weights @ directions)
        n_axes = int(np.count_nonzero(powers > limit / constants.CLIFF))
        most = max(min(most, n_axes, len(self.gram)), least)
        for count in range(least, most):
            self._search(count + 1)
            if self._gain_of_one_more(count) <= limit:
                return count
        return most

    def corners(self, count: int) -> Array:
        """Return the directions of the best cells, repeated if they are too few.

        If there are more materials than that, small patches do not crowd out the rest.
        """
        n_found = self.count(len(self.gram), count) if self.cells.has_patches else count
        self._search(n_found)
        members = self.choices[:n_found][-1][1]
        while len(members) > count:
            members = min(
                _leaving_one_out(members),
                key=lambda rest: float(self.cells.area_weights @ self._fit(rest)[1]),
            )
        return self.cells.directions[np.resize(members, count)]

    def _gain_of_one_more(self, count: int) -> float:
        """Return how much the materials must vary to explain what one more does.

        They vary independently, so in a mixture their variations partly cancel, and it
        takes more variation to explain the same misfit.
        """
        fewer, more = self.choices[count - 1][1], self.choices[count][1]
        amounts, misfits = self._fit(fewer)
        variances = to_fractions(amounts) ** 2 @ self.cells.variations[fewer]
        gains = (misfits - self._fit(more)[1]) / np.maximum(variances, 1 / count)
        return float(self.cells.weights @ gains)

    def _search(self, count: int) -> None:
        choices = self.choices
        while len(choices) < min(count + 2, len(self.gram)):
            grown = self._with_best_addition(choices[-1][1], (np.inf, []))
            if len(choices) >= constants.N_AXES:  # The rest are mere variants.
                choices.append(grown)
                continue
            extremes = greedy_picks(self.cells.directions, len(choices) + 1).tolist()
            choices.append(min(map(self._exchanged, (grown, self._choice(extremes)))))
            for size in range(len(choices) - 1, 0, -1):
                fewer = min(map(self._choice, _leaving_one_out(choices[size][1])))
                fewer = self._exchanged(fewer)
                if fewer[0] > choices[size - 1][0] - ROUNDING:
                    break
                choices[size - 1] = fewer

    def _exchanged(self, choice: Choice) -> Choice:
        """Replace each member in turn by the best cell, until none changes."""
        n_kept = 0
        while n_kept < len(choice[1]):
            loss, (first, *others) = choice
            choice = self._with_best_addition(others, (loss, [*others, first]))
            n_kept = n_kept + 1 if choice[1][-1] == first else 1
        return choice

    def _with_best_addition(self, members: list[int], best: Choice) -> Choice:
        """Return the members and the cell that best completes them, or ``best``."""
        amounts, misfits = self._fit(members)
        basis = np.linalg.qr(self.cells.directions[members].T)[0]
        outside_span = 1 - ((self.cells.directions @ basis) ** 2).sum(axis=1)
        loss, cell = _best_addition(
            self.gram,
            np.array(members, np.intp),
            amounts,
            misfits,
            self.gram - self.gram[:, members] @ amounts.T,
            np.maximum(outside_span, ROUNDING),
            self.cells.weights,
            constants.VARIATION,
            best[0] - ROUNDING,
        )
        return best if cell < 0 else (loss, [*members, cell])

    def _choice(self, members: list[int]) -> Choice:
        misfits = self._fit(members)[1]
        losses = misfits**2 / (misfits + constants.VARIATION)
        return float(self.cells.weights @ losses), members

    def _fit(self, members: list[int]) -> tuple[Array, Array]:
        """Return each cell's amounts of the members, and its squared misfit."""
        linear = self.gram.take(members, axis=1)
        amounts, ridges = np.ones(linear.shape), np.zeros(len(linear))
        if members:
            solve_nonnegative(linear[members], linear, ridges, False, False, amounts)
        return amounts, self.gram.diagonal() - np.einsum("ij,ij->i", amounts, linear)


def _leaving_one_out(members: list[int]) -> list[list[int]]:
    return [members[:k] + members[k + 1 :] for k in range(len(members))]


@kernel
def _best_addition(
    gram: Array,
    members: Array,
    amounts: Array,
    misfits: Array,
    residual_products: Array,
    outside_span: Array,
    weights: Array,
    variation: float,
    to_beat: float,
) -> tuple[float, int]:
    """Return the least loss under ``to_beat`` with one more cell, and that cell or −1.

    When a cell u joins, a squared residual ``‖r‖²`` falls by at most
    ``(r · u)₊² / ‖u⊥‖²``, where u⊥ is the part of u outside the members' span. That
    bounds each candidate's loss from below. The candidates are tried in that order,
    replacing the bound row by row with an exact fit, until it passes ``to_beat``.
    """
    n_cells, size = len(gram), len(members) + 1
    least_losses, bounds = np.empty((n_cells, n_cells)), np.zeros(n_cells)
    for cell in range(n_cells):
        for row in range(n_cells):
            left = max(
                misfits[row]
                - max(residual_products[cell, row], 0) ** 2 / outside_span[cell],
                0,
            )
            least_losses[cell, row] = weights[row] * left**2 / (left + variation)
            bounds[cell] += least_losses[cell, row]
    chosen, winner = np.empty(size, np.intp), -1
    for k in range(size - 1):
        chosen[k], bounds[members[k]] = members[k], np.inf
    small, no_ridge = np.empty((size, size)), np.zeros(1)
    linear, fit = np.empty((1, size)), np.empty((1, size))
    for _ in range(n_cells):
        cell = chosen[-1] = int(bounds.argmin())
        loss, bounds[cell] = bounds[cell], np.inf
        if loss >= to_beat:
            break
        for k in range(size):
            for other in range(size):
                small[k, other] = gram[chosen[k], chosen[other]]
        for row in range(n_cells):
            if residual_products[cell, row] > 0 and loss < to_beat:
                for k in range(size):
                    linear[0, k] = gram[row, chosen[k]]
                    fit[0, k] = amounts[row, k] if k < size - 1 else 1.0
                solve_nonnegative(small, linear, no_ridge, False, False, fit)
                left = gram[row, row]
                for k in range(size):
                    left -= fit[0, k] * linear[0, k]
                loss += (
                    weights[row] * left**2 / (left + variation)
                    - least_losses[cell, row]
                )
        if loss < to_beat:
            to_beat, winner = loss, cell
    return to_beat, winner
