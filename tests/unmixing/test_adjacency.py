import numpy as np
from numpy.testing import assert_allclose

from skhsi.unmixing._auto.adjacency import adjacent_rows, average_alike, sample_tiles


def grid(n_rows, n_cols):
    return np.argwhere(np.ones((n_rows, n_cols)))


def test_adjacent_rows_match_a_search_of_all_pairs():
    coords = np.random.default_rng(0).permutation(grid(7, 5))[:24]
    touching = np.abs(coords[:, None] - coords).max(axis=2) == 1
    for found, expected in zip(adjacent_rows(coords), touching, strict=True):
        assert sorted(found[found >= 0]) == np.flatnonzero(expected).tolist()


def test_sampled_tiles_keep_their_neighbours():
    coords = grid(200, 200)
    chosen = sample_tiles(coords, 1000, np.random.RandomState(0))
    assert len(np.unique(chosen)) == 1000
    assert (adjacent_rows(coords[chosen]) >= 0).mean() > 0.6


def test_averaging_removes_noise_and_keeps_an_edge():
    coords = grid(30, 30)
    clean = 20.0 * (coords[:, :1] >= 15) * np.ones(4)
    noisy = clean + np.random.default_rng(0).standard_normal(clean.shape)
    means, _ = average_alike(noisy, adjacent_rows(coords), 1.0)
    assert np.std(means - clean) < 0.12
    assert_allclose(means[14 * 30 : 16 * 30].mean(axis=1), [0] * 30 + [20] * 30, atol=1)
