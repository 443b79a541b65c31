"""``skhsi unmix``."""

import warnings
from argparse import Namespace
from collections.abc import Iterator

import numpy as np

from skhsi import Pixels
from skhsi.base import Unmixer
from skhsi.cli._files import (
    open_known_spectra,
    open_scene,
    results,
    suggesting_scale,
    with_further,
)
from skhsi.cli._progress import begin
from skhsi.cli._recording import RecordingUnmixer
from skhsi.io import write_library, write_map
from skhsi.library import Matches, SpectralLibrary, UnsureMatchWarning
from skhsi.plot import unmixing_overview
from skhsi.unmixing import AutoUnmixer, FractionUnmixer, LinearUnmixer
from skhsi.utils import Array, distinct_names

MAPS, ENDMEMBERS = ("abundances", "residual"), "endmembers.csv"
MOST_PANELS = 12
N_RANKING_PIXELS = 2**14
# An option, and those of which it needs one.
NEEDS = {
    "select": ("library", "endmembers"),
    "match_range": ("library",),
    "remove_continuum": ("library",),
    "classes": ("endmembers",),
    "constraint": ("endmembers",),
    "scale_spectra": ("endmembers",),
}


def run(arguments: Namespace) -> None:
    """Fit on the image, and stream it to the maps."""
    _check_combination(arguments)
    scene = open_scene(arguments)
    source = arguments.endmembers or arguments.library
    library = source and open_known_spectra(
        source, arguments, arguments.classes or None
    )
    scenes = with_further(arguments, scene)
    report = [f"Scene: {scene!r}"]
    with results(arguments, report, scenes, MAPS, [ENDMEMBERS], [source]) as drafts:
        pixels = scene.pixels()
        model, names, matches = _fit(arguments, pixels, library)
        doubts = list(_match_warnings(names, matches)) if matches else []
        for doubt in doubts:
            warnings.warn(doubt, stacklevel=1)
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
        shown = _most_abundant(model, pixels, arguments.seed)
        # The first image comes last, so that its results stay for the summary.
        for prefix, each in reversed(scenes.items()):
            recorder = RecordingUnmixer(model, each, shown)
            drafts.stream(f"{prefix}abundances", recorder, each, band_names=names)
            residual, path = recorder.residual, drafts.map_path(f"{prefix}residual")
            write_map(path, residual, each, band_names=["RMSE"])
        begin("Summarising")
        matched = library[matches.indices[shown, 0]] if matches else None
        figure = unmixing_overview(
            scene, endmembers[shown], recorder.preview, residual, matched
        )
        drafts.save_overview(figure)
        report += [
            f"Model: {_describe(model)}, given {len(pixels):,} valid pixels",
            f"Mean RMS residual: {residual.mean(dtype=float, where=scene.mask):.4g}",
            "",
            *_table(names, recorder.mean_abundances, matches),
            *(doubts and ["", *doubts]),
        ]


def _check_combination(arguments: Namespace) -> None:
    if arguments.library and arguments.endmembers:
        raise ValueError("--endmembers have their own names: leave out --library.")
    if arguments.classes is not None and arguments.constraint:
        raise ValueError("--classes gives fractions of cover: leave out --constraint.")
    given = {name for name, value in vars(arguments).items() if value is not None}
    for option, partners in NEEDS.items():
        if option in given and given.isdisjoint(partners):
            needed = " or --".join(partners)
            raise ValueError(f"--{option.replace('_', '-')} needs --{needed}.")


def _fit(
    arguments: Namespace, pixels: Pixels, library: SpectralLibrary | None
) -> tuple[Unmixer, list[str], Matches | None]:
    """Return the fitted model, its endmembers' names, and their library matches."""
    if library is not None and arguments.endmembers:
        known = _fit_known(arguments, pixels, library)
        return known, known.get_feature_names_out().tolist(), None
    model = AutoUnmixer(arguments.n_endmembers, random_state=arguments.seed)
    if library is None:
        count = len(model.fit_endmembers(pixels).endmembers_)
        return model, [f"endmember {number + 1}" for number in range(count)], None

    _match(arguments, library, pixels[:1])  # Refuses a library before the long fit.
    scene, found = pixels.scene, model.fit_endmembers(pixels).endmembers_
    spectra = SpectralLibrary(found, wavelengths=scene.wavelengths, fwhm=scene.fwhm)
    matches = _match(arguments, library, spectra)
    return model, distinct_names(matches.names[:, 0]).tolist(), matches


def _fit_known(
    arguments: Namespace, pixels: Pixels, library: SpectralLibrary
) -> Unmixer:
    model: Unmixer
    if arguments.classes is None:
        model = LinearUnmixer(library, arguments.constraint or "full")
    elif library.classes is None:
        raise ValueError(
            f"{arguments.endmembers} has no classes of its own: name the field that "
            "holds them, as in --classes FIELD."
        )
    else:
        model = FractionUnmixer(library, random_state=arguments.seed)
    with suggesting_scale(arguments):
        return model.fit_endmembers(pixels)


def _most_abundant(model: Unmixer, pixels: Pixels, seed: int) -> Array:
    """Return the numbers of the endmembers that the overview has room for."""
    if model.n_endmembers_ <= MOST_PANELS:
        return np.arange(model.n_endmembers_)
    totals = np.nansum(model.transform(pixels.sample(N_RANKING_PIXELS, seed)), axis=0)
    return np.sort(np.argsort(-totals)[:MOST_PANELS])


def _match(
    arguments: Namespace, library: SpectralLibrary, spectra: Pixels | SpectralLibrary
) -> Matches:
    with warnings.catch_warnings():  # The command gives its doubts name by name.
        warnings.simplefilter("ignore", UnsureMatchWarning)
        return library.match(
            spectra,
            n_best=3,
            wavelength_range=arguments.match_range,
            remove_continuum=bool(arguments.remove_continuum),
        )


def _match_warnings(names: list[str], matches: Matches) -> Iterator[str]:
    for row in np.flatnonzero(matches.unsure):
        if matches.poor[row]:
            yield (
                f"{names[row]!r} is a poor match, at {matches.angles[row, 0]:.2f} rad. "
                "The library may lack this material."
            )
        else:
            rival = str(matches.rivals[row])
            yield f"{names[row]!r} is an unsure match: {rival!r} fits nearly as well."


def _describe(model: Unmixer) -> str:
    if isinstance(model, FractionUnmixer):
        return f"FractionUnmixer, from {len(model.spectra_):,} spectra"
    return f"{type(model).__name__}, constraint {model.constraint_}"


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
