"""Hold a model's sample for its portrait and for refits, and never let a row into a file."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..columns.encoded import EncodedTable, join_tables
from ..columns.schema import Schema
from ..models.batches import shared_out, stand_ins
from ..models.fitted import Fitted
from ..sources import InMemory, Source
from ..statistics.clusters import ClusterStats
from .portrait import LEVELS, Portrait, portray
from .sample import in_wider_schema, labels_of, row_budget, sample_of

MOST_PIECES = 64  # batches kept apart, since joining them each time would slow a stream of rows
FEWEST_A_CLUSTER = 8  # rows; a very wide table's sample may have too few to stand for them all
SPARE_ROOM = 4  # budgets of rows that may pile up; one draw leaves at most two


class _Earlier(NamedTuple):
    """Batches of which only the portrait is left, and the model that they made."""

    portrait: Portrait
    fitted: Fitted
    clusters_hold: bool  # no later batch has led to a new fit


class _Rows(NamedTuple):
    fitted: Fitted
    pieces: tuple[tuple[EncodedTable, Schema], ...]
    is_whole: bool
    at_last_fit: ClusterStats
    earlier: _Earlier | None = None

    def joined(self) -> EncodedTable:
        wider = self.fitted.schema
        return join_tables([in_wider_schema(*piece, wider) for piece in self.pieces])


class PortraitKeeper:
    """With neither a portrait nor rows, as from an old model file, it stays without."""

    def __init__(self, portrait: Portrait | None = None, rows: _Rows | None = None) -> None:
        self._portrait, self._rows = portrait, rows

    @classmethod
    def of_fit(
        cls, source: Source, fitted: Fitted, labels: NDArray[np.int32] | None
    ) -> "PortraitKeeper":
        if fitted.schema.sparse:
            return cls()  # top terms need only the clusters' statistics
        table, is_whole = sample_of(source, fitted, labels)
        return cls(rows=_Rows(fitted, ((table, fitted.schema),), is_whole, fitted.stats))

    def with_batch(
        self,
        batch: EncodedTable,
        labels: NDArray[np.int32],
        before: Fitted,
        after: Fitted,
        *,
        refitted: bool,
    ) -> "PortraitKeeper":
        """`before` is the model that met the batch, with room for its categories."""
        rows = self._rows
        if rows is None and self._portrait is not None:
            rows = _Rows(after, (), False, before.stats, _Earlier(self._portrait, before, True))
        if rows is None:
            return self
        share = min(len(batch) / after.stats.members.sum(), 1.0)
        source = InMemory(replace(batch, part=after.n_iter))  # another seed for each batch
        table, is_whole = sample_of(source, after, labels, share)
        earlier = rows.earlier
        if earlier and refitted:
            earlier = earlier._replace(clusters_hold=False)
        pieces = (*rows.pieces, (table, after.schema))
        at_last_fit = after.stats if refitted else rows.at_last_fit
        rows = _Rows(after, pieces, rows.is_whole and is_whole, at_last_fit, earlier)
        return PortraitKeeper(rows=_compacted(rows))

    @property
    def at_last_fit(self) -> ClusterStats | None:
        """The clusters before the batches that were only added to them, if that is known."""
        return None if self._rows is None else self._rows.at_last_fit

    def rows_before(
        self, batch: EncodedTable, fitted: Fitted, rng: np.random.Generator
    ) -> tuple[EncodedTable, NDArray[Any]]:
        """The rows so far, or a weighted sample, and their labels. Once saved, stand-ins."""
        if self._rows is None or self._rows.earlier is not None:
            return stand_ins(fitted, batch, rng)
        table = self._rows._replace(fitted=fitted).joined()
        if not self._rows.is_whole:
            if len(table) < FEWEST_A_CLUSTER * fitted.n_clusters:
                return stand_ins(fitted, batch, rng)
            table = table.without_blank_rows(fitted.metric.multiplicity)
            weights = shared_out(fitted.stats.sizes.sum(), table.row_weights)
            table = replace(table, weights=weights).take(np.flatnonzero(weights))
        return table, labels_of(table, fitted)

    def portrait(self) -> Portrait | None:
        rows = self._rows
        if self._portrait is None and rows is not None:
            self._portrait = _portrait_of(rows)
        return self._portrait

    def released(self) -> Portrait | None:
        """The portrait. The rows go, so that a model and its saved copy go on learning alike."""
        portrait, self._rows = self.portrait(), None
        return portrait

    def __reduce__(self) -> tuple[Any, ...]:
        return PortraitKeeper, (self.released(),)


def _compacted(rows: _Rows) -> _Rows:
    fitted, n_rows = rows.fitted, sum(len(table) for table, _ in rows.pieces)
    is_full = n_rows > SPARE_ROOM * row_budget(fitted.schema.layout.n_columns)
    if not is_full and len(rows.pieces) <= MOST_PIECES:
        return rows
    table = rows.joined()
    if is_full:
        # Another seed each time, or the same places would always survive.
        table = replace(table, part=fitted.n_iter)
        table, _ = sample_of(InMemory(table), fitted, labels_of(table, fitted))
    return rows._replace(pieces=((table, fitted.schema),), is_whole=rows.is_whole and not is_full)


def _portrait_of(rows: _Rows) -> Portrait:
    fitted = rows.fitted
    table = rows.joined().without_blank_rows(fitted.metric.multiplicity)
    labels = labels_of(table, fitted) if len(table) else np.empty(0, np.int32)
    if rows.earlier is not None:
        made_up, their_labels = _stand_ins(rows.earlier, table)
        made_up = in_wider_schema(made_up, rows.earlier.fitted.schema, fitted.schema)
        if not rows.earlier.clusters_hold:
            their_labels = labels_of(made_up, fitted)
        table, labels = join_tables([made_up, table]), np.append(their_labels, labels)
    return portray(fitted, table, labels, is_whole=rows.is_whole)


def _stand_ins(earlier: _Earlier, like: EncodedTable) -> tuple[EncodedTable, NDArray[np.int32]]:
    """Rows with the earlier clusters' frequencies and quantiles, and their labels."""
    like = replace(like, layout=earlier.fitted.schema.layout)
    table, labels = stand_ins(earlier.fitted, like, np.random.default_rng(0))
    numbers, portrait = table.numbers.copy(), earlier.portrait
    for cluster in np.unique(labels).tolist():
        own = np.flatnonzero(labels == cluster)
        levels = np.linspace(0, 1, len(own))
        for j, quantiles in zip(portrait.columns, portrait.quantiles[cluster], strict=True):
            rising = own[np.argsort(numbers[own, j], kind="stable")]
            numbers[rising, j] = np.interp(levels, LEVELS, quantiles)
    return replace(table, numbers=numbers), labels.astype(np.int32)
