"""What the classifiers that score every class share."""

from collections.abc import Callable
from typing import Any

from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags

from skhsi.utils.arrays import Array

Summary = Callable[[Array], Array]


class ScoringClassifier(ClassifierMixin, BaseEstimator):
    """A classifier that gives each class a score, and predicts the highest."""

    classes_: Array

    def decision_function(self, X: Any) -> Array:
        """Return the classes' scores, ``(n_pixels, n_classes)``. The highest wins.

        With two classes it is the second's score less the first's, ``(n_pixels,)``.
        """
        return self._summarise_scores(X, _decisions)

    def predict(self, X: Any) -> Array:
        """Return the class of each row."""
        winners = self._summarise_scores(X, _winners)
        return self.classes_[winners]

    def _summarise_scores(self, X: Any, summary: Summary) -> Array:
        """Validate ``X``, and apply ``summary`` to blocks of its rows' scores.

        So a prediction never holds every class's score for every row.
        """
        raise NotImplementedError


def _decisions(scores: Array) -> Array:
    return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores


def _winners(scores: Array) -> Array:
    return scores.argmax(axis=1)


def blind_to_length(tags: Tags) -> Tags:
    """Tag a classifier that ignores a row's length.

    It cannot reach the accuracy that scikit-learn's checks ask for on 2-D blobs.
    """
    tags.classifier_tags.poor_score = True
    return tags
