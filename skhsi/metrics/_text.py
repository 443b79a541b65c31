"""Plain-text tables."""

from collections.abc import Sequence
from itertools import zip_longest


def percent(fraction: float) -> str:
    """Write a fraction in percent, and NaN as a dash."""
    return f"{100 * fraction:.2f}" if fraction == fraction else "-"


def table(header: Sequence[object], rows: Sequence[Sequence[object]]) -> str:
    """Align the first column on the left, and the others on the right."""
    cells = [
        [" ".join(str(cell).splitlines()) for cell in row] for row in (header, *rows)
    ]
    first, *widths = (max(map(len, c)) for c in zip_longest(*cells, fillvalue=""))
    return "\n".join(
        "  ".join([name.ljust(first), *map(str.rjust, values, widths)])
        for name, *values in cells
    )
