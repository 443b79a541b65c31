"""
Tune an unmixer: ρ1, ρ2 and λ
=============================

:class:`~skhsi.preprocessing.SSPP` starts the search from homogeneous (ρ1) and pure (ρ2)
pixels, and λ weighs the volume of :class:`~skhsi.unmixing.MVCNMF`'s simplex. One grid
search tunes all three, with no reference spectra. The image is simulated.
"""

import matplotlib.pyplot as plt
import pandas as pd
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline

from skhsi import plot
from skhsi.datasets import simulate_files
from skhsi.io import read_scene
from skhsi.preprocessing import SSPP
from skhsi.unmixing import MVCNMF

scene = read_scene(simulate_files("minerals").image)  # Put your own file here.
pixels = scene.select_bands(between=(2000, 2500)).pixels().sample(3000, random_state=0)

# %%
# The score is the likelihood of held-out spectra. Shuffle the folds: pixels come row by
# row, and a strip of the image may hold the only pixels of a material.

search = GridSearchCV(
    make_pipeline(SSPP(), MVCNMF(4, random_state=0)),
    {
        "sspp__rho1": [0.4, 0.9],
        "sspp__rho2": [0.1, 0.5],
        "mvcnmf__lam": [0.1, 1, 10, 100, 1000],
    },
    cv=KFold(3, shuffle=True, random_state=0),
).fit(pixels)
print(search.best_params_)

# %%
# ρ1 and ρ2 move only the start, so λ matters most. Too small a λ leaves the simplex
# loose, and too large a one leaves pixels outside it.

results = pd.DataFrame(search.cv_results_["params"])
results["score"] = search.cv_results_["mean_test_score"]
figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
for (rho1, rho2), rows in results.groupby(["sspp__rho1", "sspp__rho2"]):
    left.semilogx(rows.mvcnmf__lam, rows.score, "o-", label=f"ρ1 {rho1}, ρ2 {rho2}")
left.set(xlabel="λ", ylabel="Log-likelihood (nats a pixel)")
left.legend()
plot.plot_simplex(pixels, search.best_estimator_, ax=right)
plt.show()
