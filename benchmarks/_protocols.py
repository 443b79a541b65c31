"""Splits of a label map that test a classifier on ground with no labels."""

import numpy as np
from scipy.ndimage import label


def whole_fields(X, y, n_draws=4):
    """Train on a random half of each class's fields, rounded up, and test on the rest.

    A field is an 8-connected region. Classes with only one are left out.
    """
    image, splits = X.to_image(y), []
    for seed in range(n_draws):
        random, side = np.random.default_rng(seed), np.zeros(len(y), int)
        for code in np.unique(y):
            fields, count = label(image == code, np.ones((3, 3)))
            if count > 1:
                chosen = 1 + random.permutation(count)[: (count + 1) // 2]
                rows = y == code
                side[rows] = 2 - np.isin(fields.flat[X.flat_index[rows]], chosen)
        splits.append((np.flatnonzero(side == 1), np.flatnonzero(side == 2)))
    return splits


def halves(X, y):
    """Cut at the median row, then column, less two pixels a side, and go both ways.

    Classes with under ten pixels on either side are left out.
    """
    splits = []
    for places in X.coords.T:
        cut = np.median(places)
        sides = places < cut - 2, places > cut + 2
        kept = [
            c for c in np.unique(y) if min(sum(y[side] == c) for side in sides) >= 10
        ]
        first, second = (np.flatnonzero(side & np.isin(y, kept)) for side in sides)
        splits += [(first, second), (second, first)]
    return splits
