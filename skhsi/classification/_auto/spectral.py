"""The spectral regressions, which carry to ground that has no labels.

Each is a smooth function of one view. It is trained on the pixels' own spectra as
well as on that view, so it cannot tell fields apart by their averages alone.
"""

from dataclasses import dataclass

import numpy as np

from skhsi.classification._auto.labels import Labels
from skhsi.utils.arrays import Array
from skhsi.utils.expansion import Centres, Expansion, draw_in

GAMMA = 0.15
RIDGE = 0.02
# The rows' weights sum to their number, up to this.
MAX_EVIDENCE = 1000
# A region of n pixels counts as n to this power, so as one. Every class counts alike.
REGION_POWER = 0.0
# The scatter within classes is whitened after adding this times its mean variance.
SHRINKAGE = 0.5
MAX_CENTRES = 192


@dataclass(frozen=True)
class SpectralModel:
    """A metric that plays down what varies within classes, and a sum for each view."""

    metric: Array
    expansions: list[Expansion]

    def __call__(self, components: Array) -> Array:
        """Return ``(n_views, n_rows, n_classes)``."""
        views = components[: len(self.expansions)]
        points = draw_in(views @ self.metric.astype(views.dtype))
        pairs = zip(self.expansions, points, strict=True)
        return np.array([expansion(view[None])[0] for expansion, view in pairs])


def fit_spectral(components: Array, labels: Labels) -> SpectralModel:
    """Fit to ``(n_views, n_rows, n_components)``, whose leading rows become centres."""
    weights = labels.tempered(REGION_POWER)
    weights /= np.bincount(labels.codes, weights)[labels.codes]
    weights *= min(len(labels), MAX_EVIDENCE) / weights.sum()
    metric = _metric(components[0], labels, weights)
    points = draw_in(components @ metric)
    expansions = []
    for view in range(len(points)):
        seen = points[np.unique([0, view])]
        # Row by row, so that the leading points come from both views.
        rows = seen.transpose(1, 0, 2).reshape(1, -1, len(metric))
        chosen = rows[:, :MAX_CENTRES]
        centres = Centres.of(chosen, np.ones(1), GAMMA)
        coefficients = centres.regress(
            rows,
            labels.targets.repeat(len(seen), axis=0),
            weights.repeat(len(seen)) / len(seen),
            RIDGE * centres.kernel(chosen),
        )
        expansions.append(Expansion(centres, coefficients))
    return SpectralModel(metric, expansions)


def _metric(rows: Array, labels: Labels, weights: Array) -> Array:
    """Return the map that whitens the classes' scatter, to a total variance of one."""
    shares = np.eye(labels.n_classes)[labels.codes].T * weights
    means = (
        shares @ rows / np.maximum(shares.sum(axis=1), np.finfo(float).tiny)[:, None]
    )
    residuals = rows - means[labels.codes]
    variances, axes = np.linalg.eigh(
        (residuals.T * weights) @ residuals / weights.sum()
    )
    # Few labels show little of the scatter, and one a class shows none.
    shrinkage = SHRINKAGE + rows.shape[1] / len(rows)
    floor = shrinkage * max(variances.mean(), 1e-9)
    metric = axes / np.sqrt(variances + floor) @ axes.T
    spread = (rows @ metric).var(axis=0).sum()
    return np.asarray(metric / np.sqrt(spread) if spread > 1e-9 else np.eye(len(axes)))
