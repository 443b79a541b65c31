"""Imports of the optional dependencies."""

import importlib
import sys
from importlib.metadata import PackageNotFoundError, requires
from subprocess import list2cmdline
from typing import Any


def import_extra(module: str, extra: str) -> Any:
    """Import an optional module, or say in one line how to install it.

    The command names the extra's own packages, since skhsi is on no package index and
    its source may not be at hand.
    """
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        packages = _packages_of(extra) or [module.partition(".")[0]]
        quoted = " ".join(f'"{package}"' for package in packages)
        raise ModuleNotFoundError(
            f"This needs {error.name}, from skhsi's {extra} extra. Run: "
            f"{list2cmdline([sys.executable])} -m pip install {quoted}",
            name=error.name,
        ) from None


def _packages_of(extra: str) -> list[str]:
    try:
        lines = requires("skhsi") or []
    except PackageNotFoundError:  # It is imported from a folder, and not installed.
        return []
    return [line.partition(";")[0] for line in lines if f'extra == "{extra}"' in line]
