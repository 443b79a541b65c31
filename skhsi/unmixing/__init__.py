"""Counting, finding and measuring a scene's materials."""

from skhsi.unmixing._auto.estimator import AutoUnmixer
from skhsi.unmixing._counting import HySime, VirtualDimensionality
from skhsi.unmixing._extractors.atgp import ATGP
from skhsi.unmixing._extractors.nfindr import NFINDR
from skhsi.unmixing._extractors.ppi import PPI
from skhsi.unmixing._extractors.vca import VCA
from skhsi.unmixing._factorisers.gnmf import GNMF
from skhsi.unmixing._factorisers.mvcnmf import MVCNMF
from skhsi.unmixing._fractions.estimator import FractionUnmixer
from skhsi.unmixing._linear import LinearUnmixer
from skhsi.unmixing._mesma.estimator import MESMA
from skhsi.unmixing._nonlinear.estimator import NonlinearUnmixer
from skhsi.unmixing._sparse.estimator import SparseUnmixer

__all__ = [
    "ATGP",
    "GNMF",
    "MESMA",
    "MVCNMF",
    "NFINDR",
    "PPI",
    "VCA",
    "AutoUnmixer",
    "FractionUnmixer",
    "HySime",
    "LinearUnmixer",
    "NonlinearUnmixer",
    "SparseUnmixer",
    "VirtualDimensionality",
]
