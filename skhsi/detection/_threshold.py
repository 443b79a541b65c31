"""The score above which a given share of the background lies.

Real backgrounds are far from Gaussian, so the threshold comes from the scores' ranks.
But the targets are among those scores. If they were not set aside, a scene could never
have more detections than false alarms were allowed. The scores that are set aside are
the evident ones: those that the background's own tail cannot explain.
"""

import numpy as np

from skhsi.utils.arrays import Array

# The background's tail is measured between these shares of the highest scores.
BULK, TAIL = 0.2, 0.04
# Scores are evident where that tail explains less than this share of them.
EXPLAINED = 0.05
# So are those above a gap: one that is this many of the tail's mean excesses wide, and
# this many times as wide as the gaps that are usual at its rank.
MIN_GAP, RARE_GAP = 0.5, 10
# Equal scores stay on one side of the threshold, however they are rounded.
MARGIN = 1e-5


def threshold(scores: Array, tail_power: float, rate: float) -> float:
    """Return the level that ``rate`` of the scores exceed, besides evident targets.

    The background's excess over the median, raised to ``tail_power``, must thin out at
    least exponentially. A power of 0 stands for the logarithm, and so for a tail as
    heavy as Pareto's.
    """
    ranked = np.sort(scores.astype(np.float64))[::-1]
    excess = np.maximum(ranked - np.median(ranked), np.finfo(float).tiny)
    n_evident = _count_evident(excess**tail_power if tail_power else np.log(excess))
    level = ranked[n_evident + int(rate * (len(ranked) - n_evident))]
    return float(level + MARGIN * abs(level))


def _count_evident(ranked: Array) -> int:
    """Return how many of the highest values are no part of an exponential tail."""
    n_tail, n_bulk = int(TAIL * len(ranked)), int(BULK * len(ranked))
    mean_excess = (ranked[n_tail] - ranked[n_bulk]) / np.log(BULK / TAIL)
    if not mean_excess:
        return 0
    excess = (ranked[: n_tail + 1] - ranked[n_tail]) / mean_excess
    ranks, gaps = np.arange(1, n_tail + 1), -np.diff(excess)
    expected = n_tail * np.exp(-excess[:-1])
    surplus = (ranks - expected)[expected < EXPLAINED * ranks]
    apart = ranks[(gaps > MIN_GAP) & (gaps * ranks > RARE_GAP)]
    return round(np.concatenate([surplus, apart]).max(initial=0))
