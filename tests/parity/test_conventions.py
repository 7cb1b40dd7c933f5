"""What the MATLAB functions take, give back, refuse and warn about."""

import subprocess
import sys
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.io import loadmat, savemat

from ckmeans import calcul_poids_entropie, kmeans_adaptatif_pondere

from .tables import table

IRIS = table("iris")
SPECIES = np.repeat([1, 2, 3], 50)
CENTRES = np.zeros((3, 4))

quirks_allowed = pytest.mark.filterwarnings("ignore::UserWarning")


def assert_identical(actual, expected):
    for one, other in zip(actual, expected, strict=True):
        assert_array_equal(one, other, strict=True)


def spoiled(value):
    X = IRIS.copy()
    X[6, 2] = value
    return X


def test_a_case_worked_by_hand():
    # Variances are 2 and 8 in both clusters, so weights are 0.8 and 0.2, and each cluster
    # adds 0.64 * 2 + 0.04 * 8 = 1.6 to the history.
    X = [[0, 0], [2, 4], [100, 100], [102, 104]]
    labels, centroids, weights, history = kmeans_adaptatif_pondere(X, 2, start=[3, 1])
    assert_array_equal(labels, [2, 2, 1, 1])
    assert_array_equal(centroids, [[101, 102], [1, 2]])
    assert_allclose(weights, [[0.8, 0.2]] * 2, rtol=1e-15)
    assert_allclose(history, [3.2, 3.2], rtol=1e-15)


def test_defaults_are_matlabs_start_100_steps_and_beta_2():
    X = table("blobs-100x3")
    explicit = kmeans_adaptatif_pondere(X=X, K=3, iter_max=100, beta=2, start=[82, 90, 13])
    assert_identical(kmeans_adaptatif_pondere(X, 3), explicit)


def test_default_alpha_is_a_tenth():
    explicit = calcul_poids_entropie(IRIS, centroids=CENTRES, etiquettes=SPECIES, K=3, alpha=0.1)
    assert_array_equal(calcul_poids_entropie(IRIS, CENTRES, SPECIES, 3), explicit)


@quirks_allowed
def test_vectors_stay_one_dimensional_and_matrices_two_dimensional_at_size_one():
    outputs = kmeans_adaptatif_pondere([[5.0]], 1, 1)
    assert [output.shape for output in outputs] == [(1,), (1, 1), (1, 1), (1,)]


def test_arguments_may_come_straight_from_loadmat(tmp_path):
    given = {"X": IRIS, "K": 3.0, "steps": 50.0, "beta": 2.5, "rows": [1.0, 51.0, 101.0]}
    savemat(tmp_path / "in.mat", given | {"labels": SPECIES * 1.0, "alpha": 0.5})
    mat = loadmat(tmp_path / "in.mat")
    assert_identical(
        kmeans_adaptatif_pondere(mat["X"], mat["K"], mat["steps"], mat["beta"], start=mat["rows"]),
        kmeans_adaptatif_pondere(IRIS, 3, 50, 2.5, start=[1, 51, 101]),
    )
    assert_array_equal(
        calcul_poids_entropie(mat["X"], CENTRES, mat["labels"], mat["K"], mat["alpha"]),
        calcul_poids_entropie(IRIS, CENTRES, SPECIES, 3, 0.5),
    )


@pytest.mark.parametrize("options", [{}, {"squeeze_me": True}, {"simplify_cells": True}])
def test_arguments_may_be_fields_of_a_struct(options, tmp_path):
    fields = {"X": IRIS, "K": 3.0, "rows": [1.0, 51.0, 101.0]}
    savemat(tmp_path / "in.mat", {"s": fields | {"S": sparse.csc_matrix(IRIS), "by": "octave"}})
    s = loadmat(tmp_path / "in.mat", **options)["s"]
    assert_identical(
        kmeans_adaptatif_pondere(s["X"], s["K"], start=s["rows"]),
        kmeans_adaptatif_pondere(IRIS, 3, start=[1, 51, 101]),
    )
    assert_identical(
        kmeans_adaptatif_pondere(s["S"], s["K"], start=s["by"]),
        kmeans_adaptatif_pondere(IRIS, 3, start="octave"),
    )


