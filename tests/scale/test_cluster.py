"""What is computed where, what travels, and what survives."""

import gc
import os
import signal
import time
from functools import partial

import cloudpickle
import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pytest

from benchmarks.scale import in_new_process, oversized_fit
from ckmeans import AdaptiveKMeans, KModes, progress
from ckmeans.sources import dask_input

from .tables import K, codes, numbers, started


def logged_block(log, block_id=None):
    with open(log, "a") as file:
        print(os.getpid(), file=file)
    return numbers(1200, seed=block_id[0])


def logged_table(log):
    """Four blocks, each of which notes the process that makes it."""
    log.touch()
    return da.map_blocks(logged_block, log, chunks=((1200,) * 4, (4,)), meta=np.empty((0, 0)))


def test_results_per_row_compute_nothing_until_asked(tmp_path):
    model, X = AdaptiveKMeans(K, random_state=0).fit(numbers()), logged_table(tmp_path / "log")
    results = [
        method(rows)
        for method in (model.predict, model.transform)
        for rows in (X, dd.from_dask_array(X))
    ]
    assert not (tmp_path / "log").read_text()
    assert results[2].blocks[1].compute().shape == (1200, K)
    assert len((tmp_path / "log").read_text().split()) == 1


def test_a_table_that_fits_on_the_workers_is_read_once_and_then_let_go(cluster, tmp_path):
    X = logged_table(tmp_path / "log")
    model = started(AdaptiveKMeans, numbers()).fit(X)
    readers = list(map(int, (tmp_path / "log").read_text().split()))
    assert model.n_iter_ > 3
    assert len(readers) == 1 + X.npartitions  # the first block also gives the head
    assert set(readers) <= set(cluster.run(os.getpid).values()) - {os.getpid()}
    deadline = time.monotonic() + 30
    while any("ckmeans" in str(key) for key in cluster.who_has()):
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize(
    "make", [partial(da.from_array, chunks=200), partial(dd.from_array, chunksize=200)]
)
def test_lazy_labels_keep_a_persisted_table_alive(cluster, make):
    X = numbers()
    model = started(AdaptiveKMeans, X).fit(make(X).persist())
    gc.collect()
    cluster.submit(int).result()  # by now the scheduler has heard of anything that was let go
    np.testing.assert_array_equal(model.labels_.compute(), model.predict(X))


@pytest.mark.parametrize("kept_share", [0.5, 0], ids=["blocks kept", "blocks read again"])
def test_a_worker_killed_mid_fit_changes_no_bit(cluster, monkeypatch, kept_share):
    monkeypatch.setattr(dask_input, "KEPT_SHARE", kept_share)
    rows = numbers(6000)
    X = da.from_array(rows, (300, 4)).persist()
    expected = started(AdaptiveKMeans, rows).fit(X)
    killed = []

    def kill(stage, done, _):
        if stage == "iteration" and done == 2:
            held = cluster.has_what()
            busiest = max(held, key=lambda worker: len(held[worker]))
            killed.append(cluster.run(os.getpid)[busiest])
            os.kill(killed[0], signal.SIGKILL)

    with progress.listening(kill):
        found = started(AdaptiveKMeans, rows).fit(X)
    assert killed and found.n_iter_ > 2
    for name in "cluster_centers_", "feature_weights_", "objective_history_", "labels_":
        np.testing.assert_array_equal(getattr(found, name), getattr(expected, name))
    cluster.wait_for_workers(2, timeout=60)
    assert killed[0] not in cluster.run(os.getpid).values()


def flaky_block(log, block_id=None):
    """The first try at each block fails."""
    mark = log / f"{block_id[0]} {os.getpid()}"
    if not mark.exists():
        mark.touch()
        raise OSError("The disk is busy.")
    return numbers(300, seed=block_id[0])


@pytest.mark.parametrize("lengths", [300, np.nan])
def test_retries_and_workers_that_the_table_asks_for_are_kept(cluster, tmp_path, lengths):
    address, pid = max(cluster.run(os.getpid).items())
    with dask.annotate(retries=1, workers=[address]):
        chunks = (lengths,) * 4, (4,)
        X = da.map_blocks(flaky_block, tmp_path, chunks=chunks, meta=np.empty((0, 0)))
    rows = np.vstack([numbers(300, seed=seed) for seed in range(4)])
    model = started(AdaptiveKMeans, rows).fit(X + 0, sample_weight=np.ones(len(rows)))
    with dask.config.set({"optimization.fuse.active": False}):  # as for any annotated array
        labels = model.labels_.compute()
    np.testing.assert_array_equal(labels, started(AdaptiveKMeans, rows).fit_predict(rows))
    assert {int(mark.name.split()[1]) for mark in tmp_path.iterdir()} == {pid}


def traffic(model, X):
    """For each pass, the bytes of its graph and of what comes back."""
    passes = []

    def get(graph, keys, **_):
        results = dask.get(graph, keys)
        passes.append((len(cloudpickle.dumps(graph)), len(cloudpickle.dumps(results))))
        return results

    with dask.config.set(scheduler=get):
        model.fit(X)
    return np.array(passes)


def generated(make, n_blocks, n, d):
    def block(block_id=None):
        return make(n, d, block_id[0])

    return da.map_blocks(block, chunks=((n,) * n_blocks, (d,)), meta=make(0, d))


def wide_codes(n, d, seed=0):
    return codes(n, d, seed) + 5 * (np.arange(n) % 400)[:, None]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_neither_rows_nor_a_copy_per_task_travel():
    model = KModes(K, init=wide_codes(K, 4), max_iter=1)
    few, many, long = (
        traffic(model, generated(wide_codes, n_blocks, n, 4))[1:].max(axis=0)
        for n_blocks, n in [(16, 10_000), (64, 10_000), (16, 100_000)]
    )
    assert (long < 1.1 * few).all()
    # A task adds a few keys to the graph, not another copy of the 8,000 categories.
    assert many[0] - few[0] < 48 * 1000 < few[0]
    assert many[1] < few[1]


def test_a_table_three_times_the_workers_memory_is_clustered_by_a_small_driver():
    found = in_new_process(oversized_fit)
    assert found["table"] >= 3 * found["limit"]
    assert found["driver"] < 500e6
    assert found["misplaced"] == found["restarts"] == 0


def test_whole_columns_are_joined_into_blocks_of_bounded_size():
    X = da.zeros((10**9, 20), chunks=(-1, 1))
    model = AdaptiveKMeans(K, random_state=0).fit(numbers(d=20))
    assert max(model.predict(X).chunks[0]) * 20 * 8 <= 2**27
