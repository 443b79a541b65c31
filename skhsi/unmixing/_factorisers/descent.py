"""What the two factorisers share: their start, and their record of the descent."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils import check_random_state

from skhsi.base import check_count, check_number
from skhsi.unmixing._blind import BlindUnmixer
from skhsi.unmixing._extractors.steering import Extractor
from skhsi.unmixing._extractors.vca import VCA
from skhsi.unmixing._known import check_endmembers
from skhsi.unmixing._sample import Sample
from skhsi.utils.arrays import Array


class Factoriser(BlindUnmixer):
    """Base of the unmixers that refine a start, in ``_factorise``."""

    lam: float
    init: Any
    max_iter: int
    tol: float

    def _find_endmembers(self, sample: Sample, rng: np.random.RandomState) -> Array:
        check_number(self.lam, "lam")
        check_count(self.max_iter, "max_iter")
        check_number(self.tol, "tol")
        start = self._start(sample, rng)
        self.init_endmembers_ = start.astype(sample.rows.dtype)
        endmembers, self.objective_history_ = self._factorise(sample, start, rng)
        self.n_iter_ = max(len(self.objective_history_) - 1, 1)
        return endmembers

    def _factorise(
        self, sample: Sample, start: Array, rng: np.random.RandomState
    ) -> tuple[Array, Array]:
        """Return the endmembers, and the objective at the start and each iteration."""
        raise NotImplementedError

    def _start(self, sample: Sample, rng: np.random.RandomState) -> Array:
        init = VCA() if self.init is None else self.init
        if isinstance(init, str):
            raise TypeError(
                f"init must be an extractor such as NFINDR(), or spectra; got {init!r}."
            )
        if isinstance(init, BaseEstimator):
            start = self._extract(clone(init), sample, rng)
        else:
            start = check_endmembers(init, sample.rows.shape[1], "init")
            self.guided_ = False
        if self.n_endmembers not in (None, sample.count(len(start))):
            raise ValueError(
                f"init gives {len(start)} endmembers, but "
                f"n_endmembers={self.n_endmembers!r}."
            )
        return start

    def _extract(
        self, extractor: Any, sample: Sample, rng: np.random.RandomState
    ) -> Array:
        settings = extractor.get_params(deep=False)
        inherited = {"n_endmembers": self.n_endmembers, "random_state": rng}
        unset = {k: v for k, v in inherited.items() if settings.get(k, 0) is None}
        extractor.set_params(**unset)
        if isinstance(extractor, Extractor):  # It can reuse the sample's statistics.
            start = extractor._find_endmembers(
                sample, check_random_state(extractor.random_state)
            )
        else:
            start = extractor.fit(sample.rows).endmembers_
        self.guided_ = getattr(extractor, "guided_", False)
        return np.asarray(start, np.float64)


def is_nonnegative(sample: Sample) -> bool:
    """Return whether the data are like reflectances, rather than signed features."""
    probe = np.asarray(sample.rows[:: len(sample.rows) // 512 + 1], np.float64)
    return bool(np.linalg.norm(np.minimum(probe, 0)) <= 0.2 * np.linalg.norm(probe))
