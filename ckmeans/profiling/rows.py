"""Bring a table's rows to one place: all of one block, or a bounded sample of many."""

from collections.abc import Sequence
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


def choose_rows(source: InputSource, fitted: Fitted) -> Chosen:
    lengths = _lengths(source)
    if len(lengths) == 1:
        rows, labels = source.map(partial(_labelled, fitted, source.block_threads))[0]
        sizes = np.bincount(labels, minlength=fitted.n_clusters).astype(np.float64)
        return Chosen(rows, labels, np.ones(len(labels)), None, sizes)
    sizes = np.sum(source.map(partial(_sizes, fitted, source.block_threads)), axis=0, dtype=float)
    rates = sampling_rates(sizes, row_budget(source.columns.shape[1]))
    draw = partial(_drawn, fitted, source.block_threads, rates, _firsts(lengths))
    blocks, *parts = zip(*source.map(draw), strict=True)
    labels, weights, places = map(np.concatenate, parts)
    is_all = len(places) == sum(lengths.values())
    return Chosen(_stacked(blocks), labels, weights, None if is_all else places, sizes)


def same_rows(source: InputSource, chosen: Chosen) -> tuple[RawTable, Indices | None]:
    """Rows of another table, and the places of the chosen ones among them unless they are all."""
    lengths, n_rows = _lengths(source), int(chosen.sizes.sum())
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


def _lengths(source: InputSource) -> dict[int, int]:
    return dict(source.map(_length))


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


def _labelled(fitted: Fitted, n_threads: int, rows: RawTable, *_: Any) -> tuple[RawTable, Any]:
    return rows, fitted.predict(n_threads, model_columns(rows, fitted))


def _sizes(fitted: Fitted, n_threads: int, rows: RawTable, *_: Any) -> Indices:
    return np.bincount(_labelled(fitted, n_threads, rows)[1], minlength=fitted.n_clusters)


def _drawn(
    fitted: Fitted,
    n_threads: int,
    rates: Floats,
    firsts: dict[int, int],
    rows: RawTable,
    _: Any,
    part: int,
) -> tuple[Any, ...]:
    # Rows with no information have been warned of, so `predict` would say it twice.
    wider, table = fitted.encode(model_columns(rows, fitted), None, n_threads)
    labels = wider.nearest(table)[0]
    labels[table.blank(fitted.metric.multiplicity)] = fitted.stats.sizes.argmax()
    places, weights = drawn_rows(labels, None, rates, part)
    return _taken(rows, places), labels[places], weights, places + firsts[part]


def _at(places: Indices, firsts: dict[int, int], rows: RawTable, _: Any, part: int) -> Any:
    own = places - firsts[part]
    return _taken(rows, own[(own >= 0) & (own < rows.shape[0])])


def _taken(rows: RawTable, places: Indices) -> Any:
    return rows.frame.iloc[places] if rows.array is None else rows.array[places]
