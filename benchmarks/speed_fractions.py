"""Cover fractions beside a random forest, and nonlinear beside linear unmixing."""

import numpy as np
from _races import print_header, print_race_header, print_row, race, rounded
from _timing import best_times
from accuracy_fractions import berlin, forest

from skhsi.datasets import make_mixed_scene
from skhsi.unmixing import FractionUnmixer, LinearUnmixer, NonlinearUnmixer


def fractions():
    _, library, pixels, error = next(berlin())
    X = np.resize(pixels.astype(np.float32), (200_000, pixels.shape[1]))

    def errors(*both):
        points = (100 * error(found[: len(pixels)]) for found in both)
        return "Mean error {:.1f} and {:.1f} points".format(*points)

    race(
        "`FractionUnmixer`, Berlin repeated to 200,000 × 177 float32",
        lambda: FractionUnmixer(library, random_state=0).fit_transform(X),
        "A random forest on synthetic mixtures",
        lambda: forest(library, X),
        errors,
    )


def nonlinear(count):
    data = make_mixed_scene(count, shape=(250, 400), n_bands=200, random_state=0)
    X, pure = np.array(data.scene.pixels()), data.endmembers
    shares = data.abundances.reshape(len(X), -1)
    X += ((shares @ pure) ** 2 - shares**2 @ pure**2) / 2
    times = best_times(
        lambda: LinearUnmixer(pure).fit_transform(X),
        lambda: NonlinearUnmixer(pure, "hapke").fit_transform(X),
        lambda: NonlinearUnmixer(pure, "bilinear").fit_transform(X),
        repeats=2,
    )
    print_row(count, *map(rounded, times))


if __name__ == "__main__":
    print_race_header()
    fractions()
    print_header("Endmembers, 100,000 × 200", "Linear, s", "Hapke, s", "Bilinear, s")
    for count in (3, 6, 12):
        nonlinear(count)
