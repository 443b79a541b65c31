"""Named reference spectra."""

from skhsi.library._library import SpectralLibrary
from skhsi.library._matching import Matches, UnsureMatchWarning
from skhsi.library._pairing import check_pairing, complete_bands

__all__ = [
    "Matches",
    "SpectralLibrary",
    "UnsureMatchWarning",
    "check_pairing",
    "complete_bands",
]
