"""Checks of parameters."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np
from sklearn.utils import check_scalar


def check_count(value: Any, name: str, minimum: int = 1) -> int:
    """Validate an integer parameter."""
    return int(check_scalar(value, name, Integral, min_val=minimum))


def check_number(
    value: Any,
    name: str,
    minimum: float = 0,
    maximum: float | None = None,
    closed: Literal["left", "right", "both", "neither"] | None = None,
) -> float:
    """Validate a finite, real parameter. Bounds are closed unless ``closed`` says."""
    closed = closed or ("left" if maximum is None else "both")
    check_scalar(
        value, name, Real, min_val=minimum, max_val=maximum, include_boundaries=closed
    )
    if not np.isfinite(value):
        raise ValueError(f"{name} must be finite; got {value}.")
    return float(value)


def auto_or_number(value: Any, name: str, auto: float) -> float:
    """Validate a parameter that is "auto" or a number that is not negative."""
    is_auto = isinstance(value, str) and value == "auto"
    return float(auto) if is_auto else check_number(value, name)


def check_option(value: Any, name: str, options: Collection[str]) -> str:
    """Validate a parameter that names one of several choices."""
    if not isinstance(value, str) or value not in options:
        choices = ", ".join(map(repr, options))
        raise ValueError(f"{name} must be one of {choices}; got {value!r}.")
    return value
