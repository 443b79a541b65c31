"""Named reference spectra."""

from skhsi.library._library import Matches, SpectralLibrary

__all__ = ["Matches", "SpectralLibrary"]
