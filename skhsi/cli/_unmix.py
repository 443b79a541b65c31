"""``skhsi unmix``."""

import warnings
from argparse import Namespace
from collections.abc import Iterator
from functools import partial

import numpy as np

from skhsi import Pixels
from skhsi.base import UnitsError, Unmixer
from skhsi.cli._files import OVERVIEW, open_further, open_library, open_scene, results
from skhsi.cli._recording import RecordingUnmixer
from skhsi.io import write_library, write_map
from skhsi.library import Matches, SpectralLibrary
from skhsi.plot import unmixing_overview
from skhsi.unmixing import AutoUnmixer, LinearUnmixer
from skhsi.utils import Array, distinct_names

ENDMEMBERS = "endmembers.csv"
KNOWN_FITTED_PIXELS = 2**18
MOST_PANELS = 12
POOR_MATCH_RADIANS = 0.2
# An option, and those of which it needs one.
NEEDS = {
    "select": ("library", "endmembers"),
    "match_range": ("library",),
    "remove_continuum": ("library",),
    "constraint": ("endmembers",),
    "scale_spectra": ("endmembers",),
}


def run(arguments: Namespace) -> None:
    """Fit on the image, and stream it to the maps."""
    _check_combination(arguments)
    scene = open_scene(arguments)
    source = arguments.endmembers or arguments.library
    library = source and open_library(source, arguments)
    if arguments.select:
        library = library.select(*arguments.select)
    scenes = {**open_further(arguments, scene), "": scene}
    inputs = [path for each in scenes.values() for path in each.files]
    inputs += [source] if source else []
    report = [f"Scene: {scene!r}"]
    maps = [prefix + name for prefix in scenes for name in ("abundances", "residual")]
    with results(arguments, report, maps, [ENDMEMBERS], inputs) as drafts:
        sample = scene.pixels()
        if arguments.endmembers:  # Only the mean abundances come from the fit.
            sample = sample.sample(KNOWN_FITTED_PIXELS, arguments.seed)
        model, names, matches = _fit(arguments, sample, library)
        if len(names) == 1:
            warnings.warn(
                "With one endmember, the abundances say nothing. Is the image all "
                "fill, or does it have too few bands?",
                stacklevel=1,
            )
        endmembers = SpectralLibrary(
            model.endmembers_, names, wavelengths=scene.wavelengths, fwhm=scene.fwhm
        )
        write_library(drafts.folder / ENDMEMBERS, endmembers)
        shares = model.abundances_.mean(axis=0, dtype=float)
        shown = np.sort(np.argsort(-shares)[:MOST_PANELS])
        for prefix, each in scenes.items():  # The first image is last, for the summary.
            recorder = RecordingUnmixer(model, each, shown)
            drafts.stream(f"{prefix}abundances", recorder, each, band_names=names)
            residual, path = recorder.residual, drafts.map_path(f"{prefix}residual")
            write_map(path, residual, each, band_names=["RMSE"])
        figure = unmixing_overview(scene, endmembers[shown], recorder.preview, residual)
        figure.savefig(drafts.folder / OVERVIEW)
        report += [
            f"Model: {type(model).__name__}, constraint {model.constraint_}, given "
            f"{len(sample):,} of the {np.count_nonzero(scene.mask):,} valid pixels",
            f"Mean RMS residual: {residual.mean(dtype=float, where=scene.mask):.4g}",
            "",
            *_table(names, shares, matches),
        ]


def _check_combination(arguments: Namespace) -> None:
    if arguments.library and arguments.endmembers:
        raise ValueError("--endmembers have their own names: leave out --library.")
    given = {name for name, value in vars(arguments).items() if value is not None}
    for option, partners in NEEDS.items():
        if option in given and given.isdisjoint(partners):
            needed = " or --".join(partners)
            raise ValueError(f"--{option.replace('_', '-')} needs --{needed}.")


def _fit(
    arguments: Namespace, sample: Pixels, library: SpectralLibrary | None
) -> tuple[Unmixer, list[str], Matches | None]:
    """Return the fitted model, its endmembers' names, and their library matches."""
    if library is not None and arguments.endmembers:
        if arguments.scale_spectra is not None:
            library = library.scaled(arguments.scale_spectra)
        try:
            known = LinearUnmixer(library, arguments.constraint or "full").fit(sample)
        except UnitsError as error:
            factor = error.factor * (arguments.scale_spectra or 1)
            error.add_note(f"Here, pass --scale-spectra {factor:g}.")
            raise
        return known, known.get_feature_names_out().tolist(), None
    model = AutoUnmixer(arguments.n_endmembers, random_state=arguments.seed)
    if library is None:
        count = len(model.fit(sample).endmembers_)
        return model, [f"endmember {number + 1}" for number in range(count)], None

    match = partial(
        library.match,
        n_best=3,
        wavelength_range=arguments.match_range,
        remove_continuum=bool(arguments.remove_continuum),
    )
    match(sample[:1])  # Refuses a library that does not suit, before the fit.
    scene, found = sample.scene, model.fit(sample).endmembers_
    matches = match(
        SpectralLibrary(found, wavelengths=scene.wavelengths, fwhm=scene.fwhm)
    )
    names = distinct_names(matches.names[:, 0]).tolist()
    for name, angle in zip(names, matches.angles[:, 0], strict=True):
        if not angle <= POOR_MATCH_RADIANS:
            warnings.warn(
                f"{name!r} is a poor match, at {angle:.2f} rad. The library may lack "
                "this material.",
                stacklevel=1,
            )
    return model, names, matches


def _table(names: list[str], shares: Array, matches: Matches | None) -> Iterator[str]:
    width = max(map(len, ["Endmember", *names]))
    heading = "  Best matches (angle in rad)" if matches else ""
    yield f"Band  {'Endmember':<{width}}  Mean abundance{heading}"
    for row, (name, share) in enumerate(zip(names, shares, strict=True)):
        line = f"{row + 1:>4}  {name:<{width}}  {share:14.3f}"
        if matches:
            pairs = zip(matches.names[row], matches.angles[row], strict=True)
            line += "  " + "; ".join(f"{n} ({angle:.3f})" for n, angle in pairs if n)
        yield line
