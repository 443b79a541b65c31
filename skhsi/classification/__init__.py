"""Classifiers of pixels."""

from skhsi.classification._auto.estimator import AutoClassifier
from skhsi.classification._nearest_pixel import NearestPixelClassifier
from skhsi.classification._representation.btc import BTC
from skhsi.classification._representation.sparse_coding import (
    CCJSRClassifier,
    OMPClassifier,
    SOMPClassifier,
)
from skhsi.classification._smoothing.estimators import BTCWLSClassifier, EPFClassifier
from skhsi.classification._spca_dtrf import SPCADTRFClassifier
from skhsi.classification._spectral_angle import SpectralAngleClassifier

__all__ = [
    "BTC",
    "AutoClassifier",
    "BTCWLSClassifier",
    "CCJSRClassifier",
    "EPFClassifier",
    "NearestPixelClassifier",
    "OMPClassifier",
    "SOMPClassifier",
    "SPCADTRFClassifier",
    "SpectralAngleClassifier",
]
