"""How well a spectrum correlates with the training spectra of each class."""

import numpy as np

from skhsi.utils.arrays import Array, row_norms
from skhsi.utils.compiled import kernel

# A unit spectrum that varies less than this is flat, and correlates with nothing.
FLAT = 1e-6


class ClassCorrelation:
    """The mean of each class's ``n_best`` Pearson correlations with a unit row."""

    def __init__(self, atoms: Array, codes: Array, n_best: int) -> None:
        self.atoms = _standardised(atoms)
        self.codes = codes
        self.counts = np.minimum(np.bincount(codes), n_best)

    def __call__(self, spectra: Array) -> Array:
        """Return ``(n_spectra, n_classes)``. A small class uses all its atoms."""
        shape = (len(spectra), len(self.counts), self.counts.max())
        best = np.full(shape, -np.inf)
        _keep_best(_standardised(spectra) @ self.atoms.T, self.codes, best)
        return np.asarray(best.sum(axis=2, where=best > -np.inf) / self.counts)


def _standardised(rows: Array) -> Array:
    centred = rows - rows.mean(axis=1, keepdims=True)
    norms = row_norms(centred)[:, None]
    return centred / np.where(norms > FLAT, norms, np.inf)


@kernel
def _keep_best(values: Array, codes: Array, best: Array) -> None:
    """Insert each value into its class's descending list."""
    last = best.shape[2] - 1
    for row in range(len(values)):
        for j, code in enumerate(codes):
            value, place = values[row, j], last
            if value <= best[row, code, last]:
                continue
            while place and best[row, code, place - 1] < value:
                best[row, code, place] = best[row, code, place - 1]
                place -= 1
            best[row, code, place] = value
