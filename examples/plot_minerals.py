"""
Name and map minerals
=====================

Find a scene's endmembers, name them after a library by their absorptions, and map them.
The image and the library are simulated.

The command for this job is ``skhsi unmix outcrops.img --library minerals.csv
--match-range 2000 2500 --remove-continuum -o minerals``.
"""

import matplotlib.pyplot as plt

from skhsi import plot
from skhsi.datasets import simulate_files
from skhsi.io import read_library, read_scene, write_map
from skhsi.unmixing import AutoUnmixer

files = simulate_files("minerals")
scene = read_scene(files.image)  # Put your own files here.
library = read_library(files.library)

# %%
# Clays, sulphates and carbonates differ most between 2,000 and 2,500 nm. In a rock they
# are diluted, so compare the shapes of the absorptions, not of the whole spectra.

pixels = scene.select_bands(between=(2000, 2500)).pixels()
unmixer = AutoUnmixer(random_state=0).fit(pixels)
matches = library.match(
    unmixer.endmembers_, pixels.scene.wavelengths, remove_continuum=True
)
for names, angles, unsure in zip(*matches[:2], matches.unsure, strict=True):
    doubt = " (unsure)" if unsure else ""
    print(
        f"{names[0]} at {angles[0]:.2f} rad{doubt}; then {names[1]} at {angles[1]:.2f}"
    )

# %%
# Look at each match before you trust it. A mineral that the library lacks can resemble
# one that it has.

plot.plot_matches(unmixer, library[matches.indices[:, 0]])

# %%
# This flight line does not run north, so the grid's lines slant.

names, maps = matches.names[:, 0].tolist(), pixels.to_image(unmixer.abundances_)
figure, axes = plt.subplots(2, 2, figsize=(9, 6), layout="constrained")
plot.plot_abundances(maps, names, like=scene, axes=axes)
write_map(files.folder / "minerals.tif", maps, like=scene, band_names=names)
plt.show()
