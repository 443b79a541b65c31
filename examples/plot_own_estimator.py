"""
Your own estimator
==================

Write a spatial step in a dozen lines, check it, tune it, and stream it to a file as you
would one of skhsi's. The image and the polygons are simulated.
"""

from functools import partial

import matplotlib.pyplot as plt
import numpy as np
from scipy.ndimage import gaussian_filter
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from skhsi import plot
from skhsi.base import Preprocessor, check_pixels
from skhsi.datasets import simulate_files
from skhsi.io import apply_to_file, read_labels, read_scene
from skhsi.model_selection import RegionKFold
from skhsi.preprocessing import PCAFusion
from skhsi.testing import check_rules

files = simulate_files("fields")
scene = read_scene(files.image)  # Put your own files here.
labels = read_labels(files.polygons, like=scene, field="crop")

# %%
# The filter is a function of an image and its mask, and must not read masked pixels.
# ``reach`` tells how far it looks, so that a large image can be cut into tiles.


def blur(image, mask, radius):
    smooth = partial(gaussian_filter, sigma=radius / 2, radius=radius, axes=(0, 1))
    weights = mask[..., None].astype(image.dtype)
    return smooth(np.where(weights, image, 0)) / smooth(weights).clip(1e-9)


class Blur(Preprocessor):
    def __init__(self, radius=2):
        self.radius = radius

    def fit(self, X, y=None):
        self.n_features_out_ = check_pixels(self, X, reset=True).shape[1]
        return self

    def transform(self, X):
        pixels = check_pixels(self, X, reset=False)
        function = partial(blur, radius=self.radius)
        return pixels.on(pixels.scene.map_image(function, reach=self.radius))


# %%
# :func:`~skhsi.testing.check_rules` raises an error that names the broken rule if, say,
# the step reads masked pixels or looks further than it says.

check_rules(Blur())

# %%
# It then composes and tunes like any other step.

X, y = scene.labelled(labels)
search = GridSearchCV(
    make_pipeline(PCAFusion(8), Blur(), LinearDiscriminantAnalysis()),
    {"blur__radius": [1, 2, 4, 8, 16]},
    cv=RegionKFold(3, random_state=0),
).fit(X, y)
path = apply_to_file(search, scene, files.folder / "crops.tif", progress=False)

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.4), layout="constrained")
radii, scores = search.param_grid["blur__radius"], search.cv_results_["mean_test_score"]
left.plot(radii, 100 * scores, "o-")
left.set(xlabel="Radius (pixels)", ylabel="Accuracy on held-out fields (%)")
plot.plot_class_map(read_labels(path), labels.class_names, like=scene, ax=right)
plt.show()
