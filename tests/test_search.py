"""The short cuts of the search: runs side by side, and breathing."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.cluster import KMeans

from ckmeans import AdaptiveKMeans, AdaptiveMixture, KModes, KPrototypes
from ckmeans.algorithms.lloyd import quick_run
from ckmeans.search import runs


def numbers(rng, n, d, gaps=0.0):
    X = rng.normal(size=(n, d)) + 2 * rng.normal(size=(4, d))[rng.integers(4, size=n)]
    X[rng.random(X.shape) < gaps] = np.nan
    return X


def mixed(rng):
    X = pd.DataFrame(numbers(rng, 200, 5, gaps=0.03)).add_prefix("x")
    size = pd.Categorical(rng.integers(4, size=200), ordered=True)
    return X.assign(kind=np.where(X.x0 > 0, "a", "b"), size=size)


CASES = {
    "plain": lambda rng: (AdaptiveKMeans(4), numbers(rng, 500, 6)),
    "gaps": lambda rng: (AdaptiveKMeans(4), numbers(rng, 300, 5, gaps=0.1)),
    "crowded": lambda rng: (AdaptiveKMeans(6), numbers(rng, 40, 30)),
    "16 bits": lambda rng: (AdaptiveKMeans(15, beta=3, n_init=4), numbers(rng, 1100, 13)),
    "random rows": lambda rng: (AdaptiveKMeans(9, init="random"), numbers(rng, 90, 2).round()),
    "categories": lambda rng: (KModes(5), rng.integers(3, size=(200, 8))),
    "mixed": lambda rng: (KPrototypes(3), mixed(rng)),
    "mixture": lambda rng: (AdaptiveMixture(3), mixed(rng)),
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("case", CASES)
def test_runs_side_by_side_give_the_bits_of_the_general_loop(case, seed, monkeypatch):
    model, X = CASES[case](np.random.default_rng(seed))
    ended, run = [], quick_run.QuickStarts.run
    monkeypatch.setattr(
        quick_run.QuickStarts, "run", lambda *given: ended.append(run(*given)) or ended[-1]
    )
    quick = model.set_params(random_state=seed, n_jobs=3).fit(X).transform(X)
    assert max(sum(map(bool, batch)) for batch in ended) > 1
    history, ended[:] = model.objective_history_, []
    monkeypatch.setattr(quick_run, "MOST_CELLS", 0)
    assert_array_equal(model.fit(X).transform(X), quick)
    assert_array_equal(model.objective_history_, history)
    assert not ended


@pytest.mark.parametrize("case", CASES)
def test_a_start_ends_the_same_after_other_starts_as_in_a_run_of_its_own(case, monkeypatch):
    model, X = CASES[case](np.random.default_rng(7))
    endings, from_rows = [], runs.Runs.from_rows
    monkeypatch.setattr(
        runs.Runs, "from_rows", lambda *given: (endings.append(e) or e for e in from_rows(*given))
    )
    model.set_params(random_state=7, n_jobs=2).fit(X)
    assert len(endings) > 2
    for ending in endings:
        alone = ending.make_run()
        assert ending.cost == alone.cost
        assert_array_equal(ending.labels, alone.scan.labels)
        assert_array_equal(ending.stats.sums, alone.stats.sums)
        assert_array_equal(ending.stats.reference, alone.stats.reference)


@pytest.mark.parametrize("seed", range(3))
def test_plain_kmeans_finds_every_one_of_many_groups_where_restarts_do_not(seed):
    rng = np.random.default_rng(seed)
    groups = np.arange(3000) % 100
    X = 6.0 * np.column_stack(divmod(groups, 10)) + rng.normal(size=(3000, 2))

    def cost(labels):
        return sum(np.square(X[labels == k] - X[labels == k].mean(0)).sum() for k in set(labels))

    model = AdaptiveKMeans(100, weighting="none", scale=False, random_state=seed)
    assert cost(model.fit_predict(X)) <= cost(groups)
    assert cost(KMeans(100, n_init=3, random_state=seed).fit_predict(X)) > 1.02 * cost(groups)


def test_runs_are_told_apart_under_weights_beyond_float32():
    X = numbers(np.random.default_rng(0), 300, 3)
    model = AdaptiveKMeans(7, beta=2, scale=True, random_state=0)
    heavy = model.fit(X, sample_weight=np.full(len(X), 1e20)).labels_
    assert_array_equal(model.fit(X, sample_weight=np.full(len(X), 1e60)).labels_, heavy)
