"""The process-wide, byte-bounded cache of label-free results."""

import multiprocessing
import os
import pickle
import threading
import weakref
from collections import OrderedDict, deque
from collections.abc import Callable
from itertools import count
from typing import Any, TypeVar

Result = TypeVar("Result")

MAX_BYTES = int(os.environ.get("SKHSI_CACHE_MB", "2048")) * 2**20

# A result is kept pickled, with its arrays' memory beside it uncopied. That gives
# its size, and gives each reader objects of its own over read-only arrays.
_Entry = tuple[bytes, list[memoryview]]

_entries: OrderedDict[tuple[int, str], _Entry] = OrderedDict()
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
    """Stands for one scene in the cache. Its entries go when it dies."""

    def __init__(self) -> None:
        self._serial = next(_serials)
        weakref.finalize(self, _forget, self._serial)

    @classmethod
    def for_copy(cls, fingerprint: str) -> "Token":
        """Return the token that all unpickled copies of a scene share."""
        with _lock:
            token = _by_fingerprint.setdefault(fingerprint, cls())
        if multiprocessing.parent_process() is not None:
            _kept_for_next_task.append(token)
        return token

    def remember(self, name: str, compute: Callable[[], Result]) -> Result:
        """Return the result stored under ``name``, computing it if need be."""
        key = (self._serial, name)
        with _lock:
            only_one_computes = _computing.setdefault(key, threading.RLock())
        with only_one_computes:
            with _lock:
                entry = _entries.get(key)
            entry = entry or _pack(compute())
            _store(key, entry)
        return pickle.loads(entry[0], buffers=entry[1])


def cached_bytes() -> int:
    """Return the size of all that the cache holds."""
    with _lock:
        return sum(map(_size, list(_entries.values())))


def _pack(result: object) -> _Entry:
    buffers: list[pickle.PickleBuffer] = []
    frame = pickle.dumps(result, protocol=5, buffer_callback=buffers.append)
    return frame, [buffer.raw().toreadonly() for buffer in buffers]


def _size(entry: _Entry) -> int:
    return len(entry[0]) + sum(buffer.nbytes for buffer in entry[1])


def _store(key: tuple[int, str], entry: _Entry) -> None:
    with _lock:
        if key in _entries:
            _entries.move_to_end(key)
        elif _size(entry) <= MAX_BYTES:
            _entries[key] = entry
            excess = cached_bytes() - MAX_BYTES
            while excess > 0 and _entries:
                excess -= _size(_entries.popitem(last=False)[1])


def _forget(serial: int) -> None:
    with _lock:
        for key in list(_entries):
            if key[0] == serial:
                _entries.pop(key, None)
