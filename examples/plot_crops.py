"""
Crops from polygons
===================

Learn crops from surveyed fields, measure the accuracy to expect on the other fields,
and map them all. The image and the polygons are simulated.

The command for this job is ``skhsi classify fields.tif --labels crops.gpkg -o crops``.
"""

import matplotlib.pyplot as plt

from skhsi import plot
from skhsi.classification import AutoClassifier
from skhsi.datasets import simulate_files
from skhsi.io import apply_to_file, read_labels, read_scene
from skhsi.metrics import held_out_report, mapped_areas

files = simulate_files("fields")
scene = read_scene(files.image)  # Put your own files here.
labels = read_labels(files.polygons, like=scene, field="crop")
names = labels.class_names

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.4), layout="constrained")
plot.plot_false_colour(scene, ax=left)
plot.plot_class_map(labels, names, like=scene, ax=right).set_title("Surveyed fields")

# %%
# The pixels of one field are nearly copies of each other, so a random split would test
# on what it trained on. :func:`~skhsi.metrics.held_out_report` holds out whole fields.

X, y = scene.labelled(labels)
model = AutoClassifier(random_state=0)
print(held_out_report(model, X, y, class_names=names, n_splits=3).summary())

# %%
# The map learns from all the labels. Its file holds the class names and colours.

path = files.folder / "crops.tif"
apply_to_file(model.fit(X, y), scene, path, class_names=names, progress=False)
crops = read_labels(path)
plot.plot_class_map(crops, names, like=scene)

areas, unit = mapped_areas(crops, scene)
for label, area in areas.items():
    print(f"{names[label]:<9}{area:5.1f} {unit}")
plt.show()
