"""Find the clusters of the k-means family: from a given start, by lowest cost, or by evidence."""

from dataclasses import replace
from functools import partial
from math import ceil
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from .._checks import Indices
from ..algorithms.lloyd.algorithm import Lloyd, LloydRun
from ..algorithms.lloyd.metric import DistanceSettings
from ..algorithms.lloyd.model import Prototypes
from ..algorithms.lloyd.weight_rules import WeightRule
from ..algorithms.loop import Limits, converge
from ..columns.encoded import EncodedTable
from ..columns.schema import Schema
from ..sources import InMemory, Source
from ..statistics.clusters import largest_first
from . import groups, starts, wide_search
from .breathing import JUDGING, breathed
from .candidates import best_candidate, view_for_start
from .judged_search import on_enough_rows
from .restarts import FIXED_STARTS, Restarts, cheapest
from .scaling import Scaled
from .stages import WORTH_SAMPLING, Stages, sample_size, staged
from .views import views, whole_rows

EVENER_BETA = 4.0  # between the usual 2, which can fix on one column, and uniform weights
SHARPENING = 10  # smoothing blurs the space between many groups along one column; less does not
PLAIN_ROWS = 256  # for each cluster; on fewer, the lowest cost would partly fit the sample's chance
PLAIN_CLUSTERS = 25  # in all the starts together: past a few, breathing gains more than another
RENUMBERINGS = 8  # one nearly always does


class Choices(NamedTuple):
    """The distance, and what the search may change in it under `init="auto"`."""

    settings: DistanceSettings
    by_evidence: bool = False  # rather than by the lowest cost
    opens_beta: bool = False
    opens_scale: bool = False


class Solution(NamedTuple):
    rows: Scaled  # under the transform that was chosen
    lloyd: Lloyd
    run: LloydRun
    start_rows: Indices | None = None  # of a fixed start, unless it was taken from a sample


def find_prototypes(
    rows: Scaled,
    choices: Choices,
    k: int,
    init: str | EncodedTable,
    n_init: int,
    limits: Limits,
    rng: np.random.Generator,
) -> Solution:
    is_searched = isinstance(init, str) and init == "auto" and k > 1
    if rows.schema.sparse and choices.opens_scale:
        rows = rows.per_entry()
    ungrouped, rows = rows, groups.shared_out(rows)
    if not isinstance(init, str):
        return _from_given_centres(rows, choices.settings, k, init, limits)
    if is_searched and is_wide(rows.schema):
        lloyd, start = wide_search.find_start(rows, _scalings(choices), k, n_init, rng)
        return _finished(rows, lloyd, start, limits)
    if is_searched and rows is not ungrouped:
        return _in_groups(ungrouped, choices, k, n_init, limits, rng)
    lloyd, start_rows = Lloyd(rows.metric(choices.settings)), None
    if init in FIXED_STARTS:
        stages = _stages_for_fixed_start(rows, lloyd, k, rng)
        chosen = FIXED_STARTS[init](stages.table, lloyd.metric, k, rng)
        start_rows = chosen if stages.is_whole else None
        start = lloyd.metric.from_rows(stages.table, chosen)
        run = lloyd.run(InMemory(stages.table), start, limits, report=True)
    elif is_searched and choices.by_evidence:
        distances = _distances(choices)
        search = partial(
            best_candidate, distances=distances, k=k, n_init=n_init, limits=limits, rng=rng
        )
        winner, _, stages = on_enough_rows(rows, k, search, attrgetter("trial"), rng)
        view, lloyd, run = winner.view, winner.lloyd, winner.ending.make_run()
        rows = whole_rows(view, rows, stages)
        if not stages.is_final:
            lloyd = Lloyd(rows.metric(lloyd.metric.settings))
    elif is_searched and not (lloyd.metric.learns or rows.schema.coded):
        stages = staged(rows.source, lloyd.metric, max(sample_size(k), PLAIN_ROWS * k), rng)
        n_starts = min(n_init, ceil(PLAIN_CLUSTERS / k))
        run = Restarts(lloyd, stages.table, k, JUDGING, rng).cheapest_run("auto", n_starts)
        run = breathed(lloyd, source := InMemory(stages.table), run, rng)
        run = lloyd.run(source, run.model, limits)
    else:
        stages = staged(rows.source, lloyd.metric, sample_size(k), rng)
        run = Restarts(lloyd, stages.table, k, limits, rng).cheapest_run(init, n_init)
    if not stages.is_final:
        run = stages.refine(partial(lloyd.run, limits=limits, report=True), run.model)
    if init not in FIXED_STARTS:
        run = _numbered_from_largest(lloyd, rows.source, run, limits)
    return Solution(rows, lloyd, run, start_rows)


