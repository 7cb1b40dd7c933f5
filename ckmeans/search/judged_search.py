"""Run a search by evidence on as many rows as it takes to see the clusters."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from ..algorithms.lloyd.metric import DistanceSettings
from .evidence import gain
from .mixed_tables import heeding_categories
from .scaling import Scaled
from .stages import Stages, sample_size, staged
from .views import Trial, View, views

T = TypeVar("T")
ROWS_PER_MEAN = 4  # for each cluster and column, where clusters differ a little in many columns


def on_enough_rows(
    rows: Scaled,
    k: int,
    search: Callable[[Sequence[View]], T],
    trial_of: Callable[[T], Trial],
    rng: np.random.Generator,
) -> tuple[T, list[View], Stages]:
    """Search a small sample. If its clusters barely pay for their parameters, search a larger."""
    metric = rows.metric(DistanceSettings())
    stages = staged(rows.source, metric, sample_size(k), rng)
    forms = views(rows, stages)
    found = heeding_categories(forms, search, trial_of)
    trial, size = trial_of(found), ROWS_PER_MEAN * k * rows.source.layout.n_columns
    if stages.is_whole or size <= len(stages.table):
        return found, forms, stages
    if gain(trial, forms, [trial.covariance]) > trial.model.price / trial.view.n_rows:
        return found, forms, stages
    stages = staged(rows.source, metric, size, rng)
    forms = views(rows, stages)
    return heeding_categories(forms, search, trial_of), forms, stages
