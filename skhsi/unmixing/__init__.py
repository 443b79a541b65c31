"""Counting, finding and measuring a scene's materials."""

from skhsi.unmixing._atgp import ATGP
from skhsi.unmixing._auto import AutoUnmixer
from skhsi.unmixing._counting import HySime, VirtualDimensionality
from skhsi.unmixing._gnmf import GNMF
from skhsi.unmixing._linear import LinearUnmixer
from skhsi.unmixing._mesma import MESMA
from skhsi.unmixing._mvcnmf import MVCNMF
from skhsi.unmixing._nfindr import NFINDR
from skhsi.unmixing._ppi import PPI
from skhsi.unmixing._sparse import SparseUnmixer
from skhsi.unmixing._vca import VCA

__all__ = [
    "ATGP",
    "GNMF",
    "MESMA",
    "MVCNMF",
    "NFINDR",
    "PPI",
    "VCA",
    "AutoUnmixer",
    "HySime",
    "LinearUnmixer",
    "SparseUnmixer",
    "VirtualDimensionality",
]
