"""Blind unmixers beside pyMCR: time, and endmember error.

The methods minimise different things, so no time means much without its error.
"""

import logging
import sys
import warnings
from functools import partial

import numpy as np
from _races import fresh, print_header, print_row, rounded, threads
from _timing import best_times
from pymcr.constraints import ConstraintNonneg, ConstraintNorm
from pymcr.mcr import McrAR
from sklearn.exceptions import ConvergenceWarning

from skhsi import datasets
from skhsi.metrics import endmember_sad
from skhsi.unmixing import GNMF, MVCNMF, VCA, AutoUnmixer

# pyMCR clips least-squares abundances by default, or else solves each pixel by NNLS.
REGRESSORS = ("OLS", "NNLS")
NO_EARLY_STOP = dict.fromkeys(["tol_increase", "tol_n_increase", "tol_n_above_min"])


def principal_axes(X, count):
    return np.linalg.eigh(X.T @ X)[1][:, -count:]


def mcr(X, start, on_iteration=lambda endmembers: None, **options):
    """Run MCR-ALS from a start, on principal axes, as skhsi's factorisers work.

    That is far faster than on the bands, and about as accurate.
    """
    axes = principal_axes(X, len(start))
    on_simplex = [ConstraintNonneg(), ConstraintNorm()]
    model = McrAR(c_constraints=on_simplex, st_constraints=[], **options)
    model.fit(
        X @ axes,
        ST=start @ axes,
        post_iter_fcn=lambda C, ST, *_: on_iteration(ST @ axes.T),
    )
    return model.ST_ @ axes.T


class Contest:
    """One scene, and the cells of its column."""

    def __init__(self, data):
        self.cube, self.count = data.scene.cube, len(data.endmembers)
        self.X = self.cube.reshape(-1, self.cube.shape[2])
        self.error = partial(endmember_sad, data.endmembers)
        self.start = self.fit(VCA(self.count, random_state=0))
        self.paths = {name: self.mcr_errors(name) for name in REGRESSORS}

    def fit(self, model):
        return model.fit(fresh(self.cube)).endmembers_

    def mcr_errors(self, regressor):
        """Return the error after each of pyMCR's 50 iterations."""
        path = []
        mcr(self.X, self.start, path.append, c_regr=regressor, **NO_EARLY_STOP)
        return np.array([self.error(endmembers) for endmembers in path])

    def cell(self, job):
        error = self.error(job())
        (seconds,) = best_times(job, repeats=3, warm_up=False)
        return f"{rounded(seconds)} s, {error:.3f}"

    def mcr_cell(self, wanted):
        """Time pyMCR to its first iteration that is as good, which no user knows."""
        best = min(errors.min() for errors in self.paths.values())
        target = max(wanted, best)
        regressor = next(
            name for name in REGRESSORS if self.paths[name].min() <= target
        )
        n_needed = int(np.argmax(self.paths[regressor] <= target)) + 1
        options = {"c_regr": regressor, "max_iter": n_needed, **NO_EARLY_STOP}
        cell = self.cell(partial(mcr, self.X, self.start, **options))
        return cell if best <= wanted else f"Never. Best: {cell}"

    def column(self):
        vca = partial(self.fit, VCA(self.count, random_state=0))
        cells = {"`VCA`, the start": self.cell(vca)}
        for factoriser in MVCNMF, GNMF:
            name = f"`{factoriser.__name__}`"
            job = partial(self.fit, factoriser(init=self.start, random_state=0))
            cells[name] = self.cell(job)
            cells[f"pyMCR, to the error of {name}"] = self.mcr_cell(self.error(job()))
        for name in REGRESSORS:
            job = partial(mcr, self.X, self.start, c_regr=name)
            cells[f"pyMCR with {name}, to its own stop"] = self.cell(job)
        auto = partial(self.fit, AutoUnmixer(random_state=0))
        cells["`AutoUnmixer`, with no start or count"] = self.cell(auto)
        (seconds,) = best_times(partial(principal_axes, self.X, self.count), repeats=2)
        cells["The principal axes alone"] = f"{rounded(seconds)} s"
        return cells


def main():
    warnings.simplefilter("error", ConvergenceWarning)
    for handler in logging.getLogger("pymcr").handlers:
        handler.setStream(sys.stderr)  # It says why it stopped, but not in the table.
    scenes = {
        "`no_pure_pixels`": datasets.fetch_no_pure_pixels(snr=30, random_state=0),
        "`make_mixed_scene`": datasets.make_mixed_scene(5, random_state=0),
        "Samson": datasets.fetch_samson(),
        "Jasper Ridge": datasets.fetch_jasper_ridge(),
    }
    with threads(1):
        columns = [Contest(data).column() for data in scenes.values()]
    print_header("Time, SAD", *scenes)
    for method in columns[0]:
        print_row(method, *(column[method] for column in columns))


if __name__ == "__main__":
    main()
