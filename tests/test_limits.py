"""Memory stays within its bounds, and what is past a limit is refused before it takes any."""

import os
import tracemalloc
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from samples import ROOT, each_estimator, numbers, run_python

from ckmeans import AdaptiveKMeans, AdaptiveMixture, BeliefKModes, KModes, belief, silhouette

pytestmark = pytest.mark.filterwarnings("ignore:The fit reached max_iter")
SEARCH_BYTES = 2**21  # for the samples, which do not grow with the rows


def peak_bytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("dtype", ["f8", "f4"])
@pytest.mark.parametrize(("n", "d", "order"), [(400_000, 2, "C"), (200_000, 24, "F")])
def test_a_fit_needs_4_bytes_a_cell_and_32_a_row(dtype, n, d, order):
    X = np.asarray(numbers(n, d), dtype, order)
    model = AdaptiveKMeans(16, n_init=2, max_iter=3, n_jobs=2, random_state=0)
    # The lower bound shows that the kernels' own buffers are being traced.
    assert 4 * n * d < peak_bytes(lambda: model.fit(X)) < 4 * n * d + 32 * n + SEARCH_BYTES
    assert peak_bytes(lambda: model.predict(X)) < 32 * n


@pytest.mark.parametrize(("cls", "bytes_a_cell"), [(AdaptiveKMeans, 12), (AdaptiveMixture, 8)])
@pytest.mark.parametrize("step", ["low", "log_from"])
def test_a_transform_costs_one_float64_copy_more(cls, bytes_a_cell, step):
    n, d = 200_000, 24
    X = numbers(n, d)
    if step == "log_from":
        X[:, 0] = np.random.default_rng(0).exponential(size=n)
    else:
        X[5, 0] = -999
    model = cls(3, max_iter=3, n_jobs=2, random_state=0)
    assert peak_bytes(lambda: model.fit(X)) < bytes_a_cell * n * d + 48 * n + SEARCH_BYTES
    assert any(step in steps for steps in model.transforms_.values())


@each_estimator
def test_no_array_of_rows_by_clusters_is_made(cls):
    X = np.random.default_rng(0).integers(0, 6, (200_000, 20), np.uint8)
    X = X if cls in (KModes, BeliefKModes) else X.astype(np.float32)
    start = {"init": X[:200]} if cls is AdaptiveMixture else {"n_init": 1}
    model = cls(200, max_iter=2, n_jobs=2, random_state=0, **start)
    assert peak_bytes(lambda: model.fit(X).predict(X)) < 200_000 * 200


def test_masses_that_all_differ_make_no_array_of_rows_by_clusters():
    p = np.random.default_rng(0).dirichlet(np.ones(3), 50_000)
    X = {"p": belief.from_probabilities(p, list("abc"))}
    model = BeliefKModes(200, init={"p": X["p"][:200]}, max_iter=1, n_jobs=2)
    assert peak_bytes(lambda: model.fit(X).predict(X)) < 50_000 * 200 * 2


def test_no_array_of_rows_by_rows_is_made():
    X = numbers(5000)
    model = AdaptiveKMeans(3, init="farthest", n_jobs=2)
    assert peak_bytes(lambda: silhouette(model.fit(X), X)) < 5000 * 5000 / 8


