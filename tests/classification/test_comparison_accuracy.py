import pytest
from sklearn.model_selection import cross_val_score

from skhsi import classification
from skhsi.datasets import fetch_indian_pines
from skhsi.model_selection import PerClassShuffleSplit


@pytest.mark.parametrize(
    ("name", "target"),
    [("OMP", 0.68), ("SOMP", 0.94), ("EPF", 0.94), ("CCJSR", 0.96), ("BTCWLS", 0.96)],
)
def test_indian_pines_with_a_tenth_of_the_labels(name, target, data_home):
    data = fetch_indian_pines(data_home=data_home, download=False)
    model = getattr(classification, f"{name}Classifier")()
    cv = PerClassShuffleSplit(3, random_state=0)
    scores = cross_val_score(model, *data.scene.labelled(data.labels), cv=cv)
    assert scores.mean() >= target
