"""Detectors of anomalies and of known targets."""

from skhsi.detection._auto.estimator import AutoDetector
from skhsi.detection._objects import find_objects
from skhsi.detection._rx import RX
from skhsi.detection._targets import ACE, CEM, MatchedFilter

__all__ = ["ACE", "CEM", "RX", "AutoDetector", "MatchedFilter", "find_objects"]
