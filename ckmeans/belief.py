"""Uncertain cells: Jousselme's distance, and ways to build columns of mass functions.

A cell is a value, a set for "one of these", a dict of masses, or None for "unknown". The keys of a
dict are values, frozensets, or None for the whole frame. See docs/uncertain.md.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._checks import Floats, amounts, real
from ._config import thread_count
from .algorithms.lloyd.metric import plain_geometry
from .columns.factors import distinct_rows
from .columns.masses import BeliefColumn, MassFunction, as_beliefs, focal_set, spans
from .columns.raw import RawTable, as_column, factor
from .columns.schema import united
from .columns.settings import belief_schema
from .columns.uncertain_text import parse, parse_column
from .kernels.distance import Distances
from .kernels.seeding import rows_as_modes
from .kernels.sweep import all_distances

__all__ = [
    "BeliefColumn",
    "MassFunction",
    "discount",
    "discount_column",
    "dissimilarity",
    "from_masses",
    "from_probabilities",
    "jousselme",
    "parse",
    "parse_column",
]

MAX_PAIRS = 2**29  # 4 GiB of distances
# Rows of Y measured at a time: enough to keep the kernel busy, in a bounded scratch array.
BLOCK_ROWS, BLOCK_CELLS = 256, 2**22


def jousselme(m1: Any, m2: Any, *, frame: Iterable[Any] | None = None) -> float:
    """Jousselme's distance between two cells, from 0 to 1.

    `frame` is what None stands for: by default, the values that the two cells name.
    """
    frames = None if frame is None else [frame]
    return float(dissimilarity({0: [m1]}, {0: [m2]}, frames=frames)[0, 0])


def dissimilarity(X: Any, Y: Any = None, *, frames: Any = None) -> Floats:
    """The sum over columns of Jousselme's distance, from each row of X to each row of Y (or X).

    This is the published definition, in which ignorance is compared like any other belief.
    """
    sides = [RawTable(X)] if Y is None else [RawTable(X), RawTable(Y, "Y")]
    (n, d), (m, other_d) = sides[0].shape, sides[-1].shape
    if d != other_d or not n * m * d:
        raise ValueError(
            f"X and Y need rows, and the same columns, not {(n, d)} and {(m, other_d)}."
        )
    if sides[0].names and sides[-1].names and sides[0].names != sides[-1].names:
        raise ValueError(f"X has the columns {sides[0].names}, but Y has {sides[-1].names}.")
    if n * m > MAX_PAIRS:
        raise ValueError(
            f"A {n:,} x {m:,} matrix is past the limit of {MAX_PAIRS:,} distances. Pass X in "
            "blocks of rows, with the same frames."
        )
    n_threads = thread_count()
    schema = belief_schema(sides[0], frames, skip_ignorance=False)
    blocks = [schema.read(side, n_threads, learning=True) for side in sides]
    schema = schema.extended(united([block.vocabulary for block in blocks]), learning=True)
    tables = [schema.encode(block, n_threads) for block in blocks]
    geometry = plain_geometry(schema.layout)
    result = np.empty((n, m))
    step = int(np.clip(BLOCK_CELLS // max(n, schema.layout.n_masses), 1, BLOCK_ROWS))
    for first in range(0, m, step):
        rows = np.arange(first, min(first + step, m))
        modes = rows_as_modes(tables[-1].rows, rows, None)
        distances = Distances(tables[0].rows, geometry, *modes, np.ones((len(rows), d)))
        result[:, first : first + step] = all_distances(distances, n_threads)
    if Y is None:
        # The two halves round differently, and SciPy's routines insist on symmetry.
        for i in range(n):
            result[i, :i] = result[:i, i]
    return result


def from_masses(masses: ArrayLike, focal_sets: Sequence[Any]) -> BeliefColumn:
    """A column from an n x m array of masses on m focal sets: values, sets, or None."""
    array = np.asarray(masses)
    try:
        focal = [
            focal_set(key.item() if isinstance(key, np.generic) else key) for key in focal_sets
        ]
    except (TypeError, ValueError) as error:
        raise ValueError(f"focal_sets must hold values, sets or None, but one {error}") from None
    if array.dtype.kind not in "biuf" or array.shape[1:] != (len(focal),) or not array.size:
        raise ValueError(
            f"masses must be an array of numbers with {len(focal)} columns, one per focal set, not "
            f"{array.dtype} of shape {array.shape}."
        )
    if len(set(focal)) < len(focal):
        raise ValueError("focal_sets names a set twice. Add the two columns of masses.")
    codes, rows = distinct_rows(array)
    cells = array[rows]
    cell, index = np.nonzero(cells)
    start = np.searchsorted(cell, np.arange(len(cells) + 1))
    return BeliefColumn(codes, focal, start, index, cells[cell, index].astype(float)).checked(None)


def from_probabilities(probabilities: ArrayLike, classes: Sequence[Any]) -> BeliefColumn:
    """A column from a classifier's `predict_proba` and `classes_`."""
    return from_masses(probabilities, classes)


def discount(cell: Any, reliability: float) -> dict[Any, float]:
    """Shafer's discounting: keep this share of each mass, and give the rest to "unknown"."""
    real("reliability", reliability)
    return dict(discount_column([cell], reliability)[0])


def discount_column(column: Any, reliability: ArrayLike) -> BeliefColumn:
    """`discount` each cell of a column, by one reliability or by one for each row."""
    name = getattr(column, "name", None)
    beliefs = as_beliefs(factor(as_column(column), name), name)
    kept = amounts("reliability", reliability, len(beliefs), "row")
    if not len(kept) or kept.max() > 1:
        raise ValueError("reliability must lie between 0 and 1, for a column that has rows.")
    codes, rows = distinct_rows(np.column_stack([beliefs.codes, kept]))
    start, at = spans(beliefs.start, beliefs.codes[rows].astype(np.intp) - 1)
    focal = list(dict.fromkeys([*beliefs.focal, None]))
    from scipy import sparse

    cells = np.arange(len(rows))
    owner = np.repeat(cells, np.diff(start))
    masses = np.concatenate([beliefs.mass[at] * kept[rows][owner], 1 - kept[rows]])
    index = np.concatenate([beliefs.index[at], np.full(len(rows), focal.index(None))])
    # Building a sparse matrix adds the new ignorance to any that a cell had already.
    table = sparse.csr_array((masses, (np.concatenate([owner, cells]), index)))
    table.eliminate_zeros()
    return BeliefColumn(
        codes, focal, table.indptr.astype(np.intp), table.indices.astype(np.intp), table.data
    )
