"""Rows of spectra that remember their scene."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import ArrayLike, DTypeLike

from skhsi.scene._blocks import gather
from skhsi.utils.arrays import Array, Seed, read_only
from skhsi.utils.sampling import subsample

if TYPE_CHECKING:
    from skhsi import Scene

# The rows between images in ``positions``: far more than a flight line has.
IMAGE_SPACING = 2**24
_DEFAULT_FILLS = {"f": np.nan, "U": "", "S": b"", "O": "", "b": False}


class Pixels(NDArrayOperatorsMixin):
    """Some of a scene's pixels, as a ``(n_pixels, n_bands)`` array-like.

    Get one from :meth:`Scene.pixels` or :meth:`Scene.labelled`. Indexing its rows
    gives another ``Pixels`` of the same scene, so each fold of a cross-validation
    still knows its image. A single row, a selection of columns and arithmetic
    give plain arrays.

    See Also
    --------
    Scene : The image that the rows come from.
    skhsi.preprocessing.SceneTransformer : Keeps the scene through a foreign step.

    References
    ----------
    :doc:`/conventions` tells which estimators take and return them.

    Examples
    --------
    >>> import numpy as np
    >>> from skhsi import Scene
    >>> pixels = Scene(np.ones((2, 3, 4))).pixels()
    >>> pixels[[1, 5]].coords.tolist()
    [[0, 1], [1, 2]]
    >>> pixels[[1, 5]].to_image([7, 8]).tolist()
    [[0, 7, 0], [0, 0, 8]]
    """

    ndim = 2

    def __init__(
        self, scene: Scene, index: Array, guide: Scene | Array | None = None
    ) -> None:
        self._scene = scene
        self._index = read_only(index)
        self._guide = guide

    @property
    def scene(self) -> Scene:
        """The image that the rows come from, or all their images one below another."""
        return self._scene

    @property
    def flat_index(self) -> Array:
        """Each row's position in the image, counted row by row."""
        return self._index

    @property
    def coords(self) -> Array:
        """``(n_pixels, 2)``: each row's row and column in its own image."""
        rows, cols = np.divmod(self._index, self._scene.shape[1])
        images = self._scene.source.images
        if len(images) > 1:
            rows -= images[self.image_index, 0]
        return np.column_stack([rows, cols])

    @property
    def image_index(self) -> Array:
        """Each row's image, from 0, as ``GroupKFold`` takes them. See `concatenate`."""
        return self._scene.source.tiling.image_of(self._index // self._scene.shape[1])

    @property
    def positions(self) -> Array:
        """``coords`` on one plane, on which different images lie far apart."""
        coords = self.coords
        if len(self._scene.source.images) > 1:
            coords[:, 0] += self.image_index * IMAGE_SPACING
        return coords

    @staticmethod
    def concatenate(parts: Iterable[Pixels]) -> Pixels:
        """Join the rows of several images, such as flight lines, dates or samples.

        The images may be of any sizes, need no georeferencing, and stay on disk if
        they are there. No filter or window crosses from one to another, and
        label-free steps learn from them all. A band that one has lost is dropped from
        all, with a warning; other bands, or other units, are refused.

        Parameters
        ----------
        parts : iterable of Pixels
            Their images are numbered in ``image_index`` as they first appear.

        Examples
        --------
        >>> import numpy as np
        >>> from skhsi import Scene
        >>> scenes = [Scene(np.ones((1, 2, 4))), Scene(np.ones((3, 1, 4)))]
        >>> X = Pixels.concatenate([scene.pixels() for scene in scenes])
        >>> X.image_index.tolist(), X.coords[:, 0].tolist()
        ([0, 0, 1, 1, 1], [0, 0, 0, 1, 2])
        """
        parts = list(parts)
        if not parts or not all(isinstance(part, Pixels) for part in parts):
            raise TypeError(
                "concatenate takes a list of Pixels, such as scene.pixels()."
            )
        if len({type(part._guide) for part in parts}) > 1:
            raise ValueError(
                "Either all of the Pixels have one kind of guidance, or none."
            )
        first_parts: dict[Scene, Pixels] = {}  # Parts may share a scene.
        for part in parts:
            first_parts.setdefault(part.scene, part)
        stack = parts[0].scene.stack
        scene, first_rows = stack(list(first_parts))
        tops = dict(zip(first_parts, first_rows, strict=True))
        index = []
        for part in parts:
            rows, cols = np.divmod(part._index, part.scene.shape[1])
            index.append((rows + tops[part.scene]) * scene.shape[1] + cols)
        guide: Any = parts[0]._guide
        if isinstance(guide, np.ndarray):
            guide = np.concatenate([part.guidance for part in parts])
        elif guide is not None:
            shifted: list[Any] = [part._guide for part in first_parts.values()]
            guide = stack(shifted)[0]
        return Pixels(scene, np.concatenate(index), guide)

    @property
    def guidance(self) -> Array | None:
        """Where an endmember search should start, if a step has said so.

        After ``SPP`` it is the shifted spectra, ``(n_pixels, n_bands)``. After
        ``SSPP`` it is ``(n_pixels,)`` and True for the candidates.
        """
        if self._guide is None or isinstance(self._guide, np.ndarray):
            return self._guide
        return np.asarray(Pixels(self._guide, self._index))

    @property
    def shape(self) -> tuple[int, int]:
        """``(n_pixels, n_bands)``."""
        return len(self._index), self._scene.shape[2]

    @property
    def dtype(self) -> np.dtype[Any]:
        """float32 or float64."""
        return self._scene.dtype

    def to_image(self, values: ArrayLike, fill: Any = None) -> Array:
        """Put one value, or one vector, per row back in its place in the image.

        Parameters
        ----------
        values : array-like of shape (n_pixels, ...)
        fill : scalar, optional
            The value elsewhere. By default NaN for floats, 0 for integers and the
            empty string for text.

        Returns
        -------
        ndarray of shape (rows, cols, ...)
        """
        values = np.asarray(values)
        if values.shape[:1] != (len(self),):
            raise ValueError(
                f"Expected one value for each of the {len(self)} pixels; got shape "
                f"{values.shape}."
            )
        if fill is None:
            fill = _DEFAULT_FILLS.get(values.dtype.kind, 0)
        dtype = values.dtype
        if dtype.kind in "biu" and np.asarray(fill).dtype.kind == "f":
            dtype = np.dtype(float)
        elif dtype.kind != "O":
            dtype = np.promote_types(dtype, np.min_scalar_type(fill))
        index, (n_rows, n_cols, _) = self._index, self._scene.shape
        if len(images := self._scene.source.images) > 1:
            if len(numbers := np.unique(self.image_index)) != 1:
                raise ValueError(
                    f"These rows come from {len(numbers)} images. Choose one's, as in "
                    "X[one].to_image(values[one]) with one = X.image_index == 0."
                )
            _, n_rows, n_cols = images[numbers[0]]
            index = self.coords @ [n_cols, 1]
        image = np.full((n_rows * n_cols, *values.shape[1:]), fill, dtype)
        image[index] = values
        return image.reshape(n_rows, n_cols, *values.shape[1:])

    def sample(self, n_pixels: int, random_state: Seed = 0) -> Pixels:
        """Draw up to ``n_pixels`` rows without replacement, keeping their order.

        Any estimator can be fitted on a sample of a scene too large for memory.
        """
        if n_pixels >= len(self):
            return self
        return self[subsample(len(self), n_pixels, random_state)]

    def on(self, scene: Scene) -> Pixels:
        """Return the same positions in a scene derived from this one.

        A candidate mask is kept. Shifted spectra are not: they no longer match.
        """
        guide = self._guide if isinstance(self._guide, np.ndarray) else None
        return Pixels(scene, self._index, guide)

    def guided(self, guide: Scene | Array | None) -> Pixels:
        """Return these rows with a scene of shifted spectra or a candidate mask."""
        return Pixels(self._scene, self._index, guide)

    def map(
        self, function: Callable[[Array], Array], n_bands: int | None = None
    ) -> Pixels:
        """Apply :meth:`Scene.map_pixels`, to the guidance too."""
        guide = self._guide
        if guide is not None and not isinstance(guide, np.ndarray):
            guide = guide.map_pixels(function, n_bands)
        return Pixels(self._scene.map_pixels(function, n_bands), self._index, guide)

    def __len__(self) -> int:
        return len(self._index)

    def __iter__(self) -> Iterator[Array]:
        return iter(np.asarray(self))

    def __getitem__(self, key: Any) -> Any:
        rows, *columns = key if isinstance(key, tuple) and key else (key,)
        if rows is None or (rows is Ellipsis and columns) or _is_value_mask(rows):
            return np.asarray(self)[key]
        index = self._index[rows]
        if np.ndim(index) == 1 and all(map(_selects_all, columns)):
            guide = self._guide
            guide = guide[rows] if isinstance(guide, np.ndarray) else guide
            return Pixels(self._scene, index, guide)
        spectra = np.asarray(Pixels(self._scene, np.ravel(index)))
        if isinstance(rows, slice) or rows is Ellipsis:
            return spectra[(slice(None), *columns)]
        return spectra[(np.arange(len(spectra)).reshape(np.shape(index)), *columns)]

    def __array__(
        self, dtype: DTypeLike | None = None, copy: bool | None = None
    ) -> Array:
        spectra = gather(self._scene.source, self._index)
        shared = not spectra.flags.writeable
        return spectra.astype(dtype or self.dtype, copy=bool(copy) and shared)

    def __array_ufunc__(
        self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any
    ) -> Any:
        if any(isinstance(target, Pixels) for target in options.get("out", ())):
            raise TypeError("Pixels cannot be changed; np.array(pixels) gives a copy.")
        arrays = (np.asarray(x) if isinstance(x, Pixels) else x for x in inputs)
        return getattr(ufunc, method)(*arrays, **options)

    def __reduce__(self) -> tuple[Any, ...]:
        return Pixels, (self._scene, self._index, self._guide)

    def __sizeof__(self) -> int:
        # Dask sends an argument to its workers once only if it looks large.
        return self._index.nbytes + self._scene.source.nbytes

    def __repr__(self) -> str:
        guided = "" if self._guide is None else ", guided"
        return f"<Pixels: {len(self)} of {self._scene!r}{guided}>"


def _is_value_mask(key: Any) -> bool:
    return isinstance(key, np.ndarray) and key.dtype == bool and key.ndim == 2


def _selects_all(key: Any) -> bool:
    return key is Ellipsis or (isinstance(key, slice) and key == slice(None))