def is_wide(schema: Schema) -> bool:
    """Whether the rows are sparse or directions, which no mixture of bells describes."""
    return schema.sparse or schema.length_weights is not None


def _from_given_centres(
    rows: Scaled, settings: DistanceSettings, k: int, centres: EncodedTable, limits: Limits
) -> Solution:
    """Each k of the centres are a start, and the cheapest run wins."""
    given = [centres]
    if len(centres) > k:
        given = [centres.take(slice(first, first + k)) for first in range(0, len(centres), k)]
    if k > 1 and rows.logarithms():
        fixed = np.random.default_rng(0)  # a given start must not depend on `random_state`
        stages = staged(rows.source, rows.metric(settings), sample_size(k), fixed)
        view = view_for_start(views(rows, stages), settings, given[0], limits)
        rows = whole_rows(view, rows, stages)
    lloyd = Lloyd(rows.metric(settings))
    runs = (
        lloyd.run(rows.source, rows.start_at(c, lloyd.metric), limits, report=True) for c in given
    )
    return Solution(rows, lloyd, cheapest(runs))


def _in_groups(
    rows: Scaled, choices: Choices, k: int, n_init: int, limits: Limits, rng: np.random.Generator
) -> Solution:
    """Search as if there were no groups, with the large ones condensed. Then go on with them."""
    stages = staged(rows.source, rows.metric(choices.settings), sample_size(k), rng)
    searched = groups.condensed(rows, stages.table, k)
    labels = find_prototypes(searched, choices, k, "auto", n_init, limits, rng).run.scan.labels
    assert labels is not None
    rows = groups.shared_out(rows)
    lloyd = Lloyd(rows.metric(choices.settings))
    start = lloyd.from_labels(stages.table, labels, k)
    return _finished(rows, lloyd, start, limits)


def _finished(rows: Scaled, lloyd: Lloyd, start: Prototypes, limits: Limits) -> Solution:
    run = lloyd.run(rows.source, start, limits, report=True)
    return Solution(rows, lloyd, _numbered_from_largest(lloyd, rows.source, run, limits))


def _scalings(choices: Choices) -> list[DistanceSettings]:
    settings = choices.settings
    return [settings, settings._replace(standardise=False)] if choices.opens_scale else [settings]


def _stages_for_fixed_start(rows: Scaled, lloyd: Lloyd, k: int, rng: np.random.Generator) -> Stages:
    """Such a start is taken from all the rows, unless very many would have to be fetched."""
    size = max(sample_size(k), starts.FARTHEST_EXACT_ROWS)
    table = rows.source.gathered(WORTH_SAMPLING * size)
    if table is None:
        return staged(rows.source, lloyd.metric, size, rng)
    return Stages(table, [], rows.source)


def _distances(choices: Choices) -> list[DistanceSettings]:
    """The plain choice first."""
    first = choices.settings
    distances = [first]
    if choices.opens_beta:
        distances += [first._replace(beta=EVENER_BETA), first._replace(rule=WeightRule())]
    if choices.opens_scale:
        distances += [settings._replace(standardise=False) for settings in distances]
    if first.rule.learns and first.smoothing:
        distances.append(first._replace(smoothing=first.smoothing / SHARPENING))
    return distances


def _numbered_from_largest(lloyd: Lloyd, source: Source, run: LloydRun, limits: Limits) -> LloydRun:
    """A tied row goes to the first of its clusters, so a new order may move rows, and the model."""
    for rounds_left in reversed(range(RENUMBERINGS)):
        order = largest_first(run.stats)
        if (order == np.arange(len(order))).all():
            break
        model, members = run.model.select(order), run.stats.members[order]
        scan = source.scanner(lloyd, len(order))
        run = replace(run, model=model, stats=scan(model), scan=scan)
        moved = (run.stats.members != members).any()
        if moved and run.converged and rounds_left >= RENUMBERINGS // 2:
            run = converge(lloyd, source, scan, model, limits)
    return run
