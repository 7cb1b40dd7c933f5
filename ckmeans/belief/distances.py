"""Jousselme's distance between cells, and its sum between rows."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from .._checks import Floats
from .._config import thread_count
from ..algorithms.lloyd.metric import plain_geometry
from ..columns.masses import as_beliefs
from ..columns.raw import RawTable
from ..columns.schema import united
from ..columns.series import as_column, factor
from ..columns.settings import belief_schema
from ..kernels.distance import Distances
from ..kernels.seeding import rows_as_modes
from ..kernels.sweep import all_distances
from .frames import frame_needed, hides_frame, listed_values, named_values

MAX_PAIRS = 2**29  # 4 GiB of distances
# Rows of Y measured at a time: enough to keep the kernel busy, in a bounded scratch array.
BLOCK_ROWS, BLOCK_CELLS = 256, 2**22


def jousselme(m1: Any, m2: Any, *, frame: Iterable[Any] | None = None) -> float:
    """Jousselme's distance between two cells, from 0 to 1.

    `frame` is what None stands for: by default, the values that the two cells name. It is required
    where that would make None the same as one of their sets, as for "F" against None.

    Examples
    --------
    >>> from ckmeans import belief
    >>> round(belief.jousselme("F", None, frame=["F", "M", "C"]), 4)
    0.8165
    """
    values = [] if frame is None else listed_values(frame)
    pair = as_beliefs(factor(as_column([m1, m2]), None), None, values)
    if not values:
        values = list(named := named_values(pair.focal))
        # Equal masses on None cancel, whatever it stands for.
        if pair[0].get(None) != pair[1].get(None) and named in pair.focal:
            raise frame_needed(None)
    # Two cells that name no value are both unknown.
    return float(dissimilarity(pair, frames=[values])[0, 1]) if values else 0.0


def dissimilarity(X: Any, Y: Any = None, *, frames: Any = None) -> Floats:
    """The distance from each row of X to each row of Y: Jousselme's, summed over the columns.

    This is the published definition, in which ignorance is compared like any other belief.

    Parameters
    ----------
    X : table of uncertain cells
    Y : table with the same columns, optional
        By default it is X.
    frames : dict or list, optional
        As in `BeliefKModes`. A column that has "unknown" beside a single value needs it.

    Returns
    -------
    array of shape (rows of X, rows of Y)

    Examples
    --------
    >>> from ckmeans import belief
    >>> belief.dissimilarity([["M"], [{"M", "C"}], ["F"]])[0].round(2)
    array([0.  , 0.71, 1.  ])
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
    vocabulary = united([block.vocabulary for block in blocks])
    for column in schema.coded:
        focal = vocabulary[column.position].values
        if not column.closed and any(focal) and hides_frame(focal):
            raise frame_needed(column.name, f"frames={{{column.name!r}: [...]}}")
    schema = schema.extended(vocabulary, learning=True)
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
