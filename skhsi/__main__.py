"""``python -m skhsi``."""

from skhsi.cli import run_as_program

if __name__ == "__main__":
    raise SystemExit(run_as_program())
