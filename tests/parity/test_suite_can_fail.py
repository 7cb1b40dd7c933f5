"""Small changes to the MATLAB code are caught, and what is missing fails loudly."""

import pytest

from . import library
from .cases import CASES
from .octave import ORIGINALS_VARIABLE, Octave, originals_folder
from .outputs import assert_same_clustering, assert_same_entropy_weights

MAIN = "kmeans_adaptatif_pondere.m"
MUTATIONS = {
    "distance exponent": (MAIN, "centres, weights .^ beta)", "centres, weights .^ 2)"),
    "weight exponent": (MAIN, "1 / (beta - 1)", "1.000001 / (beta - 1)"),
    "floor": (MAIN, "max(spread, eps)", "max(spread, 2 * eps)"),
    "floor in the history": (MAIN, "beta .* spread", "beta .* max(spread, eps)"),
    "tie rule": (MAIN, "cost < lowest", "cost <= lowest"),
    "order of columns": (
        MAIN,
        "(gap .* gap) .* factors(k, :)",
        "fliplr(gap .^ 2 .* factors(k, :))",
    ),
    "order of products": (MAIN, "(gap .* gap) .* factors(k, :)", "gap .* (gap .* factors(k, :))"),
    "stopping threshold": (MAIN, "< 1e-6", "< 1e-5"),
    "order of rows": ("column_moments.m", "sum(rows, 1)", "sum(flipud(rows), 1)"),
    "divisor of the variance": ("column_moments.m", "max(count - 1, 1)", "count"),
    "sign of alpha": ("calcul_poids_entropie.m", "-alpha *", "alpha *"),
}
SMALL = [case for case in CASES if case.is_small]


def compare(octave, folder):
    for case, outputs in octave.weighted(folder, SMALL).items():
        assert_same_clustering(library.clustering(case), outputs, case.X)
        assert_same_entropy_weights(library.entropy_weights(case, outputs), outputs)


def test_a_harmless_change_stays_green(mutate, octave):
    compare(octave, mutate(MAIN, "cost < lowest", "lowest > cost"))


@pytest.mark.parametrize("mutation", MUTATIONS)
def test_a_changed_rule_turns_the_comparison_red(mutation, mutate, octave):
    mutant = mutate(*MUTATIONS[mutation])
    with pytest.raises(AssertionError, match=r"number of steps|labels|centroids|weights|history"):
        compare(octave, mutant)


def test_missing_octave_fails_with_the_install_command(monkeypatch, tmp_path):
    monkeypatch.setenv("OCTAVE_EXECUTABLE", str(tmp_path / "octave-cli"))
    with pytest.raises(FileNotFoundError, match="apt-get install"):
        Octave()


def test_a_named_folder_without_the_originals_fails(monkeypatch, tmp_path):
    monkeypatch.setenv(ORIGINALS_VARIABLE, str(tmp_path / "elsewhere"))
    with pytest.raises(FileNotFoundError, match=ORIGINALS_VARIABLE):
        originals_folder()
