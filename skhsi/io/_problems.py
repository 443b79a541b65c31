"""How readers report a damaged file, and what they left out of one or assumed."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# No image compresses by more than this, so a file that claims to is damaged.
MAX_COMPRESSION = 5000
# Smaller claims do no harm, and pass: a blank image does compress without limit. The
# second limit is for an array that is loaded whole.
HARMLESS_BYTES, HARMLESS_BYTES_IN_MEMORY = 2**34, 2**28


def warn(message: str) -> None:
    """Say what a reader left out or assumed."""
    warnings.warn(message, stacklevel=2)


def damaged(path: Path, reason: object) -> ValueError:
    """Return the error for a file that cannot be decoded."""
    return ValueError(f"{path} is truncated or damaged: {reason}")


@contextmanager
def reporting_damage(path: Path, *error_types: type[Exception]) -> Iterator[None]:
    """Report a decoder's errors of some types as damage to a file."""
    try:
        yield
    except error_types as error:
        raise damaged(path, error) from error


def check_claimed_size(
    path: Path, stored: int, claimed: int, *, in_memory: bool = False
) -> None:
    """Refuse a file of ``stored`` bytes that cannot hold the values that it claims."""
    harmless = HARMLESS_BYTES_IN_MEMORY if in_memory else HARMLESS_BYTES
    if claimed > max(harmless, MAX_COMPRESSION * stored):
        raise damaged(path, f"it holds {stored:,} bytes, but describes {claimed:,}.")
