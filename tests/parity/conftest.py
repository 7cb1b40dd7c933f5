"""Octave, the three sources of expected values, and the summary of what really ran."""

import shutil
from collections import defaultdict
from contextlib import closing
from pathlib import Path

import pytest

from ckmeans.parity.octave import REFERENCE, Octave

from .cases import CASES
from .originals import ORIGINALS_VARIABLE, originals_are_named, originals_folder
from .recording import recorded_outputs
from .running import run_cases

WAYS = {
    "reference": "live, against matlab_reference/",
    "originals": "live, against the original functions",
    "recorded": "against outputs recorded from the originals",
    "categorical": "K-modes and Belief K-modes, live, against matlab_reference/",
}


def pytest_generate_tests(metafunc):
    if "way" in metafunc.fixturenames:
        ways = ["reference", "recorded"] + ["originals"] * originals_are_named()
        metafunc.parametrize("way", ways, scope="package")


@pytest.fixture(scope="package")
def octave():
    with closing(Octave()) as session:
        session.call("addpath", str(Path(__file__).parent), nout=0)
        yield session


@pytest.fixture(scope="package")
def expected(way, request):
    """The outputs of every case, got one way."""
    if way == "recorded":
        return request.getfixturevalue("recorded")
    folder = REFERENCE if way == "reference" else originals_folder()
    return run_cases(request.getfixturevalue("octave"), folder, CASES)


@pytest.fixture(scope="package")
def recorded():
    return recorded_outputs()


@pytest.fixture
def tally(request, case, instruction_set):
    """Enter this test in the summary, under the way that it checks its case."""
    way = request.node.callspec.params.get("way", "categorical")
    request.node.user_properties.append(("parity", (way, case.name, instruction_set)))


@pytest.fixture
def mutate(tmp_path):
    """Return a copy of matlab_reference/ with one piece of one file changed."""

    def copy_with(file, old, new):
        folder = shutil.copytree(REFERENCE, tmp_path / "mutant")
        text = (folder / file).read_text()
        assert text.count(old) == 1, f"{file} no longer holds {old!r} once: update the mutation."
        (folder / file).write_text(text.replace(old, new))
        return folder

    return copy_with


def pytest_terminal_summary(terminalreporter):
    checks = defaultdict(list)
    for outcome in ("passed", "failed", "error"):
        for report in terminalreporter.stats.get(outcome, []):
            if entry := dict(getattr(report, "user_properties", ())).get("parity"):
                checks[entry[0]].append((*entry[1:], outcome))
    terminalreporter.section("parity with the MATLAB code")
    for way, title in WAYS.items():
        if way == "originals" and not originals_are_named():
            result = f"NOT RUN (set {ORIGINALS_VARIABLE} to their folder)"
        else:
            result = _describe(checks[way])
        terminalreporter.line(f"{title}: {result}")


def _describe(checks):
    ran = {name for name, _, outcome in checks if outcome != "error"}
    if not ran:
        return "NOT RUN"
    bad = {name for name, _, outcome in checks if outcome != "passed"}
    isas = ", ".join(sorted({isa for _, isa, _ in checks}))
    return f"{len(ran - bad)} cases agree, {len(bad)} fail, on {isas}"
