"""
Tune a classifier: k and p
==========================

The SPCA-DTRF chain merges each k bands into one, filters the image, and keeps p
components. Each fold of the search still has its image, and the folds share the
filtering. The image and the polygons are simulated.
"""

import matplotlib.pyplot as plt
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from skhsi import plot
from skhsi.classification import BTC
from skhsi.datasets import simulate_files
from skhsi.io import read_labels, read_scene
from skhsi.model_selection import RegionKFold
from skhsi.preprocessing import DTRF, SPCA, PCAFusion

files = simulate_files("fields")
scene = read_scene(files.image)  # Put your own files here.
X, y = scene.labelled(read_labels(files.polygons, like=scene, field="crop"))

# %%
# Each fold holds out whole fields, so the search rewards what carries to new ground.

cv = RegionKFold(3, random_state=0)
plot.plot_folds(cv, X, y)

# %%
# A tenth of the labels is plenty here. ``groups`` keeps the fields, which could no
# longer be told from so few pixels. The paper's wide filters fill in a labelled scene;
# narrower ones carry better to other fields.

fields = cv.regions(X, y)
group_sizes, counts = [3, 5, 10, 20], [3, 5, 10, 20, 30]
search = GridSearchCV(
    make_pipeline(SPCA(), DTRF([(5, 0.1), (10, 0.2)]), PCAFusion(), BTC()),
    {"spca__group_size": group_sizes, "pcafusion__n_components": counts},
    cv=cv,
).fit(X[::10], y[::10], groups=fields[::10])
print(search.best_params_)

# %%
# The best of many scores is itself too high, so do not report it as the accuracy.

scores = search.cv_results_["mean_test_score"].reshape(len(counts), len(group_sizes))
figure, ax = plt.subplots(layout="constrained")
ax.plot(counts, 100 * scores, "o-", label=[f"k = {k}" for k in group_sizes])
ax.set(xlabel="p", ylabel="Accuracy on held-out fields (%)")
ax.legend()
plt.show()
# sphinx_gallery_thumbnail_number = 2
