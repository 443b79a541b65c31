"""What users' sample and class weights mean to the model."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.utils import check_array, compute_class_weight

from skhsi.base import check_number, check_option
from skhsi.utils.arrays import Array

# The spectral regressions count all classes alike, so the model's odds follow the
# classes' sizes only to about this power. Offsetting more lowers even average accuracy.
SIZE_POWER = 1 / 3


def split_weights(
    classes: Array, codes: Array, sample_weight: Any, class_weight: Any
) -> tuple[Array, Array]:
    """Return each row's weight within its class, and a factor on each class's odds."""
    weights = np.ones(len(codes))
    if sample_weight is not None:
        weights = check_array(
            sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight"
        )
        if weights.shape != codes.shape or weights.min() < 0:
            raise ValueError(
                f"sample_weight must hold a number of 0 or more for each of the "
                f"{len(codes)} rows; got shape {weights.shape}, from {weights.min():g}."
            )
    totals = np.bincount(codes, weights)
    means = totals / np.maximum(np.bincount(codes, weights > 0), 1)
    if isinstance(class_weight, Mapping):
        factors = compute_class_weight(dict(class_weight), classes=classes, y=classes)
        for factor in factors:
            check_number(factor, "class_weight")
    elif class_weight is None:
        factors = np.ones(len(classes))
    else:
        check_option(class_weight, "class_weight", ("balanced",))
        factors = 1 / np.where(totals > 0, totals, 1)
    odds = means * factors
    if not odds.any():
        raise ValueError("Every label's sample_weight or class_weight is zero.")
    return weights / np.where(means > 0, means, 1)[codes], odds / odds.max()


def logit_offsets(odds: Array, sizes: Array) -> Array:
    """Return log odds, less what the model does already to offset class sizes."""
    offsets, rarity = np.log(odds), np.log(sizes).mean() - np.log(sizes)
    balancing = np.clip(offsets @ rarity / max(rarity @ rarity, 1e-9), 0, 1)
    return np.asarray(offsets - (1 - SIZE_POWER) * balancing * rarity)
