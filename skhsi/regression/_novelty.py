"""How unlike the samples a spectrum is, whatever was measured at them."""

from dataclasses import dataclass

import numpy as np

from skhsi.regression._samples import Samples
from skhsi.regression._views import ROOT, Recipe, View, learn_view
from skhsi.utils.arrays import Array, row_norms
from skhsi.utils.expansion import Centres, Expansion, squared_distances
from skhsi.utils.gaussian_process import closest_outside

MAX_COMPONENTS = 14
# With an axis for fewer plots, they would lie closer to the axes than new ones do.
PLOTS_PER_AXIS = 4
# The limit is this multiple of the distance within which this share of the samples
# have one in another region.
MARGIN, SHARE = 1.5, 0.9
# It keeps the limit above 0, and above float32's rounding, where samples repeat.
MIN_LIMIT = 0.01


@dataclass(frozen=True)
class Novelty:
    """The distance to the nearest sample, between square roots, over a limit.

    A spectrum is reduced to its leading components and its distance from their span.
    """

    view: View
    unit: float
    nearest: Expansion
    limit: float

    def __call__(self, spectra: Array) -> Array:
        closest = self.nearest(_points(self.view, self.unit, spectra))[1]
        return np.asarray(np.sqrt(squared_distances(closest)) / self.limit)


def fit_novelty(spectra: Array, samples: Samples) -> Novelty:
    """Measure how far the samples lie from those of other regions."""
    count = min(MAX_COMPONENTS, 1 + samples.n_plots // PLOTS_PER_AXIS)
    view, variances = learn_view(Recipe(ROOT, count), spectra)
    view = view.with_axes(view.axes * np.sqrt(variances))
    unit = float(np.sqrt(np.mean(row_norms(view.centred(spectra)) ** 2))) or 1.0
    points = _points(view, unit, spectra)
    centres = Centres.of(points, np.ones(1), 1.0)
    closest = closest_outside(centres.kernel(points), samples.regions)
    reach = np.sqrt(samples.quantile(squared_distances(closest), SHARE))
    nearest = Expansion(centres, np.zeros((len(centres), 1)))
    return Novelty(view, unit, nearest, max(MARGIN * reach, MIN_LIMIT))


def _points(view: View, unit: float, spectra: Array) -> Array:
    centred = view.centred(spectra)
    scores = centred @ view.axes.astype(spectra.dtype)
    outside = np.maximum(row_norms(centred) ** 2 - row_norms(scores) ** 2, 0)
    return np.column_stack([scores, np.sqrt(outside)])[None] / unit
