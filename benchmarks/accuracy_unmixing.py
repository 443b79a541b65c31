"""The accuracy of the extractors and factorisers, and of the default score."""

import numpy as np
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline

from skhsi import datasets
from skhsi.metrics import endmember_sad
from skhsi.preprocessing import SPP, SSPP
from skhsi.unmixing import ATGP, GNMF, MVCNMF, NFINDR, PPI, VCA

CHAINS = [[VCA], [NFINDR], [PPI], [ATGP]] + [
    [*steering, factoriser]
    for factoriser in (MVCNMF, GNMF)
    for steering in ([], [SPP], [SSPP])
]


def chains() -> None:
    scenes = [
        datasets.fetch_samson(),
        datasets.fetch_jasper_ridge(),
        datasets.fetch_no_pure_pixels(snr=30, random_state=0),
    ]
    print("| Chain | Samson | Jasper Ridge | no_pure_pixels, 30 dB |")
    for *steering, unmixer in CHAINS:
        cells = [" → ".join(cls.__name__ for cls in (*steering, unmixer))]
        for data in scenes:
            errors = []
            for seed in range(5):
                last = unmixer(len(data.endmembers), random_state=seed)
                make_pipeline(*(cls() for cls in steering), last).fit(
                    data.scene.pixels()
                )
                errors.append(endmember_sad(data.endmembers, last.endmembers_))
            cells.append(f"{np.median(errors):.3f}")
        print("| " + " | ".join(cells) + " |", flush=True)


def choice_of_lam() -> None:
    grid, folds = np.logspace(-2, 2, 5), KFold(3, shuffle=True, random_state=0)
    print("\n| Scene | dB | Pick | Its SAD | Best SAD | SAD at the least λ |")
    for snr in (20, 30, 40):
        scenes = {
            "no_pure_pixels": datasets.fetch_no_pure_pixels(snr=snr, random_state=0),
            "make_mixed_scene(5)": datasets.make_mixed_scene(
                5, snr=snr, random_state=1
            ),
        }
        for name, data in scenes.items():
            pixels, model = (
                data.scene.pixels(),
                MVCNMF(len(data.endmembers), random_state=0),
            )
            pick = GridSearchCV(model, {"lam": grid}, cv=folds).fit(pixels).best_index_
            errors = [
                endmember_sad(
                    data.endmembers, model.set_params(lam=lam).fit(pixels).endmembers_
                )
                for lam in grid
            ]
            figures = (f"{x:.4f}" for x in (errors[pick], min(errors), errors[0]))
            print(
                f"| {name} | {snr} | {grid[pick]:g} | {' | '.join(figures)} |",
                flush=True,
            )


def main() -> None:
    chains()
    choice_of_lam()


if __name__ == "__main__":
    main()
