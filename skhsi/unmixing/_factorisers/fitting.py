"""What the two factorisers share: their start, and their record of the descent."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from skhsi.base import Rows, check_count, check_known, check_number
from skhsi.unmixing._extractors.extraction import extract
from skhsi.unmixing._extractors.vca import VCA
from skhsi.unmixing._sample import Sample
from skhsi.utils.arrays import Array
from skhsi.utils.sampling import subsample


def factorise(model: Any, rows: Rows) -> Array:
    """Return the endmembers that ``model._factorise`` reaches, and record the fit.

    ``_factorise(sample, start, rng)`` gives them, and the objective at the start and
    after each iteration.
    """
    check_number(model.lam, "lam")
    check_count(model.max_iter, "max_iter")
    check_number(model.tol, "tol")
    rng = check_random_state(model.random_state)
    sample = Sample.draw(rows, rng)
    start = _start(model, sample, rng)
    model.init_endmembers_ = start.astype(rows.dtype)
    endmembers, model.objective_history_ = model._factorise(sample, start, rng)
    model.n_iter_ = max(len(model.objective_history_) - 1, 1)
    if len(model.objective_history_) > model.max_iter:
        warnings.warn(
            f"{type(model).__name__} stopped at max_iter={model.max_iter}, so its "
            "endmembers may not have converged. Raise max_iter or tol.",
            ConvergenceWarning,
            stacklevel=5,
        )
    return endmembers


def _start(model: Any, sample: Sample, rng: np.random.RandomState) -> Array:
    init = VCA() if model.init is None else model.init
    if isinstance(init, str):
        raise TypeError(
            f"init must be an extractor such as NFINDR(), or spectra; got {init!r}."
        )
    if isinstance(init, BaseEstimator):
        settings = init.get_params(deep=False)
        inherited = {"n_endmembers": model.n_endmembers, "random_state": rng}
        unset = {k: v for k, v in inherited.items() if settings.get(k, 0) is None}
        init = clone(init).set_params(**unset)
        # Our own extractors can reuse the sample's statistics.
        is_ours = hasattr(init, "_pick")
        found = extract(init, sample) if is_ours else init.fit(sample.rows).endmembers_
        start = np.asarray(found, np.float64)
    else:
        start = check_known(init, sample.rows.shape[1], "init")
    model.guided_ = getattr(init, "guided_", False)
    if model.n_endmembers not in (None, sample.count(len(start))):
        raise ValueError(
            f"init gives {len(start)} endmembers, but "
            f"n_endmembers={model.n_endmembers!r}."
        )
    return start


def is_nonnegative(sample: Sample) -> bool:
    """Return whether the data are like reflectances, rather than signed features."""
    probe = np.asarray(sample.rows[subsample(len(sample.rows), 512)], np.float64)
    return bool(np.linalg.norm(np.minimum(probe, 0)) <= 0.2 * np.linalg.norm(probe))
