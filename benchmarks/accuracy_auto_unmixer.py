"""AutoUnmixer's accuracy, how it degrades, and how much each constant matters.

Name sections to run only those: real, given, powders, simulations, copies, four_bands,
others, large, constants.
"""

import sys
from contextlib import ExitStack
from functools import cache
from unittest.mock import patch

import numpy as np
from _unmixing_cases import (
    altered,
    area_error,
    four_band_copies,
    measured,
    minerals,
    other_scenes,
    potsdam,
    random_mixtures,
    real_scenes,
    simulated_scenes,
    with_target,
)

from skhsi.metrics import abundance_rmse, endmember_sad, match_endmembers
from skhsi.preprocessing import SingleScatteringAlbedo
from skhsi.unmixing import NFINDR, VCA, AutoUnmixer, HySime
from skhsi.unmixing._auto import constants as settings

SEEDS = range(5)
FACTORS = (2 / 3, 4 / 3)
# With no count given: the least and the most materials, and the most SAD.
GOALS = {
    "Samson": (3, 3, 0.020),
    "Jasper Ridge": (4, 4, 0.028),
    "hysu_large": (6, 7, 0.045),
    "hysu_all": (6, 7, 0.045),
    "hysu_full": (6, 10, 0.060),
    "muufl_panels": (6, 7, 0.025),
}
MAX_AREA_ERROR = 0.06
# With the count given: the most SAD, and the most abundance RMSE.
GOALS_GIVEN = {
    "Samson": (0.022, 0.018),
    "Jasper Ridge": (0.030, 0.025),
    "no_pure_pixels": (0.012, 0.016),
}


def row(*cells) -> None:
    texts = [f"{cell:.4f}" if isinstance(cell, float) else str(cell) for cell in cells]
    print("| " + " | ".join(texts) + " |", flush=True)


def fit(data, count=None, **options):
    return AutoUnmixer(count, random_state=0, **options).fit(data.pixels)


def sad(data, unmixer):
    return endmember_sad(data.endmembers, unmixer.endmembers_)


def errors(data, unmixer):
    """Return the mean SAD and the abundance RMSE, for the reference's count."""
    order = match_endmembers(data.endmembers, unmixer.endmembers_)
    truth = data.abundances.reshape(len(data.pixels), -1)
    return sad(data, unmixer), abundance_rmse(truth, unmixer.abundances_[:, order])


def vca_runs(data, count):
    return [VCA(count, random_state=seed).fit(data.pixels) for seed in SEEDS]


def real() -> None:
    row("Scene", "Reference", "Count", "HySime", "SAD", "Area error")
    for name, data in real_scenes().items():
        unmixer, hysime = fit(data), HySime().fit(data.pixels).n_endmembers_
        area = area_error(data, unmixer) if "size_roi" in data else ""
        counts = len(data.endmembers), unmixer.n_endmembers_, hysime
        row(name, *counts, sad(data, unmixer), area)
    row("Potsdam", "Count", "Largest correlation with 1939 nm", "Fitted without it")
    for name, (spoiled, whole, cleaned) in potsdam().items():
        maps = [AutoUnmixer(random_state=0).fit_transform(X) for X in (whole, cleaned)]
        largest = [np.abs(np.corrcoef(spoiled, each.T)[0, 1:]).max() for each in maps]
        row(name, maps[0].shape[1], *largest)


def given() -> None:
    row("Scene", "SAD", "RMSE, peak", "RMSE, natural")
    for name in ("Samson", "Jasper Ridge"):
        data = real_scenes()[name]
        count = len(data.endmembers)
        peak = errors(data, fit(data, count, endmember_scale="peak"))
        row(name, *peak, errors(data, fit(data, count))[1])
    row("Set", "Count", "SAD", "RMSE", "VCA's SAD", "VCA's RMSE")
    for name in ("nir_alcohols", "orchard"):
        data = measured(name)
        rival = np.median([errors(data, run) for run in vca_runs(data, 3)], axis=0)
        row(name, fit(data).n_endmembers_, *errors(data, fit(data, 3)), *rival)


