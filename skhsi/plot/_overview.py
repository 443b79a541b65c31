"""The one-page summaries that the command line saves. They need no display."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.utils import Bunch

from skhsi.library import SpectralLibrary
from skhsi.plot._canvas import PAGE_INCHES, map_height, page, panel_grid
from skhsi.plot._classes import class_colors, plot_class_map
from skhsi.plot._images import plot_abundances, plot_false_colour, plot_residual
from skhsi.plot._spectra import plot_endmembers, plot_matches
from skhsi.scene import Scene
from skhsi.utils.arrays import Array

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SPARSE_SHARE = 0.02
MOST_DOTS = 20_000


def unmixing_overview(
    scene: Scene,
    endmembers: SpectralLibrary,
    abundances: Array,
    residual: Array,
    matched: SpectralLibrary | None = None,
) -> Figure:
    """Draw the scene, the residual and the endmembers above the abundance maps.

    ``abundances`` may be thinned, as by ``[::step, ::step]``. ``matched`` holds a
    library spectrum for each endmember, which is drawn beside it.
    """
    count = len(endmembers)
    n_rows, n_cols, width, height = panel_grid(count, abundances.shape)
    panel_height = min(height * (PAGE_INCHES - 1.5) / (n_cols * width), 1.6 * height)
    top, bottom = page(3.8, n_rows * panel_height)
    left, middle, right = top.subplots(1, 3, width_ratios=(1, 1, 1.6))
    plot_false_colour(scene, ax=left)
    plot_residual(residual, like=scene, ax=middle)
    if matched is None:
        plot_endmembers(endmembers, ax=right)
    else:
        plot_matches(endmembers, matched, ax=right)
    right.set_title("Endmembers")
    axes = [bottom.add_subplot(n_rows, n_cols, k + 1) for k in range(count)]
    plot_abundances(abundances, endmembers.names.tolist(), like=scene, axes=axes)
    return top.figure


def classification_overview(
    scene: Scene,
    labels: Array,
    predicted: Array,
    names: Mapping[Any, str],
    colors: Mapping[Any, Any] | None = None,
) -> Figure:
    """Draw the scene, its training labels and the class map side by side."""
    (row,) = page(map_height(scene.shape))
    _draw_classification(row.subplots(1, 3), scene, labels, predicted, names, colors)
    return row.figure


def demo_overview(mixed: Bunch, fields: Bunch) -> Figure:
    """Draw both jobs, from simulations to which their results have been added."""
    top, bottom = page(2.9, 4.3)
    spectra, maps = top.subfigures(1, 2, width_ratios=(1, 1.7))
    ax = plot_endmembers(
        mixed.found_endmembers,
        mixed.endmembers,
        mixed.scene.wavelengths,
        names=mixed.endmember_names,
        ax=spectra.subplots(),
    )
    ax.set_title("Endmembers found")
    titles = [f"Abundance of {name}" for name in mixed.endmember_names]
    axes = maps.subplots(1, len(titles))
    plot_abundances(mixed.found_abundances, titles, axes=axes)
    names = dict(zip(fields.classes, fields.class_names, strict=True))
    axes = bottom.subplots(1, 3)
    _draw_classification(axes, fields.scene, fields.training, fields.predicted, names)
    return top.figure


def _draw_classification(
    axes: Array,
    scene: Scene,
    labels: Array,
    predicted: Array,
    names: Mapping[Any, str],
    colors: Mapping[Any, Any] | None = None,
) -> None:
    plot_false_colour(scene, ax=axes[0])
    plot_class_map(labels, names, like=scene, colors=colors, legend=False, ax=axes[1])
    count = np.count_nonzero(labels)
    axes[1].set_title(f"{count:,} training labels")
    if count < SPARSE_SHARE * labels.size:
        # Lone pixels would be too small to see, or fall between those that are drawn.
        rows, cols = (a[:: 1 + count // MOST_DOTS] for a in np.nonzero(labels))
        palette = class_colors(set(names), colors)
        dots = [palette[label] for label in labels[rows, cols].tolist()]
        axes[1].scatter(cols, rows, s=30 if count < 500 else 5, c=dots, linewidths=0)
    plot_class_map(predicted, names, like=scene, colors=colors, ax=axes[2])
    axes[2].set_title("Class map")