def test_a_table_of_more_than_2_to_the_31_cells_is_read_to_its_end():
    # Overlapping windows make the cells without the memory.
    n, d = 2**21 + 77, 1024
    line = np.zeros(n + d - 1, np.float32)
    line[-(d + 9) :] = 1
    X = np.lib.stride_tricks.sliding_window_view(line, d)
    centres = X[[0, -1]]
    labels = AdaptiveKMeans(2, init=centres).fit(centres).predict(X)
    assert X.size > 2**31
    assert np.flatnonzero(labels).tolist() == list(range(n - 9 - d // 2, n))


# Each call, the MiB that it may take, and words of its refusal.
PAST_A_LIMIT = {
    "KModes(20_000).fit(np.arange(40_000)[:, None] // 2)": (256, "Lower n_clusters"),
    "AdaptiveKMeans(10**9).fit(np.eye(3))": (256, "Lower n_clusters"),
    "AdaptiveMixture(10**9).fit(np.eye(3))": (256, "Lower n_clusters"),
    "AdaptiveKMeans(10**4).fit(np.broadcast_to(np.arange(1e4), (10**4, 10**4)))": (
        2048,
        "n_clusters",
    ),
    "KModes(2).fit(np.arange(2**24 + 1)[:, None])": (2048, "categories"),
    "KModes(1, category_costs={0: range(2049)}).fit([[1]])": (256, "2048 values"),
    "KModes(2, column_weights=[1] * 9).fit(mapped_codes(2**18 + 1))": (512, "not in memory"),
    "BeliefKModes(2).fit([[{0, i}] for i in range(1, 20_000)])": (2048, "focal sets"),
    "AdaptiveKMeans(2).fit(few_entries(20, 2**24 + 1))": (256, "hash into fewer"),
    "AdaptiveKMeans(2).fit(few_entries(2**24 + 21, 200))": (256, "Drop the empty rows"),
    "AdaptiveKMeans(3).fit(few_entries(20, 2**24))": (256, "Lower n_clusters"),
    "profile(AdaptiveKMeans(2).fit(X := few_entries(2**14 + 1, 2**13)), X)": (256, "fewer rows"),
    "AdaptiveKMeans(2).fit(2e100 * few_entries(20, 200))": (256, "Correct it"),
    "AdaptiveKMeans(2).fit(1e301 * np.eye(3))": (256, "Change its unit"),
    "AdaptiveKMeans(2, column_weights=[1, 1, 2e100]).fit(np.eye(3))": (256, "1e-100 and 1e100"),
    "AdaptiveKMeans(2, beta=251).fit(np.eye(10))": (256, "Use a beta below 250"),
    "calcul_poids_entropie(np.eye(2), [], [1, 2], 2**27 + 1)": (256, "The limit is"),
    "AdaptiveKMeans(2, column_groups={'a': range(10**10)}).fit(np.eye(3))": (256, "Use 0 to 2"),
    "belief.dissimilarity(np.zeros((23_171, 1), int))": (256, "blocks"),
    "belief.combine([overlapping(216)] * 3, 'pcr6')": (256, "Merge rare sets"),
    "belief.combine(all_but_one(18))": (512, "Merge rare sets"),
    "belief.combine(probabilities(5001, 100, 3), 'pcr6')": (256, "5,000,000,000"),
    "belief.combine(crossing(11_000, 100))": (512, "masses in the result"),
    "belief.plausibility(np.arange(11_586))": (256, "Name a subset"),
    "load(oversized_model())": (256, "16 GiB of arrays"),
    "load(model_claiming_json(2**28 + 1))": (256, "256 MiB of names"),
    "save(model_of_long_text(2**28 + 1), 'long.ckm')": (1024, "without its columns of long text"),
    "load(edited_model('arrays', {'sums': ['float64', 10**6, 10**6]}))": (256, "Save the model"),
    "load(edited_model('names', HUGE_RANGE))": (256, "Save the model"),
    "load(edited_model('notes', {'type': 'floats', 'value': [HUGE_RANGE]}))": (256, "Save the"),
    "load(edited_model('notes', {'type': 'dict', 'value': [HUGE_RANGE]}))": (256, "Save the"),
    "load(edited_model('notes', {'type': 'array', 'value': [[1], HUGE_RANGE]}))": (256, "Save the"),
    "fit(packed_text(2**28))": (512, "unpack it"),
    "fit(parquet_claiming(2**10 + 1))": (256, "uncompressed"),
    "fit(one_long_row(2300))": (256, "leave it out with --skip 1"),
    "fit(one_row(2**20 + 1))": (256, "Check its line ends"),
    "fit(npy_claiming(10**6, 10**6))": (256, "Unless it is damaged"),
    "fit(npy_claiming(0, 10**9))": (256, "Transpose it"),
    "fit(npz_claiming(2**30 + 1))": (256, "uncompressed"),
    "fit(sparse_npz(2**33, 200))": (256, "Drop the empty rows"),
    "fit(sparse_npz(10_001, 10_000), '--algorithm', 'mixture')": (256, "Keep fewer rows"),
    "fit(struct_claiming(10**8))": (256, "cannot be read as a MATLAB file"),
    "fit(mat_claiming(2**30 + 1))": (256, "uncompressed"),
    "fit(unwritten_hdf5(2**24 + 1, 8))": (256, "uncompressed"),
    "fit(workbook_claiming(2**28 + 1))": (256, "unpack it"),
    "fit(far_cell(merged='D1:XFD1000'))": (256, "Copy the table alone"),
    "fit(long_cell(2**15), '--out', 'a.xlsx')": (256, "Write .csv"),
    "fit(repeated_cells(2**15 + 1, 2**10))": (256, "Copy the table alone"),
}
# The same, with what it must give.
BELOW_A_LIMIT = {
    "AdaptiveKMeans(2).fit(few_entries(20, 2**19)).cluster_centers_.shape": (512, "(2, 524288)"),
    "AdaptiveKMeans(2).fit(few_entries(10**5, 10**5)).labels_.shape": (256, "(100000,)"),
    "AdaptiveKMeans(2, column_groups={j: j for j in range(9000)}, n_init=1)"
    ".fit(few_entries(20, 9000)).group_weights_.shape": (256, "(2, 9000)"),
    "AdaptiveMixture(range(2, 10**9)).fit(correlated(60, 2)).n_clusters_": (256, "2"),
    "AdaptiveMixture(2, covariance='own').fit(correlated(500, 200)).covariance_": (256, "own"),
    "AdaptiveMixture(2, covariance='own').fit(correlated(500, 201)).covariance_": (256, "diagonal"),
    "AdaptiveMixture(2, covariance='own').fit(correlated(20, 9000)).covariance_": (256, "diagonal"),
    "AdaptiveMixture(105, covariance='own', init=correlated(105, 200), max_iter=1)"
    ".fit(correlated(600, 200)).covariance_": (256, "shared"),
    "len(belief.combine([overlapping(215)] * 3, 'pcr6'))": (256, "216"),
    "len(belief.combine(all_but_one(14)))": (256, "16384"),
    "save(model_of_long_text(2**25), 'long.ckm') or load('long.ckm').n_clusters_": (256, "1"),
    "len(unique_names(['a'] * 50_000))": (256, "50000"),
    "fit(far_cell())": (256, "12 rows"),
    "fit(sparse_npz(10_001, 10_000))": (256, "10001 rows"),
}
MOST_SECONDS = 20  # of the processor's, for a call; several times what the slowest needs


@pytest.fixture(scope="module")
def outcomes():
    calls = {call: mebibytes for call, (mebibytes, _) in (PAST_A_LIMIT | BELOW_A_LIMIT).items()}
    with TemporaryDirectory() as folder:  # one file is 32 GiB of holes
        output = run_python(
            f"import capped; capped.run({calls!r}, {MOST_SECONDS}, {folder!r})",
            PYTHONPATH=os.pathsep.join([str(ROOT), str(ROOT / "tests")]),
            CKMEANS_NUM_THREADS="2",
            POLARS_MAX_THREADS="2",
            MALLOC_ARENA_MAX="1",  # or each thread reserves 64 MiB of addresses
        )
    return dict(zip(calls, output.splitlines(), strict=True))


@pytest.mark.parametrize("call", PAST_A_LIMIT)
def test_past_a_limit_is_refused_under_a_cap(outcomes, call):
    assert outcomes[call].startswith("refused") and PAST_A_LIMIT[call][1] in outcomes[call]


@pytest.mark.parametrize("call", BELOW_A_LIMIT)
def test_below_a_limit_the_job_is_done_under_a_cap(outcomes, call):
    assert outcomes[call] == BELOW_A_LIMIT[call][1]
