"""What `partial_fit` does with each batch after the first."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats
from ..columns.encoded import EncodedTable, join_tables
from ..columns.raw import RawTable
from ..columns.schema import Schema
from ..explain.keeper import PortraitKeeper
from ..kernels.spreads import all_finite
from ..models.batches import is_surprising, matching
from ..models.fitted import Fitted

Refit = Callable[[Schema, EncodedTable, np.random.Generator], Fitted]


class Learned(NamedTuple):
    fitted: Fitted
    labels: NDArray[np.int32]
    keeper: PortraitKeeper


def with_batch(
    before: Fitted,
    keeper: PortraitKeeper,
    rows: RawTable,
    weights: Floats | None,
    n_threads: int,
    refit: Refit,
    generator: Callable[[], np.random.Generator],
    overlooked: Callable[[Fitted], list[Any]],
) -> Learned:
    fitted, as_given = before.encode_as_given(rows, weights, n_threads, learning=True)
    table = fitted.schema.transformed(as_given).without_blank_rows(fitted.metric.multiplicity)
    cost, labels, widened = 0.0, None, fitted
    meeting = fitted.meeting(table) if len(table) else None  # which refuses an infinite cell
    new = meeting.stats if meeting else None
    # Sparse rows can open a cluster without a refit.
    refitted = (
        new is not None
        and not fitted.schema.sparse
        and is_surprising(fitted, new, table.weights, keeper.at_last_fit)
    )
    if meeting and not refitted:
        with np.errstate(over="ignore", invalid="ignore"):
            absorbed, cost, labels = meeting.absorbed()
        if not all_finite(absorbed.stats.sums):
            raise ValueError("This batch is too far beyond the first for float64. Rescale X.")
        # Only a new fit can give a weight to a column that has been constant until now.
        refitted = not fitted.schema.sparse and bool(overlooked(absorbed))
        fitted = fitted if refitted else absorbed
    if refitted:
        fitted, labels = _refitted(fitted, keeper, as_given, refit, generator()), None
        cost = fitted.total_cost(fitted.schema.transformed(as_given))
    if labels is None or len(table) < rows.shape[0]:
        labels = fitted.own_labels(n_threads, rows)
    fitted = replace(fitted, costs=[*before.costs, cost], n_iter=before.n_iter + 1)
    if len(table):
        keeper = keeper.with_batch(as_given, labels, widened, fitted, refitted=refitted)
    return Learned(fitted, labels, keeper)


def _refitted(
    fitted: Fitted,
    keeper: PortraitKeeper,
    batch: EncodedTable,
    refit: Refit,
    rng: np.random.Generator,
) -> Fitted:
    """A new fit, on the batch and on all the rows before it, or stand-ins for them."""
    earlier, labels = keeper.rows_before(batch, fitted, rng)
    fresh = refit(fitted.schema, join_tables([earlier, batch]), rng)
    new_labels, _ = fresh.nearest(fresh.schema.transformed(earlier))
    return fresh.renumbered(matching(labels, new_labels, earlier.row_weights, fresh.n_clusters))
