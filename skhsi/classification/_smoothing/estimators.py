"""Classifiers that smooth a pixelwise classification along the image's edges."""

from functools import partial
from itertools import pairwise, product
from math import ceil, sqrt
from typing import Any, Self
from uuid import uuid4

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.utils import Tags, get_tags

from skhsi.base import (
    check_count,
    check_labels,
    check_number,
    check_pixels,
    map_rows,
    require_pixels,
)
from skhsi.classification._base import ScoringClassifier, Summary
from skhsi.classification._representation.btc import BTC
from skhsi.classification._smoothing.filters import (
    guided_filter,
    weighted_least_squares,
)
from skhsi.classification._svm import StandardisedSVC
from skhsi.classification._tiles import map_tiles, padded, pixels_in, tile_edges
from skhsi.preprocessing import PCAFusion
from skhsi.scene import Pixels, Scene, Window
from skhsi.utils.arrays import Array

# The papers scale the guide's range to 1. One stray pixel would then flatten every
# edge, so this many standard deviations stand in for the range.
GUIDE_RANGE = 5
# Undeclared fill far past this would swamp the running sums of the guided filter.
MAX_GUIDE = 100
TILE_SIDE = 256
# WLS tiles overlap by this times the root of lam, which scales its smoothing length.
WLS_MARGIN = 50
# A winner that rebuilds none of its pixel still outweighs the absent classes.
LEAST_VOTE = 1e-6
MAX_DEFAULT_ATOMS = 64


class _MapSmoothingClassifier(ScoringClassifier):
    """Each pixel votes for one class, and each class's map of votes is smoothed.

    Only the tiles that hold requested pixels are computed, each once for a fit.
    """

    def _fit(self, estimator: Any, X: Any, y: Any, smooth: partial, reach: int) -> Self:
        pixels = check_pixels(self, X, reset=True)
        self.classes_, codes = check_labels(self, pixels, y)
        self.estimator_ = estimator.fit(pixels, self.classes_[codes])
        self._guide = PCAFusion(1).fit(pixels)
        self._smooth, self._reach = smooth, reach
        # Names this fit in the cache. A foreign estimator may not be hashable.
        self._fit_name = uuid4().hex
        return self

    def _votes(self, pixels: Pixels) -> Array:
        """Return each pixel's class index and the strength of its vote, as columns."""
        raise NotImplementedError

    @property
    def _tile_side(self) -> int:
        return max(TILE_SIDE, 8 * self._reach)

    def _summarise_scores(self, X: Any, summary: Summary) -> Array:
        pixels = check_pixels(self, X, reset=False)

        def look_up(tile: Window, coords: Array) -> Array:
            image = pixels.scene.remember(
                f"{self._fit_name} {summary.__name__} {tile}",
                partial(self._smoothed_tile, pixels.scene, tile, summary),
            )
            return image[coords[:, 0] - tile[0].start, coords[:, 1] - tile[1].start]

        return map_tiles(look_up, pixels, self._tile_side)

    def _smoothed_tile(self, scene: Scene, tile: Window, summary: Summary) -> Array:
        rows, cols = region = padded(tile, self._reach, scene)
        codes, strengths, guide = self._gather_votes(scene, region)
        mask = scene.valid(*region)
        present = np.unique(codes[mask]).astype(int)
        maps = (codes == present[:, None, None]) * strengths
        scores = np.zeros((*mask.shape, len(self.classes_)), scene.dtype)
        scores[..., present] = np.moveaxis(self._smooth(maps, guide, mask), 0, -1)
        scores = scores[tile[0].start - rows.start : tile[0].stop - rows.start]
        scores = scores[:, tile[1].start - cols.start : tile[1].stop - cols.start]
        values = summary(scores.reshape(-1, len(self.classes_)))
        return values.reshape(*scores.shape[:2], *values.shape[1:]).copy()

    def _gather_votes(self, scene: Scene, region: Window) -> Array:
        """Assemble a padded tile from cached cells, so that overlaps vote only once."""
        spans = []
        for side, length in zip(region, scene.shape, strict=False):
            inner = tile_edges(length, self._tile_side)[1:-1]
            cuts = [0, *(inner - self._reach), *(inner + self._reach), length]
            cuts = np.unique(np.clip(cuts, side.start, side.stop)).tolist()
            spans.append([slice(*ends) for ends in pairwise(cuts)])
        cells = [
            scene.remember(
                f"{self._fit_name} votes {cell}", partial(self._cell_votes, scene, cell)
            )
            for cell in product(spans[0], spans[1])
        ]
        width = len(spans[1])
        return np.block([cells[i : i + width] for i in range(0, len(cells), width)])

    def _cell_votes(self, scene: Scene, cell: Window) -> Array:
        mask = scene.valid(*cell)
        layers = np.zeros((3, *mask.shape))
        if mask.any():
            pixels = pixels_in(scene, cell, mask)
            layers[:2, mask] = self._votes(pixels).T
            guide = self._guide.transform(pixels)[:, 0] / GUIDE_RANGE
            layers[2, mask] = guide.clip(-MAX_GUIDE, MAX_GUIDE)
        return layers


