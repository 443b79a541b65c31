"""Several libraries as one."""

from collections.abc import Sequence

import numpy as np

from skhsi.io._problems import warn
from skhsi.io._spelling import unify_spellings
from skhsi.library import SpectralLibrary
from skhsi.utils.arrays import Array
from skhsi.utils.resampling import find_gaps, nearest_centres

MAX_VALUES = 2**29
# Wavelengths that agree to this many nm are one band: µm in float32 are no closer.
SAME_BAND_NM = 0.01


def join(origin: object, parts: Sequence[SpectralLibrary]) -> SpectralLibrary:
    """Stack libraries, on all their wavelengths together if these differ."""
    if not parts:
        raise ValueError(f"{origin} holds no spectra.")
    first = parts[0]
    wavelengths, fwhm = first.wavelengths, first.fwhm
    if all(_same_bands(part, first) for part in parts):
        spectra = np.concatenate([part.spectra for part in parts])
        if not all(_same(part.fwhm, fwhm) for part in parts):
            fwhm = None
    else:
        wavelengths = _all_wavelengths(origin, parts)
        spectra, fwhm = _interpolated(parts, wavelengths)
        warn(
            f"The spectra of {origin} differ in their wavelengths, so each is joined "
            f"by straight lines onto all {len(wavelengths):,} of them."
        )
    levels = np.array([np.nanmedian(np.r_[part.spectra[0], 0]) for part in parts])
    if ((levels > 0) & (levels < 1.5)).any() and levels.max() > 5:
        largest = str(parts[int(levels.argmax())].names[0])
        warn(
            f"The spectra of {origin} seem to differ in their units: {largest!r} is "
            f"near {levels.max():g}, and others are fractions. Read them apart, and "
            "convert with scaled()."
        )
    classes = None
    if any(part.classes is not None for part in parts):
        groups = [
            part.names if part.classes is None else part.classes for part in parts
        ]
        classes = unify_spellings(np.concatenate(groups).tolist())
    names = np.concatenate([part.names for part in parts])
    return SpectralLibrary(
        spectra, names, classes=classes, wavelengths=wavelengths, fwhm=fwhm
    )


def _same_bands(one: SpectralLibrary, other: SpectralLibrary) -> bool:
    is_as_long = one.spectra.shape[1] == other.spectra.shape[1]
    return is_as_long and _same(one.wavelengths, other.wavelengths)


def _same(one: Array | None, other: Array | None) -> bool:
    if one is None or other is None:
        return one is other
    return bool(np.abs(one - other).max() <= SAME_BAND_NM)


def _all_wavelengths(origin: object, parts: Sequence[SpectralLibrary]) -> Array:
    for part in parts:
        if part.wavelengths is None:
            raise ValueError(
                f"The spectra of {origin} are on different bands, and "
                f"{str(part.names[0])!r} has no wavelengths to place it by."
            )
    centres = np.unique(np.concatenate([np.asarray(p.wavelengths) for p in parts]))
    _, firsts = np.unique(np.rint(centres / SAME_BAND_NM), return_index=True)
    n_spectra = sum(map(len, parts))
    if n_spectra * len(firsts) > MAX_VALUES:
        raise ValueError(
            f"The {n_spectra:,} spectra of {origin} have {len(firsts):,} wavelengths "
            f"between them, which passes the limit of {MAX_VALUES:,} values. Read a "
            "list of fewer files."
        )
    return centres[firsts]


def _interpolated(
    parts: Sequence[SpectralLibrary], wavelengths: Array
) -> tuple[Array, Array]:
    """Return the spectra on new wavelengths, and the finest step measured at each.

    The merged steps are uneven, so without these widths resampling would see gaps.
    """
    spectra = np.empty((sum(map(len, parts)), len(wavelengths)))
    widths, start = np.full(len(wavelengths), np.inf), 0
    for part in parts:
        spectra[start : start + len(part)], steps = _between_samples(part, wavelengths)
        widths, start = np.fmin(widths, steps), start + len(part)
    return spectra, np.where(np.isinf(widths), SAME_BAND_NM, widths)


def _between_samples(part: SpectralLibrary, wavelengths: Array) -> tuple[Array, Array]:
    """Return spectra interpolated but never across a gap, and their step there."""
    assert part.wavelengths is not None
    order = np.argsort(part.wavelengths, kind="stable")
    source, spectra = part.wavelengths[order], part.spectra[:, order]
    nearest = nearest_centres(source, wavelengths)
    is_own = np.abs(source[nearest] - wavelengths) <= SAME_BAND_NM
    # The segments between samples, and one beyond each end, which counts as a gap.
    widths = 0 if part.fwhm is None else part.fwhm[order]
    is_gap = np.r_[True, find_gaps(source, widths), True]
    steps = np.pad(np.diff(source), 1)
    steps[is_gap | (steps == 0)] = np.nan
    segment = np.searchsorted(source, wavelengths)
    result = np.array([np.interp(wavelengths, source, row) for row in spectra])
    result[:, is_gap[segment]] = np.nan
    result[:, is_own] = spectra[:, nearest[is_own]]
    own_steps = np.fmax(steps[nearest], steps[nearest + 1])
    return result, np.where(is_own, own_steps, steps[segment])
