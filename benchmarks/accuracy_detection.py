"""The detectors' accuracy, and their false-alarm rates.

Run ``python benchmarks/accuracy_detection.py [anomalies targets elsewhere rates]``,
with ``SKHSI_DATA`` set. It takes about three minutes.
"""

import sys
from itertools import product
from typing import NamedTuple

import numpy as np
from _reference_scenes import truth
from scipy import ndimage
from sklearn.metrics import roc_auc_score

from skhsi import Scene, datasets
from skhsi.detection import ACE, CEM, RX, AutoDetector, MatchedFilter

SCENES = (
    *("abu_airport_1", "abu_airport_4", "abu_beach_1", "abu_beach_2"),
    *("abu_urban_1", "abu_urban_5", "san_diego_1", "hydice_urban"),
)
TARGET_DETECTORS = MatchedFilter, ACE, CEM, AutoDetector
ANOMALY_GRID = {
    "n_shape_components": (2, 3, 5),
    "component_size": (4, 8, 16),
    "object_size": (8, 16, 32),
    "blur": (0.4, 0.8, 1.6),
}
TARGET_GRID = {
    "component_weight": (0, 0.4, 1),
    "clear_match": (1.5, 3, 6),
    "max_bonus": (1, 2, 4),
}


class Case(NamedTuple):
    """A scene, and for each column of scores its truth and the pixels that count."""

    cube: np.ndarray
    truths: list[np.ndarray]
    counted: list[np.ndarray] | None = None
    targets: np.ndarray | None = None

    def outputs(self, model, method):
        pixels = Scene(self.cube, nodata=np.nan).pixels()
        values = getattr(model.fit(pixels), method)(pixels).reshape(len(pixels), -1)
        for column, is_target in enumerate(self.truths):
            kept = self.counted[column].ravel() if self.counted else slice(None)
            yield is_target.ravel()[kept], values[kept, column]

    def area(self, model):
        return np.mean([roc_auc_score(*p) for p in self.outputs(model, "transform")])


def anomaly_cases():
    return {n: Case((data := truth(n))["cube"], [data["truth"]]) for n in SCENES}


def target_cases():
    """Each of the three largest objects gives its mean spectrum, and is not counted."""
    cases = {}
    for name, (cube, (mask,), *_) in anomaly_cases().items():
        labels, count = ndimage.label(mask, np.ones((3, 3)))
        largest = np.argsort(-np.bincount(labels[mask]), kind="stable")[: min(count, 3)]
        if count > 1:
            spectra = np.array([cube[labels == k].mean(axis=0) for k in largest])
            others = [labels != k for k in largest]
            cases[name] = Case(cube, [mask] * len(largest), others, spectra)
    return cases


def print_table(headings, rows, form=".4f"):
    print(f"\n{'':<36}" + "".join(f"{heading:>15}" for heading in headings))
    for name, values in rows.items():
        print(f"{name:<36}" + "".join(f"{v:15{form}}" for v in values), flush=True)


def left_out_areas(cases, grid):
    """Return each scene's area under the constants that are best on the others."""
    areas = []
    for values in product(*grid.values()):
        changes = dict(zip(grid, values, strict=True))
        models = [AutoDetector(case.targets) for case in cases]
        for model in models:
            model._constants = model._constants._replace(**changes)
        areas.append(list(map(Case.area, cases, models)))
    areas = np.array(areas)
    print(f"\nThe grid's means: {areas.mean(1).min():.4f} to {areas.mean(1).max():.4f}")
    best = (areas.sum(axis=1, keepdims=True) - areas).argmax(axis=0)
    return areas[best, np.arange(len(cases))]


def compare_on_the_scenes(cases, makers, grid):
    areas = [
        [case.area(make(case)) for make in makers.values()] for case in cases.values()
    ]
    areas = np.column_stack([areas, left_out_areas(list(cases.values()), grid)])
    rows = {**dict(zip(cases, areas, strict=True)), "mean": areas.mean(axis=0)}
    print_table([*makers, "left out"], rows)


ANOMALY_MAKERS = {
    "RX": lambda case: RX(),
    "local RX": lambda case: RX((9, 27)),
    "AutoDetector": lambda case: AutoDetector(),
}
TARGET_MAKERS = {
    cls.__name__: lambda case, cls=cls: cls(case.targets) for cls in TARGET_DETECTORS
}


def anomalies():
    compare_on_the_scenes(anomaly_cases(), ANOMALY_MAKERS, ANOMALY_GRID)


def targets():
    compare_on_the_scenes(target_cases(), TARGET_MAKERS, TARGET_GRID)


def backgrounds():
    """Return real scenes with no marked objects."""
    fetched = datasets.fetch_samson(), datasets.fetch_salinas_a()
    cubes = [data.scene.cube for data in fetched] + [truth("berlin_enmap")["cube"]]
    return [np.array(cube, float) for cube in cubes]


