"""Small changes to the MATLAB code are caught, and what is missing fails loudly."""

import pytest

from ckmeans.parity.octave import Octave

from .cases import CASES
from .originals import ORIGINALS_VARIABLE, originals_folder
from .running import case_findings, run_cases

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


def any_differs(octave, folder):
    results = run_cases(octave, folder, SMALL)
    return any(case_findings(case.call, outputs) for case, outputs in results.items())


def test_a_harmless_change_stays_green(mutate, octave):
    assert not any_differs(octave, mutate(MAIN, "cost < lowest", "lowest > cost"))


@pytest.mark.parametrize("mutation", MUTATIONS)
def test_a_changed_rule_turns_the_comparison_red(mutation, mutate, octave):
    assert any_differs(octave, mutate(*MUTATIONS[mutation]))


def test_missing_octave_fails_with_the_install_command(monkeypatch, tmp_path):
    monkeypatch.setenv("OCTAVE_EXECUTABLE", str(tmp_path / "octave-cli"))
    with pytest.raises(FileNotFoundError, match="apt-get install"):
        Octave()


def test_a_named_folder_without_the_originals_fails(monkeypatch, tmp_path):
    monkeypatch.setenv(ORIGINALS_VARIABLE, str(tmp_path / "elsewhere"))
    with pytest.raises(FileNotFoundError, match=ORIGINALS_VARIABLE):
        originals_folder()