@pytest.mark.parametrize("options", [{}, {"simplify_cells": True}])
def test_a_whole_struct_or_file_is_refused_with_its_parts(options, tmp_path):
    savemat(tmp_path / "in.mat", {"s": {"mesures": IRIS}})
    mat = loadmat(tmp_path / "in.mat", **options)
    with pytest.raises(ValueError, match=r"X is a struct.*mesures"):
        kmeans_adaptatif_pondere(mat["s"], 3)
    with pytest.raises(ValueError, match=r"whole file.*\('s',\)"):
        kmeans_adaptatif_pondere(mat, 3)


@pytest.mark.parametrize("shape", [(-1, 1), (1, -1)])
def test_vectors_may_be_columns_or_rows(shape):
    rows = np.array([1, 51, 101])
    assert_identical(
        kmeans_adaptatif_pondere(IRIS, 3, start=rows.reshape(shape)),
        kmeans_adaptatif_pondere(IRIS, 3, start=rows),
    )
    assert_array_equal(
        calcul_poids_entropie(IRIS, CENTRES, SPECIES.reshape(shape), 3),
        calcul_poids_entropie(IRIS, CENTRES, SPECIES, 3),
    )


FORMS = {
    "list": lambda X: X.tolist(),
    "uint8": lambda X: (X * 30).astype(np.uint8),
    "int64": lambda X: (X * 10).astype(np.int64),
    "bool": lambda X: X > 3,
    "float16": lambda X: X.astype(np.float16),
    "big-endian": lambda X: X.astype(">f8"),
    "Fortran order": np.asfortranarray,
    "strided": lambda X: X[::-2, ::2],
}


@quirks_allowed
@pytest.mark.parametrize("form", FORMS)
def test_any_numeric_table_is_read_as_double(form):
    X = FORMS[form](IRIS)
    double = np.array(X, dtype=np.float64, order="C")
    expected = kmeans_adaptatif_pondere(double, 3)
    assert_identical(kmeans_adaptatif_pondere(X, 3), expected)
    assert_array_equal(
        calcul_poids_entropie(X, CENTRES[:, : double.shape[1]], expected[0], 3),
        calcul_poids_entropie(double, expected[1], expected[0], 3),
    )


def test_arguments_are_left_as_they_were():
    X, rows, labels = IRIS.copy(), np.array([1, 51, 101]), SPECIES.astype(np.int32)
    kmeans_adaptatif_pondere(X, 3, start=rows)
    calcul_poids_entropie(X, CENTRES, labels, 3)
    assert_identical((X, rows, labels), (IRIS, np.array([1, 51, 101]), SPECIES.astype(np.int32)))


