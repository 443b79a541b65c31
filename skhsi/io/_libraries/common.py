"""What the readers of libraries share: options, text, units and names."""

import dataclasses
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skhsi.io._problems import warn
from skhsi.io._recognition import Probe
from skhsi.io._spelling import unify_spellings
from skhsi.library import SpectralLibrary
from skhsi.utils.arrays import Array
from skhsi.utils.wavelengths import AMBIGUOUS_FROM, states_unit, to_nanometres

MAX_TEXT_BYTES = 2**28

UNIT = r"nm|[uµμ\ufffd]m|(?:nano|micro)met(?:er|re)s?|microns?|cm\^?[-−⁻][1¹]|1/cm"
PERCENT = re.compile(
    r"(?i)^\W*%\W*$|\b(refl|trans)[\w.]*\W*(in )?(%|percent)"
    r"|(^| )% ?(r|t|refl\w*)$|^r ?\(?%"
)
# "oak (%)" is a spectrum's unit, but "moisture (%)" elsewhere says nothing of spectra.
_OWN_PERCENT = re.compile(rf"{PERCENT.pattern}|[(\[]%[)\]]$")
_RARE_UNIT = r"(?<=[(\[])(?:å|angstroms?|k?ev)(?=[)\]])"
_WAVELENGTH_WORD = re.compile(r"wave|wellen|longueur|wv?l|lambda|λ")
_CONTROL_BYTES = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")


@dataclasses.dataclass(frozen=True)
class Options:
    """The arguments of ``read_library``, which every library's reader takes."""

    classes: str | None = None
    spectra_in: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8"
    unit: str | None = None
    field: str | None = None
    #: What the files of one call share, such as splib07's wavelengths.
    shared: dict[Any, Any] = dataclasses.field(default_factory=dict)


def is_text(file: Probe) -> bool:
    """Return whether a file is plain text, as against markup or binary."""
    if file.path.suffix.lower() in (".csv", ".tsv", ".txt"):
        return file.path.is_file()
    is_other = file.head.lstrip().startswith((b"<", b"{", b"ENVI"))
    return bool(file.head) and not is_other and not _CONTROL_BYTES.search(file.head)


def read_text(path: Path, options: Options, errors: str = "strict") -> str:
    """Return a file's text, with its line ends as they are."""
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise ValueError(
            f"{path} is over the {MAX_TEXT_BYTES >> 20} MB limit for text."
        )
    try:
        return path.read_bytes().decode(options.encoding, errors).removeprefix("\ufeff")
    except UnicodeError as error:
        raise ValueError(
            f"{path} is not {options.encoding} text ({error}). Save it as CSV UTF-8, "
            "or pass its encoding, such as encoding='cp1252' or encoding='utf-16'."
        ) from None


def bands_in_nm(
    path: Path,
    options: Options,
    centres: Array | None,
    title: str,
    fwhm: Array | None = None,
    spectra: Array | Sequence[Array] = (),
) -> tuple[Array | None, Array | None]:
    """Convert an axis by its title, or else warn that it gives no wavelengths."""
    if centres is None:
        if len(spectra) and _could_be_axis(spectra[0]):
            warn(
                f"{path} gives no wavelengths. If they are its first spectrum, from "
                f"{spectra[0][0]:g} to {spectra[0][-1]:g}, head that 'wavelength'."
            )
        return None, fwhm
    title = title.casefold()
    stated = re.findall(rf"(?<![a-z])(?:{UNIT}|wave.?number|{_RARE_UNIT})", title)
    unit = options.unit or (stated[-1].replace("_", " ") if stated else title)
    wavelengths, widths = to_nanometres(centres, fwhm, unit)
    is_length = states_unit(unit) or _WAVELENGTH_WORD.search(title)
    is_raman = "raman" in title and not re.fullmatch(r"nm|.m|nano.*|micro.*", unit)
    if (is_raman or "shift" in title) and not options.unit:
        problem = "is a Raman shift"
    elif wavelengths is None and counts_up(centres):
        return None, fwhm
    elif wavelengths is None:
        problem = "is not positive, or in no known unit; unit= states one"
    elif not is_length and centres.max() > AMBIGUOUS_FROM:
        problem = "may be in nm or in cm⁻¹; pass unit='nm' or unit='cm-1'"
    else:  # Numbers that are in nm already keep all their digits.
        return centres if np.allclose(wavelengths, centres) else wavelengths, widths
    warn(
        f"{path} gives no wavelengths: its axis, from {centres[0]:g} to "
        f"{centres[-1]:g}, {problem}."
    )
    return None, None


