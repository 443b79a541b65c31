"""Measures of unmixing and classification, and scorers for searches."""

from skhsi.metrics._accuracy import AccuracyReport, accuracy_report, accuracy_scorers
from skhsi.metrics._scorers import (
    make_abundance_scorer,
    make_endmember_scorer,
    reconstruction_scorer,
)
from skhsi.metrics._unmixing import (
    abundance_rmse,
    endmember_sad,
    match_endmembers,
    reconstruction_rmse,
    spectral_angle,
)

__all__ = [
    "AccuracyReport",
    "abundance_rmse",
    "accuracy_report",
    "accuracy_scorers",
    "endmember_sad",
    "make_abundance_scorer",
    "make_endmember_scorer",
    "match_endmembers",
    "reconstruction_rmse",
    "reconstruction_scorer",
    "spectral_angle",
]
