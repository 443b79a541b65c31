"""The detector with nothing to tune."""

from functools import partial
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from skhsi.base import row_moments
from skhsi.detection._auto.constants import Constants
from skhsi.detection._auto.spatial import evidence_reach, object_evidence
from skhsi.detection._auto.spectral import leading_axes, local_metric, spectral_features
from skhsi.detection._background import matched_filters, whitening
from skhsi.detection._base import Detector
from skhsi.scene import Pixels, neighbour_pairs
from skhsi.utils.arrays import Array, Seed, unit_rows
from skhsi.utils.sampling import subsample

N_BACKGROUND, N_PAIRS = 2**15, 2**13
# The least evidence that counts, in deviations, if most of a scene has none at all.
MIN_FLOOR = 1e-3


class AutoDetector(Detector):
    """Anomalies or known targets, from spectra and shapes, with nothing to tune.

    An anomaly is a small object that stands out. Its score is ``log(1 + a) + log(1 +
    b)``, where a is its contrast in the leading principal components, and b its
    spectral distance from the most similar pixels in four rings around it. Both fade
    with an object's length, so edges, roads and fields score little. It suits objects
    from under a pixel to about 15 pixels across.

    A target's score is ``asinh(sinh(z / 3) + bonus)``, where z is a signed :class:`ACE`
    in deviations of the background, and an anomaly earns a bonus of up to 2. So a clear
    match ranks first whatever its size, and objects that only resemble it rank next.

    Parameters
    ----------
    targets : SpectralLibrary or array-like of shape (n_targets, n_bands), optional
        In the data's units. A library is resampled to the data's wavelengths. Without
        targets, it looks for anomalies.
    false_alarm_rate : float, default=0.001
        The share of the background that ``predict`` marks, for each target.
    random_state : int, RandomState or None, default=0
        Draws the 32,768 pixels that stand for a larger background.

    Attributes
    ----------
    targets_ : ndarray of shape (n_targets, n_bands)
        Only with targets. NaN in the bands that ``used_bands_`` marks as False.
    mean_ : ndarray of shape (n_bands,)
    whitening_ : ndarray of shape (n_bands, rank)
        ``(X - mean_) @ whitening_`` has unit covariance.
    threshold_ : ndarray of shape (n_targets,), or (1,) for anomalies

    See Also
    --------
    RX : Anomalies by their spectrum alone, in plain rows too.
    ACE : Targets by their spectrum alone.

    References
    ----------
    E. J. Breen and R. Jones, "Attribute openings, thinnings, and granulometries",
    Computer Vision and Image Understanding 64(3), 1996.

    X. Kang, X. Zhang, S. Li, K. Li, J. Li and J. A. Benediktsson, "Hyperspectral
    anomaly detection with attribute and edge-preserving filters", IEEE Transactions on
    Geoscience and Remote Sensing 55(10), 2017.

    Examples
    --------
    >>> import numpy as np
    >>> from skhsi import Scene
    >>> cube = np.random.default_rng(0).normal(10, 1, (60, 60, 8))
    >>> cube[30] += 20  # A road.
    >>> cube[12, 20, :4] += 10
    >>> pixels = Scene(cube).pixels()
    >>> pixels.coords[AutoDetector().fit_transform(pixels).argmax()].tolist()
    [12, 20]
    """

    _reads_neighbours = True
    _constants = Constants()

    def __init__(
        self,
        targets: Any = None,
        *,
        false_alarm_rate: float = 1e-3,
        random_state: Seed = 0,
    ) -> None:
        self.targets = targets
        self.false_alarm_rate = false_alarm_rate
        self.random_state = random_state

    @property
    def _tail_power(self) -> float:  # type: ignore[override]
        return 1 if self.targets is None else 1.7  # asinh has compressed the top.

    def _learn(self, rows: Any) -> None:
        targets, used = np.empty((0, rows.shape[1])), np.ones(rows.shape[1], bool)
        if self.targets is not None:
            targets, used = self._pair(rows, self.targets), self.used_bands_
        sample = rows.sample(N_BACKGROUND, check_random_state(self.random_state))
        background, first, second = _with_neighbours(sample)
        moments = row_moments(background)
        self.mean_, self.whitening_ = moments.mean, whitening(moments, rows.dtype, used)
        self._axes, self._variances = leading_axes(
            moments, self.whitening_, self._constants.n_components
        )
        offsets = np.nan_to_num(targets - self.mean_)
        self._filters, _ = matched_filters(offsets, self.whitening_)
        self._component_filters = unit_rows(offsets @ self._axes.T)

        features = self._feature_function()
        steps = (features(first) - features(second))[:, : len(self._axes) + 1]
        self._metric = local_metric(steps.astype(np.float64))
        # Evidence is counted in multiples of what ordinary clutter reaches.
        usual = np.quantile(self._evidence(sample)[:, :2], 0.9, axis=0)
        self._floors = np.maximum(usual, MIN_FLOOR)

    def _feature_function(self) -> partial[Array]:
        return partial(
            spectral_features,
            mean=self.mean_,
            whitener=self.whitening_,
            axes=self._axes,
            filters=self._filters,
            component_filters=self._component_filters,
            component_weight=self._constants.component_weight,
        )

    def _evidence(self, pixels: Pixels) -> Array:
        """Return the rows' contrast and novelty, and their match to each target."""
        n_targets = len(self._filters)
        features = pixels.scene.map_pixels(
            self._feature_function(), len(self._metric) + n_targets, dtype=np.float32
        )
        measure = partial(
            object_evidence,
            variances=self._variances,
            metric=self._metric,
            constants=self._constants,
        )
        reach = evidence_reach(self._constants)
        return np.asarray(
            pixels.on(features.map_image(measure, 2 + n_targets, reach=reach))
        )

    def _scores(self, rows: Any) -> Array:
        evidence, constants = self._evidence(rows), self._constants
        contrast, novelty = (evidence[:, :2] / self._floors.astype(np.float32)).T
        both = ((1 + contrast) * (1 + novelty))[:, None]
        if not len(self._filters):
            return np.log(both)
        bonus = constants.max_bonus * both / (both + constants.half_evidence)
        return np.arcsinh(np.sinh(evidence[:, 2:] / constants.clear_match) + bonus)


def _with_neighbours(sample: Pixels) -> list[Array]:
    """Return a sample's spectra, and those of pairs of neighbours, in one reading."""
    first, second = neighbour_pairs(sample[subsample(len(sample), N_PAIRS)])
    index = np.concatenate([sample.flat_index, first, second])
    spectra = np.asarray(Pixels(sample.scene, index))
    return np.split(spectra, [len(sample), len(sample) + len(first)])
