"""The search over small mixture models that MESMA makes for each pixel."""

import numpy as np

from skhsi.utils.arrays import Array, row_norms
from skhsi.utils.compiled import kernel

MAX_MODELS = 2_000_000
# A pixel that equals a library spectrum must not fail a limit by rounding.
SLACK = 1e-6
# A model whose unit spectra span less squared volume than this repeats a smaller one.
MIN_VOLUME = 1e-12
# Pixels are handled this many at a time, side by side in the vector registers.
LANES = 128


class ModelSearch:
    """Finds each spectrum's best model of at most one endmember a class, and shade.

    ``codes`` gives each endmember's class. ``limits`` are the lowest and highest
    fraction, and then the lowest and highest shade.
    """

    def __init__(
        self,
        endmembers: Array,
        codes: Array,
        shade: Array,
        max_classes: int,
        limits: tuple[float, ...],
        max_rmse: float,
        min_gain: float,
    ) -> None:
        self.axes, self.shade, self.codes = endmembers - shade, shade, codes
        self.limits = np.array(limits) + SLACK * np.array([-1, 1, -1, 1])
        self.max_rmse, self.min_gain = max_rmse, min_gain
        gram = self.axes @ self.axes.T
        self.levels = []
        for models in list_models(codes, max_classes):
            blocks = gram[models[:, :, None], models[:, None, :]]
            lengths = np.sqrt(gram.diagonal()[models]).clip(np.finfo(float).tiny ** 0.4)
            unit_blocks = blocks / lengths[:, :, None] / lengths[:, None, :]
            sound = np.linalg.det(unit_blocks) > MIN_VOLUME
            if sound.any():
                self.levels.append((models[sound], np.linalg.inv(blocks[sound])))

    def __call__(self, spectra: Array) -> tuple[Array, Array, Array]:
        """Return the fractions (shade last), each class's endmember, and the RMSE.

        Where no model is within the limits they are NaN, −1 and NaN.
        """
        n_classes = self.codes.max() + 1
        centred = spectra - self.shade if self.shade.any() else spectra
        centred = centred.astype(np.float64, copy=False)
        products, power = self.axes @ centred.T, row_norms(centred) ** 2
        fractions = np.full((len(spectra), n_classes + 1), np.nan)
        chosen = np.full((len(spectra), n_classes), -1)
        rmse, simpler = np.full((2, len(spectra)), np.inf)
        for models, inverses in self.levels:
            best, explained = np.empty(len(spectra), np.intp), np.empty(len(spectra))
            _best_models(products, models, inverses, self.limits, best, explained)
            error = np.sqrt(np.maximum(power - explained, 0) / spectra.shape[1])
            is_valid = np.isfinite(error) & (error <= self.max_rmse)
            wins = is_valid & (error < rmse) & (error + self.min_gain <= simpler)
            simpler = np.where(is_valid, error, np.inf)

            rows = np.flatnonzero(wins)[:, None]
            members = models[best[wins]]
            shares = np.einsum(
                "nij,nj->ni", inverses[best[wins]], products[members, rows]
            )
            fractions[wins], chosen[wins], rmse[wins] = 0, -1, error[wins]
            fractions[rows, self.codes[members]] = shares
            fractions[wins, -1] = 1 - shares.sum(axis=1)
            chosen[rows, self.codes[members]] = members
        return fractions, chosen, np.where(np.isfinite(rmse), rmse, np.nan)


def list_models(codes: Array, max_classes: int) -> list[Array]:
    """Return, for each size, every choice of endmembers from different classes."""
    order = np.argsort(codes, kind="stable")
    next_class = np.searchsorted(codes[order], codes[order], side="right")
    levels = [np.arange(len(codes))[:, None]]
    for _ in range(1, min(max_classes, codes.max() + 1)):
        firsts = next_class[levels[-1][:, -1]]
        counts = len(codes) - firsts
        if (total := counts.sum() + sum(map(len, levels))) > MAX_MODELS:
            raise ValueError(
                f"This library gives at least {total:,} models for each pixel, and the "
                f"limit is {MAX_MODELS:,}. Lower max_classes or use fewer spectra."
            )
        added = np.arange(counts.sum()) + (firsts + counts - counts.cumsum()).repeat(
            counts
        )
        levels.append(np.column_stack([levels[-1].repeat(counts, axis=0), added]))
    return [order[models] for models in levels]


@kernel
def _best_models(
    products: Array,
    models: Array,
    inverses: Array,
    limits: Array,
    best: Array,
    explained: Array,
) -> None:
    """Find the model within the limits that explains most of each pixel's power.

    With b a pixel's products with a model's endmembers, the fractions are
    ``f = inverse b`` and the power explained is ``f · b``; −∞ if no model fits.
    """
    n_models, size = models.shape
    low, high, least_shade, most_shade = limits[0], limits[1], limits[2], limits[3]
    tile = np.zeros((len(products), LANES))
    share, total, gain = np.empty(LANES), np.empty(LANES), np.empty(LANES)
    top, winner = np.empty(LANES), np.zeros(LANES, np.intp)
    for start in range(0, len(best), LANES):
        width = np.uint64(min(LANES, len(best) - start))
        offset = np.uint64(start)
        for p in range(width):
            top[p] = -np.inf
        for member in range(len(products)):
            for p in range(width):
                tile[member, p] = products[member, offset + p]
        for model in range(n_models):
            for p in range(width):
                total[p] = gain[p] = share[p] = 0.0
            for i in range(size):
                for j in range(size):
                    if j != i:
                        weight, other = inverses[model, i, j], models[model, j]
                        for p in range(width):
                            share[p] += weight * tile[other, p]
                weight, own = inverses[model, i, i], models[model, i]
                for p in range(width):
                    value = share[p] + weight * tile[own, p]
                    fits = (value >= low) & (value <= high)
                    gain[p] = gain[p] + value * tile[own, p] if fits else -np.inf
                    total[p] += value
                    share[p] = 0.0
            for p in range(width):
                shade = 1 - total[p]
                better = (shade >= least_shade) & (shade <= most_shade)
                better &= gain[p] > top[p]
                top[p] = gain[p] if better else top[p]
                winner[p] = model if better else winner[p]
        for p in range(width):
            best[offset + p], explained[offset + p] = winner[p], top[p]
