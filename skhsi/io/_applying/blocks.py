"""A model's work on a scene, cut into windows that can run anywhere."""

from collections.abc import Generator, Iterator
from typing import Any

import numpy as np

from skhsi.base import is_spatial
from skhsi.scene import Pixels, Scene, Tiling, Window, flat_indices
from skhsi.utils.arrays import Array, float_type
from skhsi.utils.pipelines import last_step

# The most input that a model is given at once, and the most output in one window.
BATCH_BYTES = 2**26
# What a pixel costs in positions while its window is at work.
INDEX_BYTES = 48
N_TRIAL_PIXELS = 16

# A window's mask, and its (rows, cols, outputs) values.
Block = tuple[Array, Array]


class BlockJob:
    """Tries a model on a few pixels, to learn what it returns."""

    def __init__(self, model: Any, method: str | None, scene: Scene) -> None:
        self.model = model
        self.method = method or _default_method(model)
        if not hasattr(model, self.method):
            raise ValueError(f"{type(model).__name__} has no method {self.method!r}.")
        self.scene = scene.pinned()
        self.may_filter = self.method == "__call__" or is_spatial(model)
        self.needs_array = False
        trial = _first_pixels(self.scene)
        try:
            values = self._call(trial)
        except (AttributeError, TypeError):
            self.needs_array = True  # It uses more of an array than Pixels offers.
            values = self._call(trial)
        self.n_outputs = values.shape[1]
        self.classes = self._classes_to_number(values)
        self.class_names = dict(enumerate(map(str, self.classes), start=1))
        self.dtype = np.dtype(np.int64)
        if values.dtype.kind == "f" and not len(self._predicted_classes):
            self.dtype = float_type(values.dtype)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, scene=state["scene"].pinned())

    @property
    def _predicted_classes(self) -> Array:
        is_labelling = self.method == "predict" and self.n_outputs == 1
        return np.asarray(getattr(self.model, "classes_", []) if is_labelling else [])

    @property
    def class_values(self) -> list[int]:
        """The value in the map of each of a classifier's classes."""
        return list(self.class_names or map(int, self._predicted_classes))

    def _classes_to_number(self, values: Array) -> list[Any]:
        classes = self._predicted_classes
        if values.dtype.kind in "biuf":
            return []
        if not len(classes):
            raise ValueError(
                f"{self.method} returned {values.dtype}. A map needs numbers, or the "
                "predictions of a classifier with classes_."
            )
        return classes.tolist()

    def band_names(self) -> list[str] | None:
        """Return the names that the model gives its outputs, if it gives any."""
        names: Any
        if self.method == "transform":
            names = getattr(last_step(self.model), "get_feature_names_out", list)()
        elif self.method == "predict":
            names = ["class"] if len(self._predicted_classes) else []
        else:
            names = getattr(self.model, "classes_", [])
        return list(map(str, names)) if len(names) == self.n_outputs else None

    def windows(self) -> Iterator[Window]:
        """Yield windows that cover the scene, in an order that suits its tiles."""
        source = self.scene.source
        if self.may_filter:
            pixel_bytes = self.n_outputs * self.dtype.itemsize + INDEX_BYTES
            tiling = Tiling.nested(source.images, BATCH_BYTES // pixel_bytes)
            starts = tiling.starts()
            return map(tiling.around, starts[tiling.nested_order(starts)].tolist())
        strip = max(1, self._batch_length // source.shape[1]), source.shape[1]
        tiling = source.tiling if source.is_tiled else Tiling(source.images, strip)
        return tiling.windows()

    def run(self, window: Window) -> Block:
        """Apply the model to the valid pixels of a window."""
        source = self.scene.source
        mask = source.valid(*window)
        values = np.zeros((mask.size, self.n_outputs), self.dtype)
        local, index = np.flatnonzero(mask), flat_indices(window, mask, source.shape[1])
        if self.may_filter:
            order = source.tiling.nested_order(index)
            local, index = local[order], index[order]
        for start in range(0, len(index), self._batch_length):
            batch = slice(start, start + self._batch_length)
            values[local[batch]] = self._numbers(Pixels(self.scene, index[batch]))
        return mask, values.reshape(*mask.shape, -1)

    def run_here(self) -> Generator[tuple[Window, Block]]:
        """Yield each window with its result, computed in this process."""
        if is_spatial(self.model):
            self.scene.mask  # noqa: B018  (one scan serves all the overlapping tiles)
        for window in self.windows():
            yield window, self.run(window)

    @property
    def _batch_length(self) -> int:
        pixel_bytes = self.scene.shape[2] * self.scene.dtype.itemsize
        return max(
            1, BATCH_BYTES // max(pixel_bytes, 8 * self.n_outputs, 4 * INDEX_BYTES)
        )

    def _call(self, pixels: Pixels) -> Array:
        method = getattr(self.model, self.method)
        result = method(np.array(pixels) if self.needs_array else pixels)
        values = np.asarray(result.toarray() if hasattr(result, "toarray") else result)
        if values.ndim not in (1, 2) or len(values) != len(pixels):
            raise ValueError(
                f"{self.method} returned shape {values.shape} for {len(pixels)} "
                "pixels, not one number or vector for each."
            )
        return values.reshape(len(pixels), -1)

    def _numbers(self, pixels: Pixels) -> Array:
        values = self._call(pixels)
        if not self.classes:
            return values
        # Whatever is no class, such as a rejected pixel's label, becomes 0.
        numbers = np.zeros(values.shape, self.dtype)
        for number, name in enumerate(self.classes, start=1):
            numbers[values == name] = number
        return numbers


def _default_method(model: Any) -> str:
    methods = ("predict", "transform", "__call__")
    return next((name for name in methods if hasattr(model, name)), methods[0])


def _first_pixels(scene: Scene) -> Pixels:
    for window in scene.source.tiling.windows():
        index = flat_indices(window, scene.source.valid(*window), scene.shape[1])
        if len(index):
            return Pixels(scene, index[:N_TRIAL_PIXELS])
    raise ValueError(f"{scene!r} has no valid pixel.")
