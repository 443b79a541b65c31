import numpy as np
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.model_selection import GroupKFold, ShuffleSplit, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid

from skhsi.metrics import accuracy_scorers, compare

Y = np.arange(120) % 2
X = np.random.default_rng(0).normal(Y[:, None], size=(120, 2))


def test_the_test_is_the_paired_t_test_widened_for_overlap():
    models = {"near": KNeighborsClassifier(1), "mean": NearestCentroid()}
    cv = ShuffleSplit(8, test_size=0.25, random_state=0)
    table = compare(models, X, Y, cv)
    near, mean = (cross_val_score(model, X, Y, cv=cv) for model in models.values())
    assert_allclose(table["mean"], [near.mean(), mean.mean()])
    assert_allclose(table["std"], [near.std(ddof=1), mean.std(ddof=1)])
    assert_allclose(table["difference"], [near.mean() - mean.mean(), 0])
    t = stats.ttest_rel(near, mean).statistic / np.sqrt(1 + 8 * 30 / 90)
    assert_allclose(table["p_value"], [2 * stats.t.sf(abs(t), 7), np.nan])
    assert (table[["fit_time", "score_time"]] > 0).all(axis=None)


def test_an_unseeded_splitter_gives_every_model_the_same_splits():
    table = compare([NearestCentroid(), NearestCentroid()], X, Y, ShuffleSplit(4))
    assert list(table.index) == ["NearestCentroid", "NearestCentroid (2)"]
    assert table.iloc[1][["difference", "p_value"]].tolist() == [0, 1]


def test_groups_and_several_scorers():
    options = {"scoring": accuracy_scorers(), "groups": np.arange(120) // 30}
    table = compare([NearestCentroid()], X, Y, GroupKFold(4), **options)
    assert_allclose(table["oa_mean"], table["aa_mean"])
    assert "kappa_p_value" in table


def test_one_split_has_no_deviation_and_no_test():
    split = [(np.arange(120) < 60, np.arange(120) >= 60)]
    table = compare([NearestCentroid(), KNeighborsClassifier(1)], X, Y, split)
    assert table[["std", "p_value"]].isna().all(axis=None)
