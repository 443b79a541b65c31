"""Checking that an estimator keeps the conventions of skhsi."""

import copy
import io
import pickle
import warnings
from collections.abc import Callable
from contextlib import suppress
from types import FunctionType
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from skhsi.base import Preprocessor, UnitsError, is_spatial
from skhsi.datasets import make_mixed_scene
from skhsi.library import SpectralLibrary
from skhsi.scene import Pixels, Scene
from skhsi.utils.arrays import Array

__all__ = ["check_rules"]

SHAPE, N_BANDS = (18, 21), 24


def check_rules(estimator: BaseEstimator) -> None:
    """Test an estimator against the conventions, on small simulated scenes.

    It is cloned, and any ``random_state`` of None is seeded. Any ``endmembers``,
    ``targets`` or ``library`` is replaced by the scenes' three materials, on their 24
    bands, any ``wavelengths`` by theirs, from 400 to 2,500 nm, and any ``white`` by
    what a reflectance of one is in them.

    Parameters
    ----------
    estimator : estimator
        A preprocessor, unmixer, classifier or detector, with the settings to be tested.

    Raises
    ------
    AssertionError
        It lists each rule that is broken.

    See Also
    --------
    sklearn.utils.estimator_checks.check_estimator : scikit-learn's own conventions.

    Examples
    --------
    >>> from skhsi.preprocessing import SPP
    >>> check_rules(SPP())
    """
    trial, broken = _Trial(estimator), []
    for rule in _RULES:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)
                rule(trial)
        except Exception as error:
            cause = " ".join(f"{type(error).__name__}: {error}".split())
            broken.append(f"- {rule.__doc__} ({cause[:300]})")
    if broken:
        raise AssertionError("\n".join([f"{estimator!r} breaks these rules:", *broken]))


class _Trial:
    """An estimator, and the scene to try it on."""

    def __init__(self, estimator: BaseEstimator) -> None:
        self.estimator = estimator
        data = make_mixed_scene(
            3, shape=SHAPE, n_bands=N_BANDS, snr=35, max_abundance=1, random_state=0
        )
        self.cube, self.wavelengths = np.array(data.scene.cube), data.scene.wavelengths
        self.endmembers = data.endmembers
        self.labels = data.abundances.argmax(axis=2) + 1

    def scene(self, cube: Array | None = None, **options: Any) -> Scene:
        options = {"wavelengths": self.wavelengths, **options}
        return Scene(self.cube if cube is None else cube, **options)

    def model(self, unit: float = 1.0, bands: Any = slice(None)) -> Any:
        model, known = clone(self.estimator), unit * self.endmembers[:, bands]
        given = {
            "endmembers": known,
            "targets": known,
            "white": unit,
            "wavelengths": self.wavelengths[bands],
            "library": SpectralLibrary(known, classes=[*"abc"]),
        }
        for name, value in model.get_params().items():
            kind = name.rpartition("__")[2]
            if kind == "targets" and value is None:  # It looks for anomalies.
                continue
            if kind in given or (kind == "random_state" and value is None):
                model.set_params(**{name: given.get(kind, 0)})
        return model

    def fit(self, scene: Scene, unit: float = 1.0) -> Any:
        labels = np.zeros(scene.shape[:2], int)
        labels[: SHAPE[0], : SHAPE[1]] = self.labels
        X, y = scene.labelled(labels)
        return self.model(unit, scene.band_indices).fit(X[::3], y[::3])

    def run(self, scene: Scene, unit: float = 1.0) -> Array:
        return _output(self.fit(scene, unit), scene.pixels())


def _output(model: Any, X: Any) -> Array:
    method = getattr(model, "transform", None) or getattr(model, "predict", None)
    return np.asarray(method(X)) if method else np.zeros(len(X))


def _assert_same(found: Array, expected: Array, tolerance: float = 1e-7) -> None:
    margin = tolerance * np.abs(np.nan_to_num(expected)).max()
    np.testing.assert_allclose(found, expected, rtol=0, atol=margin)


def _assert_refused(what: str, call: Callable[..., Any], *arguments: Any) -> str:
    try:
        call(*arguments)
    except (TypeError, ValueError) as error:
        return str(error)
    raise AssertionError(f"It accepted {what}.")


def _input_kinds(trial: _Trial) -> None:
    """An image is refused with the fix, and a plain array only by a spatial step."""
    scene, y = trial.scene(), trial.labels.ravel()
    model = trial.fit(scene)
    refused = {"a 3-D array": trial.cube, "a bare Scene": scene}
    if is_spatial(model):
        refused["a plain array"] = np.array(scene.pixels())
    else:
        _assert_same(
            _output(model, np.array(scene.pixels())), _output(model, scene.pixels())
        )
    for what, X in refused.items():
        if ".pixels()" not in _assert_refused(what, trial.model().fit, X, y):
            raise AssertionError(f"Its refusal of {what} does not name .pixels().")