def implanted(cube, side, fill, count, error=0.0):
    """Mix squares of three smooth distortions of the mean spectrum into a scene."""
    random, cube = np.random.default_rng(side), cube.copy()
    phases = np.outer(np.arange(7), np.linspace(0, np.pi, cube.shape[2]))

    def distortions(size):
        waves = np.cos(phases + random.uniform(0, 2 * np.pi, (3, 7, 1)))
        return np.exp(np.sum(random.normal(0, size, (3, 7, 1)) * waves, axis=1))

    spectra = cube.mean(axis=(0, 1)) * distortions(0.15)
    masks = np.zeros((3, *cube.shape[:2]), bool)
    for number in range(count):
        top, left = random.integers(np.subtract(cube.shape[:2], side - 1))
        square = np.s_[top : top + side, left : left + side]
        # A shift keeps the noise, whose absence would give a square away.
        cube[square] += fill * (spectra[number % 3] - cube[square].mean(axis=(0, 1)))
        masks[number % 3][square] = True
    return Case(cube, list(masks), None, spectra * distortions(error))


def as_anomalies(case):
    return Case(case.cube, [np.any(case.truths, axis=0)])


def changed(cube_change, mask_change=lambda mask: mask):
    return [
        Case(cube_change(case.cube.astype("f4")), [mask_change(case.truths[0])])
        for case in anomaly_cases().values()
    ]


def halved(image):
    return sum(image[i::2, j::2].astype("f4") for i, j in np.ndindex(2, 2)) / 4


def doubled(image):
    for axis in 0, 1:
        image = ndimage.uniform_filter1d(image.repeat(2, axis), 3, axis)
    return image


def with_noise_bands(cube):
    cube[..., ::10] = np.random.default_rng(0).normal(
        0, cube.mean(), cube[..., ::10].shape
    )
    return cube


def elsewhere():
    hysu, muufl, scenes = truth("hysu_full"), truth("muufl_targets"), backgrounds()
    panels = list(np.moveaxis(hysu["material_roi"] > 0, 2, 0))
    panels = Case(hysu["cube"], panels, None, hysu["endmembers"][:5])
    odd = {
        "HySU's panels": [as_anomalies(panels)],
        "half the resolution": changed(halved, lambda mask: halved(mask) > 0.2),
        "twice the resolution": changed(doubled, lambda m: m.repeat(2, 0).repeat(2, 1)),
        "every 8th band": changed(lambda cube: cube[..., ::8]),
        "noise in every 10th band": changed(with_noise_bands),
    }
    for side, fill, count in (1, 0.25, 12), (4, 0.6, 6), (12, 0.8, 2), (24, 0.8, 1):
        odd[f"implants of {side} px, {fill:.0%} full"] = [
            as_anomalies(implanted(cube, side, fill, count)) for cube in scenes
        ]
    known = {
        "MUUFL": [Case(muufl["cube"], [muufl["truth"]], None, muufl["target"])],
        "HySU's panels, field spectra": [panels],
        "implants 3% full": [implanted(cube, 1, 0.03, 45) for cube in scenes],
        "15% full, spectra 5% off": [implanted(c, 1, 0.15, 45, 0.03) for c in scenes],
        "implants of 12 px, 30% full": [implanted(cube, 12, 0.3, 3) for cube in scenes],
    }
    for groups, makers in (odd, ANOMALY_MAKERS), (known, TARGET_MAKERS):
        makers = {name: make for name, make in makers.items() if name != "local RX"}
        rows = {
            name: [
                np.mean([c.area(make(c)) for c in cases]) for make in makers.values()
            ]
            for name, cases in groups.items()
        }
        print_table(makers, rows)


def absent_cases():
    """Return the eight scenes, each with three spectra that are nowhere in it."""
    return {n: implanted(case.cube, 1, 0, 0) for n, case in anomaly_cases().items()}


def rates():
    """The share of the true background that predict marks, over the rate asked for."""
    for rate in 0.01, 0.001:
        rows = {}
        for kind, cases, makers in (
            ("anomalies", anomaly_cases(), ANOMALY_MAKERS),
            ("targets", target_cases(), TARGET_MAKERS),
            ("absent", absent_cases(), TARGET_MAKERS),
        ):
            for name, make in makers.items():
                shares = [
                    (
                        found[~is_target].mean() / rate,
                        found[is_target].sum() / max(is_target.sum(), 1),
                    )
                    for case in cases.values()
                    for is_target, found in case.outputs(
                        make(case).set_params(false_alarm_rate=rate), "predict"
                    )
                ]
                false, true = np.transpose(shares)
                summary = [*np.quantile(false, [0, 0.5, 1]), true.mean()]
                rows[f"{name}, {kind}, {rate}"] = summary
        print_table(["least", "median", "most", "share found"], rows, ".2f")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("anomalies", "targets", "elsewhere", "rates"):
        print(f"\n## {part}")
        globals()[part]()
