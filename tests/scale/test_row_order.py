"""Results land on the right rows of a Dask frame, however it was merged, sorted or cut."""

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ckmeans
from ckmeans import AdaptiveKMeans, AdaptiveMixture, BeliefKModes, KModes

from .tables import ESTIMATORS, K, N, codes, numbers

ROWS = pd.DataFrame(np.hstack([numbers(d=2), codes(d=2)]), columns=[*"xyab"]).assign(
    id=np.random.default_rng(0).permutation(N),
    shop=np.random.default_rng(1).integers(0, 20, N),
    weight=1.0 + 9 * (np.arange(N) % K == 0),
)
ROWS.loc[7, "x"] = -999
SHOPS = pd.DataFrame({"shop": range(20), "floor": 1})
NUMBERS = ["x", "y"]

ORDERED_ANEW = {
    "merge": lambda rows: rows.merge(dd.from_pandas(SHOPS, 2), on="shop", broadcast=False),
    "set_index": lambda rows: rows.set_index("shop", divisions=[0, 7, 14, 19]),
    "shuffle": lambda rows: rows.shuffle("shop", ignore_index=True),
}
STEPS = ORDERED_ANEW | {"repartition": lambda rows: rows.repartition(npartitions=2)}


def lazy(step):
    return STEPS[step](dd.from_pandas(ROWS, 4))


def started(estimator, names=NUMBERS):
    return estimator(K, init=ROWS[names][:K], max_iter=2)


def by_id(table):
    """A computed table in the order of ROWS."""
    return table.compute().set_index("id").loc[ROWS["id"]]


pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.mark.parametrize(
    ("scheduler", "estimator", "step"),
    [
        *zip(["threads"] * 5, ESTIMATORS, [*STEPS, "merge"], strict=True),
        ("cluster", AdaptiveKMeans, "set_index"),
    ],
    indirect=["scheduler"],
)
def test_weights_and_labels_belong_to_their_rows(scheduler, estimator, step):
    names = ["a", "b"] if estimator in (KModes, BeliefKModes) else NUMBERS
    table, expected, found = lazy(step), started(estimator, names), started(estimator, names)
    expected.fit(ROWS[names], sample_weight=ROWS["weight"])
    found.fit(table[names], sample_weight=table["weight"])
    assert_allclose(found.cluster_sizes_, expected.cluster_sizes_)
    assert_allclose(found.transform(ROWS[names]), expected.transform(ROWS[names]), rtol=1e-7)
    assert_array_equal(by_id(table.assign(cluster=found.labels_))["cluster"], expected.labels_)


@pytest.fixture(scope="module")
def mixture():
    return started(AdaptiveMixture).fit(ROWS[NUMBERS])


def results(model, X):
    """Every kind of result per row, as columns."""
    flags, blamed = ckmeans.outliers(model, X, blame=True)
    return {
        "cluster": model.predict(X),
        "confidence": model.predict_proba(X).max(axis=1),
        "distance": model.transform(X).sum(axis=1),
        "density": model.score_samples(X),
        "likely": model.predict_sets(X),
        "odd": flags,
        "blamed": blamed,
    }


@pytest.mark.parametrize(
    ("scheduler", "step"),
    [*(("threads", step) for step in STEPS), ("cluster", "merge")],
    indirect=["scheduler"],
)
def test_every_result_can_be_assigned(scheduler, mixture, step):
    table, expected = lazy(step), results(mixture, ROWS[NUMBERS])
    found = by_id(table.assign(**results(mixture, table[NUMBERS])))
    assert expected["blamed"][7] == "x"
    for name, column in expected.items():
        assert_equal = assert_allclose if column.dtype == float else assert_array_equal
        assert_equal(found[name].to_numpy(), column, err_msg=name)


@pytest.mark.parametrize("step", [*ORDERED_ANEW, "parquet"])
def test_selecting_columns_afterwards_does_not_part_labels_from_rows(step, tmp_path):
    if step == "parquet":  # Dask joins its partitions when few columns are read
        dd.from_pandas(ROWS, 6).to_parquet(tmp_path)
    table = dd.read_parquet(tmp_path) if step == "parquet" else lazy(step)
    rows = table.compute()
    model = AdaptiveKMeans(K, column_weights={"id": 0}, random_state=0, n_init=1).fit(rows)
    found = table.assign(cluster=model.predict(table))[["id", "cluster"]].compute()
    assert_array_equal(found.set_index("id")["cluster"][rows["id"]], model.labels_)


@pytest.mark.parametrize(("step", "n_partitions"), [("merge", 3), ("set_index", 1)])
def test_a_profile_keeps_other_columns_with_their_rows(mixture, step, n_partitions):
    table = lazy(step).repartition(npartitions=n_partitions)
    expected = ROWS["weight"].groupby(mixture.predict(ROWS[NUMBERS])).mean()
    for X, also in (table, ["weight"]), (table[NUMBERS], table["weight"]):
        found = ckmeans.profile(mixture, X, also)["weight"].clusters
        assert_allclose([found[k].mean for k in expected.index], expected)


@pytest.mark.parametrize("step", ["merge", "set_index"])
def test_matching_by_position_is_refused_where_rows_have_no_position(mixture, step):
    table, weights = lazy(step), ROWS["weight"].to_numpy()
    X, refusal = table[NUMBERS], "cannot be matched with X's rows by position.*persist"
    for rows, given in [
        (X, weights),
        (X, table["weight"].to_dask_array()),
        (X.to_dask_array(), table["weight"]),
        (dd.from_pandas(ROWS[NUMBERS], 2), table["weight"]),
    ]:
        with pytest.raises(ValueError, match=f"sample_weight {refusal}"):
            started(AdaptiveKMeans).fit(rows, sample_weight=given)
    with pytest.raises(ValueError, match=f"also {refusal}"):
        ckmeans.profile(mixture, X, {"weight": weights})


def assert_weights_match_by_position(table):
    rows, model = table.compute(), started(AdaptiveKMeans)
    expected = model.fit(rows[NUMBERS], sample_weight=rows["weight"]).cluster_centers_
    model.fit(table[NUMBERS], sample_weight=rows["weight"].to_numpy())
    assert_allclose(model.cluster_centers_, expected)


def test_rows_have_a_position_once_persisted_or_under_a_unique_index():
    assert_weights_match_by_position(lazy("merge").persist())
    assert_weights_match_by_position(dd.from_pandas(ROWS, 4).set_index("id"))


def test_a_clusters_shuffle_keeps_its_order(cluster):
    assert_weights_match_by_position(lazy("merge"))


def test_slices_of_one_shuffled_array_stay_together():
    cells = lazy("shuffle")[[*NUMBERS, "weight"]].to_dask_array(lengths=True)
    expected = started(AdaptiveKMeans).fit(ROWS[NUMBERS].to_numpy(), sample_weight=ROWS["weight"])
    model = started(AdaptiveKMeans).fit(cells[:, :2], sample_weight=cells[:, 2])
    assert_allclose(model.cluster_centers_, expected.cluster_centers_)
    rows, labels = dask.compute(cells, model.labels_)
    assert_array_equal(labels, expected.predict(rows[:, :2]))


def test_weights_from_before_a_filter_are_refused():
    table = dd.from_pandas(ROWS, 2)
    with pytest.raises(ValueError, match="sample_weight has 300 rows in a partition where X has"):
        started(AdaptiveKMeans).fit(table[table["y"] > 0][NUMBERS], sample_weight=table["weight"])
