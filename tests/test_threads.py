"""Threads, forks, interrupts and neighbouring libraries."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from samples import (
    each_covariance,
    each_estimator,
    few_starts,
    numbers,
    run_python,
    table_for,
    with_gaps,
)

from ckmeans import AdaptiveKMeans, AdaptiveMixture, KPrototypes, progress


def bits(model, X):
    return model.labels_.tobytes(), model.transform(X).tobytes(), model.score(X), model.n_iter_


@each_estimator
@pytest.mark.parametrize(("n", "gaps"), [(3000, True), (20_000, False)])
def test_any_number_of_threads_gives_the_same_bits(cls, n, gaps):
    rng = np.random.default_rng(0)
    X = rng.permuted(table_for(cls, 500, gaps=gaps)[np.arange(n) % 500], axis=0)
    weights = rng.random(n)
    models = [cls(6, n_jobs=j, random_state=0, **few_starts(cls, 3)) for j in (1, 2, 5)]
    assert len({bits(model.fit(X, sample_weight=weights), X) for model in models}) == 1


@each_covariance
def test_any_number_of_threads_gives_a_mixture_the_same_probabilities(covariance):
    X = numbers(6000, 9, apart=1)
    settings = {"covariance": covariance, "init": X[:3], "max_iter": 3, "tol": 0}
    X, found = with_gaps(X, 0.05), set()
    for jobs in 1, 2, 5:
        model = AdaptiveMixture(3, n_jobs=jobs, **settings).fit(X)
        found.add((model.predict_proba(X).tobytes(), model.score_samples(X).tobytes()))
    assert len(found) == 1 and model.covariance_ == covariance


def test_a_grid_full_of_ties_gives_the_same_bits():
    X = np.indices((50, 100)).reshape(2, -1).T
    assert len({bits(AdaptiveKMeans(n_jobs=j, random_state=0).fit(X), X) for j in (1, 2)}) == 1


def test_several_threads_fit_and_predict_at_once():
    X = table_for(KPrototypes, 2000, gaps=True)
    shared = KPrototypes(4, n_jobs=2, random_state=0).fit(X)

    def work(seed):
        assert_array_equal(shared.predict(X), shared.labels_)
        return bits(KPrototypes(4, n_init=2, n_jobs=2, random_state=seed).fit(X), X)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(8))) == list(map(work, range(8)))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="Windows has no fork")
def test_a_fit_after_a_fork_finishes_with_the_same_result():
    output = run_python("""
        import os, signal
        import numpy as np
        from ckmeans import AdaptiveKMeans, AdaptiveMixture
        from sklearn.cluster import KMeans

        X = np.random.default_rng(0).normal(size=(20_000, 8))
        models = (
            AdaptiveKMeans(5, n_init=1, n_jobs=2, random_state=0),
            AdaptiveMixture(5, init=X[:5], max_iter=3, tol=0, n_jobs=2),
        )
        fit = lambda: [model.fit(X).score(X) for model in models]
        before = fit()
        KMeans(5, n_init=1, max_iter=2).fit(X)
        if not os.fork():
            signal.alarm(100)
            os._exit(0 if fit() == before else 1)
        print(os.wait()[1], fit() == before)
    """)
    assert output.split() == ["0", "True"]


def test_ctrl_c_stops_a_kernel_that_would_run_for_hours_and_leaves_the_library_usable():
    output = run_python("""
        import signal, threading, time
        import numpy as np
        from sklearn.cluster import KMeans
        from ckmeans import AdaptiveKMeans, AdaptiveMixture

        signal.signal(signal.SIGINT, signal.default_int_handler)
        X = np.random.default_rng(0).normal(size=(2000, 500))
        model = AdaptiveKMeans(2000, init=X, n_jobs=2).fit(X)
        many = np.broadcast_to(X[0], (10**8, 500))
        endless = AdaptiveMixture(9, init=X[:9, :5], max_iter=10**9, tol=0, n_jobs=2)
        mixture = AdaptiveMixture(99, init=X[:99], scale=True, max_iter=1, tol=0, n_jobs=2)
        mixture.fit(X[:99])
        for work in (
            lambda: model.predict(many),
            lambda: AdaptiveKMeans(9, n_init=10**6).fit(X),
            lambda: mixture.predict(many),
            lambda: endless.fit(X[:, :5]),
        ):
            threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
            start = time.process_time()
            try:
                work()
            except KeyboardInterrupt:
                print("stopped" if time.process_time() - start < 5 else "late")
        print((model.predict(X) == np.arange(2000)).all())
    """)
    assert output.split() == ["stopped"] * 4 + ["True"]


def test_hash_order_and_the_environments_settings_change_nothing():
    code = """
        import ckmeans
        X = [[{a, b}, {a: 0.3, c: 0.2, None: 0.5} if a != c else c]
             for a in "pqrst" for b in "rstuv" for c in "pvw"]
        print(ckmeans.BeliefKModes(4, ignorance="compare", random_state=0).fit_predict(X).tolist())
        ckmeans.show_config()
    """
    first = run_python(code, PYTHONHASHSEED="1")
    other = run_python(code, PYTHONHASHSEED="2", CKMEANS_ISA="portable", CKMEANS_NUM_THREADS="3")
    assert first.splitlines()[0] == other.splitlines()[0]
    assert "instruction set: portable" in other and "threads: 3" in other


def test_an_interrupted_fit_leaves_the_earlier_model():
    def interrupt(*_):
        raise KeyboardInterrupt

    X = numbers()
    model = AdaptiveKMeans(3, random_state=0).fit(X)
    before = bits(model, X)
    with progress.listening(interrupt), pytest.raises(KeyboardInterrupt):
        model.fit(X[:, :2])
    assert bits(model, X) == before
