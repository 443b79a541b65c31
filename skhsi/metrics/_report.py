"""What a confusion matrix says about a map."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import betaincinv, ndtri, stdtrit

from skhsi.metrics._text import percent, table
from skhsi.utils.arrays import Array
from skhsi.utils.extras import import_extra

# The probability in each tail outside a 95% interval.
TAIL = 0.025


@dataclass(frozen=True, eq=False, repr=False)
class AccuracyReport:
    """The result of :func:`accuracy_report`. It prints as a table, in percent.

    Attributes
    ----------
    classes : ndarray of shape (n_classes,)
        The labels that are true or predicted of some pixel, sorted.
    confusion : ndarray of shape (n_classes, n_classes)
        The number of pixels of each true class (row) given each label (column).
    class_names : mapping
        What to print for a label.
    group_tallies : ndarray of shape (2, n_groups) or None
        The number of right pixels, and of all pixels, in each group.
    untested : tuple
        The labels of any classes that had too few regions to be tested.
    variance_factor : float
        How much more OA varies than it would for one model on an independent sample.

    See Also
    --------
    accuracy_report : Makes one from predictions.
    held_out_report : Makes one from a model and labels.

    References
    ----------
    Congalton, "A review of assessing the accuracy of classifications of remotely sensed
    data", Remote Sensing of Environment 37, 1991.
    """

    classes: Array
    confusion: Array
    class_names: Mapping[Any, str]
    group_tallies: Array | None = None
    untested: tuple[Any, ...] = ()
    variance_factor: float = 1

    @property
    def oa(self) -> float:
        """Overall accuracy: the fraction of pixels that are right."""
        return float(self.confusion.trace() / self.confusion.sum())

    @property
    def oa_interval(self) -> tuple[float, float]:
        """A 95% interval for :attr:`oa`.

        It is Clopper and Pearson's. With groups it is for the number of independent
        pixels that would vary as much as the groups do (Korn and Graubard's method).
        """
        size = float(self.confusion.sum())
        if self.group_tallies is not None:
            size = min(size, _effective_size(*self.group_tallies))
        size /= self.variance_factor
        right, wrong = size * self.oa, size * (1 - self.oa)
        low = betaincinv(right, wrong + 1, TAIL) if right else 0
        high = betaincinv(right + 1, wrong, 1 - TAIL) if wrong else 1
        return float(low), float(high)

    @property
    def aa(self) -> float:
        """Average accuracy: the mean of :attr:`per_class`."""
        return float(np.mean(list(self.per_class.values())))

    @property
    def kappa(self) -> float:
        """Cohen's kappa, ``(oa − chance) / (1 − chance)``; NaN for a lone class."""
        shares = self.confusion / self.confusion.sum()
        chance = float(shares.sum(axis=0) @ shares.sum(axis=1))
        return (self.oa - chance) / (1 - chance) if chance < 1 else np.nan

    @property
    def support(self) -> dict[Any, int]:
        """The number of pixels of each true class."""
        pairs = zip(self.classes.tolist(), self.confusion.sum(axis=1), strict=True)
        return {label: int(count) for label, count in pairs if count}

    @property
    def per_class(self) -> dict[Any, float]:
        """The fraction of each true class's pixels that are right."""
        return self._hits_over(self.confusion.sum(axis=1))

    @property
    def producers(self) -> dict[Any, float]:
        """Producer's accuracy, or recall: another name for :attr:`per_class`."""
        return self.per_class

    @property
    def users(self) -> dict[Any, float]:
        """User's accuracy, or precision: how often each predicted label is right."""
        return self._hits_over(self.confusion.sum(axis=0))

    @property
    def f1(self) -> dict[Any, float]:
        """The harmonic mean of each class's user's and producer's accuracy."""
        return self._hits_over((self.confusion + self.confusion.T).sum(axis=0) / 2)

    def to_frame(self) -> Any:
        """Return a pandas ``DataFrame`` with a row for each class, by its name.

        The columns are ``pixels``, ``producers``, ``users`` and ``f1``, with NaN where
        a class was never true or never predicted. ``attrs`` has OA, AA and kappa.
        """
        pandas = import_extra("pandas", "io")
        columns = {"pixels": self.confusion.sum(axis=1), **self._measures()}
        frame = pandas.DataFrame(columns, pandas.Index(self._names(), name="class"))
        frame.attrs.update(oa=self.oa, aa=self.aa, kappa=self.kappa)
        return frame

    def summary(self) -> str:
        """Return all the measures and the confusion matrix, as text."""
        names, counts = self._names(), self.confusion.sum(axis=1)
        measures = np.transpose(list(self._measures().values()))
        rows = [
            (name, count, *map(percent, values))
            for name, count, values in zip(names, counts, measures, strict=True)
        ]
        header = "Class", "Pixels", "Producer's", "User's", "F1"
        matrix = [
            (f"{i + 1:>2} {name}", *self.confusion[i]) for i, name in enumerate(names)
        ]
        return (
            f"{self._table(header, rows, with_interval=True)}\n\n"
            "Confusion matrix: pixels of each true class (row) by predicted class:\n"
            f"{table(['', *range(1, len(names) + 1)], matrix)}"
        )

    def __repr__(self) -> str:
        support = self.support
        rows = [
            (self.class_names.get(label, label), support[label], percent(accuracy))
            for label, accuracy in self.per_class.items()
        ]
        has_groups = self.group_tallies is not None
        return self._table(("Class", "  Pixels", "Accuracy"), rows, has_groups)

    def _table(self, header: Any, rows: list[Any], with_interval: bool) -> str:
        totals = [
            ("OA", self.confusion.sum(), percent(self.oa)),
            ("AA", "", percent(self.aa)),
            ("Kappa", "", percent(self.kappa)),
        ]
        lines = table(header, rows + totals).splitlines()
        if with_interval:
            low, high = 100 * np.array(self.oa_interval)
            lines[-3] += f"  (95% interval {low:.1f} to {high:.1f})"
        lines.insert(-3, "-" * len(lines[0]))
        if self.untested:
            names = ", ".join(str(self.class_names.get(c, c)) for c in self.untested)
            lines.append(f"Too few regions to test, so not in these figures: {names}.")
        return "\n".join(lines)

    def _names(self) -> list[Any]:
        return [self.class_names.get(label, label) for label in self.classes.tolist()]

    def _measures(self) -> dict[str, list[float]]:
        measures = {"producers": self.producers, "users": self.users, "f1": self.f1}
        return {
            name: [values.get(label, np.nan) for label in self.classes.tolist()]
            for name, values in measures.items()
        }

    def _hits_over(self, counts: Array) -> dict[Any, float]:
        rows = zip(
            self.classes.tolist(), self.confusion.diagonal(), counts, strict=True
        )
        return {label: float(hits / count) for label, hits, count in rows if count}


def _effective_size(right: Array, sizes: Array) -> float:
    """Return how many independent pixels some groups are worth, by the jackknife.

    A few groups that are all right do not show that the next will be. So two halves
    of a mean group are added, one all right and one all wrong.
    """
    count, half = len(sizes), sizes.mean() / 2
    if count < 2:
        return 1.0
    right, sizes = np.append(right, [half, 0]), np.append(sizes, [half, half])
    accuracy = right.sum() / sizes.sum()
    without_each = (right.sum() - right) / (sizes.sum() - sizes)
    variance = (len(sizes) - 1) * without_each.var()
    widening = ndtri(TAIL) / stdtrit(count - 1, TAIL)
    return max(1.0, float(accuracy * (1 - accuracy) / variance * widening**2))
