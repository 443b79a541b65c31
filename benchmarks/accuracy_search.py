"""How near a search with the default score comes to the best of its grid."""

import argparse

import numpy as np
from _reference_scenes import Reference, real_scenes, reference
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, KFold, ParameterGrid
from sklearn.pipeline import make_pipeline

from skhsi import datasets
from skhsi.metrics import endmember_sad
from skhsi.preprocessing import DTRF, SSPP
from skhsi.unmixing import MVCNMF, VCA

RHO = [0.1, 0.3, 0.6, 0.9]
SCALES = [[(1, 0.01)], [(3, 0.05)], [(10, 0.2)], [(30, 0.5)], [(200, 2)]]
SEARCHES = {
    "rho": ([SSPP], VCA, {"sspp__rho1": RHO, "sspp__rho2": RHO}),
    "lam": ([], MVCNMF, {"mvcnmf__lam": [0.01, 0.1, 1, 10, 100]}),
    "scales": ([DTRF], MVCNMF, {"dtrf__scales": SCALES}),
}


def simulated_scenes() -> dict[str, Reference]:
    makers = {
        "no_pure_pixels": datasets.fetch_no_pure_pixels,
        "make_mixed_scene": datasets.make_mixed_scene,
        "make_corner_scene": lambda **x: datasets.make_corner_scene(
            shape=(80, 80), **x
        ),
    }
    return {
        name: reference(make(snr=30, random_state=0)) for name, make in makers.items()
    }


def thinness(endmembers: np.ndarray) -> float:
    sides = np.linalg.svd(endmembers - endmembers.mean(axis=0), compute_uv=False)
    return sides[-2] / sides[0]


def search(name: str, scene: Reference, seed: int) -> list[float]:
    """Return the pick's SAD, the least and the most, their ratio, and the thinness."""
    steps, unmixer, grid = SEARCHES[name]
    last = unmixer(scene.n_endmembers, random_state=seed)
    pipeline = make_pipeline(*(step() for step in steps), last)
    folds = KFold(3, shuffle=True, random_state=seed)
    fitted = GridSearchCV(pipeline, grid, cv=folds, refit=False).fit(scene.pixels)
    found = [
        clone(pipeline).set_params(**setting).fit(scene.pixels)[-1].endmembers_
        for setting in ParameterGrid(grid)
    ]
    errors = [endmember_sad(scene.endmembers, endmembers) for endmembers in found]
    pick, best = errors[fitted.best_index_], min(errors)
    return [pick, best, max(errors), pick / best, min(map(thinness, found))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("searches", nargs="*", default=list(SEARCHES))
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    for name in options.searches:
        print(
            f"\n{name}\n| Scene | Pick | Best | Worst | Pick / best | Thinnest side |"
        )
        for title, scene in (real_scenes() | simulated_scenes()).items():
            runs = np.array(
                [search(name, scene, seed) for seed in range(options.seeds)]
            )
            errors = " | ".join(f"{x:.3f}" for x in runs[:, :3].mean(axis=0))
            ratios = ", ".join(f"{x:.2f}" for x in runs[:, 3])
            print(
                f"| {title} | {errors} | {ratios} | {runs[:, 4].min():.1%} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
