"""What ENVI's keys say about an image's bands, in a header or in another format."""

from typing import Any

import numpy as np

from skhsi.io._images.header import Header
from skhsi.scene import check_size
from skhsi.utils.arrays import Array
from skhsi.utils.band_lists import centres_in_names, stated_bands

# Beyond this, or its inverse, scaled values would leave the range of float32.
MAX_SCALE = 1e20
PER_BAND_KEYS = ("wavelength", "fwhm", "bbl", "good wavelengths")
# Our own keys: the number of bands in the cube that an image was cut from, and each
# band's position there.
N_ORIGINAL_KEY, INDEX_KEY = "original bands", "original index"
SCALE_KEYS = ("data gain values", "data offset values")


def band_facts(
    header: Header, n_bands: int, names: list[str] | None = None
) -> dict[str, Any]:
    """Return the fields of a ``Raster`` that ENVI's keys and the bands' names give."""
    if n_bands == 1:  # A derived map often keeps its source image's per-band lists.
        header = header.without_other_lengths(PER_BAND_KEYS + SCALE_KEYS, 1)
    centres, widths, *lists = (header.numbers(key, n_bands) for key in PER_BAND_KEYS)
    marks = [values for values in lists if values is not None]
    good = np.prod(marks, axis=0) if marks else None
    names = names or header.names("band names", n_bands)
    unit = header.text("wavelength units")
    if centres is None and names:
        centres, unit = centres_in_names(names)
    return {
        "nodata": header.number("data ignore value"),
        "band_names": names,
        "origin": _origin(header, n_bands),
        **_scale(header, n_bands),
        **stated_bands(centres, widths, unit, header.origin, good)._asdict(),
    }


def _origin(header: Header, n_bands: int) -> tuple[int, Array] | None:
    indices = header.without_other_lengths([INDEX_KEY], n_bands).numbers(INDEX_KEY)
    if indices is None:
        return None
    n_original = header.integer(N_ORIGINAL_KEY, minimum=1)
    check_size((1, 1, n_original), f"The original of {header.origin}")
    if not np.isin(indices, np.arange(n_original)).all():
        raise ValueError(
            f"{header.origin}: '{INDEX_KEY}' must be from 0 to {n_original - 1}."
        )
    return n_original, indices.astype(np.intp)


def _scale(header: Header, n_bands: int) -> dict[str, Array]:
    gains, offsets = (header.numbers(key, n_bands) for key in SCALE_KEYS)
    if "data reflectance gain values" in header:
        gains = header.numbers("data reflectance gain values", n_bands)
        offsets = header.numbers("data reflectance offset values", n_bands)
    gains = np.ones(n_bands) if gains is None else gains
    offsets = np.zeros(n_bands) if offsets is None else offsets
    factor = header.number("reflectance scale factor")
    with np.errstate(all="ignore"):
        # Some writers state one scale twice, as gains and as a factor. It applies once.
        if factor and not np.allclose(gains * factor, 1):
            gains, offsets = gains / factor, offsets / factor
    return checked_scale(gains, offsets, n_bands, header.origin)


def checked_scale(
    gains: Any, offsets: Any, n_bands: int, origin: object
) -> dict[str, Any]:
    """Return a ``Raster``'s gains and offsets, or nothing if they change nothing."""
    if {np.size(gains), np.size(offsets)} - {1, n_bands}:
        raise ValueError(f"{origin}: its scale does not suit its {n_bands} bands.")
    gains, offsets = (np.full(n_bands, np.ravel(v), float) for v in (gains, offsets))
    largest = np.abs([gains, offsets]).max(axis=1)
    if not (largest < MAX_SCALE).all() or largest[0] < 1 / MAX_SCALE:
        raise ValueError(
            f"{origin}: a gain of {largest[0]:g} with an offset of {largest[1]:g} is "
            "not a usable scale."
        )
    is_neutral = (gains == 1).all() and not offsets.any()
    return {} if is_neutral else {"gains": gains, "offsets": offsets}