def test_using_the_functions_imports_no_slow_library():
    code = """
import sys
from ckmeans import calcul_poids_entropie, kmeans_adaptatif_pondere
X = [[0, 0], [2, 4], [100, 100], [102, 104]]
labels, centroids, _, _ = kmeans_adaptatif_pondere(X, 2, start=[1, 3])
calcul_poids_entropie(X, centroids, labels, 2)
import ckmeans.matlab.bridge
ckmeans.matlab.classify(X, centroids, centroids)
print(sorted({"sklearn", "matplotlib", "scipy", "polars"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


@pytest.mark.filterwarnings("ignore:.*non-interactive")
def test_plot_draws_the_history_and_only_when_asked():
    from matplotlib import pyplot

    pyplot.switch_backend("agg")
    pyplot.close("all")
    kmeans_adaptatif_pondere(IRIS, 3)
    assert not pyplot.get_fignums()
    history = kmeans_adaptatif_pondere(IRIS, 3, plot=True)[3]
    steps, values = pyplot.gca().lines[0].get_data()
    pyplot.close("all")
    assert_array_equal(values, history)
    assert_array_equal(steps, np.arange(1, len(history) + 1))


BAD_TABLES = {
    "NaN": (spoiled(np.nan), "NaN"),
    "Inf": (spoiled(-np.inf), "(?i)inf"),
    "text": ([["a", "b"]] * 150, "(?i)text|string|numbers|numeric"),
    "ragged": ([[1, 2]] * 149 + [[3]], "(?i)ragged|length|rectangular"),
    "no rows": (np.empty((0, 4)), "(?i)empty|no rows|at least"),
    "no columns": (np.empty((150, 0)), "(?i)empty|no columns|at least"),
    "complex": (IRIS + 1j, "(?i)complex"),
    "sparse": (sparse.coo_matrix((150, 10**6)), "sparse.*toarray"),
    "three dimensions": (np.ones((150, 2, 2)), "(?i)dimension|shape"),
}


@pytest.mark.parametrize("fault", BAD_TABLES)
def test_a_bad_table_is_refused_by_both_functions_with_the_cause(fault):
    X, cause = BAD_TABLES[fault]
    with pytest.raises((ValueError, TypeError), match=cause):
        kmeans_adaptatif_pondere(X, 3)
    with pytest.raises((ValueError, TypeError), match=cause):
        calcul_poids_entropie(X, CENTRES, SPECIES, 3)


BAD_ARGUMENTS = {
    "K": [0, -1, 151, 2.5, np.nan, np.inf, [2, 3], "three", None],
    "iter_max": [0, -5, 1.5, np.nan],
    "beta": [1, 0.5, -2, np.nan, np.inf, [2, 3], 2j],
    "start": ["random", [0, 1, 2], [1, 2, 151], [1, 2], [1, 2, 3.5], [1, 2, np.nan], IRIS[:3]],
}


@pytest.mark.parametrize(
    ("name", "value"),
    [(name, value) for name, values in BAD_ARGUMENTS.items() for value in values],
    ids=lambda part: str(part)[:14],
)
def test_a_bad_argument_is_refused_by_name(name, value):
    with pytest.raises((ValueError, TypeError), match=name):
        kmeans_adaptatif_pondere(IRIS, **{"K": 3, name: value})


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"etiquettes": SPECIES - 1}, "0-based"),
        ({"etiquettes": SPECIES + 1}, "etiquettes"),
        ({"etiquettes": SPECIES / 2 + 1}, "etiquettes"),
        ({"etiquettes": SPECIES[1:]}, "etiquettes"),
        ({"etiquettes": SPECIES.reshape(3, 50)}, "etiquettes"),
        ({"etiquettes": SPECIES * np.nan}, "etiquettes"),
        ({"K": 0}, "K"),
        ({"alpha": np.nan}, "alpha"),
    ],
)
def test_bad_labels_or_settings_for_entropy_weights_are_refused(change, cause):
    with pytest.raises(ValueError, match=cause):
        calcul_poids_entropie(IRIS, CENTRES, **{"etiquettes": SPECIES, "K": 3} | change)


def test_labels_that_are_too_high_are_not_called_0_based():
    with pytest.raises(ValueError) as refusal:
        calcul_poids_entropie(IRIS, CENTRES, SPECIES + 1, 3)
    assert "0-based" not in str(refusal.value)


def test_values_whose_squares_overflow_are_refused_rather_than_turned_to_nan():
    with pytest.raises(ValueError, match=r"(?i)overflow|too large"):
        kmeans_adaptatif_pondere(IRIS * 1e200, 3)


@pytest.mark.parametrize("centroids", [None, [], np.full((3, 4), 1e9)])
def test_entropy_weights_ignore_the_centroids(centroids):
    assert_array_equal(
        calcul_poids_entropie(IRIS, centroids, SPECIES, 3),
        calcul_poids_entropie(IRIS, CENTRES, SPECIES, 3),
    )


@pytest.mark.parametrize(("alpha", "limit"), [(1e6, [0, 0.5, 0.5]), (-1e6, [1, 0, 0])])
def test_a_huge_alpha_gives_the_limit_where_the_original_gives_nan(alpha, limit):
    X = [[0, 0, 0], [1, 4, 4]]
    assert_array_equal(calcul_poids_entropie(X, None, [1, 1], 1, alpha), [limit])


@pytest.mark.filterwarnings("ignore:.*still moving")
def test_a_column_that_takes_all_of_a_clusters_weight_is_warned_about():
    X = np.column_stack([IRIS, SPECIES == 1])
    with pytest.warns(UserWarning, match="Column 5 is constant"):
        weights = kmeans_adaptatif_pondere(X, 3)[2]
    assert weights[:, -1].max() > 0.999


def test_stopping_while_labels_still_move_is_warned_about():
    with pytest.warns(UserWarning, match="moving"):
        history = kmeans_adaptatif_pondere(IRIS * 1e-4, 3)[3]
    assert len(history) == 2


def test_a_sound_run_warns_of_nothing():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        kmeans_adaptatif_pondere(IRIS, 3)
    assert not caught
