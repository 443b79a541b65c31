import numpy as np
import pytest
from sklearn.linear_model import orthogonal_mp
from sklearn.preprocessing import normalize

from skhsi import Scene
from skhsi.classification import CCJSRClassifier, OMPClassifier, SOMPClassifier
from skhsi.classification._representation import pursuit

RNG = np.random.default_rng(0)
ATOMS = normalize(1 + RNG.random((40, 24)))
LABELS = np.repeat([0, 1, 2], [20, 18, 2])
MASK = RNG.random((14, 15)) < 0.8
CUBE = np.where(MASK[..., None], 1 + RNG.random((14, 15, 24)), np.nan)
PIXELS = Scene(CUBE).pixels()
TRAINING = Scene(ATOMS[None]).pixels()


@pytest.fixture(params=[4096, 0], ids=["gram", "no gram"])
def either_path(request, monkeypatch):
    monkeypatch.setattr(pursuit, "MAX_GRAM_ATOMS", request.param)


def class_residuals(window, support):
    code = np.linalg.lstsq(ATOMS[support].T, window.T, rcond=None)[0].T
    parts = [(code * (LABELS[support] == c)) @ ATOMS[support] for c in range(3)]
    return np.linalg.norm(window - parts, axis=(1, 2)) / np.linalg.norm(window)


def outside_span(rows, support):
    return rows - rows @ np.linalg.pinv(ATOMS[support]) @ ATOMS[support]


def literal_somp(row, col, n_atoms, radius):
    top, left = max(row - radius, 0), max(col - radius, 0)
    area = np.s_[top : row + radius + 1, left : col + radius + 1]
    window, support = normalize(CUBE[area][MASK[area]]), []
    for _ in range(n_atoms):
        correlations = outside_span(window, support) @ ATOMS.T
        support.append(np.abs(correlations).max(axis=0).argmax())
    return class_residuals(window, support)


def test_textbook_omp_equals_scikit_learns(either_path):
    rows = normalize(np.asarray(PIXELS))
    codes = orthogonal_mp(ATOMS.T, rows.T, n_nonzero_coefs=8).T
    parts = [(codes * (c == LABELS)) @ ATOMS for c in range(3)]
    omp = OMPClassifier(8, order_recursive=False).fit(ATOMS, LABELS)
    expected = np.linalg.norm(rows - parts, axis=2).T
    np.testing.assert_allclose(-omp.decision_function(PIXELS), expected, atol=1e-9)


def test_order_recursive_omp_adds_the_atom_that_helps_most(either_path):
    scores = OMPClassifier(5).fit(ATOMS, LABELS).decision_function(PIXELS[:12])
    for row, found in zip(normalize(np.asarray(PIXELS[:12])), scores, strict=True):
        support = []
        for _ in range(5):
            left = [np.linalg.norm(outside_span(row, [*support, j])) for j in range(40)]
            support.append(np.argmin(left))
        np.testing.assert_allclose(-found, class_residuals(row[None], support), 1e-8)


@pytest.mark.parametrize(("n_atoms", "radius"), [(1, 1), (5, 2), (2, 30)])
def test_somp_equals_its_equations_at_borders_and_holes(either_path, n_atoms, radius):
    somp = SOMPClassifier(n_atoms, window_size=2 * radius + 1).fit(TRAINING, LABELS)
    pixels = PIXELS[::-3]
    expected = [literal_somp(*place, n_atoms, radius) for place in pixels.coords]
    np.testing.assert_allclose(-somp.decision_function(pixels), expected, atol=1e-9)


def test_ccjsr_equals_its_equations():
    ccjsr = CCJSRClassifier(3, window_size=3, lam=0.7).fit(TRAINING, LABELS)
    joint = [literal_somp(*place, 3, 1) for place in PIXELS.coords]
    pearson = np.corrcoef(np.asarray(PIXELS), ATOMS)[: len(PIXELS), len(PIXELS) :]
    best = [np.sort(pearson[:, c == LABELS])[:, -4:].mean(axis=1) for c in range(3)]
    expected = normalize(joint) + 0.7 * normalize(1 - np.transpose(best))
    np.testing.assert_allclose(-ccjsr.decision_function(PIXELS), expected, atol=1e-9)


def test_windows_reach_across_tiles():
    line = Scene(1 + np.random.default_rng(1).random((1, 200, 24)))
    somp = SOMPClassifier().fit(TRAINING, LABELS)
    whole = somp.decision_function(line.pixels())
    for start in range(0, 170, 17):
        piece = Scene(line.cube[:, start : start + 30]).pixels()[3:-3]
        expected = whole[start + 3 : start + 27]
        np.testing.assert_allclose(somp.decision_function(piece), expected, atol=1e-9)


def test_the_nearest_training_pixel_in_a_window_wins_the_tie():
    scene = Scene(1 + np.random.default_rng(2).random((1, 4, 24)))
    somp = SOMPClassifier(1).fit(*scene.labelled([[1, 0, 0, 2]]))
    assert somp.predict(scene.pixels()).tolist() == [1, 1, 2, 2]


def test_duplicate_atoms_and_zero_pixels_give_finite_scores(either_path):
    atoms = np.vstack([ATOMS[:3], ATOMS[:3], np.zeros(24)])
    omp = OMPClassifier().fit(atoms, [0, 1, 2, 0, 1, 2, 0])
    rows = np.vstack([np.zeros(24), ATOMS[1], ATOMS[0] + ATOMS[2], ATOMS[9]])
    scores = omp.decision_function(rows)
    assert np.isfinite(scores).all()
    np.testing.assert_allclose(scores[:2], [[-1, -1, -1], [-1, 0, -1]], atol=1e-7)


def test_an_even_window_is_refused():
    with pytest.raises(ValueError, match="window_size must be odd"):
        SOMPClassifier(window_size=6).fit(TRAINING, LABELS)
