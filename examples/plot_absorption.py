"""
Map an absorption's position
============================

The wavelength of the absorption near 2,200 nm tells alunite from kaolinite and from
white mica, and needs no library. The image is simulated.
"""

import matplotlib.pyplot as plt

from skhsi import plot
from skhsi.datasets import simulate_files
from skhsi.io import apply_to_file, read_scene
from skhsi.preprocessing import AbsorptionFeatures

files = simulate_files("minerals")
scene = read_scene(files.image)  # Put your own file here.

# %%
# A range should reach the shoulders on both sides of its absorption. Each range gives
# three bands: the position, the depth and the width.

pixels = scene.pixels()
features = AbsorptionFeatures([(2100, 2270)]).fit(pixels)
maps = pixels.to_image(features.transform(pixels))
print(features.get_feature_names_out())

# %%
# Pixels with no absorption above their own noise are NaN, and are left blank.

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
style = {"label": "nm", "cmap": "turbo", "vmin": 2160, "vmax": 2220}
plot.plot_map(maps[..., 0], like=scene, title="Position", ax=left, **style)
plot.plot_map(maps[..., 1], like=scene, title="Depth", vmin=0, ax=right)

# %%
# This streams the three named bands to a GeoTIFF, however large the image is.

apply_to_file(features, scene, files.folder / "absorption.tif", progress=False)
plt.show()
