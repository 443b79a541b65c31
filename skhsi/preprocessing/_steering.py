"""What SPP and SSPP share: they steer a search, and leave the values as they are."""

from typing import Any

from sklearn.base import OneToOneFeatureMixin

from skhsi.base import Preprocessor, check_spectra


class SteeringPreprocessor(OneToOneFeatureMixin, Preprocessor):
    """Base of the steps whose work is in ``Pixels.guidance``."""

    def inverse_transform(self, X: Any) -> Any:
        """Return the spectra as they are, since they never left the measured bands."""
        return check_spectra(self, X, reset=False)
