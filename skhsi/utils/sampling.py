"""The subsampler that every estimator uses."""

import numpy as np

from skhsi.utils.arrays import Array, Seed


def subsample(n_rows: int, max_rows: int, random_state: Seed = 0) -> Array:
    """Return the sorted positions of all the rows, or of ``max_rows`` at random.

    The draw is random because a stride could fall in step with an image's width.
    """
    if n_rows <= max_rows:
        return np.arange(n_rows)
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    generator = np.random.default_rng(random_state)
    return np.sort(generator.choice(n_rows, max_rows, replace=False, shuffle=False))
