"""NumPy memory maps, which need no Dask."""

import subprocess
import sys

import numpy as np
import pytest

import ckmeans
from ckmeans import AdaptiveKMeans
from ckmeans.sources import mapped_input

from .tables import ESTIMATORS, K, N, array, assert_same_fit, numbers, started


@pytest.fixture
def mapped(tmp_path, monkeypatch):
    """Maps an array, in blocks so small that their results are pooled several times."""
    monkeypatch.setattr(mapped_input, "BLOCK_CELLS", 70)

    def save_and_map(X, mode="r"):
        # A new file each time, since Windows cannot overwrite one that is mapped.
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.npy"
        np.save(path, X)
        found = np.load(path, mmap_mode=mode)
        assert mapped_input.is_large_map(found)
        return found

    return save_and_map


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_every_method_agrees_with_the_array_in_memory(mapped, estimator):
    X, weights = array(estimator), np.arange(N) % 4
    on_disk = mapped(X)
    expected, found = assert_same_fit(started(estimator, X), X, on_disk, weights)
    np.testing.assert_array_equal(found.predict(on_disk), expected.labels_)
    np.testing.assert_allclose(found.transform(on_disk), expected.transform(X), rtol=1e-7)
    assert found.score(on_disk) == pytest.approx(expected.score(X))


def test_views_and_column_major_files_agree(mapped):
    X = np.asfortranarray(numbers(d=6), np.float32)
    view = np.asarray(mapped(X))[::2, 1:]
    assert mapped_input.is_large_map(view)
    assert_same_fit(started(AdaptiveKMeans, X[::2, 1:]), X[::2, 1:], view)


@pytest.mark.parametrize("mode", ["c", "r+"])
def test_changes_that_are_not_yet_on_disk_count_and_survive(mapped, mode):
    X = numbers()
    on_disk = mapped(np.zeros_like(X), mode)
    on_disk[:] = X
    assert_same_fit(started(AdaptiveKMeans, X), X, on_disk)
    np.testing.assert_array_equal(on_disk, X)


def test_messages_name_rows_of_the_whole_file(mapped):
    X = numbers()
    X[[333, 500]] = np.nan
    with pytest.warns(UserWarning, match="^2 rows have no information.* row 333[.]") as caught:
        model = AdaptiveKMeans(K, random_state=0).fit(mapped(X))
    assert len(caught) == 1
    X[450, 2] = np.inf
    for method in model.predict, model.fit:
        with pytest.raises(ValueError, match="row 450, column 2, is infinite"):
            method(mapped(X))
    with pytest.raises(ValueError, match=r"sample_weight is -1.0 at row 401\."):
        model.fit(mapped(numbers()), sample_weight=np.where(np.arange(N) == 401, -1, 1))


def test_partial_fit_and_the_silhouette_take_a_map_as_an_array(mapped):
    X = numbers()
    expected, found = (
        started(AdaptiveKMeans, X).fit(X[:99]).partial_fit(rows) for rows in (X, mapped(X))
    )
    np.testing.assert_array_equal(found.cluster_centers_, expected.cluster_centers_)
    assert ckmeans.silhouette(found, mapped(X)) == ckmeans.silhouette(found, X)


FIT = """
import re, sys
import numpy as np
from ckmeans import AdaptiveKMeans

def peak():
    return 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])

X, before = np.load(sys.argv[1], mmap_mode="r"), peak()
labels = AdaptiveKMeans(4, random_state=0).fit(X).labels_
print(peak() - before)
assert "dask" not in sys.modules
assert len(set(labels[:4])) == 4 and (labels.reshape(-1, 4) == labels[:4]).all()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak of memory from /proc")
def test_a_file_is_clustered_in_a_fraction_of_its_size(tmp_path):
    path, n, d = tmp_path / "X.npy", 2**14, 64
    piece = np.random.default_rng(0).random((n, d)) + (np.arange(n) % 4)[:, None]
    X = np.lib.format.open_memmap(path, "w+", np.float64, (64 * n, d))
    X.reshape(64, n, d)[:] = piece
    rise = subprocess.run([sys.executable, "-c", FIT, path], stdout=subprocess.PIPE, check=True)
    path.unlink()
    assert int(rise.stdout) < X.nbytes / 5
