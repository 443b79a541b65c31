"""Hashing a computation by its content, for the keys of the cache."""

import hashlib
import pickle
from types import SimpleNamespace
from typing import Any

import numpy as np

# Their code neither changes while a program runs nor reads the user's variables.
FIXED_PACKAGES = {
    *("builtins", "collections", "copyreg", "functools", "operator", "pathlib"),
    *("_operator", "chemotools", "numpy", "scipy", "skhsi", "skimage", "sklearn"),
}


class _Hasher(pickle.Pickler):
    """Pickles into a hash, and refuses any code from outside ``FIXED_PACKAGES``."""

    def __init__(self, pinned: dict[int, object] | None) -> None:
        self.hash = hashlib.sha1(usedforsecurity=False)
        super().__init__(SimpleNamespace(write=self.hash.update), protocol=5)
        # Otherwise an object that is met twice pickles unlike two equal objects.
        self.fast = True
        self.pinned = pinned

    def reducer_override(self, obj: Any) -> Any:
        if type(obj) in (np.ndarray, np.memmap) and not obj.dtype.hasobject:
            values = np.ascontiguousarray(obj).reshape(-1).view(np.uint8)
            digest = hashlib.sha1(values.data, usedforsecurity=False).digest()
            return tuple, ((obj.dtype.str, obj.shape, digest),)
        module = getattr(obj, "__module__", None) or type(obj).__module__
        is_local = "<" in getattr(obj, "__qualname__", "")
        if module.partition(".")[0] in FIXED_PACKAGES and not is_local:
            return NotImplemented
        if self.pinned is None:
            raise pickle.PicklingError
        self.pinned[id(obj)] = obj  # Kept alive, so that its id is not used again.
        return tuple, (("pinned", id(obj)),)


def content_name(recipe: object, pinned: dict[int, object] | None = None) -> str | None:
    """Return a hash of some functions and values, or None if they hold a user's code.

    A user's function or class can be redefined, and can read any variable, so no hash
    identifies its result. With ``pinned``, such code is taken not to change: it is
    hashed by its id, and added to that dict.
    """
    hasher = _Hasher(pinned)
    try:
        hasher.dump(recipe)
    except (
        pickle.PicklingError,
        AttributeError,
        RecursionError,
        TypeError,
        ValueError,
    ):
        return None
    return hasher.hash.hexdigest()
