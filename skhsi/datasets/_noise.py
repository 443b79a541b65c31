"""White noise at a given signal-to-noise ratio."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state, gen_batches

from skhsi.base import check_number
from skhsi.scene import Scene, block_length
from skhsi.utils.arrays import Array, Seed, float_type


def add_noise(
    data: Scene | ArrayLike, snr: float | None, random_state: Seed = None
) -> Any:
    """Return a copy of a scene or an array with white Gaussian noise added.

    The noise has the variance ``mean(x²) / 10^(snr / 10)`` in every band, where the
    mean is over the valid pixels.

    Parameters
    ----------
    data : Scene or array-like of shape (..., n_bands)
        The clean spectra.
    snr : float or None
        The signal-to-noise ratio in dB. None adds no noise.
    random_state : int or RandomState, optional
        Seeds the noise.

    Returns
    -------
    Scene or ndarray
        A scene with the same mask, bands and place if one was given, or else an array.

    Examples
    --------
    >>> import numpy as np
    >>> noisy = add_noise(np.ones((100, 100, 10)), snr=20, random_state=0)
    >>> print(f"{noisy.std():.2f}")
    0.10
    """
    clean = data.cube if isinstance(data, Scene) else np.asarray(data)
    values = np.array(clean, float_type(clean.dtype), order="C", ndmin=1)
    disturb(values, snr, make_generator(random_state))
    if not isinstance(data, Scene):
        return values
    values.flags.writeable = False
    noisy = Scene(values, nodata=np.nan)  # The clean scene has judged what is fill.
    return Scene.from_source(noisy.source, data.bands, data.georeference)


def make_generator(random_state: Seed) -> np.random.Generator:
    """Seed NumPy's faster generator from a scikit-learn ``random_state``."""
    return np.random.default_rng(check_random_state(random_state).randint(2**31 - 1))


def disturb(values: Array, snr: float | None, rng: np.random.Generator) -> None:
    """Add noise in place to a C-ordered array, in which NaN marks no data."""
    if snr is None:
        return
    decibels = check_number(snr, "snr", -np.inf)
    rows = values.reshape(-1, values.shape[-1])
    blocks = [rows[b] for b in gen_batches(len(rows), block_length(rows.shape[1]))]
    energy, count = 0.0, 0
    for block in blocks:
        measured = block[np.isfinite(block)].astype(float, copy=False)
        energy += np.einsum("i,i", measured, measured)
        count += measured.size
    deviation = np.sqrt(energy / max(count, 1)) * 10 ** (-decibels / 20)
    for block in blocks:
        block += deviation * rng.standard_normal(block.shape)
