"""The search of `init="auto"` among sparse rows, or among directions."""

from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

import numpy as np

from .. import progress
from ..algorithms.lloyd.algorithm import Lloyd
from ..algorithms.lloyd.metric import DistanceSettings, Metric
from ..algorithms.lloyd.model import Prototypes
from ..algorithms.lloyd.scan import nearest
from ..algorithms.lloyd.weight_rules import WeightRule
from ..algorithms.loop import TIE
from ..columns.encoded import EncodedTable
from ..columns.sparse import Numbers
from ..sources import Source
from .partitions import AnyLabels, Partitioner
from .sampling import sample_keeping_far_rows
from .scaling import Scaled
from .stages import WORTH_SAMPLING, sample_size
from .term_evidence import TermEvidence

SAMPLE_ENTRIES = 2**19  # short rows must be many, to have terms in common
GROWTH = 8  # of a sample that shows no clusters
# Rows are moved one at a time among up to so many entries. In more, a row is too small a part of
# its centre to hold itself there, and Lloyd's algorithm does as well.
MOST_MOVED_ENTRIES = 2**24
DRAWN_SHARE = 0.6  # of `n_init` are fresh starts, and the rest cut up the best one so far
CUT_TOGETHER = 2  # a fixed number, since the result must not depend on the threads


class _Found(NamedTuple):
    gain: float  # of evidence, or 0 if there is none
    worth: float
    labels: AnyLabels


def find_start(
    rows: Scaled,
    distances: Sequence[DistanceSettings],
    k: int,
    n_init: int,
    rng: np.random.Generator,
) -> tuple[Lloyd, Prototypes]:
    """The distance whose clusters have the most evidence, and where to start it on all the rows."""
    source = rows.source
    plain = [rows.metric(settings._replace(rule=WeightRule())) for settings in distances]
    entries_a_row = max(sum(source.map(_n_entries)) / len(source), 1)
    size = max(sample_size(k), ceil(SAMPLE_ENTRIES / entries_a_row))
    for wanted in size, GROWTH * size:
        table = _sample(source, plain[0], wanted, WORTH_SAMPLING, rng)
        judge = TermEvidence(table.numbers, plain[0].multiplicity) if table.is_sparse else None
        found = [_best(table, metric, judge, k, n_init, rng) for metric in plain]
        winner = int(np.argmax([candidate.gain for candidate in found]))
        if found[winner].gain > 0 or judge is None or len(table) == len(source):
            break
    labels, metric = found[winner].labels, plain[winner]
    most_rows = int(MOST_MOVED_ENTRIES / entries_a_row)
    if len(table) < min(len(source), most_rows):
        model = Lloyd(metric).from_labels(table, labels, k)
        table = _sample(source, metric, most_rows, 1, rng)
        labels, _ = nearest(table, model, metric.geometry)
        labels = _partitioner(table, metric).settled([labels], k)[0].labels
    # Numbered from the largest now, they will seldom have to be counted again in another order.
    labels = np.argsort(np.argsort(-np.bincount(labels, table.weights, k), kind="stable"))[labels]
    lloyd = Lloyd(rows.metric(distances[winner]))
    return lloyd, lloyd.from_labels(table, labels, k)


def _n_entries(table: EncodedTable) -> int:
    return int(len(table.numbers.values) if table.is_sparse else table.numbers.size)


def _sample(
    source: Source, metric: Metric, size: int, slack: int, rng: np.random.Generator
) -> EncodedTable:
    table = source.gathered(slack * size) if len(source) <= slack * size else None
    return table or sample_keeping_far_rows(source, metric, size, rng)


def _cells(table: EncodedTable) -> Numbers:
    return table.numbers if table.is_sparse else np.nan_to_num(table.numbers)


def _partitioner(table: EncodedTable, metric: Metric) -> Partitioner:
    return Partitioner(_cells(table), table.row_weights, metric, table.n_threads)


def _best(
    table: EncodedTable,
    metric: Metric,
    judge: TermEvidence | None,
    k: int,
    n_init: int,
    rng: np.random.Generator,
) -> _Found:
    """By evidence, and where there is none by cost."""
    partitioner, n = _partitioner(table, metric), len(table)
    n_drawn, top, done = ceil(DRAWN_SHARE * n_init), None, 0
    while done < n_init:
        if top is None or done < n_drawn:
            count = min(n_drawn - done, partitioner.side_by_side(2 * k))
            starts = [rng.permutation(np.arange(n) % (2 * k)) for _ in range(count)]
        else:
            count = min(n_init - done, CUT_TOGETHER)
            starts = [top.labels + k * rng.integers(2, size=n) for _ in range(count)]
        for partition in partitioner.thinned(starts, 2 * k, k):
            gain = max(judge.gain(partition.labels), 0) if judge else 0
            if top is None or (gain, partition.worth * (1 - TIE)) > top[:2]:
                top = _Found(gain, partition.worth, partition.labels)
        progress.report("start", done := done + count, n_init)
    assert top is not None
    return top
