import pickle

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from skhsi import Scene
from skhsi.classification import NearestPixelClassifier

CUBE = np.random.default_rng(0).random((20, 30, 2))


def test_the_label_is_that_of_a_nearest_training_pixel_in_any_row_order():
    pixels = Scene(CUBE).pixels()
    train = pixels[np.random.default_rng(0).choice(600, 40, replace=False)]
    labels = np.arange(40)
    predicted = NearestPixelClassifier().fit(train, labels).predict(pixels)
    distances = cdist(pixels.coords, train.coords)
    assert (distances[np.arange(600), predicted] == distances.min(axis=1)).all()
    backwards = NearestPixelClassifier().fit(train[::-1], labels[::-1])
    assert (backwards.predict(pixels) == predicted).all()


def test_a_copy_of_the_scene_is_accepted_and_another_scene_is_not():
    fitted = NearestPixelClassifier().fit(Scene(CUBE).pixels()[[0, 599]], ["a", "b"])
    copy = pickle.loads(pickle.dumps(fitted))
    assert copy.predict(Scene(CUBE).pixels()[[1, 598]]).tolist() == ["a", "b"]
    with pytest.raises(ValueError, match="another scene"):
        copy.predict(Scene(CUBE[::-1]).pixels())
