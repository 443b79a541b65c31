"""A container's attributes as text or numbers, however they were stored."""

from pathlib import Path
from typing import Any

import numpy as np

from skhsi.utils.arrays import Array


def as_text(value: Any) -> str:
    """Return an attribute or a small array as text, even if it is a list of one."""
    items = np.ravel("" if value is None else value).tolist()
    texts = (x.decode(errors="replace") if isinstance(x, bytes) else x for x in items)
    return " ".join(map(str, texts))


def as_numbers(value: Any, what: str, path: Path, count: int | None = None) -> Array:
    """Return an attribute as numbers, whether it holds them or spells them out."""
    values = np.ravel(value)
    try:
        if values.dtype.kind not in "biuf":
            values = np.array(
                as_text(value).strip("{}[]() ").replace(",", " ").split(), float
            )
    except ValueError:
        raise ValueError(f"{path}: '{what}' is missing, or not numbers.") from None
    if count not in (None, len(values)):
        raise ValueError(f"{path}: '{what}' holds {len(values)} values, not {count}.")
    return values.astype(float)


def as_number(value: Any, what: str, path: Path) -> float:
    """Return an attribute that holds one number."""
    return float(as_numbers(value, what, path, 1)[0])
