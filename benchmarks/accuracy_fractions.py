"""Measure cover fractions from a library, as mean absolute errors in points."""

import os
from pathlib import Path

import numpy as np
import pyogrio
import rasterio
from sklearn.ensemble import RandomForestRegressor

from skhsi import Scene
from skhsi.datasets import fetch_jasper_ridge, fetch_samson, fetch_usgs_library
from skhsi.io import read_library, read_scene
from skhsi.library import SpectralLibrary
from skhsi.unmixing import MESMA, FractionUnmixer, LinearUnmixer

DATA = Path(os.environ["SKHSI_DATA"])
SEEDS = range(5)
SENTINEL_2 = {490: 65, 560: 35, 665: 30, 705: 15, 740: 15, 783: 20, 865: 20}
SENTINEL_2 |= {1610: 90, 2190: 180}


def by_class(library):
    return library.classes[:, None] == np.unique(library.classes)


def forest(library, X, n_jobs=None):
    """Fit one forest for all classes on the library and 1,000 mixtures a class."""
    rng, members = np.random.default_rng(0), by_class(library)
    used = np.isfinite(library.spectra).all(axis=0)
    recipes = np.zeros((1000 * members.shape[1], len(library)))
    for recipe in recipes:
        size = rng.integers(2, 4)
        recipe[rng.choice(len(library), size, False)] = rng.dirichlet(np.ones(size))
    recipes = np.vstack([recipes, np.eye(len(library))])
    model = RandomForestRegressor(max_features="sqrt", n_jobs=n_jobs, random_state=0)
    model.fit(recipes @ library.spectra[:, used], recipes @ members)
    return model.predict(X if used.all() else X[:, used])


def mesma(library, X):
    """Shade is divided out, and a pixel with no model gets the mean of the others."""
    found = MESMA(library).fit_transform(X)[:, :-1].clip(0)
    found /= found.sum(axis=1, keepdims=True)
    return np.where(np.isnan(found), np.nanmean(found, axis=0), found)


def linear(constraint):
    def unmix(library, X):
        return LinearUnmixer(library, constraint).fit_transform(X) @ by_class(library)

    return unmix


def berlin_library(level="level_2"):
    return read_library(DATA / "formats/sli_berlin/library_berlin.sli", classes=level)


def earthlib():
    path = DATA / "formats/sli_earthlib/optimized.sli"
    return read_library(path, classes="LEVEL_2").select("bare", "built", "vegetation")


def against(truth, rows=slice(None), columns=slice(None)):
    return lambda found: np.abs(found[rows][:, columns] - truth).mean()


def berlin():
    data, library = np.load(DATA / "truth/berlin_enmap.npz"), berlin_library()
    X = data["cube"].reshape(-1, 177).astype(float)
    roof, pavement, grass, tree, soil, _ = data["fractions"].reshape(-1, 6).T
    cover = np.c_[roof + pavement, grass, soil, tree]
    mapped = cover.sum(axis=1) > 0.95
    cover = cover[mapped] / cover[mapped].sum(axis=1, keepdims=True)
    error = against(cover, mapped, slice(4))
    yield "Berlin", library, X, error
    yield "Berlin, every other spectrum", library[::2], X, error
    bands = list(SENTINEL_2), list(SENTINEL_2.values())
    broad = SpectralLibrary(X, wavelengths=library.wavelengths).resample(*bands)
    yield "Berlin, 9 bands", library.resample(*bands), broad.spectra, error
    three = np.c_[cover[:, 2], cover[:, 0], cover[:, 1] + cover[:, 3]]
    foreign = earthlib().resample(library).scaled(10_000)
    yield "Berlin, earthlib", foreign, X, against(three, mapped)


def potsdam():
    folder = DATA / "enmap_potsdam"
    points = pyogrio.read_dataframe(
        folder / "points/veg-cover-fraction_potsdam_point.gpkg"
    )
    tiles, rows, cover = [], [], []
    for path in sorted(folder.glob("images/*.tif")):
        with rasterio.open(path) as file:
            for point, value in zip(
                points.geometry, points.vegetation_fraction, strict=True
            ):
                row, col = file.index(point.x, point.y)
                if 0 <= row < 32 and 0 <= col < 32:
                    rows.append((len(tiles) * 32 + row) * 32 + col)
                    cover.append(value)
        scene = read_scene(path)
        tiles.append(np.nan_to_num(scene.cube).reshape(32 * 32, -1))  # Two are fill.
    for title, library, plants in (
        ("Berlin's library", berlin_library().scaled(1e-4), [1, 3]),
        ("earthlib", earthlib(), [2]),
    ):

        def error(found, plants=plants):
            return np.abs(found[rows][:, plants].sum(axis=1) - cover).mean()

        yield f"Potsdam, {title}", library.resample(scene), np.vstack(tiles), error


def published():
    for title, fetch in (
        ("Samson", fetch_samson),
        ("Jasper Ridge", fetch_jasper_ridge),
    ):
        data = fetch(download=False)
        X = np.asarray(data.scene.pixels())
        truth = data.abundances.reshape(len(X), -1)[:, np.argsort(data.endmember_names)]
        yield title, data.library, X, against(truth)


def hysu():
    data = np.load(DATA / "truth/hysu_all.npz")
    pixels = Scene(data["cube"]).pixels()
    targets = (data["size_roi"] == 1)[..., None] & (data["material_roi"] > 0)

    def error(found):
        areas = 0.49 * np.sum(found[:, :5] * targets.reshape(-1, 5), axis=0)
        return np.abs(areas / 9 - 1).mean()

    library = SpectralLibrary(data["endmembers"], classes=list("abcdef"))
    yield "HySU, error in area", library, np.asarray(pixels), error


def simulated():
    """Mix the spectra that the library is not given, with shade, at 35 dB."""
    usgs = fetch_usgs_library(download=False).library
    names = "Alunite Calcite Chlorite Hematite Jarosite Kaolinite Muscovite Olivine"
    chosen = usgs.select(f"{name}*" for name in names.split())
    minerals = SpectralLibrary(chosen.spectra, classes=chosen.names.astype("U5"))
    land = berlin_library().select("impervious", "low vegetation", "soil", "tree")
    for title, library in (("8 minerals", minerals), ("Berlin's 4 land classes", land)):
        rng, unseen = np.random.default_rng(0), library[1::2]
        groups = [unseen.spectra[members] for members in by_class(unseen).T]
        cover = rng.dirichlet(np.full(len(groups), 1.5 / len(groups)), 2000)
        parts = np.stack([rng.choice(group, len(cover)) for group in groups], axis=1)
        X = np.einsum("nc,ncb->nb", cover, parts) * rng.uniform(0.6, 1, (len(cover), 1))
        X = rng.normal(X, np.sqrt(np.mean(X**2)) * 10 ** (-35 / 20))
        yield f"Simulated, {title}", library[::2], X, against(cover)


def main():
    peers = {"linear": linear("full"), "scaled": linear("scaled")}
    peers |= {"MESMA": mesma, "forest": forest}
    for cases in (berlin, potsdam, published, hysu, simulated):
        for title, library, X, error in cases():
            ours = [
                100
                * error(FractionUnmixer(library, random_state=seed).fit_transform(X))
                for seed in SEEDS
            ]
            others = (f"{n} {100 * error(f(library, X)):.1f}" for n, f in peers.items())
            print(
                f"{title}: FractionUnmixer {np.mean(ours):.1f} ({min(ours):.1f} to "
                f"{max(ours):.1f}); {'; '.join(others)}",
                flush=True,
            )


if __name__ == "__main__":
    main()
