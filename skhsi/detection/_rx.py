"""The Reed–Xiaoli anomaly detector."""

from functools import partial
from numbers import Integral
from typing import Any

import numpy as np

from skhsi.base import map_rows, row_moments
from skhsi.detection._background import centre, squared_distances, whitening
from skhsi.detection._base import Detector
from skhsi.detection._local import local_distances
from skhsi.utils.arrays import Array

MAX_WINDOW = 255


class RX(Detector):
    """Anomalies, by the squared Mahalanobis distance ``(x − m)ᵀ C⁻¹ (x − m)``.

    The mean m and covariance C are those of the rows seen in ``fit`` or, with a
    window, those of the ring of pixels around x. Constant bands have no say.

    Parameters
    ----------
    window : (inner, outer) or int, optional
        The odd sides of two squares around each pixel, between which its background
        lies. The inner should cover an object, and the ring should hold at least twice
        as many pixels as there are bands. One number is the outer side, with an inner
        of about a third of it. At the border the squares shift to stay in the image.
        What a ring lacks, through a mask or by being no larger than the band count, is
        made up with the covariance of ``fit``. A window needs ``Pixels``.
    false_alarm_rate : float, default=0.001
        The share of the background that ``predict`` marks.

    Attributes
    ----------
    mean_ : ndarray of shape (n_bands,)
    whitening_ : ndarray of shape (n_bands, rank)
        ``(X - mean_) @ whitening_`` has unit covariance.
    threshold_ : ndarray of shape (1,)

    See Also
    --------
    AutoDetector : Also uses size and contrast, and finds more.
    ACE : Looks for a known spectrum.

    References
    ----------
    I. S. Reed and X. Yu, "Adaptive multiple-band CFAR detection of an optical pattern
    with unknown spectral distribution", IEEE Transactions on Acoustics, Speech, and
    Signal Processing 38(10), 1990.

    Examples
    --------
    >>> import numpy as np
    >>> from skhsi import Scene
    >>> cube = np.random.default_rng(0).normal(10, 1, (30, 30, 8))
    >>> cube[12, 20, :4] += 6
    >>> pixels = Scene(cube).pixels()
    >>> scores = RX(window=(3, 11)).fit_transform(pixels)
    >>> pixels.coords[scores.argmax()].tolist()
    [12, 20]
    """

    _tail_power = 0.0

    def __init__(
        self,
        window: tuple[int, int] | int | None = None,
        *,
        false_alarm_rate: float = 1e-3,
    ) -> None:
        self.window = window
        self.false_alarm_rate = false_alarm_rate

    @property
    def _reads_neighbours(self) -> bool:  # type: ignore[override]
        return self.window is not None

    def _learn(self, rows: Any) -> None:
        self._sides = None if self.window is None else _check_window(self.window)
        moments = row_moments(rows)
        self.mean_, self.whitening_ = moments.mean, whitening(moments, rows.dtype)

    def _scores(self, rows: Any) -> Array:
        mean, whitener = self.mean_, self.whitening_
        if self._sides is None:
            distances = map_rows(
                lambda x: squared_distances(centre(x, mean), whitener), rows
            )
            return distances[:, None]
        inner, outer = self._sides
        local = partial(
            local_distances, mean=mean, whitener=whitener, inner=inner, outer=outer
        )
        return np.array(rows.on(rows.scene.map_image(local, 1, reach=outer - 1)))


def _check_window(window: Any) -> tuple[int, int]:
    is_one = isinstance(window, Integral)
    sides = (max(window // 3 - 1, 0) | 1, window) if is_one else window
    if (
        np.shape(sides) != (2,)
        or not all(isinstance(side, Integral) and int(side) % 2 for side in sides)
        or not 0 < sides[0] < sides[1] <= MAX_WINDOW
    ):
        raise ValueError(
            "window must be None or two odd sides, such as (5, 21), with 0 < inner < "
            f"outer <= {MAX_WINDOW}; got {window!r}."
        )
    return int(sides[0]), int(sides[1])
