"""Fixtures and settings for the whole suite."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from ckmeans import kernels

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def seeded_global_state():
    """A fit with no `random_state` draws from NumPy's global state, and must repeat too."""
    np.random.seed(0)  # noqa: NPY002


@pytest.fixture(params=kernels.available_isas())
def instruction_set(request):
    """Runs a test once on each instruction set that this machine has."""
    before = kernels.current_isa()
    kernels.use_isa(request.param)
    yield request.param
    kernels.use_isa(before)


@pytest.fixture
def scratch_folder_and_figures(tmp_path, monkeypatch):
    """For examples, which write files and draw."""
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    yield
    plt.close("all")
