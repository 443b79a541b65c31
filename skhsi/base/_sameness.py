"""Whether a fitted model can serve some spectra: the same bands, in the same units."""

from typing import Any

import numpy as np

from skhsi.scene import Pixels, Rows
from skhsi.utils.arrays import Array
from skhsi.utils.sampling import subsample
from skhsi.utils.units import MAX_REFLECTANCE, UnitsError, brightness, unit_factor
from skhsi.utils.wavelengths import same_wavelengths

N_SPECTRA = 128
# With fewer, the rows are more likely features than spectra, and have no one unit.
MIN_BATCH_BANDS = 4


def record_input(estimator: Any, rows: Rows, wavelengths: Array | None) -> None:
    """Note the bands and the brightness of what an estimator is fitted on."""
    estimator.wavelengths_ = wavelengths
    is_pixels = isinstance(rows, Pixels)
    estimator._band_indices = rows.scene.band_indices if is_pixels else None  # type: ignore[union-attr]
    estimator._brightness = (
        brightness(typical_spectra(rows)) if _judges(estimator, rows) else 0.0
    )


def check_input(estimator: Any, rows: Rows, wavelengths: Array | None) -> None:
    """Refuse other bands than were recorded, or units that evidently differ."""
    name, fitted = type(estimator).__name__, estimator.wavelengths_
    if fitted is not None and wavelengths is not None:
        if not same_wavelengths(fitted, wavelengths):
            band = np.abs(fitted - wavelengths).argmax()
            raise ValueError(
                f"{name} was fitted on other wavelengths: band {band} was at "
                f"{fitted[band]:g} nm, and is at {wavelengths[band]:g} nm in this "
                "scene. scene.resample(training_scene) takes it to those bands."
            )
    elif isinstance(rows, Pixels) and estimator._band_indices is not None:
        known, found = estimator._band_indices, rows.scene.band_indices
        if (known != found).any():
            band = (known != found).argmax()
            raise ValueError(
                f"{name} was fitted on other bands: its band {band} was band "
                f"{known[band]} of the cube, and is band {found[band]} in this scene. "
                "Compare the scenes' band_indices, drop from both the bands that "
                "either lacks, and fit again."
            )
    if estimator._brightness and _judges(estimator, rows):
        check_units(estimator, rows)


def typical_spectra(rows: Rows) -> Array:
    """Return a sample of the scene behind some rows, or else of the rows."""
    if isinstance(rows, Pixels):
        return rows.scene.typical_spectra
    return rows[subsample(len(rows), N_SPECTRA)]


def _judges(estimator: Any, rows: Rows) -> bool:
    if not getattr(estimator, "depends_on_units", True):
        return False
    if isinstance(rows, Pixels):
        return hasattr(estimator, "_mixes") or not rows.scene.has_checked_units
    return rows.shape[1] >= MIN_BATCH_BANDS


def check_units(estimator: Any, rows: Rows, is_fit: bool = False) -> None:
    """Refuse rows whose units are evidently not those that an estimator works in.

    ``is_fit`` says that plain rows are the whole data, rather than any one batch.
    """
    spectra, known = typical_spectra(rows), estimator._brightness
    found = brightness(spectra[:, getattr(estimator, "used_bands_", slice(None))])
    mixes, is_scene = hasattr(estimator, "_mixes"), isinstance(rows, Pixels)
    is_whole = is_scene or (is_fit and known > MAX_REFLECTANCE)
    factor = unit_factor(found, known, is_scene=is_whole, mixes=mixes)
    follows = getattr(estimator, "_follows_units", lambda *_: False)
    if factor == 1 or follows(spectra, factor):
        return
    name = type(estimator).__name__
    problem = f"{name} was fitted on values of about {known:.3g}"
    remedy = f"multiply the data by {1 / factor:g}, or fit again"
    if mixes:
        problem = f"the endmembers about {known:.3g}"
        remedy = (
            f"multiply the endmembers by {factor:g}, as library.scaled({factor:g}) does"
        )
    raise UnitsError(
        f"The data reach about {found:.3g}, but {problem}. Their units evidently "
        f"differ: {remedy}.",
        factor,
    )
