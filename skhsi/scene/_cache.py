"""The process-wide cache of label-free results, bounded in bytes.

A key has two parts. A ``Token`` stands for a measured image, and takes its entries
with it when it is garbage-collected. A hash stands for the functions that were applied
to that image. A ``Memo`` holds both for one scene.
"""

import multiprocessing
import os
import pickle
import threading
import weakref
from collections import OrderedDict, deque
from collections.abc import Callable, Sequence
from itertools import count
from math import prod
from typing import Any, NamedTuple, TypeVar, cast

from skhsi.scene._identity import content_name
from skhsi.scene._spill import SpilledImage
from skhsi.scene._tiling import Window
from skhsi.utils.arrays import Array

Result = TypeVar("Result")

MAX_BYTES = int(os.environ.get("SKHSI_CACHE_MB", "2048")) * 2**20
# Decoded tiles of files are cheap to make again, so they get a small share.
MAX_FILE_TILE_BYTES = 2**27
# Filtered tiles that memory cannot hold go to temporary files, which may take this
# many times MAX_BYTES.
DISK_FACTOR = 8
# Each of those files stays open, and the system limits a process's open files.
MAX_FILES = 128
DECODED = "decoded"


class _Entry(NamedTuple):
    """A result, pickled with its arrays' buffers kept apart and not copied.

    Pickling measures the result's size. It also gives each reader its own objects, over
    shared read-only arrays, so that no reader can change what the next one gets.
    """

    frame: bytes
    buffers: list[memoryview]
    size: int
    version: object

    def load(self) -> Any:
        return pickle.loads(self.frame, buffers=self.buffers)


# Entries by token and name, with the least recently used first.
_Store = OrderedDict[tuple[int, str], _Entry | SpilledImage]

_results: _Store = OrderedDict()
_file_tiles: _Store = OrderedDict()
_spilled: _Store = OrderedDict()
# Threads that want the same result wait for the first to compute it.
_key_locks: weakref.WeakValueDictionary[tuple[int, str], Any]
_lock: Any
_serials = count()
_by_fingerprint: weakref.WeakValueDictionary[str, "Token"] = (
    weakref.WeakValueDictionary()
)
# A worker's copy of a scene is freed after each task. Holding on to its token keeps
# the results for the next task.
_latest_token: deque["Token"] = deque(maxlen=1)


def _make_locks() -> None:
    global _lock, _key_locks
    # Re-entrant, since the garbage collector may call _forget while it is held.
    _lock = threading.RLock()
    _key_locks = weakref.WeakValueDictionary()


_make_locks()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_make_locks)


