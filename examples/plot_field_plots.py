"""
Chlorophyll from field plots
============================

Learn a measured quantity from field plots, measure the errors to expect elsewhere, and
map it with its deviation. The image and the plots are simulated.

The command for this job is
``skhsi regress fields.tif --samples plots.gpkg --field chlorophyll -o chlorophyll``.
"""

import matplotlib.pyplot as plt
import numpy as np

from skhsi import plot
from skhsi.datasets import simulate_files
from skhsi.io import apply_to_file, read_samples, read_scene
from skhsi.metrics import regression_report
from skhsi.regression import AutoRegressor

files = simulate_files("fields")
scene = read_scene(files.image)  # Put your own files here.
X, y, plots = read_samples(files.plots, scene, "chlorophyll")

# %%
# Plots that lie close together are alike, so
# :func:`~skhsi.metrics.regression_report` holds them out together.

model = AutoRegressor(random_state=0)
report = regression_report(model, X, y, groups=plots)
print(report)
plot.plot_predictions(report, name="chlorophyll")

# %%
# The map learns from all the plots. Its third band is above 1 where a pixel is unlike
# any of them. The errors above say nothing of such pixels, so they are left blank.

path = files.folder / "chlorophyll.tif"
bands = ["chlorophyll", "deviation", "novelty"]
model.fit(X, y)
apply_to_file(model, scene, path, method="assess", band_names=bands, progress=False)
values, deviations, novelty = np.moveaxis(read_scene(path).cube, 2, 0)

figure, axes = plt.subplots(1, 2, figsize=(11, 3.6), layout="constrained")
for image, title, ax in zip((values, deviations), bands, axes, strict=False):
    plot.plot_map(np.where(novelty > 1, np.nan, image), like=scene, title=title, ax=ax)
axes[0].scatter(X.coords[:, 1], X.coords[:, 0], s=12, c="white", edgecolors="black")
plt.show()
