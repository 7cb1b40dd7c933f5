"""Memory stays within its bounds, and what is past a limit is refused before it takes any."""

import json
import tracemalloc

import numpy as np
import pytest
from samples import each_estimator, numbers, run_python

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


PAST_A_LIMIT = {
    "KModes(20_000).fit(np.arange(40_000)[:, None] // 2)": "Lower n_clusters",
    "AdaptiveKMeans(10**9).fit(np.eye(3))": "n_clusters",
    "AdaptiveKMeans(10**4).fit(np.broadcast_to(np.arange(1e4), (10**4, 10**4)))": "n_clusters",
    "KModes(2).fit(np.arange(2**24 + 1)[:, None])": "categories",
    "KModes(1, category_costs={0: range(10**5)}).fit([[1]])": "2048 values",
    "BeliefKModes(2).fit([[{0, i}] for i in range(1, 20_000)])": "focal sets",
    "belief.dissimilarity(np.zeros((10**5, 1), int))": "blocks",
    "load(oversized_file())": "limited to",
}
UNDER_A_CAP = """
import json, os, resource, warnings, zipfile
import numpy as np
from ckmeans import AdaptiveKMeans, BeliefKModes, KModes, belief, load

def oversized_file():
    with open(os.environ["MODEL"], "wb") as file:
        file.seek(2**35)
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr("model.json", "{}")
    return os.environ["MODEL"]

warnings.simplefilter("ignore")
with open("/proc/self/statm") as sizes:
    cap = int(sizes.read().split()[0]) * resource.getpagesize() + 2**31
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for call in json.loads(os.environ["CALLS"]):
    try:
        print("accepted", type(eval(call)))
    except (ValueError, MemoryError) as error:
        print(type(error).__name__, error)
"""


@pytest.fixture(scope="module")
def refusals(tmp_path_factory):
    path = tmp_path_factory.mktemp("limits") / "sparse.ckm"
    calls = json.dumps(list(PAST_A_LIMIT))
    output = run_python(UNDER_A_CAP, CALLS=calls, MODEL=str(path), CKMEANS_NUM_THREADS="2")
    path.unlink()
    return dict(zip(PAST_A_LIMIT, output.splitlines(), strict=True))


@pytest.mark.parametrize("call", PAST_A_LIMIT)
def test_past_a_limit_is_refused_under_a_memory_cap(refusals, call):
    assert refusals[call].startswith("ValueError") and PAST_A_LIMIT[call] in refusals[call]
