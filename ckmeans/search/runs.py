"""Run Lloyd's algorithm from several starts on one table, side by side if it is small."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

from ..algorithms.lloyd.algorithm import Lloyd, LloydRun
from ..algorithms.lloyd.model import Prototypes
from ..algorithms.lloyd.quick_run import QuickRun, can_be_quick, finish
from ..algorithms.loop import Limits, converge, iterate
from ..columns.encoded import EncodedTable
from ..sources import InMemory
from ..statistics.clusters import ClusterStats
from .start_weights import shrunk_to_overall

HOLD = 3  # iterations for which a start keeps the column weights that it was drawn under
GENTLE_STEPS = 10  # iterations over which it lets go of them, on a crowded table
CROWDED = 10  # rows per cluster and column, below which chance quirks matter


class Start(NamedTuple):
    lloyd: Lloyd
    model: Prototypes
    is_guided: bool = False  # it was drawn under guessed column weights


class Ending(NamedTuple):
    lloyd: Lloyd
    run: LloydRun
    held: ClusterStats | None  # a guided start's clusters, while its weights were held


def run_each(table: EncodedTable, starts: Sequence[Start], limits: Limits) -> Iterator[Ending]:
    quick = {
        i: QuickRun(table, start.lloyd.metric, start.model, limits, _warm_up(table, start))
        for i, start in enumerate(starts)
        if can_be_quick(table, start.lloyd.metric)
    }
    finish(quick.values(), table.n_threads)
    for i, start in enumerate(starts):
        run = quick[i].result() if i in quick else None
        yield Ending(start.lloyd, run, quick[i].held) if run else _slowly(table, start, limits)


def _warm_up(table: EncodedTable, start: Start) -> tuple[int, int]:
    """How many updates hold the weights, and how many then let go of them."""
    if not start.is_guided:
        return 0, 0
    # With many columns for its rows, a cluster holds on to them by its chance quirks.
    return HOLD, GENTLE_STEPS if CROWDED * start.model.centres.size > len(table) else 0


def _slowly(table: EncodedTable, start: Start, limits: Limits) -> Ending:
    (lloyd, model, _), source, held = start, InMemory(table), None
    n_held, n_gentle = _warm_up(table, start)
    scan = source.scanner(lloyd, len(model.weights))
    if n_held:
        holding = partial(lloyd.update, source, hold_weights=True)
        model, stats = _warmed_up(model, scan, holding, n_held)
        held = ClusterStats(stats.sums.copy(), stats.reference.copy())
    if n_gentle:
        model, _ = _warmed_up(model, scan, partial(_cautious_update, lloyd, source), n_gentle)
    return Ending(lloyd, converge(lloyd, source, scan, model, limits), held)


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
