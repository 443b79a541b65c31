"""``AbsorptionFeatures`` beside each of hylite's minimum-wavelength methods."""

import numpy as np
from _timing import best_times

from skhsi import Scene
from skhsi.preprocessing import AbsorptionFeatures

# isort: split
# Last, since importing it limits any BLAS that loads later to one thread.
import hylite
from hylite.analyse import minimum_wavelength

NM = np.linspace(400, 2500, 211)
RANGE = (2100, 2400)
# hylite's method, and the side of the image. Its Gaussian fit takes far longer.
METHODS = {"minmax": 500, "quad": 500, "poly": 500, "gaussian": 100}


def simulate(side: int) -> tuple[np.ndarray, np.ndarray]:
    """Return a cube with one absorption in each pixel, at 46 dB, and its positions."""
    rng = np.random.default_rng(0)
    low, high = np.array([[2170, 0.1, 30], [2340, 0.4, 70]])
    position, depth, width = rng.uniform(low, high, (side, side, 1, 3)).transpose(
        3, 0, 1, 2
    )
    dips = depth * 2 ** -((2 * (NM - position) / width) ** 2)
    cube = rng.normal((0.2 + NM / 7500) * (1 - dips), 0.0025).astype(np.float32)
    cube.flags.writeable = False  # So that a Scene need not copy it.
    return cube, position.ravel()


def compare(method: str, side: int) -> str:
    cube, truth = simulate(side)
    image = hylite.HyImage(cube.copy(), wav=NM)

    def ours() -> np.ndarray:
        pixels = Scene(cube, wavelengths=NM).pixels()
        return np.asarray(AbsorptionFeatures(RANGE).fit_transform(pixels))[:, 0]

    def peer() -> np.ndarray:
        limits = map(float, RANGE)  # It takes integers for band numbers.
        found = minimum_wavelength(image, *limits, method=method, nthreads=-1, vb=False)
        return found.model.data[..., 1].ravel()

    our_time, peer_time = best_times(ours, peer, repeats=3)
    errors = [np.median(np.abs(run() - truth)) for run in (ours, peer)]
    return (
        f"| `{method}` | {side} × {side} | {our_time:.3f} | {peer_time / our_time:.0f}×"
        f" | {errors[0]:.2f} | {errors[1]:.2f} |"
    )


if __name__ == "__main__":
    print("| Its method | Pixels | skhsi, s | Faster by | Our error, nm | Its error |")
    print("| --- | --- | --- | --- | --- | --- |")
    for name, size in METHODS.items():
        print(compare(name, size), flush=True)
