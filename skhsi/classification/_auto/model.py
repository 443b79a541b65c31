"""The two kinds of regression and their blend, fitted on rows of the stack."""

from dataclasses import dataclass

import numpy as np

from skhsi.classification._auto.blend import Blend, fit_blend
from skhsi.classification._auto.features import Views
from skhsi.classification._auto.labels import Labels
from skhsi.classification._auto.local import LocalModel, fit_local
from skhsi.classification._auto.spectral import SpectralModel, fit_spectral
from skhsi.utils.arrays import Array
from skhsi.utils.threads import run_blocks

N_FOLDS = 5
# The unsmoothed view and the two short scales. Longer ones merge unlike fields.
N_SPECTRAL_VIEWS = 3
MAX_SPECTRAL_ROWS = 2048


@dataclass(frozen=True)
class Model:
    """The map from rows of the stack to logits."""

    views: Views
    local: LocalModel
    spectral: SpectralModel
    blend: Blend
    #: Each view's share of the logits on ground like the regions that were held out.
    view_weights: Array

    def __call__(self, rows: Array) -> Array:
        local = self.local(self.views.points(rows))
        return self.blend(local, self.spectral(self.views.components(rows)))


def fit_model(views: Views, rows: Array, labels: Labels) -> Model:
    """Fit to rows in :meth:`Labels.spread_order`."""
    components = views.components(rows)[:N_SPECTRAL_VIEWS]
    local, alone, together = fit_local(views.points(rows), labels)
    judged = labels[: len(alone.scores)]
    held_out = np.zeros((len(components), *alone.scores.shape))
    testable = np.zeros(len(judged), bool)

    def fit_without(fold: slice) -> SpectralModel | None:
        train = np.flatnonzero(labels.folds != fold.start)[:MAX_SPECTRAL_ROWS]
        test = np.flatnonzero(judged.folds == fold.start)
        if not len(train):
            return None
        model = fit_spectral(components[:, train], labels[train])
        if len(test):
            held_out[:, test] = model(components[:, test])
            testable[test] = np.isin(judged.codes[test], labels.codes[train])
        return model

    # The extra fold is empty, so the last model has seen all of the others.
    spectral = run_blocks(fit_without, N_FOLDS + 1, 1)[-1]
    assert spectral is not None
    blend = fit_blend(alone, together, held_out, judged, testable)

    beside, anywhere, *others = blend.factors
    near = blend.nearness(together.distances).mean()
    weights = local.weights * (beside * near + anywhere)
    weights[: len(others)] += (1 - near) * np.array(others)
    weights = weights / weights.sum() if weights.any() else local.weights
    return Model(views, local, spectral, blend, weights)