def _output_kind(trial: _Trial) -> None:
    """A preprocessor gives Pixels, whatever set_output says, and others arrays."""
    X, y = trial.scene().labelled(trial.labels)
    model = trial.model().fit(X, y)
    is_final = hasattr(model, "predict") or hasattr(model, "endmembers_")
    if is_final or not hasattr(model, "transform"):
        methods = [getattr(model, name, None) for name in ("predict", "transform")]
        if not all(isinstance(method(X), np.ndarray) for method in methods if method):
            raise AssertionError("It did not return an array.")
        return
    with config_context(transform_output="pandas"):
        for result in model.transform(X), model.fit_transform(X, y):
            if not isinstance(result, Pixels):
                raise AssertionError(f"It returned a {type(result).__name__}.")
            np.testing.assert_array_equal(result.coords, X.coords)


def _other_scenes(trial: _Trial) -> None:
    """A fitted model holds no scene, and a copy of it serves another."""
    tall = trial.scene(np.tile(trial.cube, (30, 1, 1)))
    model = trial.fit(tall)

    class SceneFinder(pickle.Pickler):
        def reducer_override(self, obj: Any) -> Any:
            is_large = isinstance(obj, np.ndarray) and obj.size >= tall.cube.size
            if isinstance(obj, Scene) or is_large:
                raise AssertionError("It holds its training scene.")
            # Code holds no scene, and that of a notebook may not pickle.
            is_code = isinstance(obj, type | FunctionType) and obj is not tuple
            return (tuple, ()) if is_code else NotImplemented

    SceneFinder(io.BytesIO()).dump(model)
    other = trial.scene().pixels()
    _assert_same(_output(copy.deepcopy(model), other), _output(model, other))


def _other_bands(trial: _Trial) -> None:
    """Other bands are refused: by wavelength, or else by their place in the cube."""
    cubes = (np.where(np.arange(N_BANDS) == b, np.nan, trial.cube) for b in (2, 20))
    first, second = (trial.scene(cube, wavelengths=None) for cube in cubes)
    model = trial.fit(trial.scene())
    if hasattr(model, "predict") or hasattr(model, "transform"):
        shifted = trial.scene(wavelengths=trial.wavelengths + 5).pixels()
        _assert_refused("wavelengths 5 nm off", _output, model, shifted)
        _assert_refused("another dead band", _output, trial.fit(first), second.pixels())


def _other_units(trial: _Trial) -> None:
    """A scene in other units is refused, unless the answer does not depend on them."""
    model = trial.fit(trial.scene())
    with suppress(UnitsError):
        found = _output(model, trial.scene(1e4 * trial.cube).pixels())
        _assert_same_answer(model, found, _output(model, trial.scene().pixels()))


def _common_units(trial: _Trial) -> None:
    """Multiplying all spectra by one number changes no label and no abundance."""
    expected = trial.run(trial.scene())
    for unit in 1.01, 255, 1e4:
        found = trial.run(trial.scene(unit * trial.cube), unit)
        _assert_same_answer(trial.estimator, found, expected)


def _assert_same_answer(model: Any, found: Array, expected: Array) -> None:
    if not isinstance(model, Preprocessor):  # Features may follow the unit in any way.
        _assert_same(found, expected, 1e-5)


def _batches_and_threads(trial: _Trial) -> None:
    """A pixel's result depends on neither the other rows nor the thread count."""
    cube = np.random.default_rng(0).normal(np.tile(trial.cube, (4, 4, 1)), 1e-3)
    results = []
    for n_threads in 1, 2:
        pixels = trial.scene(cube).pixels()
        with threadpool_limits(n_threads):
            model = trial.fit(pixels.scene)
            results.append(_output(model, pixels))
    _assert_same(results[0], results[1])
    for rows in [4000], slice(None, None, -37):
        _assert_same(_output(model, pixels[rows]), results[1][rows])


def _types(trial: _Trial) -> None:
    """float32 stays float32, and inputs are not modified."""
    scene = trial.scene(trial.cube.astype(np.float32))
    model = trial.fit(scene)
    result = _output(model, scene.pixels())
    if hasattr(model, "transform") and result.dtype == np.float64:
        raise AssertionError("It returned float64.")
    if not is_spatial(model):
        rows = np.array(scene.pixels())
        _output(trial.model().fit(rows, trial.labels.ravel()), rows)
        np.testing.assert_array_equal(rows, scene.pixels())


def _masked_values(trial: _Trial) -> None:
    """Masked values are never read."""
    mask = np.random.default_rng(0).uniform(size=SHAPE) > 0.2
    first, second = (
        trial.run(trial.scene(np.where(mask[..., None], trial.cube, junk), mask=mask))
        for junk in (np.nan, 1e9)
    )
    np.testing.assert_array_equal(first, second)


_RULES = (
    _input_kinds,
    _output_kind,
    _other_scenes,
    _other_bands,
    _other_units,
    _common_units,
    _batches_and_threads,
    _types,
    _masked_values,
)
