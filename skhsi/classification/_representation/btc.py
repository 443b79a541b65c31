"""The basic thresholding classifier."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.utils import Tags

from skhsi.base import check_count, check_labels, check_number, check_spectra, map_rows
from skhsi.classification._base import ScoringClassifier, Summary, blind_to_length
from skhsi.classification._representation.thresholding import Dictionary
from skhsi.utils.arrays import Array


class BTC(ScoringClassifier):
    """Classify a pixel by which class's training spectra rebuild it best.

    The basic thresholding classifier of Toksöz and Ulusoy. Training spectra, the
    atoms, and the pixel ``y`` are scaled to length one. With ``D`` the M atoms of
    largest absolute correlation with ``y``, the code is ``x = (DᵀD + αI)⁻¹ Dᵀy``.
    The class whose atoms leave the least residual ``|y - D_c x_c|`` wins, and
    ``decision_function`` gives the negated residuals.

    Parameters
    ----------
    n_atoms : int or "auto", default="auto"
        M, capped at the number of training rows. "auto" leaves out up to 512 rows in
        turn, and minimises a smooth count of the errors, over sizes from 1 to 112 that
        are below the number of features. (The authors minimise the mean ratio of the
        true class's residual to its best rival's, which picks larger, worse sizes.)
    alpha : float, default=1e-4
        The ridge α. Larger values spread the code over similar atoms.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    n_atoms_ : int
        The M in use.

    See Also
    --------
    OMPClassifier : Chooses its atoms one by one.
    BTCWLSClassifier : Smooths these residuals over the image.
    SPCADTRFClassifier : Gives it filtered features.

    References
    ----------
    Toksöz and Ulusoy, "Hyperspectral image classification via basic thresholding
    classifier", IEEE Transactions on Geoscience and Remote Sensing 54, 2016.

    Examples
    --------
    >>> btc = BTC().fit([[1, 0, 0], [0, 1, 1]], ["soil", "grass"])
    >>> btc.predict([[9, 1, 0], [0, 2, 3]]).tolist()
    ['soil', 'grass']
    """

    depends_on_units = False

    def __init__(self, n_atoms: int | str = "auto", alpha: float = 1e-4) -> None:
        self.n_atoms = n_atoms
        self.alpha = alpha

    def fit(self, X: Any, y: Any) -> Self:
        """Keep the training rows as atoms, and choose M if asked."""
        alpha = check_number(self.alpha, "alpha", closed="neither")
        rows = check_spectra(self, X, reset=True)
        self.classes_, codes = check_labels(self, rows, y)
        self._dictionary = Dictionary(np.asarray(rows), codes)
        if self.n_atoms == "auto":
            self.n_atoms_ = self._dictionary.choose_size(alpha)
        else:
            self.n_atoms_ = min(check_count(self.n_atoms, "n_atoms"), len(rows))
        return self

    def _summarise_scores(self, X: Any, summary: Summary) -> Array:
        rows = check_spectra(self, X, reset=False)
        residuals = self._residual_function()
        return map_rows(
            lambda block: summary(-residuals(block).astype(rows.dtype)), rows
        )

    def _residual_function(self) -> Callable[[Array], Array]:
        """Return the picklable map of rows to float64 ``(n_rows, n_classes)``."""
        return partial(
            self._dictionary.residuals, n_atoms=self.n_atoms_, alpha=float(self.alpha)
        )

    def __sklearn_tags__(self) -> Tags:
        return blind_to_length(super().__sklearn_tags__())
