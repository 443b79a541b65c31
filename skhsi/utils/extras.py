"""Imports of the optional dependencies."""

import importlib
from typing import Any


def import_extra(module: str, extra: str) -> Any:
    """Import an optional module, or say in one line how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f'This needs {error.name}: run pip install ".[{extra}]" in the skhsi '
            "source folder.",
            name=error.name,
        ) from None
