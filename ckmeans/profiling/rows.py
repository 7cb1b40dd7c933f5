"""Bring a table's rows to one place: all of one block, or a bounded sample of many."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats, Indices
from ..columns.raw import RawTable
from ..explain.sample import drawn_rows, row_budget, sampling_rates
from ..models.fitted import Fitted
from ..sources import InputSource


class Chosen(NamedTuple):
    rows: RawTable
    labels: NDArray[np.int32]
    weights: Floats  # how many rows each stands for
    places: Indices | None  # in the table, unless they are all its rows
    sizes: Floats  # of the clusters in the whole table
    others: RawTable | None = None  # rows of a second table
    other_places: Indices | None = None  # of the chosen rows among `others`, unless they are all


def choose_rows(source: InputSource, fitted: Fitted, also: InputSource | None = None) -> Chosen:
    together = None if also is None else source.map_beside(also)
    if together or also is None:
        return _chosen(together or source.map, source, fitted)
    for table in source, also:
        table.require_fixed_order("also")
    chosen = _chosen(source.map, source, fitted)
    others, other_places = _same_rows(also, chosen)
    return chosen._replace(others=others, other_places=other_places)


def _chosen(over_blocks: Callable[[Any], list[Any]], source: InputSource, fitted: Fitted) -> Chosen:
    lengths, n_threads = dict(over_blocks(_length)), source.block_threads
    if len(lengths) == 1:
        rows, labels, others = over_blocks(partial(_labelled, fitted, n_threads))[0]
        sizes = np.bincount(labels, minlength=fitted.n_clusters).astype(np.float64)
        return Chosen(rows, labels, np.ones(len(labels)), None, sizes, others)
    sizes = np.sum(over_blocks(partial(_sizes, fitted, n_threads)), axis=0, dtype=float)
    rates = sampling_rates(sizes, row_budget(source.columns.shape[1]))
    draw = partial(_drawn, fitted, n_threads, rates, _firsts(lengths))
    blocks, other_blocks, *parts = zip(*over_blocks(draw), strict=True)
    labels, weights, places = map(np.concatenate, parts)
    is_all = len(places) == sum(lengths.values())
    others = None if other_blocks[0] is None else _stacked(other_blocks)
    return Chosen(_stacked(blocks), labels, weights, None if is_all else places, sizes, others)


def _same_rows(source: InputSource, chosen: Chosen) -> tuple[RawTable, Indices | None]:
    """Rows of another table, and the places of the chosen ones among them unless they are all."""
    lengths, n_rows = dict(source.map(_length)), int(chosen.sizes.sum())
    if sum(lengths.values()) != n_rows:
        raise ValueError(
            f"also has {sum(lengths.values()):,} rows, but X has {n_rows:,}. Give it one for each "
            "row of X, in the same order."
        )
    if len(lengths) == 1:
        return source.map(_itself)[0], chosen.places
    places = np.arange(n_rows) if chosen.places is None else chosen.places
    return _stacked(source.map(partial(_at, places, _firsts(lengths)))), None


def model_columns(rows: RawTable, fitted: Fitted) -> RawTable:
    """The rows without the columns that the model does not have."""
    names = fitted.schema.names
    if rows.names is None or isinstance(names, range) or rows.names == names:
        return rows
    if fitted.schema.file_reading is not None:
        return rows  # it finds its own
    places = {name: j for j, name in enumerate(rows.names)}
    return RawTable({name: rows.column(places[name]) for name in names})


def _firsts(lengths: dict[int, int]) -> dict[int, int]:
    return dict(zip(lengths, np.cumsum([0, *lengths.values()]).tolist(), strict=False))


def _stacked(blocks: Sequence[Any]) -> RawTable:
    if isinstance(blocks[0], np.ndarray):
        return RawTable(np.concatenate(blocks))
    import pandas

    return RawTable(pandas.concat([block for block in blocks if len(block)] or blocks[:1]))


# These run where the blocks are.


def _length(rows: RawTable, _: Any, part: int) -> tuple[int, int]:
    return part, int(rows.shape[0])


def _itself(rows: RawTable, *_: Any) -> RawTable:
    return rows


def _labelled(
    fitted: Fitted, n_threads: int, rows: RawTable, others: RawTable | None = None, *_: Any
) -> tuple[RawTable, Any, RawTable | None]:
    return rows, fitted.predict(n_threads, model_columns(rows, fitted)), others


def _sizes(fitted: Fitted, n_threads: int, rows: RawTable, *_: Any) -> Indices:
    return np.bincount(_labelled(fitted, n_threads, rows)[1], minlength=fitted.n_clusters)


def _drawn(
    fitted: Fitted,
    n_threads: int,
    rates: Floats,
    firsts: dict[int, int],
    rows: RawTable,
    others: RawTable | None,
    part: int,
) -> tuple[Any, ...]:
    # Rows with no information have been warned of, so `predict` would say it twice.
    wider, table = fitted.encode(model_columns(rows, fitted), None, n_threads)
    labels = wider.nearest(table)[0]
    labels[table.blank(fitted.metric.multiplicity)] = fitted.stats.sizes.argmax()
    places, weights = drawn_rows(labels, None, rates, part)
    beside = None if others is None else _taken(others, places)
    return _taken(rows, places), beside, labels[places], weights, places + firsts[part]


def _at(places: Indices, firsts: dict[int, int], rows: RawTable, _: Any, part: int) -> Any:
    own = places - firsts[part]
    return _taken(rows, own[(own >= 0) & (own < rows.shape[0])])


def _taken(rows: RawTable, places: Indices) -> Any:
    return rows.frame.iloc[places] if rows.array is None else rows.array[places]
