"""Names as people type them and as spreadsheets keep them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection

# Spreadsheets run such a cell as a formula, unless an apostrophe comes first.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def guarded(name: str) -> str:
    """Return a name with an apostrophe before it, if it looks like a formula."""
    return f"'{name}" if _FORMULA.match(name) else name


def unguarded(cell: str | None) -> str:
    """Undo ``guarded``. A missing cell gives the empty string."""
    return cell.removeprefix("'") if cell and _FORMULA.match(cell) else cell or ""


def unify_spellings(labels: Collection[str]) -> list[str]:
    """Give one spelling to classes that differ only in case, spacing or a full stop."""
    counts = Counter(labels)
    keys = {text: _normalised(text) for text in counts}
    # The last in this order wins: the commonest, then ASCII, then the shortest.
    ranked = sorted(keys, key=lambda t: (counts[t], t.isascii(), -len(t), t))
    usual = {keys[text]: text for text in ranked}
    return [usual[keys[text]] for text in labels]


def _normalised(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".")
