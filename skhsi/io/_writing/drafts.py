"""Hidden folders for files being written, and clearing away those of killed runs.

A run holds a lock on its folder, which the system releases however the run ends.
Where there are no such locks, as on Windows, nothing is cleared away.
"""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

#: The subfolder where replaced files wait until all the new ones are in place.
REPLACED_FOLDER = ".replaced"
_PREFIX = ".skhsi-"


@contextmanager
def draft_folder(parent: Path) -> Iterator[Path]:
    """Yield a new hidden folder, and remove it afterwards."""
    for folder in parent.glob(f"{_PREFIX}*"):
        with _locked(folder) as is_abandoned:
            if is_abandoned and not _holds_the_only_copy(folder):
                shutil.rmtree(folder, ignore_errors=True)
    # Under another name until it is locked, so that no other run takes it for dead.
    unlocked = Path(tempfile.mkdtemp(prefix=".skhsi+", dir=parent))
    folder = unlocked.with_name(_PREFIX + unlocked.name[len(_PREFIX) :])
    with _locked(unlocked):
        try:
            yield unlocked.rename(folder)
        finally:
            for name in (unlocked, folder):
                shutil.rmtree(name, ignore_errors=True)


def _holds_the_only_copy(folder: Path) -> bool:
    """Tell a run that was killed while it swapped new files for old."""
    replaced = (folder / REPLACED_FOLDER).glob("*")
    return any(not (folder.parent / old.name).exists() for old in replaced)


@contextmanager
def _locked(folder: Path) -> Iterator[bool]:
    """Try to lock a folder, and yield whether that worked."""
    with ExitStack() as stack:
        is_locked = False
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):
                handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
                stack.callback(os.close, handle)
                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
                is_locked = True
        yield is_locked
