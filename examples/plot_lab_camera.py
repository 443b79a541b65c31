"""
A laboratory camera
===================

Sort plastic flakes in a line-scan camera's raw counts: calibrate each scan, correct the
scatter with chemotools, and learn from
several scans at once. The scans are simulated. Run ``pip install chemotools`` first.
"""

import matplotlib.pyplot as plt
import numpy as np
from chemotools.scatter import StandardNormalVariate
from chemotools.smooth import SavitzkyGolayFilter
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import LeaveOneGroupOut, cross_val_score
from sklearn.pipeline import make_pipeline

from skhsi import Pixels, plot
from skhsi.datasets import simulate_files
from skhsi.io import read_labels, read_scene
from skhsi.preprocessing import DTRF, SceneTransformer

files = simulate_files("lab")
raw = [read_scene(path) for path in files.scans]  # Put your own files here.
white, dark = read_scene(files.white), read_scene(files.dark)
labels = [read_labels(path) for path in files.labels]

# %%
# :meth:`~skhsi.Scene.calibrate` takes out the lamp's spectrum and each column's gain.

scans = [scan.calibrate(white, dark) for scan in raw]
figure, axes = plt.subplots(2, 2, figsize=(10, 6), layout="constrained")
for (left, right), scan in zip(axes, [raw[0], scans[0]], strict=True):
    plot.plot_false_colour(scan, (1660, 1400, 1200), ax=left)
    plot.plot_spectra(scan.pixels(labels[0] > 1)[::200], ax=right)
axes[0, 1].set_ylabel("Counts")
axes[1, 1].set_ylabel("Reflectance")

# %%
# :meth:`~skhsi.Pixels.concatenate` makes one data set of scans of any size. No filter
# crosses from one to another, and ``image_index`` holds out a scan at a time.
# :class:`~skhsi.preprocessing.SceneTransformer` lets any scikit-learn step come before
# a spatial one.

pairs = [scan.labelled(each) for scan, each in zip(scans[:3], labels, strict=False)]
X = Pixels.concatenate([rows for rows, _ in pairs])
y = np.concatenate([classes for _, classes in pairs])
model = make_pipeline(
    SceneTransformer(make_pipeline(SavitzkyGolayFilter(5, 2), StandardNormalVariate())),
    DTRF([(3, 0.1)]),
    LinearDiscriminantAnalysis(),
)
scores = cross_val_score(model, X, y, groups=X.image_index, cv=LeaveOneGroupOut())
print("Accuracy on each held-out scan:", scores.round(3))

# %%
# The fitted model sorts the next scan.

pixels = scans[3].pixels()
sorted_flakes = pixels.to_image(model.fit(X, y).predict(pixels))
plot.plot_class_map(sorted_flakes, labels[0].class_names)
plt.show()
# sphinx_gallery_thumbnail_number = 2
