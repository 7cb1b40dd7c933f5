"""Uncertain cells: Jousselme's distance, and ways to build columns of mass functions.

A cell is a value, a set for "one of these", a dict of masses, or None for "unknown". The keys of a
dict are values, frozensets, or None for the whole frame. See docs/uncertain.md.
"""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._checks import Floats, amounts, bad_cell, real
from ._config import thread_count
from .estimators.column_settings import belief_schema
from .kernels.distance import Distances, Geometry
from .kernels.seeding import rows_as_modes
from .kernels.sweep import all_distances
from .table.factors import Factor, distinct_rows
from .table.inputs import Input, as_column, factor
from .table.masses import BeliefColumn, MassFunction, as_beliefs, focal_set, spans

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
WHOLE_FRAME = "*"
_LONE_MASS = re.compile(r":\s++(1([.,]0*+)?|0?[.,]\d++|\d++\s*+%)\s*+$")
_MASS = re.compile(
    r"(.*):\s*+([-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?)\s*+(%?)\s*+", re.DOTALL
)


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
    sides = [Input(X)] if Y is None else [Input(X), Input(Y, "Y")]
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
    schema = schema.extended([block.vocabulary for block in blocks], learning=True)
    tables = [schema.encode(block, n_threads) for block in blocks]
    ones, none = np.ones(d), np.empty(0)
    geometry = Geometry(0, ones, 0 * ones, ones, none, none, none)
    result = np.empty((n, m))
    step = int(np.clip(2**22 // max(n, schema.layout.n_masses), 1, 256))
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


def parse(text: Any, separator: str) -> Any:
    """Read one cell. With the separator "ou":

    - `"F ou M"` is `frozenset({"F", "M"})`;
    - `"F: 0.5; M ou C: 0.3; *: 0.2"` is a dict of masses, where `*` is the whole frame;
    - `"*"` or blank text is None, and any other text, or anything that is not text, is unchanged.
    """
    if not isinstance(separator, str) or not separator.strip() or separator.strip() in ":*":
        raise ValueError(
            f"separator must be a word or sign such as 'ou' or '|', not {separator!r}."
        )
    if not isinstance(text, str):
        return text
    separator = separator.strip()
    parts = [part for part in text.split(";") if part.strip()]
    matches = [_MASS.fullmatch(part) for part in parts]
    # "10:30" and "Grade: 5" are categories. A list of masses has several, or a fraction.
    if not any(matches) or (len(parts) == 1 and not _LONE_MASS.search(text)):
        return _parse_set(text, separator)
    masses: dict[Any, float] = {}
    for part, match in zip(parts, matches, strict=True):
        if match is None:
            raise ValueError(f"{part.strip()!r:.60} has no mass. Write each part as 'value: 0.5'.")
        if not match[1].strip():
            raise ValueError(f"{part.strip()!r:.60} has no value. Write each part as 'value: 0.5'.")
        key, mass = _parse_set(match[1], separator), float(match[2].replace(",", "."))
        if key in masses:
            raise ValueError(f"{match[1].strip()!r:.60} is given a mass twice. Add the two.")
        masses[key] = mass / 100 if match[3] else mass
    return masses


def _parse_set(text: str, separator: str) -> Any:
    # A word must stand alone, so that "ou" does not split "rouge".
    pattern = re.escape(separator)
    values = re.split(rf"(?<=\s){pattern}(?=\s)" if separator[0].isalnum() else pattern, text)
    values = [value.strip() for value in values]
    if len(values) == 1:
        return None if values[0] in ("", WHOLE_FRAME) else values[0]
    if not all(values):
        raise ValueError(f"{text.strip()!r:.60} has nothing on one side of {separator!r}.")
    return None if WHOLE_FRAME in values else frozenset(values)


def parse_column(column: Any, separator: str) -> BeliefColumn:
    """`parse` each cell of a list, array or series."""
    parse("", separator)
    name = getattr(column, "name", None)
    cells = factor(as_column(column), name)
    if isinstance(cells, BeliefColumn):
        return cells
    values = []
    for i, text in enumerate(cells.values):
        try:
            values.append(parse(text, separator))
        except ValueError as error:
            raise bad_cell(cells.first_row(i), name, f"cannot be read: {error}") from None
    return as_beliefs(Factor(cells.codes, values), name)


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
