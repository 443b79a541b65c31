"""Measures of unmixing, classification and regression, and scorers for searches."""

from skhsi.metrics._accuracy import accuracy_report, accuracy_scorers
from skhsi.metrics._areas import AreaEstimates, area_estimates
from skhsi.metrics._compare import compare
from skhsi.metrics._held_out import TooFewRegionsError, held_out_report
from skhsi.metrics._mapped_areas import mapped_areas
from skhsi.metrics._regression import RegressionReport, regression_report
from skhsi.metrics._report import AccuracyReport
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
    "AreaEstimates",
    "RegressionReport",
    "TooFewRegionsError",
    "abundance_rmse",
    "accuracy_report",
    "accuracy_scorers",
    "area_estimates",
    "compare",
    "endmember_sad",
    "held_out_report",
    "make_abundance_scorer",
    "make_endmember_scorer",
    "mapped_areas",
    "match_endmembers",
    "reconstruction_rmse",
    "reconstruction_scorer",
    "regression_report",
    "spectral_angle",
]
