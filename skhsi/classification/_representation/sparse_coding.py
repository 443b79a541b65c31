"""Classifiers that code a pixel, or its window, by a few training spectra."""

from collections.abc import Callable
from math import isqrt
from typing import Any, Self

import numpy as np
from sklearn.utils import Tags, check_scalar

from skhsi.base import (
    Rows,
    check_count,
    check_labels,
    check_number,
    check_pixels,
    check_spectra,
    map_rows,
)
from skhsi.classification._base import ScoringClassifier, Summary, blind_to_length
from skhsi.classification._representation.correlation import ClassCorrelation
from skhsi.classification._representation.pursuit import Pursuit
from skhsi.classification._representation.thresholding import unit_atoms
from skhsi.scene import Pixels, Scene, Tiling, Window, flat_indices, map_tiles
from skhsi.utils.arrays import Array, unit_rows

# How many products of pixels and atoms are held at a time.
BLOCK_PRODUCTS = 2**19
TILE_PRODUCTS = 2**21
# One minus a correlation, or a squared residual, is rounding error below this.
ROUNDING = 1e-6


class OMPClassifier(ScoringClassifier):
    """Classify a pixel by its sparse code, found by orthogonal matching pursuit.

    Training spectra, the atoms, and the pixel ``y`` are scaled to length one. Atoms
    join the support ``D`` one by one, and the code ``x`` minimises ``|y − Dx|``.
    A class's score is ``−|y − D_c x_c|``, from its own atoms alone (Chen, Nasrabadi
    and Tran, 2011).

    Parameters
    ----------
    n_atoms : int, default=6
        The size of the support. It is capped at the number of training rows, and
        at half the bands, beyond which a sparse code is no longer unique.
    order_recursive : bool, default=True
        Add the atom that lowers the residual most. False adds the one that
        correlates best with it, as the textbook and scikit-learn do. Spectra are
        so alike that this favours atoms of unrelated classes.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    n_atoms_ : int
        The size in use.

    See Also
    --------
    SOMPClassifier : Codes the pixel's whole window.
    BTC : Chooses its atoms all at once.

    References
    ----------
    Chen, Nasrabadi and Tran, "Hyperspectral image classification using dictionary-based
    sparse representation", IEEE Transactions on Geoscience and Remote Sensing 49, 2011.

    Examples
    --------
    >>> omp = OMPClassifier().fit([[1, 0, 0], [0, 1, 1]], ["soil", "grass"])
    >>> omp.predict([[9, 1, 0], [0, 2, 3]]).tolist()
    ['soil', 'grass']
    """

    depends_on_units = False

    def __init__(self, n_atoms: int = 6, *, order_recursive: bool = True) -> None:
        self.n_atoms = n_atoms
        self.order_recursive = order_recursive

    def fit(self, X: Any, y: Any) -> Self:
        """Keep the training rows as atoms."""
        check_scalar(self.order_recursive, "order_recursive", (bool, np.bool_))
        _keep_atoms(self, check_spectra(self, X, reset=True), y)
        return self

    def _summarise_scores(self, X: Any, summary: Summary) -> Array:
        rows = check_spectra(self, X, reset=False)
        recursive = bool(self.order_recursive)
        pursuit = Pursuit(self._atoms, self._codes, self.n_atoms_, recursive, len(rows))

        def code(block: Array) -> Array:
            alone = np.arange(len(block)).reshape(-1, 1)
            residuals = pursuit.class_residuals(unit_atoms(block), alone)
            return summary(-residuals.astype(rows.dtype))

        size = np.clip(BLOCK_PRODUCTS // len(self._atoms), 32, 1024)
        return map_rows(code, rows, int(size))

    def __sklearn_tags__(self) -> Tags:
        return blind_to_length(super().__sklearn_tags__())


class SOMPClassifier(ScoringClassifier):
    """Classify a pixel by one sparse code for its whole window: simultaneous OMP.

    The valid pixels ``Y`` of the window and the atoms are scaled to length one. Each
    step adds the atom that correlates best with any pixel's residual (the ∞-norm
    rule), and ties go to the pixel nearest the centre. A class's score is
    ``−|Y − D_c X_c| / |Y|``, in Frobenius norms (Chen, Nasrabadi and Tran, 2011).

    A training pixel inside the window matches itself and is picked first. Under a
    random split that accounts for most of the accuracy: compare with
    :class:`NearestPixelClassifier`. It needs ``Pixels``.

    Parameters
    ----------
    n_atoms : int, default=2
        The size of the support, capped as in :class:`OMPClassifier`.
    window_size : int, default=7
        The window's side in pixels, an odd number. Larger ones blur borders.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    n_atoms_ : int
        The size in use.

    See Also
    --------
    OMPClassifier : Codes the pixel alone.
    CCJSRClassifier : Adds the centre's own correlations.

    References
    ----------
    Chen, Nasrabadi and Tran, "Hyperspectral image classification using dictionary-based
    sparse representation", IEEE Transactions on Geoscience and Remote Sensing 49, 2011.

    Examples
    --------
    >>> from skhsi.datasets import make_field_scene
    >>> data = make_field_scene(random_state=0)
    >>> X, y = data.scene.labelled(data.labels)
    >>> SOMPClassifier().fit(X[::11], y[::11]).score(X, y) > 0.9
    True
    """

    depends_on_units = False

    def __init__(self, n_atoms: int = 2, *, window_size: int = 7) -> None:
        self.n_atoms = n_atoms
        self.window_size = window_size

    def fit(self, X: Any, y: Any) -> Self:
        """Keep the training rows as atoms."""
        _keep_atoms(self, check_pixels(self, X, reset=True), y)
        return self

    def _summarise_scores(self, X: Any, summary: Summary) -> Array:
        pixels = check_pixels(self, X, reset=False)
        pursuit = Pursuit(self._atoms, self._codes, self.n_atoms_, False, len(pixels))
        return _code_windows(self, pixels, pursuit.class_residuals, summary)

    def __sklearn_tags__(self) -> Tags:
        return blind_to_length(super().__sklearn_tags__())


class CCJSRClassifier(ScoringClassifier):
    """Fuse a window's sparse code with its centre's correlations.

    The correlation coefficient and joint sparse representation classifier of Tu et
    al. (2018). A class costs ``r + lam · d``. Here ``r`` is its residual in
    :class:`SOMPClassifier`, and ``d`` is one minus the mean of the pixel's
    ``n_neighbors`` best Pearson correlations with the class's training spectra.

    The authors' code divides ``r`` by its norm over all the test pixels, so that a
    label depends on the batch. Here ``r`` and ``d`` are each divided by their norm
    over the classes. Their 6 × 6 window, which has no centre, becomes 7 × 7.

    Parameters
    ----------
    n_atoms : int, default=2
    window_size : int, default=7
        See :class:`SOMPClassifier`.
    lam : float, default=0.6
        Larger values trust the pixel's own spectrum more, and its window less.
    n_neighbors : int, default=4
        The number of correlations averaged, or all of a smaller class.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    n_atoms_ : int
        The size of the support in use.

    See Also
    --------
    SOMPClassifier : The window's code alone.

    References
    ----------
    Tu et al., "Hyperspectral image classification via fusing correlation coefficient
    and joint sparse representation", IEEE Geoscience and Remote Sensing Letters 15,
    2018.

    Examples
    --------
    >>> from skhsi.datasets import make_field_scene
    >>> data = make_field_scene(random_state=0)
    >>> X, y = data.scene.labelled(data.labels)
    >>> CCJSRClassifier().fit(X[::11], y[::11]).score(X, y) > 0.9
    True
    """

    depends_on_units = False

    def __init__(
        self,
        n_atoms: int = 2,
        *,
        window_size: int = 7,
        lam: float = 0.6,
        n_neighbors: int = 4,
    ) -> None:
        self.n_atoms = n_atoms
        self.window_size = window_size
        self.lam = lam
        self.n_neighbors = n_neighbors

    def fit(self, X: Any, y: Any) -> Self:
        """Keep the training rows as atoms."""
        check_number(self.lam, "lam")
        check_count(self.n_neighbors, "n_neighbors")
        _keep_atoms(self, check_pixels(self, X, reset=True), y)
        return self

    def _summarise_scores(self, X: Any, summary: Summary) -> Array:
        pixels = check_pixels(self, X, reset=False)
        pursuit = Pursuit(self._atoms, self._codes, self.n_atoms_, False, len(pixels))
        correlations = ClassCorrelation(self._atoms, self._codes, self.n_neighbors)

        def costs(spectra: Array, windows: Array) -> Array:
            distances = np.maximum(1 - correlations(spectra[windows[:, 0]]), ROUNDING)
            joint = np.maximum(pursuit.class_residuals(spectra, windows), ROUNDING)
            return unit_rows(joint) + self.lam * unit_rows(distances)

        return _code_windows(self, pixels, costs, summary)

    def __sklearn_tags__(self) -> Tags:
        return blind_to_length(super().__sklearn_tags__())


def _keep_atoms(model: Any, rows: Rows, y: Any) -> None:
    n_atoms = check_count(model.n_atoms, "n_atoms")
    if check_count(getattr(model, "window_size", 1), "window_size") % 2 == 0:
        raise ValueError(f"window_size must be odd; got {model.window_size}.")
    model.classes_, model._codes = check_labels(model, rows, y)
    model._atoms = unit_atoms(np.asarray(rows))
    model.n_atoms_ = min(n_atoms, len(rows), max(rows.shape[1] // 2, 1))


def _code_windows(
    model: Any, pixels: Pixels, costs: Callable[[Array, Array], Array], summary: Summary
) -> Array:
    scene = pixels.scene
    radius = min(model.window_size // 2, max(scene.shape[:2]) - 1)
    side = np.clip(isqrt(TILE_PRODUCTS // len(model._atoms)) - 2 * radius, 12, 48)
    tiling = Tiling.even(scene.source.images, int(side))

    def code(tile: Window, index: Array) -> Array:
        spectra, windows = _read_windows(
            scene, tiling.padded(tile, radius), index, radius
        )
        return summary(-costs(spectra, windows).astype(pixels.dtype))

    return map_tiles(code, pixels, tiling)


def _read_windows(
    scene: Scene, region: Window, index: Array, radius: int
) -> tuple[Array, Array]:
    """Return unit spectra, and for each centre its window's rows among them.

    A window runs outward from its centre. Missing pixels are a last row of zeros.
    """
    rows, cols = region
    coords = np.column_stack(np.divmod(index, scene.shape[1]))
    valid = np.pad(scene.source.valid(*region), radius)
    steps = np.indices((2 * radius + 1,) * 2).reshape(2, -1) - radius
    down, across = steps[:, np.argsort(np.square(steps).sum(axis=0), kind="stable")]
    centres = np.ravel_multi_index(
        (coords - (rows.start, cols.start) + radius).T, valid.shape
    )
    places = centres[:, None] + (down * valid.shape[1] + across)
    needed = np.zeros_like(valid)
    needed.ravel()[places] = True
    needed &= valid
    inside = needed[radius : len(valid) - radius, radius : valid.shape[1] - radius]
    spectra = unit_atoms(
        np.asarray(Pixels(scene, flat_indices(region, inside, scene.shape[1])))
    )
    numbers = np.where(needed.ravel(), np.cumsum(needed) - 1, len(spectra))
    return np.pad(spectra, ((0, 1), (0, 0))), numbers[places]
