"""Run Lloyd's algorithm from several starts on one table, side by side if it is small."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats, Indices
from ..algorithms.lloyd.algorithm import Lloyd, LloydRun
from ..algorithms.lloyd.model import Prototypes
from ..algorithms.lloyd.quick_run import (
    NO_WARM_UP,
    Outcome,
    QuickRun,
    QuickStarts,
    WarmUp,
    can_be_quick,
    finish,
)
from ..algorithms.loop import Limits, converge, iterate
from ..columns.encoded import EncodedTable
from ..sources import InMemory
from ..statistics.clusters import ClusterStats
from .start_weights import shrunk_to_overall

HOLD = 3  # iterations for which a start keeps the column weights that it was drawn under
GENTLE_STEPS = 10  # iterations over which it lets go of them, on a crowded table
CROWDED = 10  # rows per cluster and column, below which chance quirks matter


class Ending(NamedTuple):
    """Where a run ended. Most runs lose, so the whole run is made only when it is asked for."""

    cost: float
    labels: NDArray[np.int32]
    stats: ClusterStats
    held: ClusterStats | None  # a guided start's clusters, while its weights were held
    make_run: Callable[[], LloydRun]


def ending_of(run: LloydRun, held: ClusterStats | None = None) -> Ending:
    assert run.scan.labels is not None
    return Ending(run.cost, run.scan.labels, run.stats, held, lambda: run)


def run_each(
    table: EncodedTable, lloyds: Sequence[Lloyd], starts: Sequence[Prototypes], limits: Limits
) -> Iterator[Ending]:
    """One run under each distance."""
    quick = {
        i: QuickRun(table, lloyd.metric, starts[i], limits)
        for i, lloyd in enumerate(lloyds)
        if can_be_quick(table, lloyd.metric)
    }
    finish(quick.values(), table.n_threads)
    for i, lloyd in enumerate(lloyds):
        run = quick[i].result() if i in quick else None
        yield ending_of(run) if run else _slowly(table, lloyd, starts[i], limits)


class Runs:
    """Runs under one distance, each from k rows and one set of column weights."""

    def __init__(self, lloyd: Lloyd, table: EncodedTable, k: int, limits: Limits) -> None:
        self.lloyd, self.table, self.limits = lloyd, table, limits
        self._quick = None
        if can_be_quick(table, lloyd.metric):
            self._quick = QuickStarts(table, lloyd.metric, k, limits)
        # With many columns for its rows, a cluster holds on to them by its chance quirks.
        is_crowded = CROWDED * k * table.layout.n_numeric > len(table)
        self._guided = HOLD, GENTLE_STEPS if is_crowded else 0

    def from_rows(self, rows: Sequence[Indices], weights: Sequence[Floats]) -> Iterator[Ending]:
        """A start whose weights are not the uniform ones is guided: it keeps them for a while."""
        lloyd, table, limits = self.lloyd, self.table, self.limits
        uniform = lloyd.metric.uniform_weights
        warm_ups = [NO_WARM_UP if own is uniform else self._guided for own in weights]
        if warm_ups == [NO_WARM_UP]:  # a lone run wins, and so would be made twice
            yield from run_each(table, [lloyd], [lloyd.metric.from_rows(table, rows[0])], limits)
            return
        found: Sequence[Outcome | None] = [None] * len(rows)
        if self._quick:
            found = self._quick.run(np.array(rows, np.intp), np.array(weights), warm_ups)
        for own_rows, own, warm_up, ended in zip(rows, weights, warm_ups, found, strict=True):
            if ended:
                yield Ending(ended.stats.cost, *ended, partial(self._again, own_rows, own, warm_up))
            else:
                start = lloyd.metric.from_rows(table, own_rows, own)
                yield _slowly(table, lloyd, start, limits, warm_up)

    def _again(self, rows: Indices, weights: Floats, warm_up: WarmUp) -> LloydRun:
        metric, table = self.lloyd.metric, self.table
        quick = QuickRun(
            table, metric, metric.from_rows(table, rows, weights), self.limits, warm_up
        )
        finish([quick], table.n_threads)
        run = quick.result()
        assert run is not None
        return run


def _slowly(
    table: EncodedTable,
    lloyd: Lloyd,
    model: Prototypes,
    limits: Limits,
    warm_up: WarmUp = NO_WARM_UP,
) -> Ending:
    source, held, (n_held, n_gentle) = InMemory(table), None, warm_up
    scan = source.scanner(lloyd, len(model.weights))
    if n_held:
        holding = partial(lloyd.update, source, hold_weights=True)
        model, stats = _warmed_up(model, scan, holding, n_held)
        held = ClusterStats(stats.sums.copy(), stats.reference.copy())
    if n_gentle:
        model, _ = _warmed_up(model, scan, partial(_cautious_update, lloyd, source), n_gentle)
    return ending_of(converge(lloyd, source, scan, model, limits), held)


def _cautious_update(
    lloyd: Lloyd, source: InMemory, model: Prototypes, stats: ClusterStats
) -> Prototypes:
    """Believe that a cluster differs from the table only where it does so clearly."""
    if stats.has_empty:
        return lloyd.update(source, model, stats)
    shrunk = shrunk_to_overall(source.table, lloyd.metric, stats)
    weights = lloyd.metric.next_weights(shrunk.dispersion, model.weights)
    return Prototypes(shrunk.centres, shrunk.modes, shrunk.masses, weights)


def _warmed_up(
    start: Prototypes,
    scan: Callable[[Prototypes], ClusterStats],
    update: Callable[[Prototypes, ClusterStats], Prototypes],
    steps: int,
) -> tuple[Prototypes, ClusterStats]:
    """The model after this many updates, or fewer if no row moves, and the last scan's findings."""
    before = None
    for model, stats in islice(iterate(start, scan, update), steps):
        if stats.fingerprint == before:
            return model, stats
        before = stats.fingerprint
    return update(model, stats), stats
