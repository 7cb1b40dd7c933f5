"""Read and check the centres that `init` gives, or that it returns if it is a function."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..columns.raw import RawTable
from ..columns.schema import ParsedRows, Schema, Vocabulary
from ..columns.series import Storage
from ..columns.sparse import as_dense
from ..explain.categories import plain_values
from ..sources import InputSource


def called(
    init: Any, X: Any, rows: InputSource, k: int, rng: np.random.Generator, n_calls: int
) -> list[Any]:
    """As in scikit-learn, `init` gets numbers as an array or a CSR matrix. Other tables stay."""
    head = rows.head()
    if head.is_sparse_matrix:
        X = X.tocsr()
    elif head is rows.columns and set(head.storage()) == {Storage.NUMBER}:
        X = head.numbers(range(head.shape[1]))
    random_state = np.random.RandomState(rng.integers(2**32))
    return [init(X, k, random_state=random_state) for _ in range(n_calls)]


def read_centres(centres: Any, schema: Schema, k: int) -> ParsedRows:
    rows = RawTable(centres, "init")
    if rows.shape != (k, len(schema.names)):
        raise ValueError(
            f"init has shape {rows.shape}, but n_clusters and X need {(k, len(schema.names))}."
        )
    named = isinstance(schema.names, list) and set(rows.names or ()) == set(schema.names)
    if named and rows.names != schema.names:
        raise ValueError(f"init must have X's columns in X's order: {schema.names!r:.300}.")
    try:
        # Centres are seldom mostly zeros, whatever the rows are.
        dense = replace(schema, sparse=False) if schema.sparse else schema
        parsed = dense.read(rows, 1, learning=True)
    except ValueError as error:
        raise ValueError(f"In init: {error}") from None
    if np.isinf(as_dense(parsed.numbers)).any():
        raise ValueError("init has an infinite value (Inf). Give finite centres.")
    return parsed


def check_init_values(schema: Schema, vocabulary: Vocabulary) -> None:
    """A start that matches no row would put them all in one cluster."""
    unknown = []
    for column in schema.coded:
        seen, known = vocabulary[column.position], set(plain_values(column))
        cells = [cell for cell in seen.values if cell is not None]
        given = [value for cell in cells for value in cell] if seen.uncertain else cells
        if not known.isdisjoint(map(column.usual, given)):
            return
        unknown += [(column.name, value) for value in given]
    if unknown:
        name, value = unknown[0]
        raise ValueError(
            f"None of init's categories occur in X: column {name!r} has no {value!r:.100}. "
            "Give init in X's own values, spelling and types."
        )
