"""Whether a fitted model can serve some spectra: the same bands, in the same units."""

from typing import Any

import numpy as np

from skhsi.scene import Bands, Pixels, Rows
from skhsi.utils.arrays import Array
from skhsi.utils.sampling import subsample
from skhsi.utils.units import MIN_BANDS, N_SPECTRA, Units


def record_input(estimator: Any, rows: Rows, wavelengths: Array | None) -> None:
    """Note the bands and the units of what an estimator is fitted on."""
    estimator.wavelengths_ = wavelengths
    estimator._band_indices = _band_indices(rows)
    estimator._units = None
    # An instance may learn in this fit whether units matter, so ask only its class.
    # There a property counts as True.
    if _depends_on_units(type(estimator)) and _shows_units(rows):
        estimator._units = Units.of(typical_spectra(rows), mixes=False)


def check_input(estimator: Any, rows: Rows, wavelengths: Array | None) -> None:
    """Refuse other bands than were recorded, or units that evidently differ."""
    _check_bands(estimator, rows, wavelengths)
    units, is_scene = estimator._units, isinstance(rows, Pixels)
    # An earlier step can vouch for training data's units, but not for a library's.
    if units and (_shows_units(rows) or (units.name and is_scene)):
        check_units(estimator, rows, is_whole=is_scene)


def check_units(estimator: Any, rows: Rows, *, is_whole: bool) -> None:
    """Refuse rows in other units than the recorded ones, if the answer would change."""
    if _depends_on_units(estimator):
        name = type(estimator).__name__
        estimator._units.check(typical_spectra(rows), name, is_whole=is_whole)


def typical_spectra(rows: Rows) -> Array:
    """Return a fixed sample of the scene behind some rows, or else of the rows."""
    if isinstance(rows, Pixels):
        return rows.scene.typical_spectra
    return rows[subsample(len(rows), N_SPECTRA)]


def _check_bands(estimator: Any, rows: Rows, wavelengths: Array | None) -> None:
    n_bands = rows.shape[1]
    learned, found = estimator._band_indices, _band_indices(rows)
    if learned is None or found is None:  # A plain array's bands have no indices.
        learned = found = np.arange(n_bands)
    fitted = Bands(n_bands, learned, estimator.wavelengths_)
    if (same := fitted.same_as(Bands(n_bands, found, wavelengths))).all():
        return
    name, band = type(estimator).__name__, same.argmin()
    if fitted.wavelengths is not None and wavelengths is not None:
        raise ValueError(
            f"{name} was fitted on other wavelengths: band {band} was at "
            f"{fitted.wavelengths[band]:g} nm, and is at {wavelengths[band]:g} nm in "
            "this scene. scene.resample(training_scene) takes it to those bands."
        )
    raise ValueError(
        f"{name} was fitted on other bands: its band {band} was band "
        f"{learned[band]} of the cube, and is band {found[band]} in this scene. "
        "Compare the scenes' band_indices, drop from both the bands that either "
        "lacks, and fit again."
    )


def _band_indices(rows: Rows) -> Array | None:
    return rows.scene.band_indices if isinstance(rows, Pixels) else None


def _depends_on_units(estimator: Any) -> bool:
    return bool(getattr(estimator, "depends_on_units", True))


def _shows_units(rows: Rows) -> bool:
    """Return whether the size of these values says what unit they are in."""
    if isinstance(rows, Pixels):
        return not rows.scene.has_checked_units
    return bool(rows.shape[1] >= MIN_BANDS)