class Token:
    """Stands for one source in the cache. Its entries go when it is freed."""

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
            _latest_token.append(token)
        return token

    def remember_file_tile(self, name: str, load: Callable[[], Result]) -> Result:
        """Return a decoded piece of a file. The latest is kept whatever its size."""
        key = (self.serial, name)
        return _fetch(_file_tiles, MAX_FILE_TILE_BYTES, key, load, None, min_entries=1)

    def keep_decoded(
        self,
        shape: Sequence[int],
        like: Array,
        windows: Sequence[Window],
        load: Callable[..., Array],
    ) -> None:
        """Decode a whole file into a temporary one, if the disk's share allows."""
        limit = max_disk_bytes()
        # Filtered tiles need room too.
        if 2 * prod(shape) * like.itemsize > limit:
            return
        try:
            entry = SpilledImage(shape, like, limit // MAX_FILES)
        except OSError:
            return
        entry.fill(windows, load)
        _keep(_spilled, limit, (self.serial, DECODED), entry)

    def decoded(self) -> SpilledImage | None:
        """Return what :meth:`keep_decoded` stored, unless it has been evicted."""
        with _lock:
            if entry := _spilled.get((self.serial, DECODED)):
                _spilled.move_to_end((self.serial, DECODED))
        return cast(SpilledImage | None, entry)


class Memo(NamedTuple):
    """A scene's part of the cache: the results of one chain of steps on one source."""

    token: Token
    #: A hash of the steps that lead from the token's source to this scene.
    lineage: str = ""
    #: Set by ``pinned``: the user's objects seen so far, by id, and the token under
    #: which results that depend on them are kept.
    pins: tuple[dict[int, object], Token] | None = None

    def derive(self, *recipe: object) -> "Memo":
        """Return the memo of the scene that one more step makes.

        A step that holds a user's code has no hash, so it starts afresh with a token of
        its own, and shares no result.
        """
        if name := content_name((self.lineage, recipe)):
            return Memo(self.token, name, self.pins)
        if self.pins and (name := content_name((self.name, recipe), self.pins[0])):
            return Memo(self.pins[1], name, self.pins)
        return Memo(Token(), "", self.pins)

    @property
    def name(self) -> str:
        """A text that tells this memo from all others in the process."""
        return f"{self.token.serial} {self.lineage}"

    def pinned(self) -> "Memo":
        """Return a memo for one job, during which a user's code is known by its id."""
        return self if self.pins else self._replace(pins=({}, Token()))

    def remember(
        self, name: str, compute: Callable[[], Result], version: object = None
    ) -> Result:
        """Return the result stored under ``name``, computing it if need be.

        Asking for another ``version`` of a name replaces the stored one.
        """
        key = (self.token.serial, f"{self.lineage} {name}")
        return _fetch(_results, MAX_BYTES, key, compute, version)

    def remember_on_disk(self, name: str, compute: Callable[[], Array]) -> Array:
        """Return an image as :meth:`remember` does, but keep it in a temporary file."""
        key, limit = (self.token.serial, f"{self.lineage} {name}"), max_disk_bytes()

        def spill(image: Array, _: object) -> _Entry | SpilledImage:
            try:
                entry = SpilledImage(image.shape, image, limit // MAX_FILES)
            except OSError:  # With this size, the image is returned but not kept.
                return _pack(image, None)._replace(size=limit + 1)
            entry.store(image)
            return entry

        return _fetch(_spilled, limit, key, compute, None, pack=spill)


def max_disk_bytes() -> int:
    """Return the most that the cache keeps in temporary files."""
    return DISK_FACTOR * MAX_BYTES


def joined(memos: list[Memo]) -> Memo:
    """Return the memo of a scene that is made from several others."""
    # Its entries go with the newest token, which is the first to be freed.
    newest = max(memos, key=lambda memo: memo.token.serial)
    return newest.derive([memo.name for memo in memos])


def _pack(result: object, version: object) -> _Entry:
    buffers: list[pickle.PickleBuffer] = []
    frame = pickle.dumps(result, protocol=5, buffer_callback=buffers.append)
    views = [buffer.raw().toreadonly() for buffer in buffers]
    return _Entry(frame, views, len(frame) + sum(map(len, views)), version)


def _fetch(
    store: _Store,
    limit: int,
    key: tuple[int, str],
    compute: Callable[[], Result],
    version: object,
    min_entries: int = 0,
    pack: Callable[[Any, object], _Entry | SpilledImage] = _pack,
) -> Result:
    """Return a stored result, or else compute it and keep it if it fits."""
    with _lock:
        key_lock = _key_locks.setdefault(key, threading.RLock())
    with key_lock:
        with _lock:
            entry = store.pop(key, None)
        if entry is None or entry.version != version:
            del entry  # Frees the old version before the new one is made.
            entry = pack(compute(), version)
        if entry.size <= limit or min_entries:
            _keep(store, limit, key, entry, min_entries)
    return cast(Result, entry.load())


def _keep(
    store: _Store,
    limit: int,
    key: tuple[int, str],
    entry: _Entry | SpilledImage,
    min_entries: int = 0,
) -> None:
    """Store an entry, and evict the oldest past ``limit``."""
    with _lock:
        store[key] = entry
        excess = _total_size(store) - limit
        while excess > 0 and len(store) > min_entries:
            excess -= store.popitem(last=False)[1].size


def _total_size(store: _Store) -> int:
    with _lock:
        return sum(entry.size for entry in list(store.values()))


def _forget(serial: int) -> None:
    with _lock:
        for store in (_results, _file_tiles, _spilled):
            for key in list(store):
                if key[0] == serial:
                    store.pop(key, None)
