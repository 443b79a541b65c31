"""What the pure-pixel extractors share: a search steered by the guidance."""

import numpy as np

from skhsi.base import Rows
from skhsi.unmixing._blind import BlindUnmixer
from skhsi.unmixing._sample import Sample
from skhsi.utils.arrays import Array


class Extractor(BlindUnmixer):
    """Base of the unmixers whose endmembers are pixels, which ``_pick`` chooses."""

    def _find_endmembers(self, sample: Sample, rng: np.random.RandomState) -> Array:
        count = sample.count(self.n_endmembers)
        guidance = sample.guidance
        shifted = guidance if guidance is not None and guidance.ndim == 2 else None
        narrows = guidance is not None and shifted is None and guidance.sum() >= count
        if narrows:
            sample = Sample(
                sample.rows[guidance], sample.positions[guidance], sample.n_given
            )
        self.guided_ = bool(narrows or shifted is not None)
        picks = self._pick(
            sample, sample.rows if shifted is None else shifted, count, rng
        )
        self.indices_ = sample.positions[picks]
        spectra = self._denoise(sample, np.asarray(sample.rows[picks], np.float64))
        self.init_endmembers_ = spectra.astype(sample.rows.dtype)
        return spectra

    def _pick(
        self, sample: Sample, searched: Rows, count: int, rng: np.random.RandomState
    ) -> Array:
        """Return the positions, among the searched rows, of the purest."""
        raise NotImplementedError

    def _denoise(self, sample: Sample, spectra: Array) -> Array:
        return spectra
