"""Unmix one simulated scene and classify another. It needs no data and no extra."""

from skhsi.classification import AutoClassifier
from skhsi.datasets import make_field_scene, make_mixed_scene
from skhsi.metrics import accuracy_report, endmember_sad
from skhsi.model_selection import PerClassShuffleSplit
from skhsi.unmixing import AutoUnmixer

mixed = make_mixed_scene(4, random_state=0)
unmixer = AutoUnmixer(random_state=0).fit(mixed.scene.pixels())
error = endmember_sad(mixed.endmembers, unmixer.endmembers_)
print(
    f"Found {unmixer.n_endmembers_} of 4 materials, {error:.3f} rad from the truth.\n"
)

fields = make_field_scene(random_state=0)
X, y = fields.scene.labelled(fields.labels)
train, test = next(PerClassShuffleSplit(train_size=10, random_state=0).split(X, y))
classifier = AutoClassifier(random_state=0).fit(X[train], y[train])
print(accuracy_report(y[test], classifier.predict(X[test])))
