"""Printing for the scripts in this folder."""

from collections.abc import Iterable, Sequence

import numpy as np


def print_table(title: str, header: Sequence[object], rows: Iterable[Sequence]) -> None:
    """Print a Markdown table, each row as soon as it is computed."""

    def print_row(cells: Sequence[object]) -> None:
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)

    print(f"\n{title}\n")
    print_row(header)
    print_row(["---"] * len(header))
    for row in rows:
        print_row(row)


def percent(scores: Sequence[float]) -> str:
    """Return the mean and the standard deviation of some fractions, in percent."""
    return f"{100 * np.mean(scores):.1f} ± {100 * np.std(scores):.1f}"
