"""Keep the shapes of numeric columns from outvoting the categories.

What a cluster can gain in a category is bounded, and what it can gain by being tight in a number is
not. So a lopsided numeric column, which two bells fit better than one, may take a cluster from a
grouping on which many categories agree.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from scipy.special import xlogy

from ..algorithms.mixture.model import Components
from ..algorithms.mixture.update import maximised
from .moves import SETTLING
from .views import Trial, View

T = TypeVar("T")
BLUR = 0.25  # added to each score's variance: a number then gains at most what a yes or no can
DECISIVE = 0.5  # nats a row: what two groups gain by lying six standard deviations apart
CONFIRMED = 5.0  # nats by which the categories must prefer the second answer


def heeding_categories(
    views: Sequence[View], search: Callable[[Sequence[View]], T], trial_of: Callable[[T], Trial]
) -> T:
    """Search a mixed table again with blurred numbers, and keep what the categories confirm."""
    first, space = search(views), views[0].space
    layout = space.layout
    if not (space.score_multiplicity.any() and (layout.n_nominal or layout.n_masses)):
        return first
    second = search([replace(view, blur=BLUR) for view in views])
    sharp, blurred = trial_of(first), trial_of(second)
    if _of_categories(blurred) < _of_categories(sharp) + CONFIRMED:
        return first
    # Groups that the numbers set far apart are real, whatever else the categories agree on.
    unblurred = replace(blurred.view, blur=0).tried(blurred.model, SETTLING)
    return first if sharp.evidence - unblurred.evidence > DECISIVE * sharp.view.n_rows else second


def _of_categories(trial: Trial) -> float:
    """The part of the evidence that the categories give."""
    space, before = trial.view.space, trial.model.probabilities
    learned = maximised(space, trial.stats, before, trial.model.joint)
    probabilities, price = Components(*learned.components()).probabilities, learned.category_price
    counts = space.value_counts(trial.stats.histogram, before) / space.row_weight
    return float(xlogy(counts * (probabilities > 0), probabilities).sum() - price)
