"""What files and labelled arrays say about their bands, under whatever name."""

import re
import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from skhsi.utils.arrays import Array
from skhsi.utils.wavelengths import AMBIGUOUS_FROM, states_unit, to_nanometres

# Names in lower case, the most explicit first.
CENTRE_NAMES = (
    *("wavelength", "wavelengths", "wavelength_3d", "wl", "wvl", "wav", "lambda"),
    *("wavenumber", "wavenumbers", "band_centers", "band_centres", "bands", "band"),
)
WIDTH_NAMES = ("fwhm", "bandwidths", "bandwidth")
GOOD_BAND_NAMES = ("good_wavelengths", "bbl")
BAND_NAME_NAMES = ("band_name", "band_names", "mask_bands", "observation_bands")
COLUMN_NAMES = ("x", "lon", "longitude", "easting", "samples", "col", "cols", "columns")
ROW_NAMES = ("y", "lat", "latitude", "northing", "lines", "row", "rows")

# Whole numbers that start below this count bands: few sensors see so far into the UV.
_LEAST_WHOLE_NM = 300
_CENTRE_IN_NAME = re.compile(
    r"(?i)(?<![\d.])(\d[\d.,]{0,24}(?:e[+-]?\d{1,3})?)[ _]?"
    r"(nm|nanomet(?:er|re)|[uµμ]m|micromet(?:er|re)|micron|cm-1)"
)


class BandList(NamedTuple):
    """Centres and widths in nm, and which bands are usable. Each may be unknown."""

    wavelengths: Array | None = None
    fwhm: Array | None = None
    good_bands: Array | None = None


def stated_bands(
    centres: ArrayLike | None,
    widths: ArrayLike | None,
    unit: str,
    origin: object,
    good: ArrayLike | None = None,
) -> BandList:
    """Interpret a file's lists. ``origin`` names the file in warnings.

    A band whose centre is 0 or missing was never acquired. It counts as bad, and
    borrows its neighbours' centre so that the other bands can keep theirs.
    """
    usable = None if good is None else np.nan_to_num(np.asarray(good, float)) != 0
    if centres is None:
        return BandList(good_bands=usable)
    values = np.asarray(centres, float)
    known = np.isfinite(values) & (values > 0)
    if not known.any() or np.array_equal(values, np.arange(len(values))):
        return BandList(good_bands=usable)
    sizes = None if widths is None else np.asarray(widths, float)
    wanted = known if usable is None or not (known & usable).any() else known & usable
    if sizes is not None and (sizes[wanted] > 0).all():
        sizes = _bridged(sizes, sizes > 0)
    nanometres, sizes = to_nanometres(_bridged(values, known), sizes, unit)
    if nanometres is None:
        return BandList(good_bands=usable)
    if values[known].max() > AMBIGUOUS_FROM and not states_unit(unit):
        warnings.warn(
            f"{origin} gives no unit for its bands at {values[known].min():g} to "
            f"{values[known].max():g}, which may be nm or cm-1, so its wavelengths "
            "stay unknown. State the unit in the file, or give wavelengths= in nm.",
            stacklevel=2,
        )
        return BandList(good_bands=usable)
    if not known.all():
        lost = np.flatnonzero(~known if usable is None else ~known & usable)
        if len(lost):
            warnings.warn(
                f"{origin} gives bands {lost.tolist()} no wavelength, so they are "
                "left out.",
                stacklevel=2,
            )
        usable = known if usable is None else known & usable
    return BandList(nanometres, sizes, usable)


def unit_of_centres(name: str, values: Array, unit: str) -> str:
    """Return a list's unit, which its name may imply: ``bands`` may only count them."""
    if states_unit(unit):
        return unit
    if name.lower().startswith("wavenumber"):
        return "cm-1"
    return (
        "index" if name.lower() in ("band", "bands") and _counts_bands(values) else unit
    )


def centres_in_names(names: Sequence[str]) -> tuple[Array | None, str]:
    """Return the centres and unit in names such as ``B3 (450,5 nm)``, if all have."""
    found = [_CENTRE_IN_NAME.findall(name) for name in names]
    units = {matches[-1][1].lower() if matches else "" for matches in found}
    if len(units) != 1 or not (unit := units.pop()):
        return None, ""
    texts = [matches[-1][0] for matches in found]
    if unit[0] in "nc":  # No band lies at 1.050 nm: that comma parts the thousands.
        texts = [re.sub(r"^(\d\d?),(?=\d{3}(?!\d))", r"\1", text) for text in texts]
    try:
        return np.array([text.replace(",", ".") for text in texts], float), unit
    except ValueError:
        return None, ""


def as_attributes(wavelengths: Array, fwhm: Array | None) -> dict[str, str]:
    """Return lists as text that survives as a TIFF's tags and NetCDF's attributes."""
    lists = {"wavelengths": wavelengths, "bandwidths": fwhm}
    return {"wavelength_units": "Nanometers"} | {
        key: "{" + ",".join(map(repr, values.tolist())) + "}"
        for key, values in lists.items()
        if values is not None
    }


def _counts_bands(values: Array) -> bool:
    is_run = len(values) > 1 and (np.diff(values) == 1).all()
    is_whole = (values == np.rint(values)).all()
    return bool(is_whole and (is_run or values.min() < _LEAST_WHOLE_NM))


def _bridged(values: Array, known: Array) -> Array:
    positions = np.arange(len(values))
    return np.where(
        known, values, np.interp(positions, positions[known], values[known])
    )
