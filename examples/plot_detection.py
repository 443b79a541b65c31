"""
Targets and anomalies
=====================

List whatever stands out in an image, and then look for one material from its library
spectrum. The image and the library are simulated.

The commands for these jobs are ``skhsi detect image.tif -o odd`` and
``skhsi detect image.tif --targets library.csv -o found``.
"""

import matplotlib.pyplot as plt
import pandas as pd

from skhsi import plot
from skhsi.datasets import simulate_files
from skhsi.detection import AutoDetector, find_objects
from skhsi.io import read_library, read_scene, write_points

files = simulate_files("targets")
scene = read_scene(files.image)  # Put your own files here.
library = read_library(files.library)
pixels = scene.pixels()

anomalies = AutoDetector().fit_transform(pixels)
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
plot.plot_false_colour(scene, ax=left)
plot.plot_map(pixels.to_image(anomalies[:, 0]), like=scene, title="Anomalies", ax=right)

# %%
# With a library, the objects of that material rise above the other anomalies. The
# threshold lets one pixel of the background in 10,000 through.

detector = AutoDetector(library, false_alarm_rate=1e-4).fit(pixels)
scores, names = detector.transform(pixels), detector.get_feature_names_out()
objects = find_objects(pixels, scores, detector.threshold_, names)
write_points(files.folder / "found.gpkg", objects, like=scene)
print(pd.DataFrame(objects).round(2).to_string(index=False))

image = pixels.to_image(scores[:, 0])
ax = plot.plot_map(image, like=scene, title=names[0], percentile=100)
ax.scatter(objects["col"], objects["row"], 200, "none", edgecolors="white")
plt.show()
