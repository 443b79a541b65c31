"""Time cover fractions beside a random forest, and nonlinear beside linear unmixing."""

import numpy as np
from _timing import best_times, compare
from accuracy_fractions import berlin, forest

from skhsi.datasets import make_mixed_scene
from skhsi.unmixing import FractionUnmixer, LinearUnmixer, NonlinearUnmixer


def fractions():
    _, library, pixels, _ = next(berlin())
    rng = np.random.default_rng(0)
    for dtype in (np.float32, np.float64):
        X = rng.choice(pixels.astype(dtype), 1_000_000)
        X *= rng.uniform(0.95, 1.05, (len(X), 1)).astype(dtype)
        compare(
            f"From Berlin's library to the fractions of 1,000,000 x 177 {X.dtype}",
            lambda X=X: FractionUnmixer(library, random_state=0).fit_transform(X),
            "random forest",
            lambda X=X: forest(library, X, n_jobs=-1),
            5,
            repeats=1,
        )


def nonlinear():
    for count in (3, 6, 12):
        data = make_mixed_scene(count, shape=(250, 400), n_bands=200, random_state=0)
        X, pure = np.array(data.scene.pixels()), data.endmembers
        shares = data.abundances.reshape(len(X), -1)
        X += ((shares @ pure) ** 2 - shares**2 @ pure**2) / 2
        unmixers = [LinearUnmixer(pure)]
        unmixers += [NonlinearUnmixer(pure, model) for model in ("hapke", "bilinear")]
        jobs = (lambda unmixer=each, X=X: unmixer.fit_transform(X) for each in unmixers)
        linear, hapke, bilinear = best_times(*jobs, repeats=2)
        print(
            f"100,000 x 200, {count} endmembers: LinearUnmixer {linear:.3f} s; Hapke "
            f"{hapke / linear:.1f} times that (at most 5), bilinear "
            f"{bilinear / linear:.1f} (at most 20)"
        )


if __name__ == "__main__":
    fractions()
    nonlinear()
