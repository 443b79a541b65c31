"""Looking inside scikit-learn's composite estimators."""

from typing import Any


def last_step(model: Any) -> Any:
    """Return the estimator at the end of any pipelines and fitted searches."""
    if hasattr(model, "best_estimator_"):
        return last_step(model.best_estimator_)
    return last_step(model.steps[-1][1]) if hasattr(model, "steps") else model
