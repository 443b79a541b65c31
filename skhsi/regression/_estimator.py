"""The regressor that needs no tuning."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state

from skhsi.base import check_spectra, check_values, map_rows
from skhsi.regression._model import fit_model
from skhsi.regression._samples import arrange
from skhsi.utils.arrays import Array, Seed
from skhsi.utils.threads import serial_blas

BLOCK_SIZE = 1024
# A value strays if it is further from the rest than this multiple of their range. At
# most one in this many distinct values can.
STRAY_GAP, VALUES_PER_STRAY = 4, 10


class AutoRegressor(RegressorMixin, BaseEstimator):
    """Predict a measured quantity from spectra, with its standard deviation.

    Each spectrum is seen in four views: as it is, as its square root, as its
    derivative, and as the derivative of its standard normal variate (SNV). On the
    leading principal components ``z`` of each, a Gaussian process has the covariance::

        1 + Σ s_j z_j z'_j + a / (1 + Σ m_j (z_j − z'_j)²) + noise

    The likelihood sets how linear it is, and how much say the faint components have.
    Each process predicts the quantity and its square root. The prediction is the
    weighted mean of those that has the least error on held-out regions.

    The deviation is fitted to those errors. It grows with the distance from the
    samples, with the views' disagreement and, if the errors do, with the value.

    A pixel's neighbours are not read, so it takes ``Pixels`` or plain spectra.

    Parameters
    ----------
    random_state : int, RandomState or None, default=0
        Picks the pixels that stand for a large plot, the 384 plots that set the
        covariance, and the 1,024 rows on which kernels are centred, if there are more.

    Attributes
    ----------
    n_plots_ : int
        The number of separate measurements. See :meth:`fit`.
    view_weights_ : dict of str to float
        The weight of each view that is used. They sum to one.
    root_weight_ : float
        The share of the weight that goes to the square root of the quantity.
    bounds_ : (float, float)
        Predictions are clipped to these. The lower is 0 if no training value is
        negative. The upper is then 1 or 100, if that is exactly the largest.

    Warns
    -----
    UserWarning
        If a few values lie very far from all the others, as a typing error would.

    See Also
    --------
    skhsi.io.read_samples : Reads field plots as ``X`` and ``y``.
    skhsi.metrics.regression_report : Measures the errors on new ground.
    skhsi.unmixing.FractionUnmixer : Maps cover from a library, with no plots.

    References
    ----------
    C. E. Rasmussen and C. K. I. Williams, *Gaussian Processes for Machine Learning*,
    MIT Press, 2006, chapters 5 and 8.

    L. Breiman, "Stacked regressions", Machine Learning 24, 49–64, 1996.

    Examples
    --------
    >>> import numpy as np
    >>> from skhsi.datasets import make_mixed_scene
    >>> data = make_mixed_scene(3, shape=(30, 30), snr=30, random_state=0)
    >>> X, y = data.scene.labelled(data.abundances[..., 0])
    >>> model = AutoRegressor().fit(X[::11], y[::11])
    >>> values, deviations = model.predict(X, return_std=True)
    >>> model.score(X, y) > 0.99
    True
    >>> bool(np.mean(np.abs(values - y) < 1.645 * deviations) > 0.83)
    True
    """

    def __init__(self, *, random_state: Seed = 0) -> None:
        self.random_state = random_state

    @serial_blas()  # The views are fitted in threads.
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Learn from spectra and the values that were measured at them.

        Parameters
        ----------
        X : Pixels or array-like of shape (n_samples, n_bands)
        y : array-like of shape (n_samples,)
        groups : array-like of shape (n_samples,), optional
            Each row's plot, sample or site. A group is held out whole, and those of its
            rows that have one value are one measurement. By default, adjacent
            ``Pixels`` of one value are one measurement, and plots that lie close are
            held out together. So are plain rows of one value.
        """
        random = check_random_state(self.random_state)
        rows = check_spectra(self, X, reset=True)
        values = check_values(self, rows, y)
        _warn_of_stray_values(values)
        samples = arrange(rows, values, groups, random)
        self._model = fit_model(samples)
        stack = self._model.stack
        weights = stack.weights.sum(axis=1).tolist()
        self.n_plots_ = samples.n_plots
        self.view_weights_ = dict(zip(self._model.processes, weights, strict=True))
        self.root_weight_ = float(stack.weights[:, 1].sum())
        self.bounds_ = stack.bounds
        return self

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """Return each row's value, and its standard deviation if asked.

        The deviation is that of a new measurement, so it includes the measuring error.
        1.645 of them on each side make a 90% interval.
        """
        columns = self._outputs(X, 2 if return_std else 1)
        return tuple(columns.T) if return_std else columns[:, 0]

    def assess(self, X: Any) -> Array:
        """Return ``(n_rows, 3)``: each row's value, its deviation and its novelty.

        Novelty is the distance from the nearest training spectrum, between square
        roots. Above 1, a row is unlike any plot, and its errors are untested: it is
        half as far again as nine in ten plots are from those of other regions.
        """
        return self._outputs(X, 3)

    def _outputs(self, X: Any, count: int) -> Array:
        rows = check_spectra(self, X, reset=False)
        return map_rows(lambda block: self._model(block, count), rows, BLOCK_SIZE)


def _warn_of_stray_values(values: Array) -> None:
    """A lost decimal point would move every prediction."""
    distinct = np.unique(values)
    count = len(distinct) // VALUES_PER_STRAY
    for side in distinct, distinct[::-1]:
        gaps, ranges = np.abs(np.diff(side)), np.abs(side[:-1] - side[count])
        is_stray = (gaps > STRAY_GAP * ranges)[len(gaps) - count :]
        if is_stray.any():
            last = len(gaps) - count + is_stray.argmax()
            warnings.warn(
                f"The value {side[last + 1]:g} lies far beyond the others, which end "
                f"at {side[last]:g}. It is kept, and sways every prediction: correct "
                "it if it is a mistake.",
                stacklevel=4,
            )
