"""What a new estimator is built from: bases, validators and row helpers."""

from skhsi.base._known import check_known, known_names, on_used_bands, pair_spectra
from skhsi.base._preprocessor import Preprocessor
from skhsi.base._sameness import typical_spectra
from skhsi.base._unmixer import Unmixer
from skhsi.base._validation import (
    check_labels,
    check_pixels,
    check_spectra,
    check_values,
    is_spatial,
    refuse_image,
    require_pixels,
)
from skhsi.scene import Rows, map_rows, reduce_rows, row_moments
from skhsi.utils.parameters import (
    auto_or_number,
    check_count,
    check_number,
    check_option,
)
from skhsi.utils.units import UnitsError

__all__ = [
    "Preprocessor",
    "Rows",
    "UnitsError",
    "Unmixer",
    "auto_or_number",
    "check_count",
    "check_known",
    "check_labels",
    "check_number",
    "check_option",
    "check_pixels",
    "check_spectra",
    "check_values",
    "is_spatial",
    "known_names",
    "map_rows",
    "on_used_bands",
    "pair_spectra",
    "reduce_rows",
    "refuse_image",
    "require_pixels",
    "row_moments",
    "typical_spectra",
]
