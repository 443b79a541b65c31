"""Several models on the same splits."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.special import stdtr
from sklearn.base import is_classifier
from sklearn.model_selection import check_cv, cross_validate

from skhsi.utils.arrays import Array
from skhsi.utils.extras import import_extra
from skhsi.utils.labels import distinct_names


def compare(
    models: Mapping[str, Any] | Sequence[Any],
    X: Any,
    y: Any,
    cv: Any,
    *,
    scoring: Any = None,
    groups: Any = None,
    n_jobs: int | None = None,
) -> Any:
    """Cross-validate models on the same splits, and test each against the best.

    Splits share training rows, so their scores are not independent, and a plain
    paired t-test finds differences that are not there. For ``k`` splits whose
    differences have mean ``d`` and variance ``s²``, this uses Nadeau and Bengio's::

        t = d / sqrt((1 / k + n_test / n_train) s²)

    Parameters
    ----------
    models : mapping or sequence of estimators
        By name, or else named after their classes. They are cloned.
    X : Pixels or array-like of shape (n_pixels, n_bands)
    y : array-like of shape (n_pixels,)
    cv : splitter, int or iterable of (train, test)
        It is drawn from once, so a random splitter needs no seed.
    scoring : str, callable, list or dict, optional
        As for ``cross_validate``. By default each model's ``score``.
    groups : array-like of shape (n_pixels,), optional
        Passed to the splitter.
    n_jobs : int, optional
        The number of splits to run at once.

    Returns
    -------
    pandas.DataFrame
        A row for each model, in order. ``mean`` and ``std`` are of its scores;
        ``difference`` is from the best mean; ``p_value`` is two-sided, is not adjusted
        for the number of models, and is NaN for the best itself or for one split. With
        several scorers, each one's name leads these four, as in ``oa_mean``.
        ``fit_time`` and ``score_time`` are mean seconds a split; label-free steps are
        cached, so they count once, for the first model that needs them.

    See Also
    --------
    skhsi.model_selection.RegionKFold : Splits that test on new ground.

    References
    ----------
    Nadeau and Bengio, "Inference for the generalization error", Machine Learning 52,
    2003.

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> from sklearn.neighbors import NearestCentroid
    >>> from skhsi.datasets import make_field_scene
    >>> from skhsi.model_selection import RegionKFold
    >>> data = make_field_scene(3, shape=(40, 40), random_state=0)
    >>> X, y = data.scene.labelled(data.labels)
    >>> table = compare([NearestCentroid(), DummyClassifier()], X, y, RegionKFold(4))
    >>> table["mean"].idxmax(), bool(table.loc["DummyClassifier", "p_value"] < 0.05)
    ('NearestCentroid', True)
    """
    pandas = import_extra("pandas", "io")
    if not isinstance(models, Mapping):
        names = distinct_names([type(model).__name__ for model in models])
        models = dict(zip(names.tolist(), models, strict=True))
    if not models:
        raise ValueError("There is no model to compare.")
    splitter = check_cv(cv, y, classifier=all(map(is_classifier, models.values())))
    rows = np.arange(len(X))
    splits = [(rows[train], rows[test]) for train, test in splitter.split(X, y, groups)]
    n_train, n_test = np.sum(
        [[len(part) for part in split] for split in splits], axis=0
    )
    runs = [
        cross_validate(
            model, X, y, cv=splits, scoring=scoring, n_jobs=n_jobs, error_score="raise"
        )
        for model in models.values()
    ]

    columns = {}
    for key in [key for key in runs[0] if key.startswith("test_")]:
        prefix = "" if key == "test_score" else f"{key.removeprefix('test_')}_"
        scores = np.array([run[key] for run in runs])
        for name, column in _statistics(scores, n_test / n_train).items():
            columns[prefix + name] = column
    for key in "fit_time", "score_time":
        columns[key] = np.array([run[key].mean() for run in runs])
    return pandas.DataFrame(columns, pandas.Index(list(models), name="model"))


def _statistics(scores: Array, test_ratio: float) -> dict[str, Array]:
    """Summarise ``(n_models, n_splits)``."""
    means, n_splits = scores.mean(axis=1), scores.shape[1]
    best = np.nan_to_num(means, nan=-np.inf).argmax()
    gaps = means - means[best]
    deviations, p_values = np.full((2, len(means)), np.nan)
    if n_splits > 1:
        deviations = scores.std(axis=1, ddof=1)
        variances = (scores - scores[best]).var(axis=1, ddof=1)
        errors = np.sqrt((1 / n_splits + test_ratio) * variances)
        p_values = 2 * stdtr(n_splits - 1, gaps / np.maximum(errors, 1e-150))
        p_values[best] = np.nan
    return {"mean": means, "std": deviations, "difference": gaps, "p_value": p_values}
