"""The endmembers' simplex around the cloud of pixels."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from skhsi.plot._canvas import one_axes, palette, side_legend
from skhsi.plot._inputs import as_library, on_bands_of, paired
from skhsi.scene import Pixels
from skhsi.utils.arrays import Array
from skhsi.utils.moments import Moments, principal_axes
from skhsi.utils.sampling import subsample

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_POINTS = 20_000


def plot_simplex(
    X: Any,
    endmembers: Any,
    references: Any = None,
    *,
    names: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Show pixels and endmembers on the pixels' first two principal axes.

    A good simplex encloses the cloud tightly. With three endmembers the picture is
    faithful. With more it is a projection, in which a vertex can fall inside the cloud.

    Parameters
    ----------
    X : Pixels or array-like of shape (n_pixels, n_bands)
        The spectra. At most 20,000, evenly spread, are used.
    endmembers : array-like of shape (n_endmembers, n_bands)
        Or a fitted unmixer, or a ``SpectralLibrary``.
    references : array-like of shape (n_references, n_bands) or SpectralLibrary
        The true endmembers, if known, which are drawn as crosses.
    names : sequence of str, optional
        The names of the references, which pass to the endmembers that match them, or
        without any, of the endmembers.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    See Also
    --------
    plot_endmembers : The same endmembers as spectra.

    Examples
    --------
    >>> from skhsi.datasets import make_mixed_scene
    >>> data = make_mixed_scene(3, random_state=0)
    >>> plot_simplex(data.scene.pixels(), data.endmembers).get_xlabel()
    'Principal axis 1 (...% of variance)'
    """
    rows = X if isinstance(X, Pixels) else np.asarray(X)
    picks = subsample(len(rows), MOST_POINTS)
    cloud = as_library(rows[picks], None, None, "pixel")
    own_names = names if references is None else None
    found = on_bands_of(cloud, as_library(endmembers, None, own_names, "endmember"))
    shown = [cloud, found]
    if references is not None:
        shown.append(on_bands_of(cloud, references, names))
    shares, (points, vertices, *crosses) = _in_plane([each.spectra for each in shown])
    entries = found.names.astype(object)
    if references is not None and names is not None:
        matched, partners, *_ = paired(found, shown[2])
        entries[matched] = shown[2].names[partners]

    ax = one_axes(ax)
    alpha = float(np.clip(1500 / len(points), 0.1, 0.6))
    x, y = points.T
    ax.scatter(x, y, s=5, color="0.3", alpha=alpha, linewidths=0, rasterized=True)
    for edge in combinations(vertices, 2):
        ax.plot(*np.transpose(edge), color="0.2", linewidth=0.8)
    handles: list[Any] = [
        ax.scatter(x, y, s=70, color=colour, edgecolors="white", zorder=3)
        for (x, y), colour in zip(vertices, palette(len(vertices)), strict=True)
    ]
    handles += [
        ax.scatter(x, y, s=50, color="black", marker="x", linewidths=1, zorder=4)
        for x, y in map(np.transpose, crosses)
    ]
    side_legend(ax, handles, [*entries, "reference"][: len(handles)])
    ax.set_xlabel(f"Principal axis 1 ({shares[0]:.0%} of variance)")
    ax.set_ylabel(f"Principal axis 2 ({shares[1]:.0%})")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _in_plane(tables: list[Array]) -> tuple[Array, list[Array]]:
    """Return the first table's shares of variance, and every table in its plane."""
    widths = [table.shape[1] for table in tables]
    if len(set(widths)) > 1:
        raise ValueError(
            f"The pixels have {widths[0]} bands, but the endmembers have shapes "
            f"{[table.shape for table in tables[1:]]}. Does one need a transpose?"
        )
    shared = np.all([np.isfinite(table).all(axis=0) for table in tables], axis=0)
    if shared.sum() < 2:
        raise ValueError(
            "A plane needs two bands with no NaN. Scene(cube).pixels() leaves out the "
            "pixels that hold any."
        )
    moments = Moments.of(tables[0][:, shared])
    variances, axes = principal_axes(moments.covariance)
    planes = [(table[:, shared] - moments.mean) @ axes[:2].T for table in tables]
    return variances / (variances.sum() or 1), planes
