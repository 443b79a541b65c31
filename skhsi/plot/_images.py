"""Pictures of continuous values across an image."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from skhsi.base import map_rows
from skhsi.plot._canvas import checked_names, one_axes, several_axes, thinned
from skhsi.plot._frame import show
from skhsi.scene import Scene
from skhsi.utils.arrays import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes

COLOUR_INFRARED_NM = (850, 650, 550)
# A wavelength this far from every band is one that the sensor does not see.
NEAREST_BAND_NM = 60


def plot_false_colour(
    scene: Scene | ArrayLike,
    wavelengths: Sequence[float] | None = None,
    *,
    bands: Sequence[int] | None = None,
    percentiles: tuple[float, float] = (2, 98),
    ax: Axes | None = None,
) -> Axes:
    """Show three bands as red, green and blue.

    Parameters
    ----------
    scene : Scene or array-like of shape (rows, cols, bands)
        The image. Masked pixels are left blank. A georeferenced scene gets map
        coordinates and a scale bar.
    wavelengths : (float, float, float), optional
        The wavelengths in nm; the nearest bands are taken. By default 850, 650 and
        550, which makes plants red, or three bands spread over the scene's range if it
        lacks those.
    bands : (int, int, int), optional
        The bands' positions, instead.
    percentiles : (float, float), default=(2, 98)
        The percentiles of each band that become darkest and brightest.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    See Also
    --------
    plot_map : One band or quantity, with a colour bar.

    Examples
    --------
    >>> from skhsi.datasets import make_field_scene
    >>> scene = make_field_scene(n_bands=211, random_state=0).scene
    >>> plot_false_colour(scene, (640, 550, 460)).get_title()
    'RGB: 640, 550, 460 nm'
    """
    scene = scene if isinstance(scene, Scene) else Scene(scene)
    chosen = _three_bands(scene, wavelengths, bands)
    ax = one_axes(ax)
    thin = _thinned_scene(scene, chosen, ax)
    visible = thinned(scene.mask, ax)
    rgba = np.zeros((*visible.shape, 4), np.float32)
    if visible.any():
        for channel in range(3):
            values = thin[..., channel][visible]
            low, high = np.percentile(values, percentiles)
            rgba[..., channel][visible] = ((values - low) / (high - low or 1)).clip(
                0, 1
            )
        rgba[..., 3] = visible
    show(ax, rgba, scene.shape, scene)
    if scene.wavelengths is None:
        ax.set_title("RGB: bands {}, {}, {}".format(*chosen))
    else:
        ax.set_title(
            "RGB: {:.0f}, {:.0f}, {:.0f} nm".format(*scene.wavelengths[chosen])
        )
    return ax


def plot_abundances(
    maps: ArrayLike | Scene,
    names: Sequence[str] | None = None,
    *,
    like: Scene | None = None,
    axes: Any = None,
) -> Array:
    """Show one map for each endmember, all on the colour scale from 0 to 1.

    Parameters
    ----------
    maps : array-like or Scene of shape (rows, cols, n_endmembers)
        Such as ``pixels.to_image(unmixer.abundances_)``, or class probabilities. NaN
        is left blank. A written map, opened with ``read_scene``, is never loaded whole.
    names : sequence of str, optional
        The panels' titles. By default a scene's band names.
    like : Scene, optional
        The scene that was mapped, which gives the first panel coordinates and a scale
        bar.
    axes : array-like of matplotlib.axes.Axes, optional
        One for each map. By default a new figure.

    Returns
    -------
    ndarray of shape (n_endmembers,)
        The axes.

    See Also
    --------
    plot_endmembers : Their spectra.
    plot_residual : What they leave unexplained.

    Examples
    --------
    >>> from skhsi.datasets import make_mixed_scene
    >>> len(plot_abundances(make_mixed_scene(3, random_state=0).abundances))
    3
    """
    thin, shape = _drawn_part(maps, ("rows", "cols", "n_endmembers"))
    like = _mapped_scene(maps, like)
    own_names = getattr(maps, "band_names", None)
    titles = checked_names(own_names if names is None else names, shape[2], "endmember")
    axes = several_axes(axes, len(titles), shape)
    for ax, layer, title in zip(axes, np.moveaxis(thin, 2, 0), titles, strict=True):
        drawn = show(
            ax, layer, shape, like, framed=ax is axes[0], vmin=0, vmax=1, cmap="viridis"
        )
        ax.set_title(title, fontsize="medium", parse_math=False)
    extend = _beyond(thin, -0.01, 1.01)
    axes[0].figure.colorbar(
        drawn, ax=list(axes), extend=extend, shrink=0.8, aspect=12 + 2 * len(axes)
    )
    return axes


def plot_map(
    values: ArrayLike | Scene,
    *,
    like: Scene | None = None,
    title: str = "",
    label: str = "",
    cmap: Any = "viridis",
    vmin: float | None = None,
    vmax: float | None = None,
    percentile: float = 99.5,
    ax: Axes | None = None,
) -> Axes:
    """Show one quantity across an image, with a colour bar.

    Parameters
    ----------
    values : array-like of shape (rows, cols), or Scene of one band
        NaN is left blank.
    like : Scene, optional
        The scene that was mapped, which gives coordinates and a scale bar.
    title, label : str, optional
        The text above the map, and beside the colour bar.
    cmap : str or matplotlib.colors.Colormap, default="viridis"
        The colours.
    vmin, vmax : float, optional
        The ends of the colour scale.
    percentile : float, default=99.5
        The default ``vmax``, so that a few spikes hide nothing. The default ``vmin``
        is as far from the other end.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    See Also
    --------
    plot_abundances : Several maps on one scale.
    plot_class_map : A map of categories.

    Examples
    --------
    >>> from skhsi import Scene
    >>> grid = {"crs": "EPSG:32633", "transform": (30, 0, 4e5, 0, -30, 58e5)}
    >>> scene = Scene(np.ones((2, 2, 5)), **grid)
    >>> plot_map([[1, 2], [3, 4]], like=scene).get_xlabel()
    'Easting (m)'
    """
    thin, shape = _drawn_part(values, ("rows", "cols"), ax)
    finite = thin[np.isfinite(thin)].astype(float)
    low, high = _colour_limits(finite, vmin, vmax, percentile)
    ax = one_axes(ax)
    like = _mapped_scene(values, like)
    drawn = show(ax, thin, shape, like, vmin=low, vmax=high, cmap=cmap)
    bar = ax.figure.colorbar(
        drawn, cax=ax.inset_axes((1.03, 0, 0.04, 1)), extend=_beyond(finite, low, high)
    )
    bar.set_label(label, parse_math=False)
    ax.set_title(title, parse_math=False)
    return ax


def plot_residual(
    residual: ArrayLike | Scene,
    *,
    like: Scene | None = None,
    percentile: float = 99.5,
    ax: Axes | None = None,
) -> Axes:
    """Show each pixel's RMS error, in which a missing material stands out.

    Parameters
    ----------
    residual : array-like of shape (rows, cols), or Scene of one band
        The errors, in the scene's units. NaN is left blank.
    like : Scene, optional
        The scene that was mapped, which gives coordinates and a scale bar.
    percentile : float, default=99.5
        The percentile that becomes brightest, so that a few spikes hide nothing.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    See Also
    --------
    plot_map : Any other quantity.

    Examples
    --------
    >>> plot_residual([[0.01, 0.02], [0.01, 0.30]]).get_title()
    'RMS residual'
    """
    style: dict[str, Any] = {"title": "RMS residual", "cmap": "magma", "vmin": 0}
    return plot_map(residual, like=like, percentile=percentile, ax=ax, **style)


def as_image(values: ArrayLike, dimensions: tuple[str, ...]) -> Array:
    """Return an array of some dimensions, or tell how to make one from rows."""
    image = np.asanyarray(values)
    if image.ndim != len(dimensions) or not image.size:
        raise ValueError(
            f"Expected an image of shape ({', '.join(dimensions)}); got {image.shape}. "
            "pixels.to_image(values) puts rows back in their places."
        )
    return image


def _mapped_scene(values: Any, like: Scene | None) -> Scene | None:
    """Return the scene that frames a map. A map that was read from a file is one."""
    return values if like is None and isinstance(values, Scene) else like


def _colour_limits(
    finite: Array, vmin: float | None, vmax: float | None, percentile: float
) -> tuple[float, float]:
    """Return the first pair that differ: the percentiles, or else the extremes."""
    for share in percentile, 100:
        ends = np.percentile(finite, [100 - share, share]) if len(finite) else (0, 0)
        low, high = ends[0] if vmin is None else vmin, ends[1] if vmax is None else vmax
        if low < high:
            return low, high
    return (low, low + 1) if vmax is None else (high - 1, high)


def _beyond(values: Array, low: float, high: float) -> str:
    """Return which ends of a colour bar some values pass."""
    passed = (values < low).any() + 2 * (values > high).any()
    return ("neither", "min", "max", "both")[passed]


def _drawn_part(
    values: ArrayLike | Scene, dimensions: tuple[str, ...], ax: Axes | None = None
) -> tuple[Array, tuple[int, ...]]:
    """Return the pixels of a map that are drawn, and its full shape."""
    if not isinstance(values, Scene):
        image = as_image(values, dimensions)
        return thinned(image, ax), image.shape
    thin = _thinned_scene(values, np.arange(values.shape[2]), ax)
    is_flat = len(dimensions) == 2 and values.shape[2] == 1
    return as_image(thin[..., 0] if is_flat else thin, dimensions), values.shape


def _thinned_scene(scene: Scene, bands: Array, ax: Axes | None) -> Array:
    """Read only the pixels that are drawn, with NaN where they are masked."""
    drawn = np.zeros(scene.shape[:2], bool)
    thinned(drawn, ax)[...] = True
    visible = thinned(scene.mask, ax)
    thin = np.full((*visible.shape, len(bands)), np.nan, scene.dtype)
    if visible.any():
        thin[visible] = map_rows(lambda block: block[:, bands], scene.pixels(drawn))
    return thin


def _three_bands(
    scene: Scene, wavelengths: Sequence[float] | None, bands: Sequence[int] | None
) -> Array:
    centres, n_bands = scene.wavelengths, scene.shape[2]
    given = [choice for choice in (wavelengths, bands) if choice is not None]
    if len(given) > 1 or any(np.shape(choice) != (3,) for choice in given):
        raise ValueError("Give three wavelengths or three bands: red, green and blue.")
    if bands is not None:
        return np.arange(n_bands)[list(bands)]
    if centres is not None:
        wanted = np.array(COLOUR_INFRARED_NM if wavelengths is None else wavelengths)
        distances = np.abs(centres - wanted[:, None])
        missing = wanted[distances.min(axis=1) > NEAREST_BAND_NM]
        if not len(missing):
            return distances.argmin(axis=1)
        if given:
            raise ValueError(
                f"No band is near {missing[0]:g} nm. The scene's bands lie between "
                f"{centres.min():.0f} and {centres.max():.0f} nm."
            )
    elif given:
        raise ValueError("The scene has no wavelengths. Choose by bands= instead.")
    return np.arange(3) if n_bands == 3 else n_bands * np.array([5, 3, 1]) // 7
