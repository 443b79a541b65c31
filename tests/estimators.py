"""Every public estimator, found automatically, and how to set each one up."""

import inspect

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.decomposition import PCA

from skhsi import classification, detection, preprocessing, regression, unmixing
from skhsi.base import check_spectra


class AbsorptionFeatures(preprocessing.AbsorptionFeatures):
    """Spreads bands over the range if they have no wavelengths, as many tests' lack."""

    def fit(self, X, y=None):
        given = self.wavelengths
        check_spectra(self, X, reset=True)
        if given is None and self.wavelengths_ is None:
            self.wavelengths = np.linspace(400, 2500, self.n_features_in_)
        try:
            return super().fit(X, y)
        finally:
            self.wavelengths = given


ESTIMATORS = [
    AbsorptionFeatures if member is preprocessing.AbsorptionFeatures else member
    for package in (preprocessing, unmixing, classification, detection, regression)
    for _, member in inspect.getmembers(package, inspect.isclass)
    if issubclass(member, BaseEstimator)
]


def with_neighbour(image, mask):
    return image + np.pad(image, [(1, 0), (0, 0), (0, 0)])[:-1]


SETTINGS = {
    "AbsorptionFeatures": {"ranges": [(400, 2500)]},
    "SceneTransformer": {"estimator": PCA(1)},
    "ImageFilter": {"func": with_neighbour, "reach": 1},
    "SceneUnion": {
        "transformer_list": [("a", preprocessing.SPCA(2)), ("b", preprocessing.SPCA(3))]
    },
}


def parameters(cls):
    return inspect.signature(cls).parameters


def build(cls, endmembers=None, **settings):
    """Make a seeded estimator, with those of the settings that it takes."""
    settings = {
        "endmembers": endmembers,
        "library": endmembers,
        "targets": endmembers,
        "random_state": 0,
        **SETTINGS.get(cls.__name__, {}),
        **settings,
    }
    return cls(**{k: v for k, v in settings.items() if k in parameters(cls)})


def is_spatial(cls):
    """Whether it refuses a plain array and asks for a scene."""
    X = np.random.default_rng(0).uniform(size=(12, 4))
    try:
        build(cls, X[:2]).fit(X, np.arange(12) % 2)
    except ValueError as error:
        if "Scene(cube).pixels()" in str(error):
            return True
        raise
    return False
