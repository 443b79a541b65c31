"""Pictures of scenes and results, on matplotlib. Each takes and returns axes."""

from skhsi.plot._classes import plot_class_map, plot_folds
from skhsi.plot._detections import detection_overview
from skhsi.plot._images import (
    plot_abundances,
    plot_false_colour,
    plot_map,
    plot_residual,
)
from skhsi.plot._overview import (
    classification_overview,
    demo_overview,
    unmixing_overview,
)
from skhsi.plot._regression import plot_predictions, regression_overview
from skhsi.plot._simplex import plot_simplex
from skhsi.plot._spectra import plot_endmembers, plot_matches, plot_spectra

__all__ = [
    "classification_overview",
    "demo_overview",
    "detection_overview",
    "plot_abundances",
    "plot_class_map",
    "plot_endmembers",
    "plot_false_colour",
    "plot_folds",
    "plot_map",
    "plot_matches",
    "plot_predictions",
    "plot_residual",
    "plot_simplex",
    "plot_spectra",
    "regression_overview",
    "unmixing_overview",
]
