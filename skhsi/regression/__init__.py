"""Estimators of measured quantities, such as chlorophyll or soil carbon."""

from skhsi.regression._estimator import AutoRegressor

__all__ = ["AutoRegressor"]
