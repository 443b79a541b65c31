"""The ``skhsi`` command."""

from skhsi.cli._main import main

__all__ = ["main"]
