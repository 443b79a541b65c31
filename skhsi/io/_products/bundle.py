"""The files of one product, in a folder or in a zip archive."""

import os
import shutil
import tempfile
import threading
import weakref
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Any

from skhsi.io._problems import check_claimed_size, reporting_damage
from skhsi.io._raster import Raster, Request
from skhsi.io._storage import FileStorage
from skhsi.io._writing.atomic import check_free_space
from skhsi.utils.arrays import Array

Open = Callable[[Path, Request], Raster]


class Unpacked:
    """An archive's members, each unpacked when it is first needed.

    A compressed member can only be read from its start, so every window of it
    would cost as much as the whole image.
    """

    def __init__(self, archive: Path) -> None:
        self.archive = archive
        self._folder = tempfile.mkdtemp(prefix="skhsi-")
        weakref.finalize(self, _remove, self._folder, os.getpid())
        self._lock = threading.Lock()
        self._done: set[str] = set()

    def path_of(self, name: str) -> Path:
        """Unpack a member, with those of its stem such as its header."""
        wanted = PurePosixPath(name)
        stem = str(wanted.with_suffix("")).lower() + "."
        errors = EOFError, RuntimeError, zipfile.BadZipFile, zlib.error
        with (
            self._lock,
            reporting_damage(self.archive, *errors),
            zipfile.ZipFile(self.archive) as archive,
        ):
            for member in archive.infolist():
                if member.filename.lower().startswith(stem):
                    self._unpack(archive, member)
        return Path(self._folder, wanted.name)

    def _unpack(self, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> None:
        target = Path(self._folder, PurePosixPath(member.filename).name)
        if member.filename in self._done or member.is_dir():
            return
        sizes = member.compress_size, member.file_size
        check_claimed_size(self.archive, *sizes, in_memory=True)
        check_free_space(target, member.file_size)
        with archive.open(member) as source, target.open("wb") as file:
            shutil.copyfileobj(source, file, 2**20)
        self._done.add(member.filename)


def _remove(folder: str, owner: int) -> None:
    if os.getpid() == owner:  # A forked worker shares its parent's folder.
        shutil.rmtree(folder, ignore_errors=True)


@lru_cache(maxsize=1)  # A worker unpickles the same scene for each of its tasks.
def _unpacked(archive: Path, stamp: tuple[int, int]) -> Unpacked:
    """Return an archive's members. ``stamp`` keeps a changed archive from matching."""
    return Unpacked(archive)


class ZippedStorage(FileStorage):
    """An image in an archive, which each process that reads it unpacks once."""

    def __init__(self, archive: Path, name: str, open_image: Open) -> None:
        super().__init__(archive)
        self.name, self.open_image = name, open_image
        self._held: tuple[Unpacked, Raster] | None = None
        inner = self.raster.storage
        self.shape, self.dtype = inner.shape, inner.dtype
        self.chunk_shape = inner.chunk_shape

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_held": None}

    @property
    def raster(self) -> Raster:
        """The unpacked image."""
        if self._held is None:
            self.check_unchanged()
            folder = _unpacked(self.path, self.stamp)
            path = folder.path_of(self.name)
            try:
                self._held = folder, self.open_image(path, Request())
            except ValueError as error:
                inside = str(error).replace(str(path.parent), str(self.path))
                raise ValueError(inside) from error
        return self._held[1]

    def load(self, rows: slice, cols: slice) -> Array:
        return self.raster.storage.load(rows, cols)

    def load_mask(self, rows: slice, cols: slice) -> Array | bool:
        return self.raster.storage.load_mask(rows, cols)


def open_member(holder: Path, name: str, open_image: Open) -> Raster:
    """Open an image by its name in a folder or an archive."""
    if holder.is_dir():
        return open_image(holder / name, Request())
    storage = ZippedStorage(holder, name, open_image)
    return replace(storage.raster, storage=storage, files=(holder,))


def read_member(holder: Path, name: str) -> bytes:
    """Return the bytes of a small file in a folder or an archive."""
    if holder.is_dir():
        return (holder / name).read_bytes()
    status = holder.stat()
    folder = _unpacked(holder.absolute(), (status.st_size, status.st_mtime_ns))
    return folder.path_of(name).read_bytes()
