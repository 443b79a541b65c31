"""Minimum-volume constrained non-negative matrix factorisation."""

from functools import partial
from typing import Any

import numpy as np

from skhsi.base import Rows, Unmixer
from skhsi.unmixing._factorisers.fitting import factorise, is_nonnegative
from skhsi.unmixing._factorisers.minimum_volume import minimum_volume_simplex
from skhsi.unmixing._sample import Sample
from skhsi.utils.arrays import Array, Seed
from skhsi.utils.likelihood import axis_variances
from skhsi.utils.sampling import subsample

# Materials vary more along the simplex than across it, where the misfit is measured.
VARIATION_WEIGHT = 3
# The noise scale is kept between these shares of the thinnest signal axis's variance:
# below, the descent stalls, and above, that axis shrinks too far.
NOISE_SHARES = (1e-5, 0.1)
# Where the next axis is nearly as wide, the thinnest is mostly variation too, and
# should shrink. The upper share grows by this times the square of their ratio.
SHARE_GROWTH = 5
# A facet is placed by the pixels near it, and this many place it within the noise.
MAX_POINTS = 2**17


class MVCNMF(Unmixer):
    """Minimum-volume constrained NMF, which needs no pure pixel.

    With abundances a on the simplex, it minimises over the endmembers E ::

        (mean ‖x − a E‖² + ‖min(E, 0)‖²) / (2 σ²)  +  lam × ½ (log det M + tr M⁻¹ S)

    on p − 1 principal axes, where M is the endmembers' covariance and S the pixels'.
    σ² is the variance that p endmembers cannot explain, so one ``lam`` serves clean
    and messy scenes. It departs from Miao and Qi (2007) and eq. 7 of Peng et al.
    (2017) in two ways:

    - **Volume.** They penalise the squared volume, det M up to a constant, whose size
      depends on the units and on p. Here it is the logarithm, and the trace is added.
      Either volume alone is least for a flat simplex, to which a large ``lam`` would
      collapse it. With the trace, the simplex shrinks no further than to M = S.
    - **Non-negativity.** They keep E ≥ 0 at every step, in all the bands. Here E stays
      in the principal subspace, negative values are penalised, and any that remain are
      set to zero at the end. Signed features, such as those of ``MNF``, get neither.
      The abundances are exactly non-negative and sum to one.

    Parameters
    ----------
    n_endmembers : int, optional
        By default that of ``init``, or else :class:`HySime`'s estimate.
    lam : float, default=1.0
        The weight λ of the volume. Larger values shrink the simplex, toward the
        spread of the pixels.
    init : extractor or array-like of shape (n_endmembers, n_bands), optional
        The start. By default :class:`VCA` finds it.
    max_iter : int, default=1000
        A fit that reaches it gives a ``ConvergenceWarning``.
    tol : float, default=1e-5
        Stop when the objective falls by less than this share.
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
    GNMF : Stays near its start.
    AutoUnmixer : Better where materials vary or are rare.

    References
    ----------
    Miao and Qi, "Endmember extraction from highly mixed data using minimum volume
    constrained nonnegative matrix factorization", IEEE Transactions on Geoscience and
    Remote Sensing 45, 2007.

    Peng, Zhang, Sun, Gao and Yu, "Hyperspectral unmixing based on spatial and spectral
    preprocessing prior and constrained non-negative matrix factorization", Journal of
    Image and Graphics 22, 2017.

    Examples
    --------
    >>> from skhsi.datasets import make_mixed_scene
    >>> from skhsi.metrics import endmember_sad
    >>> data = make_mixed_scene(4, snr=40, random_state=0)
    >>> model = MVCNMF(4, random_state=0).fit(data.scene.pixels())
    >>> endmember_sad(data.endmembers, model.endmembers_) < 0.02
    True
    """

    def __init__(
        self,
        n_endmembers: int | None = None,
        lam: float = 1.0,
        *,
        init: Any = None,
        max_iter: int = 1000,
        tol: float = 1e-5,
        random_state: Seed = None,
    ) -> None:
        self.n_endmembers = n_endmembers
        self.lam = lam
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
        n_axes = len(start) - 1
        rows = sample.rows
        if len(rows) > MAX_POINTS:
            rows = rows[subsample(len(rows), MAX_POINTS, rng)]
        nonnegative = is_nonnegative(sample)
        vertices, history = minimum_volume_simplex(
            sample.coordinates(n_axes, rows),
            sample.coordinates(n_axes, start),
            _noise_variance(sample, len(start)),
            self.lam,
            constraint=partial(_negativity, sample) if nonnegative else None,
            max_iter=self.max_iter,
            tol=self.tol,
        )
        endmembers = sample.spectra(vertices)
        return np.maximum(endmembers, 0) if nonnegative else endmembers, history


def _noise_variance(sample: Sample, count: int) -> float:
    """Return σ², the variance by which the misfit is divided."""
    variances, noise = axis_variances(sample.moments), sample.noise_variance(count)
    variation = max(noise - variances[count - 1 :].mean(), 0)
    thinnest = max(variances[max(count - 2, 0)], noise - variation)
    least, most = NOISE_SHARES
    most += SHARE_GROWTH * (min(variation, variances[count - 1]) / thinnest) ** 2
    scale = noise + (VARIATION_WEIGHT - 1) * variation
    return float(np.clip(scale, least * thinnest, most * thinnest))


def _negativity(sample: Sample, vertices: Array) -> tuple[float, Array]:
    """Penalise negative values as if every pixel pulled on them; give the gradient."""
    negative = np.minimum(sample.spectra(vertices), 0)
    axes = sample.principal[1][: vertices.shape[1]]
    return float(np.vdot(negative, negative)) / 2, negative @ axes.T
