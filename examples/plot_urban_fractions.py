"""
Urban cover fractions
=====================

In a 30 m pixel, roofs, streets and gardens mix. A library with several spectra of each
class gives each class's share, with no labels on the image. The files are simulated.

The command for this job is
``skhsi unmix town.tif --endmembers materials.csv --classes -o cover``.
"""

import matplotlib.pyplot as plt
import numpy as np

from skhsi import plot
from skhsi.datasets import simulate_files
from skhsi.io import apply_to_file, read_library, read_scene
from skhsi.unmixing import FractionUnmixer

files = simulate_files("town")
scene = read_scene(files.image)  # Put your own files here.
library = read_library(files.library)
print(library)

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.6), layout="constrained")
plot.plot_false_colour(scene, ax=left)
plot.plot_spectra(library[::8], ax=right)

# %%
# :func:`~skhsi.io.apply_to_file` works block by block, so the image may be larger than
# memory. The map's bands are named after the classes.

unmixer = FractionUnmixer(library, random_state=0).fit(scene.pixels())
path = apply_to_file(unmixer, scene, files.folder / "cover.tif", progress=False)
cover = read_scene(path)
plot.plot_abundances(cover)

# %%
# If you have a reference map, measure the error against it.

errors = np.abs(cover.cube - read_scene(files.cover).cube).mean(axis=(0, 1))
for name, error in zip(cover.band_names, errors, strict=True):
    print(f"{name:<9} mean error {100 * error:4.1f} points")
plt.show()
