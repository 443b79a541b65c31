"""Graph-regularised non-negative matrix factorisation."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from skhsi.base import Rows, Unmixer, check_count, check_number, map_rows
from skhsi.unmixing._factorisers.fitting import factorise, is_nonnegative
from skhsi.unmixing._factorisers.graph_factorisation import (
    BLOCK,
    GraphFactorisation,
    NeighbourGraph,
    pull_abundances,
)
from skhsi.unmixing._sample import Sample
from skhsi.utils.abundances import NonnegativeSolver
from skhsi.utils.arrays import Array, Seed
from skhsi.utils.projection import project
from skhsi.utils.sampling import subsample
from skhsi.utils.threads import run_blocks

MAX_NODES = 2**17


class GNMF(Unmixer):
    """Graph-regularised NMF: similar spectra get similar abundances.

    With abundances A on the simplex and endmembers E ≥ 0, it minimises ::

        ½ ‖X − A E‖²  +  lam × v × tr(Aᵀ L A)  +  ½ anchor × n × ‖E − E₀‖²

    on p principal axes (Cai et al., 2011; eq. 9-11 of Peng et al., 2017). L is the
    Laplacian of a sparse nearest-neighbour graph with heat-kernel weights, and v, the
    mean variance along the simplex's axes, frees ``lam`` of the units. The last term is
    not in the papers. Without it a larger simplex always lowers both other terms, and
    the endmembers drift away from the data for as long as the descent runs.

    The graph does little. On no real scene that we tried does any ``lam`` improve the
    endmembers or the abundances measurably (:doc:`/results/unmixing`), and the default
    leaves them almost as ``lam=0`` does. Pixels with nearly the same spectrum already
    get nearly the same abundances.

    ``transform`` pulls each pixel toward the fitted abundances of its nearest nodes,
    and ``abundances_`` comes from the same rule. The model keeps their coordinates.

    Parameters
    ----------
    n_endmembers : int, optional
        By default that of ``init``, or else :class:`HySime`'s estimate.
    lam : float, default=0.1
        The weight λ of the graph. Larger values make neighbours more alike.
    n_neighbors : int, default=5
        The edges from each pixel. Past 131,072 pixels, the graph joins a sample.
    anchor : float, default=0.1
        How firmly the endmembers are held to their start E₀. 0 gives eq. 11 itself.
    init : extractor or array-like of shape (n_endmembers, n_bands), optional
        The start. By default :class:`VCA` finds it.
    max_iter : int, default=200
        A fit that reaches it gives a ``ConvergenceWarning``.
    tol : float, default=1e-4
        Stop when the endmembers move by less than this share of their size.
    random_state : int or RandomState, optional

    Attributes
    ----------
    endmembers_ : ndarray of shape (n_endmembers, n_bands)
        Non-negative, unless the data are signed features such as those of ``MNF``.
    abundances_ : ndarray of shape (n_pixels, n_endmembers)
        Non-negative, and summing to one.
    init_endmembers_ : ndarray of shape (n_endmembers, n_bands)
        The start.
    guided_ : bool
        Whether ``SPP`` or ``SSPP`` steered the search for the start.
    n_iter_ : int
        The iterations run. It equals ``max_iter`` if the fit did not converge.
    objective_history_ : ndarray
        The objective at the start and after each iteration. It never rises.

    See Also
    --------
    MVCNMF : Moves beyond the pixels, where none is pure.
    AutoUnmixer : Counts the materials too, and is more accurate on real scenes.

    References
    ----------
    Cai, He, Han and Huang, "Graph regularized nonnegative matrix factorization for data
    representation", IEEE Transactions on Pattern Analysis and Machine Intelligence 33,
    2011.

    Peng, Zhang, Sun, Gao and Yu, "Hyperspectral unmixing based on spatial and spectral
    preprocessing prior and constrained non-negative matrix factorization", Journal of
    Image and Graphics 22, 2017.

    Examples
    --------
    >>> from skhsi.datasets import make_corner_scene
    >>> from skhsi.metrics import endmember_sad
    >>> data = make_corner_scene(shape=(40, 40), snr=40, random_state=0)
    >>> model = GNMF(5, random_state=0).fit(data.scene.pixels())
    >>> endmember_sad(data.endmembers, model.endmembers_) < 0.01
    True
    """

    def __init__(
        self,
        n_endmembers: int | None = None,
        lam: float = 0.1,
        n_neighbors: int = 5,
        *,
        anchor: float = 0.1,
        init: Any = None,
        max_iter: int = 200,
        tol: float = 1e-4,
        random_state: Seed = None,
    ) -> None:
        self.n_endmembers = n_endmembers
        self.lam = lam
        self.n_neighbors = n_neighbors
        self.anchor = anchor
        self.init = init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def find_endmembers(self, rows: Rows) -> Array:
        """Descend from the start, on the rows or on a sample of them."""
        return factorise(self, rows)

    def _factorise(
        self, sample: Sample, start: Array, rng: np.random.RandomState
    ) -> tuple[Array, Array]:
        n_neighbors = check_count(self.n_neighbors, "n_neighbors")
        anchor = check_number(self.anchor, "anchor")
        count, rows = len(start), sample.rows
        if len(rows) > MAX_NODES:
            rows = rows[subsample(len(rows), MAX_NODES, rng)]
        variances, axes = (part[:count] for part in sample.principal)
        n_graph_axes = max(count - 1, 1)
        self._axes = axes[:n_graph_axes].copy()
        self._origin = self._axes @ sample.moments.mean
        self._weight = self.lam * variances[:n_graph_axes].mean()
        coordinates = sample.coordinates(count, rows)
        self._graph = NeighbourGraph(coordinates[:, :n_graph_axes], n_neighbors)
        nonnegative = is_nonnegative(sample)
        endmembers, self._node_abundances, history = GraphFactorisation(
            np.column_stack([coordinates, np.ones(len(rows))]),
            np.vstack([axes, sample.moments.mean]),
            self._weight * self._graph.connect(),
            np.maximum(start, 0) if nonnegative else start,
            anchor * len(rows),
            nonnegative,
        ).solve(self.max_iter, self.tol)
        return np.ascontiguousarray(endmembers), history

    def abundance_function(self) -> Callable[[Array], Array]:
        endmembers, pull = self.endmembers_.astype(np.float64), self._pull_function()

        def solve(spectra: Array) -> Array:
            points = project(spectra, self._axes) - self._origin
            return pull(project(spectra, endmembers), *self._graph.weights_to(points))

        return solve

    def _keep_abundances(self, rows: Rows) -> None:
        """Where every row is a node, do not search for its neighbours again."""
        weights, nodes = self._graph.own_weights
        if len(nodes) < len(rows):
            super()._keep_abundances(rows)
            return
        linear = map_rows(partial(project, axes=self.endmembers_.astype(float)), rows)
        pull = self._pull_function()
        blocks = run_blocks(
            lambda block: pull(linear[block], weights[block], nodes[block]),
            len(rows),
            BLOCK,
        )
        self.abundances_ = np.vstack(blocks, dtype=rows.dtype)

    def _pull_function(self) -> Callable[[Array, Array, Array], Array]:
        """Return the map to abundances from ``X Eᵀ``, and weights to some nodes."""
        endmembers = self.endmembers_.astype(np.float64)
        solver = NonnegativeSolver(endmembers @ endmembers.T, sum_to_one=True)

        def pull(linear: Array, weights: Array, nodes: Array) -> Array:
            weights, nearby = self._weight * weights, self._node_abundances[nodes]
            sums = np.einsum("ij,ijk->ik", weights, nearby)
            return pull_abundances(
                solver, linear, weights.sum(axis=1), sums, nearby[:, 0]
            )

        return pull
