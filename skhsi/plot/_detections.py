"""The one-page summary of a detector's results."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from skhsi.plot._canvas import map_height, page
from skhsi.plot._images import plot_false_colour, plot_map
from skhsi.plot._spectra import plot_spectra
from skhsi.scene import Pixels, Scene
from skhsi.utils.arrays import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

N_CIRCLED, N_SPECTRA = 12, 5
# No more pixels than a panel has dots, so that drawing it loses none.
SCORES_SIDE = 300
LONGEST_NAME = 24


def detection_overview(
    scene: Scene, scores: Array, objects: Mapping[str, Array]
) -> Figure:
    """Draw the scene with its best objects circled, the scores, and objects' spectra.

    Parameters
    ----------
    scene : Scene
    scores : ndarray of shape (rows, cols) or (rows, cols, n_targets)
        As :meth:`~skhsi.Pixels.to_image` returns them. A pixel shows its highest.
    objects : dict of ndarray
        As :func:`~skhsi.detection.find_objects` returns them.

    Returns
    -------
    matplotlib.figure.Figure
        It needs no display. Save it with ``savefig``.
    """
    (row,) = page(map_height(scene.shape))
    left, middle, right = row.subplots(1, 3)
    plot_false_colour(scene, ax=left)
    peaks = _block_maxima(np.atleast_3d(scores))
    low, high = np.nanpercentile(peaks, [50, 100])  # The lower half is background.
    plot_map(
        peaks, like=scene, title="Score", cmap="magma", vmin=low, vmax=high, ax=middle
    )
    rows, cols = (np.asarray(objects[name])[:N_CIRCLED] for name in ("row", "col"))
    _circle(left, rows, cols, scene.shape)
    right.set_title("The best objects" if len(rows) else "No object was found")
    if not len(rows):
        right.set_axis_off()
        return row.figure
    best = Pixels(scene, (rows * scene.shape[1] + cols)[:N_SPECTRA])
    targets = np.asarray(objects["target"])[:N_SPECTRA]
    names = [f"{n}: {str(name)[:LONGEST_NAME]}" for n, name in enumerate(targets, 1)]
    plot_spectra(best, names=names, ax=right)
    return row.figure


def _block_maxima(scores: Array) -> Array:
    """Shrink a map to its blocks' highest values: thinning would drop small objects."""
    step = math.ceil(max(scores.shape[:2]) / SCORES_SIDE)
    for axis in 0, 1:
        scores = np.fmax.reduceat(scores, np.arange(0, scores.shape[axis], step), axis)
    return np.asarray(np.fmax.reduce(scores, axis=2))


def _circle(ax: Axes, rows: Array, cols: Array, shape: tuple[int, ...]) -> None:
    for colour, width in ("black", 2.5), ("white", 1):
        ax.scatter(cols, rows, 180, "none", edgecolors=colour, linewidths=width)
    for rank, (col, row) in enumerate(zip(cols, rows, strict=True), 1):
        ax.annotate(
            str(rank),
            (col, row),
            (10 if 2 * col < shape[1] else -10, -10 if 2 * row < shape[0] else 10),
            ha="center",
            va="center",
            textcoords="offset points",
            fontsize="x-small",
            bbox={"facecolor": "white", "linewidth": 0, "pad": 1},
            in_layout=False,
        )
