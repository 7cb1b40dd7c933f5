"""K-modes and Belief K-modes follow their plain MATLAB definitions from a given start."""

from operator import attrgetter

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ckmeans import BeliefKModes, KModes
from ckmeans.parity.octave import REFERENCE

from .categorical_cases import BELIEF_K_MODES, K_MODES, belief_columns, codes

CASES = K_MODES + BELIEF_K_MODES


def run(octave, folder, cases):
    with octave.using(folder):
        results = octave.batch("run_categorical", [case.struct for case in cases])
    return dict(zip(cases, results, strict=True))


def fit(case):
    """Return the fitted model, and its modes laid out as the reference has them."""
    X = case.X
    options = {"n_clusters": len(case.rows), "init": X[np.array(case.rows) - 1], "n_init": 1}
    if case.ignorance is None:
        model = KModes(**options).fit(X)
        return model, codes(model.cluster_centroids_)
    model = BeliefKModes(ignorance=case.ignorance, **options).fit(X)
    places = [
        (j, s) for j, (subsets, _, _) in enumerate(belief_columns(case.table)) for s in subsets
    ]
    return model, np.array([[mode[j].get(s, 0.0) for j, s in places] for mode in model.modes_])


def assert_agrees(case, result):
    model, modes = fit(case)
    assert_array_equal(model.labels_ + 1, np.ravel(result["labels"]))
    assert model.n_iter_ == result["updates"]
    assert_allclose(modes, np.reshape(result["modes"], modes.shape), rtol=0, atol=1e-12)
    assert model.cost_ == pytest.approx(result["cost"], rel=1e-10)


@pytest.fixture(scope="module")
def reference(octave):
    return run(octave, REFERENCE, CASES)


@pytest.mark.parametrize("case", CASES, ids=attrgetter("name"))
def test_labels_modes_cost_and_steps_are_the_references(case, tally, reference):
    assert_agrees(case, reference[case])


def test_the_reference_gives_the_published_distances_between_the_staff(octave):
    total = np.zeros((3, 3))
    with octave.using(REFERENCE):
        for _, focal, masses in belief_columns("staff"):
            total += [octave.call("jousselme", masses, row, focal).ravel() for row in masses]
    assert_allclose([total[0, 1], total[0, 2], total[1, 2]], [2.8165, 2.5774, 3], atol=5e-5)


MUTATIONS = {
    "a tied mode takes the largest value": (
        "k_modes.m",
        "unique(cells(~isnan(cells)))",
        "flipud(unique(cells(~isnan(cells))))",
    ),
    "a gap is a mismatch": ("k_modes.m", " & ~isnan(X), 2)", ", 2)"),
    "the last nearest mode wins": (
        "alternate.m",
        "min(table, [], 2);",
        "min(fliplr(table), [], 2); labels = size(table, 2) + 1 - labels;",
    ),
    "a cycle keeps its last state": ("alternate.m", "min(costs(", "max(costs("),
    "the distance is squared": ("jousselme.m", "distance = sqrt(", "distance = ("),
    "doubtful cells count in full": ("belief_k_modes.m", "trust(:, j) .* jousselme", "jousselme"),
}


@pytest.mark.parametrize("mutation", MUTATIONS)
def test_a_changed_reference_turns_the_comparison_red(mutation, mutate, octave, reference):
    cases = [case for case in CASES if case.table.endswith(("129x12x5", "cycling"))]
    results = run(octave, mutate(*MUTATIONS[mutation]), cases)
    for case in cases:
        assert_agrees(case, reference[case])
    with pytest.raises(AssertionError):
        for case in cases:
            assert_agrees(case, results[case])