def powders() -> None:
    row("Set", "Reference", "Count in reflectance", "Count in albedo", "SAD in albedo")
    for name in ("relab", "mars_nau1", "hapke_sim1"):
        data = measured(name)
        counts = len(data.endmembers), fit(data).n_endmembers_
        albedo = SingleScatteringAlbedo().fit(np.asarray(data.pixels))
        unmixer = AutoUnmixer(random_state=0).fit(
            albedo.transform(np.asarray(data.pixels))
        )
        error = endmember_sad(albedo.transform(data.endmembers), unmixer.endmembers_)
        row(name, *counts, unmixer.n_endmembers_, error)


def simulations() -> None:
    row("Scene", "Counts", "SAD", "RMSE", "SAD, plain array", "RMSE, plain array")
    for name, make in simulated_scenes().items():
        counts, runs = [], []
        for data in map(make, SEEDS):
            count = len(data.endmembers)
            plain = AutoUnmixer(count, random_state=0).fit(np.asarray(data.pixels))
            counts.append(fit(data).n_endmembers_)
            runs.append([*errors(data, fit(data, count)), *errors(data, plain)])
        row(name, counts, *np.median(runs, axis=0))
    row("Endmembers", "Largest abundance", "Shading", "Counts", "Median SAD", "Worst")
    for case, scenes in random_mixtures():
        angles = [sad(data, fit(data, len(data.endmembers))) for data in scenes]
        counts = [fit(data).n_endmembers_ for data in scenes]
        row(*case, counts, np.median(angles), max(angles))
    row("Minerals", "Count", "HySime", "SAD, count given", "N-FINDR's SAD")
    for count in (20, 30):
        for data in (minerals(count, seed) for seed in range(3)):
            counts = fit(data).n_endmembers_, HySime().fit(data.pixels).n_endmembers_
            rival = NFINDR(count).fit(data.pixels)
            row(count, *counts, sad(data, fit(data, count)), sad(data, rival))


def copies() -> None:
    row("Copy", "Count", "SAD", "N-FINDR's SAD, count given")
    for name in ("Samson", "Jasper Ridge", "hysu_all", "muufl_panels"):
        for change, data in altered(real_scenes()[name]):
            unmixer = fit(data)
            count = min(GOALS[name][0], data.pixels.shape[1])
            rival = sad(data, NFINDR(count).fit(data.pixels))
            row(f"{name}: {change}", unmixer.n_endmembers_, sad(data, unmixer), rival)


def four_bands() -> None:
    row("Copy", "SAD", "VCA's SAD")
    for name, scene in real_scenes().items():
        count = min(len(scene.endmembers), 4)
        for change, data in four_band_copies(scene):
            rival = np.median([sad(data, run) for run in vca_runs(data, count)])
            row(f"{name}: {change}", sad(data, fit(data, count)), rival)


def others() -> None:
    row("Scene", "Count", "HySime", "Pure pixels", "Outliers")
    for name, pixels in other_scenes():
        unmixer = AutoUnmixer(random_state=0).fit(pixels)
        counts = unmixer.n_endmembers_, HySime().fit(pixels).n_endmembers_
        row(name, *counts, unmixer.has_pure_pixels_, len(unmixer.outliers_))


def large() -> None:
    row("Draw", "Count", "The target's SAD", "The ground's SAD")
    for seed in range(4):
        data = with_target(seed)
        unmixer = fit(data)
        angles = endmember_sad(data.endmembers, unmixer.endmembers_, average=False)
        row(seed, unmixer.n_endmembers_, angles[-1], angles[:-1].mean())


@cache
def fixed_cases():
    simulated = {name: make(0) for name, make in simulated_scenes().items()}
    return simulated, [minerals(20, 0), minerals(30, 0)], with_target(0), potsdam()


