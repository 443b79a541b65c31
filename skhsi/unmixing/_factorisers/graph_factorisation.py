"""Factorisation with abundances that vary smoothly over a neighbour graph."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from skhsi.utils.abundances import NonnegativeSolver
from skhsi.utils.arrays import Array
from skhsi.utils.threads import run_blocks

BLOCK = 4096
# A k-d tree is exact and quick up to this dimension. Above it, a neighbour may be up
# to 1 + SLACK times as far as the true one.
MAX_EXACT_DIMENSION = 6
SLACK = 2.0


class NeighbourGraph:
    """Heat-kernel weights ``exp(−d² / σ)`` between points and their nearest nodes."""

    def __init__(self, nodes: Array, n_neighbors: int) -> None:
        self.tree = KDTree(nodes, leafsize=32, balanced_tree=False)
        self.n_neighbors = min(n_neighbors, len(nodes) - 1)
        self.width = 1.0

    def __getstate__(self) -> dict[str, Any]:
        # Formats that run no code on loading, such as skops, cannot hold a tree.
        return {"nodes": self.tree.data, "k": self.n_neighbors, "width": self.width}

    def __setstate__(self, state: dict[str, Any]) -> None:
        NeighbourGraph.__init__(self, state["nodes"], state["k"])
        self.width = state["width"]

    def connect(self) -> csr_array:
        """Set σ to the mean squared edge, and return the symmetric weight matrix.

        ``own_weights`` then holds what ``weights_to`` would give for the nodes.
        """
        n_nodes = self.tree.n
        order = self.tree.indices  # Queries in the tree's order stay in the cache.
        distances = np.empty((n_nodes, self.n_neighbors + 1))
        neighbours = np.empty(distances.shape, np.intp)

        def search(block: slice) -> None:
            nodes = order[block]
            distances[nodes], neighbours[nodes] = self._nearest(self.tree.data[nodes])

        run_blocks(search, n_nodes, BLOCK)
        sources = np.broadcast_to(np.arange(n_nodes)[:, None], neighbours.shape)
        is_edge = neighbours != sources
        squares = distances[is_edge] ** 2
        floor = 1e-12 * self.tree.data.var(axis=0).sum()
        self.width = max(squares.sum() / max(len(squares), 1), floor) or 1.0
        weights = np.exp(-(distances**2) / self.width)
        edges = (sources[is_edge], neighbours[is_edge])
        directed = csr_array((weights[is_edge], edges), (n_nodes, n_nodes))
        self.own_weights = weights, neighbours
        return directed.maximum(directed.T)

    def weights_to(self, points: Array) -> tuple[Array, Array]:
        """Return the weights and indices of the nodes nearest to any points."""
        distances, neighbours = self._nearest(points)
        return np.exp(-(distances**2) / self.width), neighbours

    def _nearest(self, points: Array) -> tuple[Array, Array]:
        # One more than asked, since a node finds itself.
        ranks = list(range(1, self.n_neighbors + 2))
        slack = SLACK * (self.tree.m > MAX_EXACT_DIMENSION)
        return self.tree.query(points, ranks, eps=slack)


def pull_abundances(
    solver: NonnegativeSolver, linear: Array, degrees: Array, sums: Array, guess: Array
) -> Array:
    """Minimise ``½ ‖x − a E‖² + Σⱼ wⱼ ‖a − aⱼ‖²``, given ``Σ wⱼ`` and ``Σ wⱼ aⱼ``."""
    return solver.with_ridges(linear + 2 * sums, 2 * degrees, guess)


@dataclass
class GraphFactorisation:
    """The problem ``½ ‖X − A E‖² + tr(Aᵀ L A) + ½ anchor ‖E − start‖²``.

    ``X`` is ``points @ basis``, ``L`` is the Laplacian of ``weights``, and each row of
    ``A`` is on the simplex.
    """

    points: Array
    basis: Array
    weights: csr_array
    start: Array
    anchor: float
    nonnegative: bool

    def solve(self, max_iter: int, tol: float) -> tuple[Array, Array, Array]:
        """Alternate the two steps, and return E, A and the objective's history."""
        degrees = self.weights.sum(axis=1)
        endmembers = self.start
        solver = NonnegativeSolver(endmembers @ endmembers.T, sum_to_one=True)
        abundances = solver(self.points @ (self.basis @ endmembers.T))
        sums = self.weights @ abundances
        history = [self._objective(endmembers, abundances, degrees, sums)]
        for _ in range(max_iter):
            abundances = self._abundance_step(endmembers, abundances, degrees, sums)
            sums = self.weights @ abundances
            updated = self._endmember_step(abundances)
            moved = np.linalg.norm(updated - endmembers)
            endmembers = updated
            history.append(self._objective(endmembers, abundances, degrees, sums))
            if moved <= tol * np.linalg.norm(endmembers):
                break
        return endmembers, abundances, np.array(history)

    def _abundance_step(
        self, endmembers: Array, abundances: Array, degrees: Array, sums: Array
    ) -> Array:
        """Update all rows at once, which descends since ``D + W`` is semidefinite."""
        solver = NonnegativeSolver(endmembers @ endmembers.T, sum_to_one=True)
        to_linear = self.basis @ endmembers.T

        def update(rows: slice) -> Array:
            linear = self.points[rows] @ to_linear
            return pull_abundances(
                solver, linear, degrees[rows], sums[rows], abundances[rows]
            )

        return np.vstack(run_blocks(update, len(abundances), BLOCK))

    def _endmember_step(self, abundances: Array) -> Array:
        # The least anchor holds an endmember that no pixel uses where it is.
        anchor = max(self.anchor, 1e-12 * len(abundances))
        gram = abundances.T @ abundances + anchor * np.eye(len(self.start))
        linear = abundances.T @ self.points @ self.basis + anchor * self.start
        if not self.nonnegative:
            return np.linalg.solve(gram, linear)
        return NonnegativeSolver(gram, sum_to_one=False)(
            np.ascontiguousarray(linear.T)
        ).T

    def _objective(
        self, endmembers: Array, abundances: Array, degrees: Array, sums: Array
    ) -> float:
        # The triangular factor keeps lengths, so residuals need not fill every band.
        factor = np.linalg.qr(np.vstack([self.basis, -endmembers]).T).R.T
        n_axes = len(self.basis)
        residuals = self.points @ factor[:n_axes] + abundances @ factor[n_axes:]
        roughness = np.vdot(abundances, degrees[:, None] * abundances - sums)
        drift = self.anchor * np.sum((endmembers - self.start) ** 2)
        return float((np.vdot(residuals, residuals) + drift) / 2 + roughness)
