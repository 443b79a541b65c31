"""The base of all sources of a scene's values, and the source for an array."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self
from uuid import uuid4

import numpy as np

from skhsi.scene._cache import Memo, Token
from skhsi.scene._identity import content_name
from skhsi.scene._tiling import Tiling, Window, window_shape
from skhsi.utils.arrays import Array, copy_by_pixel, float_type, read_only
from skhsi.utils.fill import DECLARED, GUESSED, VALID, Fill, warn_of_guess
from skhsi.utils.threads import run_blocks

STRIP_BYTES = 2**24
MAX_PIXELS = 2**31 - 1
MAX_BANDS = 2**16


class Source(ABC):
    """An immutable ``(rows, cols, bands)`` grid of floats, read on demand.

    Sources are picklable and safe to read from several threads. Windows are
    slices with explicit bounds and no step. Invalid pixels hold any value.
    """

    #: The sources that this one reads.
    parents: tuple["Source", ...] = ()
    #: The tiles in which a filter makes these values, unless it makes them at once.
    filter_tiling: Tiling | None = None
    #: Whether reading is slow unless it goes tile by tile.
    is_tiled = False
    #: Whether ``take`` only indexes one array, and so may give a view of it.
    is_held_whole = False
    #: Whether a valid pixel's value may be NaN, as a feature that it lacks is.
    makes_nan = False
    _has_warned = False

    def __init__(self, shape: Sequence[int], dtype: Any) -> None:
        self.shape = (shape[0], shape[1], shape[2])
        self.dtype = np.dtype(dtype)
        #: Each image's first row, and its rows and columns. Most sources hold one.
        self.images = np.array([[0, *shape[:2]]])
        self.memo = Memo(Token())
        #: What has been computed on demand so far, such as the mask.
        self._known: dict[str, Any] = {}

    @abstractmethod
    def read(self, rows: slice, cols: slice) -> Array:
        """Return a window's values, which the caller must not write to."""

    @abstractmethod
    def screen(self, rows: slice, cols: slice) -> Array:
        """Return each pixel's state, as ``Fill.screen`` does.

        Booleans will do, since ``VALID`` equals True.
        """

    @abstractmethod
    def take(self, index: Array) -> Array:
        """Return the spectra at some flat indices, as rows."""

    @abstractmethod
    def select_bands(self, kept: Array) -> "Source":
        """Return a source of some bands. Fill in the others no longer masks a pixel."""

    def read_masked(self) -> Array:
        """Return all the values, with NaN where a pixel is not valid."""
        cube = self.read(*self.whole_window)
        if self.mask.all():
            return cube
        return np.where(self.mask[..., None], cube, self.dtype.type(np.nan))

    def prepare(self, index: int) -> None:
        """Load or filter the tile around a flat index, before threads read from it.

        Called first, that work has all the cores. Otherwise one thread would do it
        while the others wait.
        """
        for parent in self.parents:
            parent.prepare(index)

    def group_by_tile(self, index: Array) -> list[Array]:
        """Return, for each tile that some flat indices touch, their positions."""
        return self.tiling.group(index)

    @property
    def whole_window(self) -> Window:
        """The window that covers everything."""
        return slice(0, self.shape[0]), slice(0, self.shape[1])

    @property
    def tiling(self) -> Tiling:
        """The windows that are best read at once."""
        _, n_cols, n_bands = self.shape
        height = max(1, STRIP_BYTES // (n_cols * n_bands * self.dtype.itemsize))
        return self.filter_tiling or Tiling(self.images, (height, n_cols))

    @property
    def files(self) -> tuple[Path, ...]:
        """The files that the values come from."""
        return tuple(dict.fromkeys(p for parent in self.parents for p in parent.files))

    @property
    def may_hold_nan(self) -> bool:
        """Whether this source, or any that it reads, makes NaN at valid pixels."""
        return self.makes_nan or any(parent.may_hold_nan for parent in self.parents)

    @property
    def nbytes(self) -> int:
        """The size of the values that a pickle of this source carries."""
        return sum(parent.nbytes for parent in self.parents)

    @property
    def mask(self) -> Array:
        """``(rows, cols)``, True where a pixel is valid."""
        if "mask" not in self._known:
            # Through the cache, so that a worker scans a file once, not once a task.
            found = self._scan() if self.nbytes else self.memo.remember("", self._scan)
            self._known["mask"] = found
        return read_only(self._known["mask"])

    @property
    def is_scanned(self) -> bool:
        """Whether the whole mask is known."""
        return "mask" in self._known

    def valid(self, rows: slice, cols: slice) -> Array:
        """Return a window of the mask, without reading the rest of a file for it."""
        height, width = window_shape((rows, cols))
        if self.is_scanned or 2 * height * width > self.shape[0] * self.shape[1]:
            return self.mask[rows, cols]
        return self._admitted(self.screen(rows, cols), is_whole=False)

    def _scan(self) -> Array:
        states = np.zeros(self.shape[:2], np.uint8)
        windows = list(self.tiling.windows())

        def scan(block: slice) -> None:
            states[windows[block.start]] = self.screen(*windows[block.start])

        run_blocks(scan, len(windows), 1)
        return self._admitted(states, is_whole=True)

    def _admitted(self, states: Array, is_whole: bool) -> Array:
        """Turn states into a mask, and warn once of pixels guessed to be fill."""
        if not self._has_warned and warn_of_guess(states, is_whole):
            self._has_warned = True
        return np.asarray(states == VALID)

    @property
    def fingerprint(self) -> str:
        """A hash of the content, by which unpickled copies share cached results."""
        if "fingerprint" not in self._known:
            name = content_name((type(self), self._content())) or uuid4().hex
            self._known["fingerprint"] = name
        return str(self._known["fingerprint"])

    def _content(self) -> dict[str, Any]:
        """Return the attributes that define the values, in a fixed order."""
        transient = ("memo", "_known", "_has_warned")
        names = sorted(name for name in vars(self) if name not in transient)
        return {name: vars(self)[name] for name in names}

    def __getstate__(self) -> dict[str, Any]:
        known: dict[str, Any] = {"fingerprint": self.fingerprint}
        if self.nbytes:  # A file is scanned where it is read, which may be elsewhere.
            known["mask"] = self.mask
        return {**self._content(), "_known": known}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _has_warned=True)
        self.memo = Memo(Token.for_copy(self.fingerprint))

    def _changed(self, n_bands: int, **changes: Any) -> Self:
        """Return a copy with other bands, which has computed nothing yet."""
        source = object.__new__(type(self))
        vars(source).update(vars(self), **changes)
        Source.__init__(source, (*self.shape[:2], n_bands), self.dtype)
        return source


