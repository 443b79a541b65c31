"""The two scales on which a quantity is modelled: as it is, and as its square root."""

from dataclasses import dataclass

import numpy as np

from skhsi.utils.arrays import Array, signed_roots


@dataclass(frozen=True)
class Scales:
    """Maps between values and two standardised columns of targets.

    The root suits concentrations, whose few high values vary the most.
    """

    means: Array
    deviations: Array

    @classmethod
    def of(cls, values: Array) -> "Scales":
        """Standardise these values."""
        columns = np.column_stack([values, signed_roots(values)])
        return cls(columns.mean(axis=0), columns.std(axis=0))

    def targets(self, values: Array) -> Array:
        """Return ``(n, 2)``."""
        columns = np.column_stack([values, signed_roots(values)])
        units = np.where(self.deviations > 0, self.deviations, 1)
        return np.asarray((columns - self.means) / units)

    def values(self, targets: Array) -> Array:
        """Return the values that each of the two columns stands for."""
        plain, root = (targets.T * self.deviations[:, None]) + self.means[:, None]
        return np.array([plain, root * np.abs(root)])