class EPFClassifier(_MapSmoothingClassifier):
    """Smooth any classifier's map with an edge-preserving filter.

    The method of Kang, Li and Benediktsson (2014). The classifier labels each pixel.
    Each class's one-hot map then goes through a guided filter, and the largest
    value wins. The guide is the scene's first principal component, divided by five
    of its standard deviations rather than by its range. It needs ``Pixels``.

    Parameters
    ----------
    estimator : classifier, default=None
        It is cloned, and is given ``Pixels``, so it may be spatial itself. None is
        ``SVC(C=100)`` on standardised bands.
    radius : int, default=3
        The filter's windows reach this many pixels from their centres.
    eps : float, default=1e-3
        Edges of the guide whose variance in a window is below this are smoothed over.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    estimator_ : classifier
        The fitted pixelwise classifier.

    Examples
    --------
    >>> from skhsi.datasets import make_field_scene
    >>> data = make_field_scene(random_state=0)
    >>> X, y = data.scene.labelled(data.labels)
    >>> epf = EPFClassifier().fit(X[::37], y[::37])
    >>> epf.score(X, y) > epf.estimator_.score(X, y)
    True
    """

    def __init__(
        self, estimator: Any = None, *, radius: int = 3, eps: float = 1e-3
    ) -> None:
        self.estimator = estimator
        self.radius = radius
        self.eps = eps

    def fit(self, X: Any, y: Any) -> Self:
        """Train the classifier on the rows, and learn the guide from their scene."""
        radius = check_count(self.radius, "radius", 0)
        eps = check_number(self.eps, "eps", closed="neither")
        estimator = (
            StandardisedSVC() if self.estimator is None else clone(self.estimator)
        )
        if not is_classifier(estimator):
            raise TypeError(f"estimator must be a classifier; got {estimator}.")
        smooth = partial(guided_filter, radius=radius, eps=eps)
        return self._fit(estimator, X, y, smooth, 2 * radius)

    def _votes(self, pixels: Pixels) -> Array:
        labels = np.ravel(self.estimator_.predict(pixels))
        strays = np.setdiff1d(labels, self.classes_)
        if len(strays):
            raise ValueError(
                f"The estimator predicted {strays.tolist()}, which it was not trained "
                "on. EPFClassifier needs a class for every pixel: turn off rejection."
            )
        codes = np.searchsorted(self.classes_, labels)
        return np.column_stack([codes, np.ones(len(codes))])


class BTCWLSClassifier(_MapSmoothingClassifier):
    """Smooth the residual maps of :class:`BTC` by weighted least squares.

    The method of Toksöz and Ulusoy (2016). A class's map ``f`` holds its residual
    where it won, and elsewhere 1, the residual of no atoms. The smoothed map
    minimises ``Σ (u − f)² + lam Σ (Δu)² / (|Δg|^exponent + 1e-4)`` over adjacent valid
    pixels, with ``g`` the guide of :class:`EPFClassifier`. A class scores ``1 − u``.

    An image over 256 pixels across is solved on a fixed grid of overlapping tiles,
    which keeps time and memory linear. It needs ``Pixels``.

    Parameters
    ----------
    n_atoms : int, optional
        See :class:`BTC`. By default a third of the bands or a quarter of the training
        rows, whichever is less, and at most 64.
    alpha : float, default=1e-8
        BTC's ridge. With many atoms and almost no ridge BTC errs more often, but at
        random rather than field by field, and smoothing removes such errors.
    lam : float, default=0.4
        Larger values smooth further.
    exponent : float, default=0.9
        Larger values favour the guide's flat areas more over its edges.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    estimator_ : BTC
        The fitted pixelwise classifier.

    Examples
    --------
    >>> from skhsi.datasets import make_field_scene
    >>> data = make_field_scene(random_state=0)
    >>> X, y = data.scene.labelled(data.labels)
    >>> wls = BTCWLSClassifier().fit(X[::37], y[::37])
    >>> wls.score(X, y) > wls.estimator_.score(X, y)
    True
    """

    def __init__(
        self,
        n_atoms: int | None = None,
        alpha: float = 1e-8,
        *,
        lam: float = 0.4,
        exponent: float = 0.9,
    ) -> None:
        self.n_atoms = n_atoms
        self.alpha = alpha
        self.lam = lam
        self.exponent = exponent

    def fit(self, X: Any, y: Any) -> Self:
        """Keep the rows as atoms, and learn the guide from their scene."""
        lam = check_number(self.lam, "lam")
        exponent = check_number(self.exponent, "exponent")
        smooth = partial(weighted_least_squares, lam=lam, exponent=exponent)
        reach = ceil(WLS_MARGIN * sqrt(lam))
        n_rows, n_bands = require_pixels(self, X).shape
        default = max(min(n_bands // 3, n_rows // 4, MAX_DEFAULT_ATOMS), 1)
        btc = BTC(default if self.n_atoms is None else self.n_atoms, self.alpha)
        return self._fit(btc, X, y, smooth, reach)

    def _votes(self, pixels: Pixels) -> Array:
        residuals_of = self.estimator_._residual_function()

        def vote(block: Array) -> Array:
            residuals = residuals_of(block)
            strengths = np.maximum(1 - residuals.min(axis=1), LEAST_VOTE)
            return np.column_stack([residuals.argmin(axis=1), strengths])

        return map_rows(vote, pixels)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags = get_tags(BTC()).classifier_tags
        return tags
