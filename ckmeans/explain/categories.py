"""Counts of plain values. In an uncertain column, a set's mass is shared equally among them."""

from typing import Any

import numpy as np
from scipy import sparse

from .._checks import Floats, Indices
from ..columns.cells import in_order
from ..columns.coded import UNCERTAIN, CodedColumn
from ..columns.encoded import EncodedTable
from ..columns.schema import Schema

PROBABLE = 0.5 + 1e-9  # more than half, whatever the rounding: "a or b" is probably neither


def plain_values(column: CodedColumn) -> list[Any]:
    if column.kind == UNCERTAIN:
        return in_order(frozenset().union(*column.values))
    return list(column.values)


def value_counts(column: CodedColumn, histogram: Floats) -> Floats:
    """Clusters x plain values, from the column's slots of the clusters' histograms."""
    if column.kind == UNCERTAIN:
        return np.asarray(histogram @ _sharing(column))
    return histogram[:, 1:]


def value_codes(table: EncodedTable, schema: Schema, i: int) -> Indices:
    """Each row's value in coded column i, from 1. It is 0 if none is more likely than not."""
    assert table.codes is not None
    column, codes = schema.coded[i], table.codes[i].astype(np.intp)
    if column.kind != UNCERTAIN:
        return codes
    cells = table.cells[i - schema.layout.n_modes]
    masses = sparse.csr_array(
        (cells.mass, cells.slot - schema.uncertain[column].start, cells.start),
        shape=(len(cells.commitment), column.n_slots),
    )
    chances = (masses @ _sharing(column)).tocoo()
    likely = chances.data * cells.commitment[chances.row] > PROBABLE
    code_of_cell = np.zeros(len(cells.commitment), np.intp)
    code_of_cell[chances.row[likely]] = chances.col[likely] + 1
    return code_of_cell[codes]


def _sharing(column: CodedColumn) -> Any:
    """Slots x plain values. The first slot, which is ignorance, gives nothing to any."""
    place = {value: i for i, value in enumerate(plain_values(column))}
    members = [sorted(place[value] for value in subset) for subset in ((), *column.values)]
    shares = [1 / len(own) for own in members for _ in own]
    starts = np.cumsum([0, *map(len, members)])
    indices = np.array([i for own in members for i in own], np.intp)
    return sparse.csr_array((shares, indices, starts), shape=(len(members), len(place)))
