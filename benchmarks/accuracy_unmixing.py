"""The accuracy of the extractors and factorisers, and what GNMF's graph adds."""

import numpy as np
from _reference_scenes import real_scenes, reference, truth
from sklearn.pipeline import make_pipeline

from skhsi import datasets
from skhsi.metrics import abundance_rmse, endmember_sad, match_endmembers
from skhsi.preprocessing import SPP, SSPP
from skhsi.unmixing import ATGP, GNMF, MVCNMF, NFINDR, PPI, VCA

CHAINS = [[VCA], [SSPP, VCA], [NFINDR], [PPI], [ATGP]] + [
    [*steering, factoriser]
    for factoriser in (MVCNMF, GNMF)
    for steering in ([], [SPP], [SSPP])
]
LAMS = [0, 0.1, 1, 10, 100]


def print_row(*cells: object) -> None:
    texts = (f"{x:.3f}" if isinstance(x, float) else str(x) for x in cells)
    print(f"| {' | '.join(texts)} |", flush=True)


def chains() -> None:
    scenes = real_scenes()
    simulated = datasets.fetch_no_pure_pixels(snr=30, random_state=0)
    scenes["no_pure_pixels, 30 dB"] = reference(simulated)
    print_row("Chain", *scenes)
    for *steering, unmixer in CHAINS:
        medians = []
        for pixels, endmembers, count in scenes.values():
            errors = []
            for seed in range(5):
                last = unmixer(count, random_state=seed)
                make_pipeline(*(cls() for cls in steering), last).fit(pixels)
                errors.append(endmember_sad(endmembers, last.endmembers_))
            medians.append(np.median(errors))
        print_row(" → ".join(cls.__name__ for cls in (*steering, unmixer)), *medians)


def graph() -> None:
    print()
    print_row("Scene", "Measure", *(f"λ = {lam:g}" for lam in LAMS))
    maps = {
        "Samson": datasets.fetch_samson().abundances,
        "Jasper Ridge": datasets.fetch_jasper_ridge().abundances,
    }
    scenes, alcohols = real_scenes(), truth("nir_alcohols")
    scenes["nir_alcohols"] = alcohols["spectra"], alcohols["endmembers_lstsq"], 3
    maps["nir_alcohols"] = alcohols["abundances"]
    for name, (pixels, endmembers, count) in scenes.items():
        models = [GNMF(count, lam, random_state=0).fit(pixels) for lam in LAMS]
        print_row(
            name, "SAD", *(endmember_sad(endmembers, m.endmembers_) for m in models)
        )
        if name in maps:
            found = (
                m.abundances_[:, match_endmembers(endmembers, m.endmembers_)]
                for m in models
            )
            expected = maps[name].reshape(-1, count)
            print_row(
                name, "Abundance RMSE", *(abundance_rmse(expected, x) for x in found)
            )


def main() -> None:
    chains()
    graph()


if __name__ == "__main__":
    main()
