"""One typical job for each public estimator, and what to compare it with."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.ndimage import uniform_filter
from scipy.spatial import KDTree
from sklearn.base import BaseEstimator, is_classifier, is_regressor
from sklearn.decomposition import PCA

from skhsi import Scene, classification, detection, preprocessing, regression, unmixing
from skhsi.datasets import make_field_scene, make_mixed_scene
from skhsi.library import SpectralLibrary

ESTIMATORS = {
    name: member
    for package in (preprocessing, unmixing, classification, detection, regression)
    for name, member in inspect.getmembers(package, inspect.isclass)
    if issubclass(member, BaseEstimator)
}
N_ENDMEMBERS = 5
N_TRAINING = 1000
# DTRF triples its input, and in practice follows SPCA.
N_BANDS_USED = {"DTRF": 40}


@dataclass(eq=False)
class Data:
    cube: np.ndarray
    wavelengths: np.ndarray
    labels: np.ndarray
    library: SpectralLibrary | None

    @property
    def table(self) -> np.ndarray:
        return self.cube.reshape(-1, self.cube.shape[2])

    @property
    def training(self) -> np.ndarray:
        labelled = np.flatnonzero(self.labels)
        return np.sort(np.random.default_rng(0).permutation(labelled)[:N_TRAINING])


@cache
def _simulate(for_unmixing: bool, shape: tuple[int, int, int], dtype: str) -> Data:
    options = {
        "shape": shape[:2],
        "n_bands": shape[2],
        "dtype": dtype,
        "random_state": 0,
    }
    if for_unmixing:
        made = make_mixed_scene(N_ENDMEMBERS, max_abundance=1, **options)
        labels = made.abundances.argmax(axis=2) + 1
        # Four variants of each material, for the estimators that choose among spectra.
        ripples = 1 + 0.05 * np.sin(np.outer(range(4), np.linspace(0, 6, shape[2])))
        spectra = (ripples[:, None] * made.endmembers).reshape(-1, shape[2])
        library = SpectralLibrary(
            spectra, classes=list("abcde") * 4, wavelengths=made.scene.wavelengths
        )
    else:
        made = make_field_scene(**options)
        labels, library = made.labels, None
    cube = np.array(made.scene.cube)
    cube.flags.writeable = False  # So that a Scene need not copy it.
    return Data(cube, made.scene.wavelengths, labels, library)


def data_for(name: str, shape: tuple[int, int, int], dtype: str) -> Data:
    """Return the simulated scene on which an estimator is timed."""
    shape = (*shape[:2], N_BANDS_USED.get(name, shape[2]))
    return _simulate(hasattr(unmixing, name), shape, dtype)


def run(name: str, data: Data) -> np.ndarray:
    """Fit an estimator and apply it to every pixel, with nothing cached."""
    cls = ESTIMATORS[name]
    is_plain = name in ("LinearUnmixer", "NonlinearUnmixer")
    library = data.library[:N_ENDMEMBERS] if is_plain else data.library
    settings = {"n_endmembers": N_ENDMEMBERS, "endmembers": library, "random_state": 0}
    settings["library"] = library
    settings["targets"] = None if name == "AutoDetector" else data.cube[0, 0]
    if name == "SceneTransformer":
        settings["estimator"] = PCA(20)
    settings |= {"func": box_mean, "reach": 2, "ranges": [(2100, 2400)]}
    settings["transformer_list"] = [
        ("a", preprocessing.SPCA()),
        ("b", preprocessing.PCAFusion()),
    ]
    takes = inspect.signature(cls).parameters
    model = cls(**{key: value for key, value in settings.items() if key in takes})
    pixels = Scene(data.cube, wavelengths=data.wavelengths).pixels()
    if is_classifier(model):
        rows = data.training
        return model.fit(pixels[rows], data.labels.ravel()[rows]).predict(pixels)
    if is_regressor(model):
        rows = data.training
        ratios = data.table[rows, -1] / data.table[rows].mean(axis=1)
        return model.fit(pixels[rows], ratios).predict(pixels)
    if not hasattr(model, "transform"):
        return np.array(model.fit(pixels).n_endmembers_)
    result = model.fit_transform(pixels)
    guidance = getattr(result, "guidance", None)
    return np.asarray(result) if guidance is None else guidance


def box_mean(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    return uniform_filter(image, (5, 5, 1))


def covariance(data: Data) -> object:
    """The eigenvectors of ``np.cov``."""
    return np.linalg.eigh(np.cov(data.table, rowvar=False))


def principal_components(data: Data) -> object:
    """The same, and the product of the pixels with 20 of them."""
    return data.table @ covariance(data)[1][:, -20:].astype(data.cube.dtype)


def least_squares(data: Data) -> object:
    """``np.linalg.lstsq`` on five spectra, with no constraint."""
    endmembers = data.library.spectra[:N_ENDMEMBERS].astype(data.cube.dtype)
    return np.linalg.lstsq(endmembers.T, data.table.T, rcond=None)


def box_filter(data: Data) -> object:
    """SciPy's 5 x 5 ``uniform_filter`` on each band."""
    return uniform_filter(data.cube, (5, 5, 1))


def running_maximum(data: Data) -> object:
    """Each spectrum divided by its running maximum."""
    return data.table / np.maximum.accumulate(np.abs(data.table) + 1e-9, axis=1)


def nearest_angle(data: Data) -> object:
    """The training spectrum with the largest dot product, in blocks."""
    atoms = data.table[data.training]
    atoms = atoms / np.linalg.norm(atoms, axis=1, keepdims=True)
    blocks = np.array_split(data.table, len(data.table) // 4096 + 1)
    return [(block @ atoms.T).argmax(axis=1) for block in blocks]


def nearest_position(data: Data) -> object:
    """SciPy's ``KDTree`` on the positions."""
    positions = np.argwhere(np.ones(data.labels.shape))
    return KDTree(positions[data.training]).query(positions)


def baseline_for(name: str) -> Callable[[Data], object]:
    """Return the simplest NumPy or SciPy job of the same kind, which does far less."""
    named = {
        covariance: ("HySime", "VirtualDimensionality"),
        least_squares: (
            "LinearUnmixer",
            "SparseUnmixer",
            "MESMA",
            "FractionUnmixer",
            "NonlinearUnmixer",
        ),
        box_filter: ("SPP", "SSPP", "DTRF", "ImageFilter"),
        running_maximum: (
            "ContinuumRemoval",
            "SingleScatteringAlbedo",
            "AbsorptionFeatures",
        ),
        nearest_angle: ("AutoRegressor",),
        nearest_position: ("NearestPixelClassifier",),
    }
    default = nearest_angle if hasattr(classification, name) else principal_components
    return next((job for job, names in named.items() if name in names), default)