class ArraySource(Source):
    """Values in memory, kept in their own type until they are read.

    ``preset`` holds the states of the pixels that are masked whatever they hold.
    """

    is_held_whole = True

    def __init__(
        self,
        cube: Array,
        fill: Fill,
        preset: Array | None = None,
        files: tuple[Path, ...] = (),
    ) -> None:
        super().__init__(cube.shape, float_type(cube.dtype))
        self.cube, self.fill, self.preset, self._files = cube, fill, preset, files

    @property
    def files(self) -> tuple[Path, ...]:
        return self._files

    @property
    def nbytes(self) -> int:
        return self.cube.nbytes

    def read(self, rows: slice, cols: slice) -> Array:
        return np.ascontiguousarray(read_only(self.cube)[rows, cols], self.dtype)

    def screen(self, rows: slice, cols: slice, kept: Array | None = None) -> Array:
        bands = np.arange(self.shape[2])
        raw = self.cube[rows, cols]
        states = self.fill.screen(raw, bands if kept is None else kept, bands)
        return with_preset(states, self.preset, (rows, cols))

    def take(self, index: Array) -> Array:
        return np.ascontiguousarray(take_pixels(self.cube, index), self.dtype)

    def select_bands(self, kept: Array) -> Source:
        # Whether a whole pixel is fill is judged on all the bands, so it is settled
        # here, while they are still at hand.
        states = np.vstack([self.screen(*w, kept) for w in self.tiling.windows()])
        return self._changed(
            len(kept),
            cube=self.cube.take(kept, axis=2),
            fill=self.fill.of_single_values,
            preset=np.where(states >= GUESSED, states, VALID),
        )


def preset_states(mask: Any, shape: Sequence[int]) -> Array | None:
    """Validate a user's mask, and return the states that it gives the pixels."""
    if mask is None:
        return None
    values = np.asarray(mask)
    if values.shape != tuple(shape[:2]):
        raise ValueError(
            f"The mask has shape {values.shape}, but the image is {tuple(shape[:2])}."
        )
    if values.dtype.kind not in "biuf" or not np.isfinite(values).all():
        raise ValueError("A mask holds booleans, True where a pixel is valid.")
    return np.where(values, np.uint8(VALID), np.uint8(DECLARED))


def with_preset(states: Array, preset: Array | None, window: Window) -> Array:
    """Overrule a window's states where a preset masks the pixels."""
    if preset is None:
        return states
    return np.where(preset[window] == VALID, states, preset[window])


def require_one_image(source: Source) -> None:
    """Refuse a change that would lose the borders between images."""
    if len(source.images) > 1:
        raise ValueError("Do this to each image, before they are concatenated.")


def check_size(shape: Sequence[int], subject: object) -> None:
    """Refuse an image beyond the stated limits, before anything is allocated."""
    if not 0 < shape[0] * shape[1] <= MAX_PIXELS or not 0 < shape[2] <= MAX_BANDS:
        raise ValueError(
            f"{subject} is {' x '.join(map(str, shape))}. A scene has 1 to "
            f"{MAX_PIXELS:,} pixels and 1 to {MAX_BANDS:,} bands."
        )


def take_pixels(cube: Array, index: Array) -> Array:
    """Return a cube's spectra at flat indices, as a view if they are consecutive."""
    if not cube.flags.c_contiguous:
        return cube[np.divmod(index, cube.shape[1])]
    table = cube.reshape(-1, cube.shape[2])
    if len(index) and (np.diff(index) == 1).all():
        return read_only(table[index[0] : index[-1] + 1])
    return table.take(index, axis=0)


def private_copy(cube: Array) -> Array:
    """Return the array itself if nobody can write to it, or else a copy."""
    owner: Any = cube
    while isinstance(owner, np.ndarray) and not owner.flags.writeable:
        if owner.base is None or getattr(owner, "mode", None) == "r":
            return cube
        owner = owner.base
    return copy_by_pixel(cube)