def shortfalls(source: str) -> dict[str, float]:
    """Return each goal's figure over its limit, for the scenes from one source."""
    simulated, mixtures, target, tiles = fixed_cases()
    ratios = {}
    for name, data in {**real_scenes(), **simulated}.items():
        if source_of(name) != source:
            continue
        if name in GOALS:
            least, most, angle = GOALS[name]
            unmixer = fit(data)
            if not least <= unmixer.n_endmembers_ <= most:
                ratios[f"{name}'s count"] = 2.0
            ratios[f"{name}'s SAD"] = sad(data, unmixer) / angle
        if "size_roi" in data:
            ratios[f"{name}'s area"] = area_error(data, unmixer) / MAX_AREA_ERROR
        if name in GOALS_GIVEN:
            scale = "peak" if name in GOALS else "natural"
            found = errors(data, fit(data, len(data.endmembers), endmember_scale=scale))
            angle, error = np.divide(found, GOALS_GIVEN[name])
            ratios |= {f"{name}'s SAD, given": angle, f"{name}'s RMSE": error}
    if source == "simulations":
        for data in mixtures:
            hysime = HySime().fit(data.pixels).n_endmembers_
            if fit(data).n_endmembers_ < hysime:
                ratios[f"the count of {len(data.endmembers)} minerals"] = 2.0
        rival = sad(mixtures[0], NFINDR(20).fit(mixtures[0].pixels))
        ratios["20 minerals' SAD"] = sad(mixtures[0], fit(mixtures[0], 20)) / rival
        found = fit(target).endmembers_
        ratios["the target"] = endmember_sad(target.endmembers[-1:], found) / 0.03
    if source == "Potsdam":
        spoiled, whole, _ = tiles["All ten tiles"]
        maps = AutoUnmixer(random_state=0).fit_transform(whole)
        ratios["Potsdam"] = np.abs(np.corrcoef(spoiled, maps.T)[0, 1:]).max() / 0.6
    return ratios


def source_of(name: str) -> str:
    return name.split("_")[0] if name in GOALS else "simulations"


def moved(factors: dict[str, float], source: str) -> dict[str, float]:
    with ExitStack() as stack:
        for name, factor in factors.items():
            value = getattr(settings, name)
            new = round(value * factor) if isinstance(value, int) else value * factor
            stack.enter_context(patch.object(settings, name, new))
        return shortfalls(source)


def constants() -> None:
    """Move each constant by a third. Then choose them all without each source."""
    sources = [*dict.fromkeys(map(source_of, GOALS)), "Potsdam", "simulations"]
    names = [name for name in vars(settings) if name.isupper()]
    results = {(None, 1): {source: shortfalls(source) for source in sources}}

    def report(by_source) -> str:
        ratios = {k: v for each in by_source.values() for k, v in each.items()}
        missed = [f"{goal} {ratio:.2f}" for goal, ratio in ratios.items() if ratio > 1]
        return "; ".join(missed) or f"none ({max(ratios.values()):.2f})"

    row("Constant", "Value", "Goals missed at 2/3", "Goals missed at 4/3")
    row("None moved", "", report(results[None, 1]), "")
    for name in names:
        for factor in FACTORS:
            results[name, factor] = {s: moved({name: factor}, s) for s in sources}
        reports = (report(results[name, factor]) for factor in FACTORS)
        row(f"`{name}`", f"{getattr(settings, name):g}", *reports)

    row("Left out", "Constants that the others would move", "Its goals missed")
    for held in sources:
        worst = {
            key: np.mean([max(each[s].values()) for s in sources if s != held])
            for key, each in results.items()
        }
        options = {name: [(None, 1), *((name, f) for f in FACTORS)] for name in names}
        best = [min(keys, key=worst.__getitem__) for keys in options.values()]
        factors = {name: factor for name, factor in best if name}
        row(held, len(factors), report({held: moved(factors, held)}))


def main(names=()) -> None:
    sections = real, given, powders, simulations, copies, four_bands, others, large
    for section in (*sections, constants):
        if not names or section.__name__ in names:
            print(f"\n{section.__name__}")
            section()


if __name__ == "__main__":
    main(sys.argv[1:])
