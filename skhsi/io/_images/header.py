"""The text of an ENVI header."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np

from skhsi.utils.arrays import Array

MAX_HEADER_BYTES = 2**26

# Other programs' names for ENVI's keys.
_SYNONYMS = {
    "wavelengths": "wavelength",
    "wavelength unit": "wavelength units",
    "bandwidths": "fwhm",
}
# The format has no escapes, so its punctuation cannot stand inside a name.
_PUNCTUATION = str.maketrans(",{}", ";()")


class Header:
    """A header's fields, under lower-case keys. Blank ones count as absent."""

    def __init__(self, fields: Mapping[str, str], origin: object) -> None:
        self._fields = {
            " ".join(key.lower().replace("_", " ").split()): value.strip()
            for key, value in fields.items()
            if value.strip("{} \t\n")
        }
        for other, key in _SYNONYMS.items():
            if other in self._fields:
                self._fields.setdefault(key, self._fields.pop(other))
        self.origin = origin

    def __contains__(self, key: str) -> bool:
        return key in self._fields

    def text(self, key: str, default: str = "") -> str:
        """Return a value without its braces."""
        value = self._fields.get(key, default)
        return value[1:].removesuffix("}").strip() if value[:1] == "{" else value

    def names(self, key: str, count: int | None = None) -> list[str] | None:
        """Return a list's items, or None if it is absent or not ``count`` long."""
        if key not in self:
            return None
        items = [" ".join(item.split()) for item in self.text(key).split(",")]
        if not items[-1] and len(items) != count:
            items.pop()
        return items if count in (None, len(items)) else None

    def numbers(self, key: str, count: int | None = None) -> Array | None:
        """Return a list of numbers, which must be ``count`` long if that is given."""
        if key not in self:
            return None
        try:
            values = np.array(self._split_numbers(key), float)
        except ValueError as error:
            raise ValueError(f"{self.origin}: in '{key}', {error}.") from None
        if count not in (None, len(values)):
            raise ValueError(
                f"{self.origin}: '{key}' holds {len(values)} values, not {count}."
            )
        return values

    def without(self, *keys: str) -> "Header":
        """Return the header less some keys."""
        return Header(self._fields | dict.fromkeys(keys, ""), self.origin)

    def without_other_lengths(self, keys: Iterable[str], count: int) -> "Header":
        """Return the header without those of ``keys`` that lack ``count`` items."""
        return self.without(*(k for k in keys if len(self._split_numbers(k)) != count))

    def _split_numbers(self, key: str) -> list[str]:
        return self.text(key).replace(",", " ").split()

    def number(self, key: str) -> float | None:
        """Return a single number."""
        values = self.numbers(key, 1)
        return None if values is None else float(values[0])

    def integer(self, key: str, default: int | None = None, minimum: int = 0) -> int:
        """Return a whole number, which is required unless it has a default."""
        value = self.number(key) if key in self else default
        if value is None:
            raise ValueError(f"{self.origin} does not give '{key}'.")
        if not float(value).is_integer() or value < minimum:
            raise ValueError(
                f"{self.origin}: '{key}' must be a whole number of at least {minimum}; "
                f"got {value:g}."
            )
        return int(value)


def is_library(header: Header) -> bool:
    """Return whether a header describes spectra rather than an image."""
    return "library" in header.text("file type").lower() or "spectra names" in header


def read_header(path: Path) -> Header:
    """Read an ENVI header file."""
    return parse_header(header_text(path), path)


def header_text(path: Path) -> str:
    """Return the text of a header in any dialect."""
    if path.stat().st_size > MAX_HEADER_BYTES:
        raise ValueError(
            f"{path} is larger than the {MAX_HEADER_BYTES >> 20} MB that an ENVI "
            "header may be."
        )
    return path.read_text("utf-8-sig", errors="replace")


def is_envi_text(text: str) -> bool:
    """Return whether a header starts as ENVI's do."""
    return next(_lines(text), "").strip()[:4].upper() == "ENVI"


def _lines(text: str) -> Iterator[str]:
    return (line for line in text.split("\n") if line.strip()[:1] not in ("", ";"))


def parse_header(text: str, origin: object) -> Header:
    """Split a header's text into fields. ``origin`` names it in messages."""
    lines = _lines(text)
    if not is_envi_text(next(lines, "")):
        raise ValueError(f"{origin} is not an ENVI header, whose first line is 'ENVI'.")
    fields: dict[str, str] = {}
    key = ""
    for line in lines:
        if line.lstrip()[0] == "{" and fields.get(key) == "":
            value = line.strip()  # A list that opens on the line after its key.
        else:
            key, _, value = (part.strip() for part in line.partition("="))
        if value[:1] != "{":
            fields[key] = re.sub(r"(^|\s);.*", "", value)
            continue
        parts = [value]
        while "}" not in parts[-1]:
            parts.append(next(lines, ""))
            if not parts[-1]:
                raise ValueError(f"{origin}: the brace after '{key}' is never closed.")
        value = "\n".join(parts)
        fields[key] = value[: value.rindex("}") + 1]
    return Header(fields, origin)


def format_header(fields: Mapping[str, object]) -> str:
    """Return a header's text. Sequences become lists, and None is left out.

    In a list's items, commas become semicolons and braces become parentheses.
    """
    lines = ["ENVI"]
    for key, value in fields.items():
        if isinstance(value, Iterable) and not isinstance(value, str):
            value = _format_list(value)
        if value is not None:
            lines.append(f"{key} = {value}")
    return "\n".join(lines) + "\n"


def _format_list(values: Iterable[object]) -> str:
    items = [" ".join(str(value).translate(_PUNCTUATION).split()) for value in values]
    # GDAL stops at a very long line, and a line that starts with ";" is a comment.
    breaks = (" " if item[:1] == ";" else "\n " for item in items)
    return "{" + ",".join(map(str.__add__, breaks, items)) + "}"
