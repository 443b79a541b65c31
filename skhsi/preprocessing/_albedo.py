"""Single-scattering albedo."""

from collections.abc import Callable
from typing import Any, Self

from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted

from skhsi.base import Preprocessor, check_spectra, typical_spectra
from skhsi.utils.albedo import Hapke
from skhsi.utils.arrays import Array


class SingleScatteringAlbedo(Preprocessor):
    """Turns reflectance into the albedo in which powders mix linearly.

    For grains that scatter light equally in all directions, the reflectance relative
    to a white panel is ``r = w / ((1 + 2 μ₀ γ)(1 + 2 μ γ))``, with ``γ = sqrt(1 − w)``
    and μ₀ and μ the cosines of incidence and emergence. This step solves it for w.
    A reflectance over one gives 1, and a negative one stays negative.

    After it, any linear unmixer or counter suits intimate mixtures, and gives shares
    of the grains' cross-section. The opposition effect is left out, so the light and
    the sensor should be at least some 15° apart.

    Parameters
    ----------
    incidence, emergence : float, default=30 and 0
        The angles of the light and of the sensor from the surface's normal, in degrees.
    white : float, default=1
        The value of a white panel, such as 100 or 10,000. The model needs true
        reflectance, so data that evidently have another are refused.

    See Also
    --------
    skhsi.unmixing.NonlinearUnmixer : Converts known endmembers too, and gives masses.

    References
    ----------
    Hapke, "Bidirectional reflectance spectroscopy: 1. Theory", Journal of Geophysical
    Research 86, 1981.

    Examples
    --------
    >>> SingleScatteringAlbedo().fit_transform([[0.0, 0.1, 0.5, 1.0]]).round(2)
    array([[0.  , 0.52, 0.96, 1.  ]])
    """

    def __init__(
        self, incidence: float = 30, emergence: float = 0, *, white: float = 1
    ) -> None:
        self.incidence = incidence
        self.emergence = emergence
        self.white = white

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check that ``X`` is reflectance. Nothing is learned from it."""
        hapke = Hapke(self.incidence, self.emergence, self.white)
        hapke.check_scale(typical_spectra(check_spectra(self, X, reset=True)))
        self._hapke = hapke
        return self

    def pixel_function(self) -> Callable[[Array], Array]:
        """Return the map from reflectance to albedo."""
        return self._hapke.albedo

    def inverse_transform(self, X: Any) -> Array:
        """Return the reflectance of albedos, such as the endmembers found among them.

        Parameters
        ----------
        X : Pixels or array-like of shape (n_spectra, n_bands)

        Returns
        -------
        ndarray of shape (n_spectra, n_bands)
        """
        check_is_fitted(self)
        albedo = check_array(X, dtype=["f8", "f4"])
        return self._hapke.reflectance(albedo).astype(albedo.dtype, copy=False)
