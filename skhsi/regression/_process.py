"""A Gaussian process on one view, and what it says of rows that it did not see."""

from dataclasses import dataclass, replace

import numpy as np

from skhsi.base import map_rows
from skhsi.regression._likelihood import PRIOR_MEANS, Covariance, most_probable
from skhsi.regression._samples import N_FOLDS, Samples
from skhsi.regression._scales import Scales
from skhsi.regression._views import RECIPES, View, learn_view
from skhsi.utils.arrays import Array
from skhsi.utils.expansion import Centres, Expansion, squared_distances
from skhsi.utils.gaussian_process import (
    closest_outside,
    held_out_errors,
    invert,
    normal_equations,
    solve_normal_equations,
)

# These bound the cubic costs: of learning the covariance, and of the final solve.
MAX_LIKELIHOOD_ROWS = 384
MAX_CENTRES = 1024
# The search for a covariance starts on this many, where its steps are cheap.
ROUGH_ROWS = 128
# Normal equations lose this share of their trace to rounding.
ROUNDING = 1e-14
# float32 is used if it moves some trial estimates by less than this share of the error.
MAX_ROUNDING, N_TRIALS = 0.03, 128


@dataclass(frozen=True)
class ViewPrediction:
    """Estimates on both scales, ``(2, n)``, and squared distances to the samples."""

    values: Array
    distances: Array


@dataclass(frozen=True)
class Process:
    """A plane plus a sum of kernels.

    The view gives the plane's two targets, and then the points that the kernel reads.
    """

    view: View
    expansion: Expansion
    intercepts: Array
    scales: Scales
    needs_float64: bool = False

    def __call__(self, spectra: Array) -> ViewPrediction:
        outputs = self.view(spectra, np.float64 if self.needs_float64 else None)
        targets, closest = self.expansion(outputs[None, :, 2:])
        values = self.scales.values(targets + outputs[:, :2] + self.intercepts)
        return ViewPrediction(values, squared_distances(closest))


def fit_process(
    name: str, samples: Samples, spectra: Array
) -> tuple[Process, ViewPrediction]:
    """Fit a view, and predict some ``spectra`` with their regions held out.

    They are those of the first samples, and become the kernel's centres.
    """
    view, variances = learn_view(RECIPES[name], spectra)
    scales = Scales.of(samples.values[: samples.n_plots])
    scores, targets = view(spectra), scales.targets(samples.values)
    one_per_plot = slice(min(samples.n_plots, MAX_LIKELIHOOD_ROWS))
    covariance = _learn_covariance(
        scores[one_per_plot], variances, samples[one_per_plot], scales
    )
    centres, gram = covariance.centres(scores)
    if len(centres) == len(samples):
        folds = samples.regions
        solution, held_out = _solve_exactly(covariance, scores, gram, targets, samples)
    else:
        folds = samples.regions % N_FOLDS
        scores = map_rows(lambda rows: view(rows, np.float64), samples.spectra)
        solution, held_out = _solve_on_centres(
            covariance, scores, centres, targets, samples.precisions, folds
        )
    coefficients, slopes, intercepts = np.split(solution, [len(centres), -1])
    axes = np.hstack([view.axes @ slopes, covariance.points(view.axes)])
    expansion = Expansion(centres, coefficients)
    process = Process(view.with_axes(axes), expansion, intercepts, scales)
    values = scales.values(held_out)
    error = np.std(values - samples.values[: len(centres)], axis=1).min()
    if _rounding(process, spectra[:N_TRIALS]) > MAX_ROUNDING * error:
        process = replace(process, needs_float64=True)
    closest = closest_outside(gram, folds[: len(centres)])
    return process, ViewPrediction(values, squared_distances(closest))


def _rounding(process: Process, spectra: Array) -> float:
    """Return float32's RMS effect, which is large if the values have little noise."""
    single, double = (process(spectra.astype(kind)).values for kind in ("f4", "f8"))
    return float(np.sqrt(np.mean((single - double) ** 2)))


def _learn_covariance(
    scores: Array, variances: Array, samples: Samples, scales: Scales
) -> Covariance:
    """Learn from the values, and again from their roots if those predict better.

    Rows of one plot would seem to agree without noise, so the samples have one of each.
    """
    targets = scales.targets(samples.values)
    start = Covariance(PRIOR_MEANS, np.log(variances))
    if len(scores) > 2 * ROUGH_ROWS:
        start = most_probable(start, scores[:ROUGH_ROWS], targets[:ROUGH_ROWS, 0])
    covariance = most_probable(start, scores, targets[:, 0])
    inverse, _ = invert(covariance.matrix(scores, covariance.centres(scores)[1]))
    errors = held_out_errors(inverse, inverse @ targets, np.arange(len(scores)))
    plain, root = np.var(scales.values(targets - errors) - samples.values, axis=1)
    if root < plain:
        return most_probable(covariance, scores, targets[:, 1])
    return covariance


def _solve_exactly(
    covariance: Covariance, scores: Array, gram: Array, targets: Array, samples: Samples
) -> tuple[Array, Array]:
    """Return the factors of the kernels, the scores and 1, and held-out targets."""
    inverse, _ = invert(covariance.matrix(scores, gram, samples.precisions))
    dual = inverse @ targets
    slopes = (scores * covariance.slope_variances).T @ dual
    solution = np.vstack([covariance.amplitude * dual, slopes, dual.sum(axis=0)])
    return solution, targets - held_out_errors(inverse, dual, samples.regions)


def _solve_on_centres(
    covariance: Covariance,
    scores: Array,
    centres: Centres,
    targets: Array,
    weights: Array,
    folds: Array,
) -> tuple[Array, Array]:
    """The same by least squares, in linear time. Only the centres are held out."""

    def design(rows: Array) -> Array:
        kernels = centres.kernel(covariance.points(scores[rows])[None])
        return np.column_stack([kernels, scores[rows], np.ones(len(rows))])

    def equations(rows: Array) -> Array:
        return normal_equations(lambda s: design(rows[s]), targets[rows], weights[rows])

    count = len(centres)
    at_centres = design(np.arange(count))
    penalty = np.diag(np.r_[np.zeros(count), 1 / covariance.slope_variances, 1])
    penalty[:count, :count] = at_centres[:, :count] / covariance.amplitude
    parts = {f: equations(np.flatnonzero(folds == f)) for f in np.unique(folds)}
    total = np.asarray(sum(parts.values()))
    penalty *= covariance.noise
    penalty.flat[:: len(penalty) + 1] += ROUNDING * np.trace(total)
    held_out = np.empty((count, targets.shape[1]))
    for fold, part in parts.items():
        rows = folds[:count] == fold
        held_out[rows] = at_centres[rows] @ solve_normal_equations(
            total - part, penalty
        )
    return solve_normal_equations(total, penalty), held_out
