"""The ``skhsi`` command."""

from skhsi.cli._main import main, run_as_program

__all__ = ["main", "run_as_program"]
