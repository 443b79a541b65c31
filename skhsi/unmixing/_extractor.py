"""What the pure-pixel extractors share: a search steered by the guidance."""

import numpy as np

from skhsi._numerics.arrays import Array
from skhsi.scene._rows import Rows
from skhsi.unmixing._blind import BlindUnmixer
from skhsi.unmixing._sample import Sample


class Extractor(BlindUnmixer):
    """Base of the unmixers whose endmembers are pixels, which ``_pick`` chooses."""

    def _find_endmembers(self, sample: Sample, rng: np.random.RandomState) -> Array:
        count = sample.count(self.n_endmembers)
        guidance = sample.guidance
        searched, members = sample.rows, np.arange(len(sample.rows))
        if guidance is not None and guidance.ndim == 2:
            searched = guidance
        elif guidance is not None and guidance.sum() >= count:
            members = np.flatnonzero(guidance)
            searched = sample.rows[members]
        self.guided_ = searched is not sample.rows
        picks = members[self._pick(sample, searched, count, rng)]
        self._place_results(sample.positions[members], sample.n_given)
        self.indices_ = sample.positions[picks]
        spectra = self._denoise(sample, np.asarray(sample.rows[picks], np.float64))
        self.init_endmembers_ = spectra.astype(sample.rows.dtype)
        return spectra

    def _pick(
        self, sample: Sample, searched: Rows, count: int, rng: np.random.RandomState
    ) -> Array:
        """Return the positions, among the searched rows, of the purest."""
        raise NotImplementedError

    def _place_results(self, positions: Array, n_rows: int) -> None:
        """Spread any results per searched row over all the rows that were given."""

    def _denoise(self, sample: Sample, spectra: Array) -> Array:
        return spectra
