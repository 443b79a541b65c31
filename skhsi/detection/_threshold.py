"""The score above which a given share of the background lies.

Real backgrounds are far from Gaussian, so the threshold comes from the scores' ranks.
But the targets are among those scores. If they were not set aside, a scene could never
have more detections than false alarms were allowed.
"""

import numpy as np

from skhsi.utils.arrays import Array

# The background's tail is measured between these shares of the highest scores.
BULK, TAIL = 0.2, 0.04
# Scores are evident targets where that tail explains less than this share of them.
EXPLAINED = 0.05
# Equal scores stay on one side of the threshold, however they are rounded.
MARGIN = 1e-5


def threshold(scores: Array, tail_power: float, rate: float) -> float:
    """Return the level that ``rate`` of the scores exceed, besides evident targets.

    The background's scores, raised to ``tail_power``, must thin out at least
    exponentially. A power of 0 stands for the logarithm of their excess over the
    median, and so for a tail as heavy as Pareto's.
    """
    ranked = np.sort(scores.astype(np.float64))[::-1]
    excess = np.maximum(ranked - np.median(ranked), np.finfo(float).tiny)
    n_evident = _count_evident(ranked**tail_power if tail_power else np.log(excess))
    level = ranked[n_evident + int(rate * (len(ranked) - n_evident))]
    return float(level + MARGIN * abs(level))


def _count_evident(ranked: Array) -> int:
    """Return how many more high values there are than an exponential tail holds."""
    n_tail, n_bulk = int(TAIL * len(ranked)), int(BULK * len(ranked))
    span = ranked[n_tail] - ranked[n_bulk]
    if not span:
        return 0
    expected = n_tail * (TAIL / BULK) ** ((ranked[:n_tail] - ranked[n_tail]) / span)
    found = np.arange(1, n_tail + 1)
    return round((found - expected).max(initial=0, where=expected < EXPLAINED * found))
