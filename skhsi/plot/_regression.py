"""Pictures of a regression: its held-out plots, and its maps."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from skhsi.metrics import RegressionReport
from skhsi.plot._canvas import map_height, one_axes, page
from skhsi.plot._classes import plot_class_map
from skhsi.plot._images import plot_false_colour, plot_map
from skhsi.scene import Pixels
from skhsi.utils.arrays import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# More bars than this would hide the points.
MOST_BARS = 300


def plot_predictions(
    report: RegressionReport, *, name: str = "value", ax: Axes | None = None
) -> Axes:
    """Show each held-out plot's prediction against its measurement.

    Parameters
    ----------
    report : RegressionReport
        Its deviations, if it has any, are drawn as bars of one to each side.
    name : str, default="value"
        The quantity, for the axes' labels.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    See Also
    --------
    skhsi.metrics.regression_report : Holds out the plots.
    """
    ax = one_axes(ax, (4.8, 4.8))
    measured, predicted = report.measured, report.predicted
    is_few = len(measured) <= MOST_BARS
    if is_few and not np.isnan(report.coverage):
        ax.errorbar(measured, predicted, report.deviations, fmt="none", ecolor="0.8")
    ax.scatter(measured, predicted, s=18 if is_few else 5, linewidths=0, zorder=3)
    ax.axline((measured[0], measured[0]), slope=1, color="0.3", linewidth=0.8)
    ends = [*ax.get_xlim(), *ax.get_ylim()]
    ax.set(xlim=(min(ends), max(ends)), ylim=(min(ends), max(ends)), aspect="equal")
    ax.set_xlabel(f"Measured {name}", parse_math=False)
    ax.set_ylabel(f"Predicted {name}", parse_math=False)
    ax.set_title(f"Held-out plots: RMSE {report.rmse:.3g}, R² {report.r2:.2f}")
    return ax


def regression_overview(
    plots: Pixels, assessed: Array, report: RegressionReport | None, name: str
) -> Figure:
    """Draw the plots, the map, its deviation, where it is untested, and the report.

    ``plots`` has a pixel of each. ``assessed`` is the image of
    :meth:`~skhsi.regression.AutoRegressor.assess`, and may be thinned, as by
    ``[::step, ::step]``.
    """
    scene = plots.scene
    values, deviations, novelty = assessed.transpose(2, 0, 1)
    height = map_height(scene.shape)
    top, bottom = page(height, max(height, 4))
    left, middle, right = top.subplots(1, 3)
    plot_false_colour(scene, ax=left).set_title(f"{len(plots):,} plots")
    size = 22 if len(plots) <= MOST_BARS else 5
    left.scatter(*plots.coords.T[::-1], s=size, c="w", edgecolors="k", linewidths=0.6)
    # The colours follow the tested pixels, since the others may lie far out.
    is_tested = novelty <= 1
    shown = is_tested if is_tested.any() else ~np.isnan(novelty)
    low, high = np.percentile(values[shown], [0.5, 99.5]) if shown.any() else (0, 1)
    plot_map(values, like=scene, title=name, vmin=low, vmax=high, ax=middle)
    plot_map(deviations, like=scene, title="Standard deviation", cmap="magma", ax=right)

    axes = bottom.subplots(1, 1 if report is None else 2, squeeze=False)[0]
    kinds = is_tested + 2 * (novelty > 1)
    names, colors = {1: "like a plot", 2: "unlike any"}, {1: "#c8d8c0", 2: "#c03020"}
    plot_class_map(kinds, names, like=scene, colors=colors, ax=axes[0])
    axes[0].set_title("Where the map is tested")
    if report is not None:
        plot_predictions(report, name=name, ax=axes[1])
    return top.figure
