"""
First steps
===========

Open an image, look at it, find its materials with nothing to tune, and save their maps
for a GIS. The image is simulated.
"""

import matplotlib.pyplot as plt

from skhsi import plot
from skhsi.datasets import simulate_files
from skhsi.io import read_scene, write_map
from skhsi.unmixing import AutoUnmixer

files = simulate_files("minerals")
scene = read_scene(files.image)  # Put your own file here.
print(scene)

# %%
# A :class:`~skhsi.Scene` is the image. Its :meth:`~skhsi.Scene.pixels` are the rows of
# spectra that every estimator takes.

pixels = scene.pixels()
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.6), layout="constrained")
plot.plot_false_colour(scene, (2340, 2200, 2160), ax=left)
plot.plot_spectra(pixels[::2000], ax=right, linewidth=0.8)

# %%
# :class:`~skhsi.unmixing.AutoUnmixer` counts the materials, and finds their spectra
# (the endmembers) and their shares of each pixel (the abundances).

unmixer = AutoUnmixer(random_state=0).fit(pixels)
print(f"Found {unmixer.n_endmembers_} materials.")
plot.plot_endmembers(unmixer)

# %%
# Results are rows too. :meth:`~skhsi.Pixels.to_image` puts them back in their places,
# and ``like=scene`` gives a picture or a file the scene's coordinates.

maps = pixels.to_image(unmixer.abundances_)
plot.plot_abundances(maps, like=scene)
print("Wrote", write_map(files.folder / "abundances.tif", maps, like=scene).name)
plt.show()
