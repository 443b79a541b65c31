"""Simulated scenes whose truth is known."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from sklearn.utils import Bunch, check_array

from skhsi.base import check_count, check_number
from skhsi.datasets._layouts import (
    Shape,
    corner_abundances,
    field_map,
    smooth_abundances,
    smooth_noise,
)
from skhsi.datasets._noise import disturb, make_generator
from skhsi.datasets._spectra import WAVELENGTH_RANGE_NM, distinct_spectra
from skhsi.scene import Scene
from skhsi.utils.arrays import Array, Seed, float_type

FIELDS_PER_CLASS = 4


def make_corner_scene(
    *,
    endmembers: Any = None,
    shape: Shape = (200, 200),
    n_bands: int | None = None,
    snr: float | None = 30.0,
    dtype: DTypeLike = np.float64,
    random_state: Seed = None,
) -> Bunch:
    """Simulate five materials that are pure at the four corners and the centre.

    This is the simulation of Peng et al. (2017). The paper gives no formula for the
    abundances. Here each falls linearly with distance, to zero at the nearest other
    pure pixel, and each pixel's five are then divided by their sum.

    Parameters
    ----------
    endmembers : array-like of shape (5, n_bands) or SpectralLibrary, optional
        The materials: top left, top right, bottom left, bottom right and centre. By
        default they are generated. See also :func:`fetch_dry_vegetation`.
    shape : (int, int), default=(200, 200)
        Rows and columns, at least 3 of each.
    n_bands : int, optional
        The number of bands of generated spectra, from 400 to 2500 nm; 206 by default.
    snr : float or None, default=30.0
        The signal-to-noise ratio in dB, as in :func:`add_noise`. None adds no noise.
    dtype : dtype, default=float64
        The scene's type, float32 or float64.
    random_state : int or RandomState, optional
        Seeds the spectra and the noise. The truth does not depend on ``snr``.

    Returns
    -------
    Bunch
        ``scene``, ``endmembers`` of shape (5, n_bands), ``endmember_names``, and
        ``abundances`` of shape (rows, cols, 5).

    See Also
    --------
    make_mixed_scene : Patches of any number of materials.

    References
    ----------
    Peng, Zhang, Sun, Gao and Yu, "Hyperspectral unmixing based on spatial and spectral
    preprocessing prior and constrained non-negative matrix factorization", Journal of
    Image and Graphics 22, 2017.

    Examples
    --------
    >>> data = make_corner_scene(shape=(21, 21), random_state=0)
    >>> data.scene
    <Scene: 21 x 21 pixels, 206 bands, float64, 400-2500 nm>
    >>> data.abundances[10, 10].tolist()
    [0.0, 0.0, 0.0, 0.0, 1.0]
    """
    shape = _checked_shape(shape, 3)
    rng = make_generator(random_state)
    materials = _materials(endmembers, 5, n_bands, (5, 206), rng)
    return materials.mixture(corner_abundances(shape), snr, dtype, rng)


def make_mixed_scene(
    n_endmembers: int | None = None,
    *,
    endmembers: Any = None,
    shape: Shape = (100, 100),
    n_bands: int | None = None,
    max_abundance: float = 0.8,
    smoothness: float = 4.0,
    snr: float | None = 30.0,
    dtype: DTypeLike = np.float64,
    random_state: Seed = None,
) -> Bunch:
    """Simulate smooth mixtures of any number of materials, by default with none pure.

    Each material gets a smooth random field. A pixel's abundances are the point
    nearest to its fields' values that sums to one and lies between 0 and
    ``max_abundance``. Most pixels therefore hold only a few of the materials, and
    many lie exactly at ``max_abundance``.

    Parameters
    ----------
    n_endmembers : int, optional
        The number of generated materials, at least 2; 4 by default.
    endmembers : array-like of shape (n_endmembers, n_bands) or SpectralLibrary
        The materials. By default they are generated.
    shape : (int, int), default=(100, 100)
        Rows and columns.
    n_bands : int, optional
        The number of bands of generated spectra, from 400 to 2500 nm; 100 by default.
    max_abundance : float, default=0.8
        The share that every material reaches and none exceeds. 1 gives pure regions.
    smoothness : float, default=4.0
        The fields' Gaussian width in pixels. Larger gives larger patches, and 0 makes
        neighbours independent.
    snr : float or None, default=30.0
        The signal-to-noise ratio in dB, as in :func:`add_noise`. None adds no noise.
    dtype : dtype, default=float64
        The scene's type, float32 or float64.
    random_state : int or RandomState, optional
        Seeds the spectra, maps and noise. The truth does not depend on ``snr``.

    Returns
    -------
    Bunch
        ``scene``, ``endmembers`` of shape (n_endmembers, n_bands),
        ``endmember_names``, and ``abundances`` of shape (rows, cols, n_endmembers).

    See Also
    --------
    make_field_scene : Labelled fields.
    simulate_files : Simulated files.

    Examples
    --------
    >>> data = make_mixed_scene(3, shape=(30, 40), random_state=0)
    >>> data.abundances.max(axis=(0, 1)).tolist()
    [0.8, 0.8, 0.8]
    """
    shape = _checked_shape(shape, 1)
    rng = make_generator(random_state)
    if n_endmembers is not None:
        check_count(n_endmembers, "n_endmembers", 2)
    materials = _materials(endmembers, n_endmembers, n_bands, (4, 100), rng)
    count = materials.count_within(shape)
    ceiling = check_number(max_abundance, "max_abundance", 1 / count, 1)
    width = check_number(smoothness, "smoothness")
    abundances = smooth_abundances(shape, count, ceiling, width, rng)
    return materials.mixture(abundances, snr, dtype, rng)


def make_field_scene(
    n_classes: int | None = None,
    *,
    endmembers: Any = None,
    shape: Shape = (100, 100),
    n_bands: int | None = None,
    variability: float = 0.3,
    snr: float | None = 30.0,
    dtype: DTypeLike = np.float64,
    random_state: Seed = None,
) -> Bunch:
    """Simulate labelled, rectangular fields, four of each class.

    A pixel mixes all the class spectra. Its own class has a weight of 1 and the
    others 0, each disturbed by a random term that varies from field to field, smoothly
    within fields, and from pixel to pixel. The weights' absolute values are scaled to
    sum to one. Classes therefore overlap, and neighbours help to tell them apart.
    A strip one pixel wide between fields is unlabelled.

    Parameters
    ----------
    n_classes : int, optional
        The number of generated classes, at least 2; 6 by default.
    endmembers : array-like of shape (n_classes, n_bands) or SpectralLibrary
        One spectrum for each class. By default they are generated.
    shape : (int, int), default=(100, 100)
        Rows and columns.
    n_bands : int, optional
        The number of bands of generated spectra, from 400 to 2500 nm; 100 by default.
    variability : float, default=0.3
        The deviation of the random term. Larger is harder, and 0 gives pure fields.
    snr : float or None, default=30.0
        The signal-to-noise ratio in dB, as in :func:`add_noise`. None adds no noise.
    dtype : dtype, default=float64
        The scene's type, float32 or float64.
    random_state : int or RandomState, optional
        Seeds the spectra, fields and noise. The truth does not depend on ``snr``.

    Returns
    -------
    Bunch
        ``scene``; ``labels`` of shape (rows, cols), with 0 for unlabelled;
        ``classes``, 1 to ``n_classes``; ``class_names`` in that order; and
        ``endmembers``, ``endmember_names`` and ``abundances``.

    See Also
    --------
    make_mixed_scene : Smooth mixtures.
    simulate_files : Simulated files.

    Examples
    --------
    >>> data = make_field_scene(3, shape=(30, 40), random_state=0)
    >>> X, y = data.scene.labelled(data.labels)
    >>> sorted(set(y.tolist()))
    [1, 2, 3]
    """
    shape = _checked_shape(shape, 1)
    rng = make_generator(random_state)
    if n_classes is not None:
        check_count(n_classes, "n_classes", 2)
    materials = _materials(endmembers, n_classes, n_bands, (6, 100), rng, "class")
    count = materials.count_within(shape)
    spread = check_number(variability, "variability")
    n_fields = min(FIELDS_PER_CLASS * count, shape[0] * shape[1])
    fields = field_map(shape, n_fields, rng)
    codes = rng.permutation(np.arange(n_fields) % count)[fields]
    # The three squared weights sum to one.
    disturbance = (
        0.3 * rng.standard_normal((n_fields, count))[fields]
        + 0.3 * smooth_noise(shape, count, 2.0, rng)
        + np.sqrt(0.82) * rng.standard_normal((*shape, count))
    )
    weights = np.abs(np.eye(count)[codes] + spread * disturbance)
    weights /= weights.sum(axis=2, keepdims=True)
    data = materials.mixture(weights, snr, dtype, rng)
    data.update(
        labels=np.where(_is_margin(fields), 0, codes + 1),
        classes=np.arange(1, count + 1),
        class_names=list(materials.names),
    )
    return data


@dataclass(frozen=True)
class _Materials:
    spectra: Array
    names: list[str]
    wavelengths: Array | None = None
    fwhm: Array | None = None

    def count_within(self, shape: Shape) -> int:
        count = len(self.spectra)
        if count > shape[0] * shape[1]:
            raise ValueError(f"A scene of shape {shape} cannot hold {count} materials.")
        return count

    def mixture(
        self,
        abundances: Array,
        snr: float | None,
        dtype: DTypeLike,
        rng: np.random.Generator,
    ) -> Bunch:
        dtype = float_type(dtype)
        cube = abundances.astype(dtype, copy=False) @ self.spectra.astype(dtype)
        disturb(cube, snr, rng)
        cube.flags.writeable = False  # Spares the copy that Scene would make.
        return Bunch(
            scene=Scene(cube, wavelengths=self.wavelengths, fwhm=self.fwhm),
            endmembers=self.spectra,
            endmember_names=self.names,
            abundances=abundances,
        )


def _materials(
    given: Any,
    count: int | None,
    n_bands: int | None,
    defaults: tuple[int, int],
    rng: np.random.Generator,
    noun: str = "material",
) -> _Materials:
    """Return the caller's spectra, checked, or else generate some."""
    if n_bands is not None:
        check_count(n_bands, "n_bands")
    wavelengths = getattr(given, "wavelengths", None)
    if given is None:
        wavelengths = np.linspace(*WAVELENGTH_RANGE_NM, n_bands or defaults[1])
        spectra = distinct_spectra(count or defaults[0], wavelengths, rng)
    else:
        spectra = check_array(
            getattr(given, "spectra", given),
            dtype=float,
            copy=True,
            ensure_min_samples=2,
            input_name="endmembers",
        )
        expected = (count or len(spectra), n_bands or spectra.shape[1])
        if spectra.shape != expected:
            raise ValueError(
                f"endmembers has shape {spectra.shape}, but {expected} was asked for. "
                "Spectra are rows: transpose a bands x spectra array."
            )
    numbered = [f"{noun} {number + 1}" for number in range(len(spectra))]
    names = [str(name) for name in getattr(given, "names", numbered)]
    return _Materials(spectra, names, wavelengths, getattr(given, "fwhm", None))


def _checked_shape(shape: Shape, minimum: int) -> Shape:
    if np.shape(shape) != (2,):
        raise ValueError(f"shape is (rows, cols); got {shape!r}. See also n_bands.")
    return check_count(shape[0], "rows", minimum), check_count(
        shape[1], "cols", minimum
    )


def _is_margin(fields: Array) -> Array:
    """Mark each field's last row and column, but never its first pixel."""
    margin = np.zeros(fields.shape, bool)
    margin[:-1] |= fields[:-1] != fields[1:]
    margin[:, :-1] |= fields[:, :-1] != fields[:, 1:]
    margin.flat[np.unique(fields, return_index=True)[1]] = False
    return margin
