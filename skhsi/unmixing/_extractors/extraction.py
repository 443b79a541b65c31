"""What the pure-pixel extractors share: a search that follows ``Pixels.guidance``."""

from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from skhsi.base import Rows
from skhsi.unmixing._sample import Sample
from skhsi.utils.arrays import Array


def extract(extractor: Any, rows: Rows | Sample) -> Array:
    """Return the spectra that an extractor's ``_pick`` finds, and record the search.

    ``_pick(sample, searched, count, rng)`` gives positions among the searched rows,
    and ``_denoise(sample, spectra)``, if there is one, cleans their spectra.
    """
    rng = check_random_state(extractor.random_state)
    sample = rows if isinstance(rows, Sample) else Sample.draw(rows, rng)
    count, guidance = sample.count(extractor.n_endmembers), sample.guidance
    shifted = guidance if guidance is not None and guidance.ndim == 2 else None
    narrows = guidance is not None and shifted is None and guidance.sum() >= count
    if narrows:
        sample = Sample(
            sample.rows[guidance], sample.positions[guidance], sample.n_given
        )
    extractor.guided_ = bool(narrows or shifted is not None)
    picks = extractor._pick(
        sample, sample.rows if shifted is None else shifted, count, rng
    )
    extractor.indices_ = sample.positions[picks]
    spectra = np.asarray(sample.rows[picks], np.float64)
    if hasattr(extractor, "_denoise"):
        spectra = extractor._denoise(sample, spectra)
    extractor.init_endmembers_ = spectra.astype(sample.rows.dtype)
    return spectra
