"""Names as people type them and as spreadsheets keep them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection

# Spreadsheets run such a cell as a formula, unless an apostrophe comes first.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def guarded(name: str) -> str:
    """Return a name as a cell that no spreadsheet runs."""
    return f"'{name}" if _FORMULA.match(name) else name


def unguarded(cell: str | None) -> str:
    """Return the name in a cell that may be guarded."""
    return cell.removeprefix("'") if cell and _FORMULA.match(cell) else cell or ""


def unify_spellings(labels: Collection[str]) -> list[str]:
    """Give classes that differ only by a slip, such as letter case, one spelling."""
    counts = Counter(labels)
    keys = {text: _without_slips(text) for text in counts}
    # The commonest spelling comes last and wins, or of equals the plainest.
    ranked = sorted(keys, key=lambda t: (counts[t], t.isascii(), -len(t), t))
    usual = {keys[text]: text for text in ranked}
    return [usual[keys[text]] for text in labels]


def _without_slips(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".")
