"""The process-wide, byte-bounded cache of label-free results."""

import multiprocessing
import os
import pickle
import threading
import weakref
from collections import OrderedDict, deque
from collections.abc import Callable
from itertools import count
from typing import Any, NamedTuple, TypeVar, cast

from skhsi.scene._identity import content_name
from skhsi.scene._spill import SpilledImage
from skhsi.utils.arrays import Array

Result = TypeVar("Result")

MAX_BYTES = int(os.environ.get("SKHSI_CACHE_MB", "2048")) * 2**20
# Decoded tiles of files are cheap to make again, so they get a small share.
MAX_FILE_TILE_BYTES = 2**27
# Filtered tiles that memory cannot hold go to temporary files, up to this times as
# many bytes. Each stays open, and a process may open only so many.
DISK_FACTOR = 8
MAX_FILES = 128


class _Entry(NamedTuple):
    """A pickled result, with its arrays' memory beside it uncopied.

    That gives its size, and gives each reader its own objects over read-only arrays.
    """

    frame: bytes
    buffers: list[memoryview]
    size: int
    version: object

    def load(self) -> Any:
        return pickle.loads(self.frame, buffers=self.buffers)


_Shelf = OrderedDict[tuple[int, str], _Entry | SpilledImage]

_results: _Shelf = OrderedDict()
_file_tiles: _Shelf = OrderedDict()
_spilled: _Shelf = OrderedDict()
_computing: weakref.WeakValueDictionary[tuple[int, str], Any]
_lock: Any
_serials = count()
_by_fingerprint: weakref.WeakValueDictionary[str, "Token"] = (
    weakref.WeakValueDictionary()
)
# A worker's copy of a scene dies with each task, but its results serve the next.
_kept_for_next_task: deque["Token"] = deque(maxlen=1)


def _make_locks() -> None:
    global _lock, _computing
    _lock = threading.RLock()  # A token can die, and clean up, while it is held.
    _computing = weakref.WeakValueDictionary()


_make_locks()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_make_locks)


class Token:
    """Stands for one source in the cache. Its entries go when it dies."""

    def __init__(self) -> None:
        self.serial = next(_serials)
        weakref.finalize(self, _forget, self.serial)

    def __reduce__(self) -> tuple[Any, ...]:
        return Token, ()

    @classmethod
    def for_copy(cls, fingerprint: str) -> "Token":
        """Return the token that all unpickled copies of a scene share."""
        with _lock:
            token = _by_fingerprint.setdefault(fingerprint, cls())
        if multiprocessing.parent_process() is not None:
            _kept_for_next_task.append(token)
        return token

    def remember_file_tile(self, name: str, load: Callable[[], Result]) -> Result:
        """Return a decoded piece of a file. The latest is kept whatever its size."""
        key = (self.serial, name)
        return _fetch(_file_tiles, MAX_FILE_TILE_BYTES, key, load, None, n_spared=1)


class Memo(NamedTuple):
    """A place in the cache, for the results of one chain of steps on one source."""

    token: Token
    lineage: str = ""
    #: Once pinned: the user's code seen so far, and where its results go.
    pins: tuple[dict[int, object], Token] | None = None

    def derive(self, *recipe: object) -> "Memo":
        """Return the place of one more step: a new one if it holds a user's code."""
        if name := content_name((self.lineage, recipe)):
            return Memo(self.token, name, self.pins)
        if self.pins and (name := content_name((self.name, recipe), self.pins[0])):
            return Memo(self.pins[1], name, self.pins)
        return Memo(Token(), "", self.pins)

    @property
    def name(self) -> str:
        """What tells this place from all others in the process."""
        return f"{self.token.serial} {self.lineage}"

    def pinned(self) -> "Memo":
        """Return this place for the length of one job, in which no code changes."""
        return self if self.pins else self._replace(pins=({}, Token()))

    def remember(
        self, name: str, compute: Callable[[], Result], version: object = None
    ) -> Result:
        """Return the result stored under ``name``, computing it if need be.

        Only one version of a name is kept at a time.
        """
        key = (self.token.serial, f"{self.lineage} {name}")
        return _fetch(_results, MAX_BYTES, key, compute, version)

    def remember_on_disk(self, name: str, compute: Callable[[], Array]) -> Array:
        """Return an image as :meth:`remember` does, but keep it in a temporary file."""
        key, limit = (self.token.serial, f"{self.lineage} {name}"), max_disk_bytes()

        def spill(image: Array, _: object) -> SpilledImage:
            return SpilledImage(image, least_size=limit // MAX_FILES)

        return _fetch(_spilled, limit, key, compute, None, pack=spill)


def max_disk_bytes() -> int:
    """Return the most that the cache keeps in temporary files."""
    return DISK_FACTOR * MAX_BYTES


def joined(memos: list[Memo]) -> Memo:
    """Return the place of a result that is made from those of several others."""
    # It goes with the shortest-lived of them, which is the newest.
    newest = max(memos, key=lambda memo: memo.token.serial)
    return newest.derive([memo.name for memo in memos])


def cached_bytes() -> int:
    """Return the size of all that the cache holds in memory."""
    return _total_size(_results) + _total_size(_file_tiles)


def _pack(result: object, version: object) -> _Entry:
    buffers: list[pickle.PickleBuffer] = []
    frame = pickle.dumps(result, protocol=5, buffer_callback=buffers.append)
    views = [buffer.raw().toreadonly() for buffer in buffers]
    return _Entry(frame, views, len(frame) + sum(map(len, views)), version)


def _fetch(
    shelf: _Shelf,
    limit: int,
    key: tuple[int, str],
    compute: Callable[[], Result],
    version: object,
    n_spared: int = 0,
    pack: Callable[[Any, object], _Entry | SpilledImage] = _pack,
) -> Result:
    with _lock:
        only_one_computes = _computing.setdefault(key, threading.RLock())
    with only_one_computes:
        with _lock:
            entry = shelf.pop(key, None)
        if entry is None or entry.version != version:
            del entry  # Frees the old version before the new one is made.
            entry = pack(compute(), version)
        if entry.size <= limit or n_spared:
            with _lock:
                shelf[key] = entry
                excess = _total_size(shelf) - limit
                while excess > 0 and len(shelf) > n_spared:
                    excess -= shelf.popitem(last=False)[1].size
    return cast(Result, entry.load())


def _total_size(shelf: _Shelf) -> int:
    with _lock:
        return sum(entry.size for entry in list(shelf.values()))


def _forget(serial: int) -> None:
    with _lock:
        for shelf in (_results, _file_tiles, _spilled):
            for key in list(shelf):
                if key[0] == serial:
                    shelf.pop(key, None)