def as_fractions(path: Path, spectra: Array, own_notes: Array, notes: Array) -> Array:
    """Divide by 100 the spectra that are headed as percent, or all if a title is."""
    is_percent = np.array([_says(_OWN_PERCENT, texts) for texts in own_notes], bool)
    if not is_percent.any():
        is_percent[:] = _says(PERCENT, notes.ravel("K"))
    if is_percent.any() and not (spectra[is_percent] > 1.5).any():
        warn(f"{path} says percent, but its values look like fractions, and are kept.")
        return spectra
    return spectra / np.where(is_percent, 100, 1)[:, None]


def _says(pattern: re.Pattern[str], texts: Iterable[str]) -> bool:
    return any(pattern.search(text[:200]) for text in filter(None, texts))


def make_library(
    path: Path,
    spectra: ArrayLike,
    names: Sequence[str] | Array,
    classes: Sequence[str] | Array = (),
    wavelengths: Array | None = None,
    fwhm: Array | None = None,
) -> SpectralLibrary:
    """Return a library in which a blank name is the class, the file's, or a number."""
    if not len(names):
        raise ValueError(f"{path} describes bands, but holds no spectra.")
    if _is_total(np.asarray(spectra), names[-1]):  # A spreadsheet's last row.
        warn(f"{path}: {names[-1]!r} may be a sum of the others, but it stays.")
    labels = unify_spellings(classes) if any(classes) else None
    fallbacks = [f"spectrum {i + 1}" for i in range(len(names))]
    fallbacks = labels or (fallbacks if len(names) > 1 else [path.stem])
    names = [name or other for name, other in zip(names, fallbacks, strict=True)]
    return SpectralLibrary(
        spectra, names, classes=labels, wavelengths=wavelengths, fwhm=fwhm
    )


def _is_total(spectra: Array, name: str) -> bool:
    if not re.fullmatch(r"(?i)(grand |sub)?(totals?|sum):?", name) or len(spectra) < 3:
        return False
    return not (spectra[-1] < 0.99 * np.nansum(spectra[:-1], axis=0)).any()


def counts_up(values: Array) -> bool:
    """Return whether the numbers among values run 0, 1, 2 or 1, 2, 3 and so on."""
    values = values[~np.isnan(values)]
    return (
        len(values) > 0 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())
    )


def _could_be_axis(values: Array) -> bool:
    """Return whether numbers only rise or only fall, in the range of nm or of µm."""
    is_monotonic = len(values) > 2 and len({*np.sign(np.diff(values))}) == 1
    is_monotonic = is_monotonic and values[0] != values[1]
    return is_monotonic and to_nanometres(values)[0] is not None


def find_heading(path: Path, wanted: str, headings: Sequence[str]) -> int:
    """Return the position of the heading that the caller names, in any letter case."""
    if wanted in headings:
        return headings.index(wanted)
    for position, heading in enumerate(headings):
        if heading.casefold() == wanted.casefold():
            return position
    choices = [heading for heading in headings if heading][:20]
    raise ValueError(f"{path} has no heading {wanted!r}; it has {choices}.")


def refuse_classes(path: Path, options: Options) -> None:
    """Refuse ``classes=`` for a format that has none."""
    if options.classes:
        raise ValueError(f"{path} is in a format that holds no classes.")
