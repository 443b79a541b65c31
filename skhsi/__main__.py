"""``python -m skhsi``."""

from skhsi.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
