"""Writing files so that they appear whole or not at all."""

import errno
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from skhsi.io._writing.drafts import REPLACED_FOLDER, draft_folder


def check_outputs(
    paths: Iterable[Path], *, overwrite: bool, inputs: Iterable[Path] = ()
) -> None:
    """Refuse paths that cannot, or must not, be written."""
    sources = [source for source in inputs if source.exists()]
    for path in paths:
        if not path.parent.is_dir():
            raise FileNotFoundError(f"Cannot write {path}: its folder does not exist.")
        if not path.exists():
            continue
        if any(map(path.samefile, sources)):
            raise FileExistsError(f"{path} is an input, and is never replaced.")
        if not path.is_file():
            raise FileExistsError(f"{path} exists and is not a regular file.")
        if not overwrite:
            raise FileExistsError(f"{path} exists. Pass overwrite=True to replace it.")


def check_free_space(path: Path, n_bytes: int) -> None:
    """Refuse at once to start a file that its disk has no room for."""
    free = shutil.disk_usage(path.parent).free
    if n_bytes > free:
        raise OSError(
            errno.ENOSPC, f"it needs {n_bytes:,} bytes, and the disk has {free:,} free"
        )


@contextmanager
def atomic_outputs(
    paths: Sequence[Path], *, overwrite: bool, inputs: Sequence[Path] = ()
) -> Iterator[list[Path]]:
    """Yield a draft path for each of some files in one folder, then publish them.

    After an error or an interrupt, the folder is as it was. A file whose draft
    was not written is removed, so that no stale sidecar outlives its image.
    """
    check_outputs(paths, overwrite=overwrite, inputs=inputs)
    with naming_failures(paths[0]), draft_folder(paths[0].parent) as folder:
        drafts = [Path(folder, path.name) for path in paths]
        yield drafts
        for draft in filter(Path.exists, drafts):
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
        # Another program may have taken a name in the meantime.
        check_outputs(paths, overwrite=overwrite, inputs=inputs)
        _publish(drafts, paths, folder / REPLACED_FOLDER)


@contextmanager
def naming_failures(path: Path) -> Iterator[None]:
    """Name the output in the system's errors, which name a draft or nothing."""
    try:
        yield
    except OSError as error:
        if error.errno in (None, errno.ENOENT):  # The missing file is an input.
            raise
        reason = getattr(error.__cause__, "strerror", None) or error.strerror
        raise OSError(error.errno, f"Cannot write {path}: {reason}") from error


def _publish(drafts: list[Path], paths: Sequence[Path], attic: Path) -> None:
    attic.mkdir()
    new = [pair for pair in zip(drafts, paths, strict=True) if pair[0].exists()]
    old = [(path, attic / path.name) for path in paths if path.exists()]
    # One file is replaced in a single step. Of several, the old ones all leave
    # first, so that a new image is never seen with an old header.
    is_single = len(new) == 1 and all(path == new[0][1] for path, _ in old)
    begun = []
    try:
        for move in new if is_single else old + new:
            begun.append(move)
            os.replace(*move)
    except BaseException:
        for origin, target in [] if is_single else reversed(begun):
            if target.exists() and not origin.exists():
                os.replace(target, origin)
        raise
