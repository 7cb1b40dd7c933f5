"""Find the columns that a profile covers, and measure each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._checks import Indices
from .._config import thread_count
from ..columns.cells import in_order
from ..columns.masses import BeliefColumn
from ..columns.raw import RawTable
from ..columns.roles import Role, stored_role
from ..columns.series import as_column, factor
from ..estimators.base import Clusterer
from ..explain.bins import counted
from ..explain.categories import plain_values, value_counts
from ..models.fitted import Fitted
from ..selection.pipelines import last_step, prepared
from ..sources import InputSource, open_input
from ..statistics.counting import count_labelled
from .figures import of_category, of_number
from .rows import Chosen, choose_rows, model_columns
from .table import ColumnProfile, Profile


def profile(model: Any, X: Any, also: Any = None) -> Profile:
    """Measure every column in every cluster, in the user's units.

    Parameters
    ----------
    model : fitted estimator, or a Pipeline that ends in one
    X : table
        Its rows go to their clusters as in `predict`. Of a Dask collection or a large memory map,
        the sizes are counted and the rest is estimated from a sample.
    also : names of columns of X, or a frame, named series or dict of columns, optional
        Columns that were not clustered, such as an outcome. They match X's rows by position.
        After a Dask merge or shuffle, take them from the same frame as X.

    Returns
    -------
    Profile
        Print it, or use `columns`, `differences()`, `to_dict()` or `to_frame()`.

    Examples
    --------
    >>> import ckmeans
    >>> X = {"spend": [1.0, 2.0, 3.0, 50.0, 60.0]}
    >>> model = ckmeans.AdaptiveKMeans(2, random_state=0).fit(X)
    >>> found = ckmeans.profile(model, X, also={"left": [1, 1, 1, 0, 1]})
    >>> [figures.mean for figures in found["left"].clusters]
    [1.0, 0.5]
    """
    n_threads = thread_count(last_step(model).n_jobs)
    names, table = _names_or_table(also)
    clusterer, reaching = prepared(model, _as_at_fit(model, X) if names else X)
    fitted = clusterer.state_
    source = _opened(clusterer, reaching)
    if names:
        _check_names(names, open_input(X, None, n_threads).columns)
    second = X if names and reaching is not X else table
    beside = None if second is None else open_input(second, None, n_threads)
    chosen = choose_rows(source, fitted, beside)
    columns = list(_clustered(fitted, chosen, n_threads))
    if (others := chosen.others) is not None:
        columns += _others(others, names or others.labels, chosen.other_places, chosen)
    elif names:
        done = {column.name for column in columns}
        columns += _others(chosen.rows, [name for name in names if name not in done], None, chosen)
    return Profile(chosen.sizes.tolist(), columns, exact=chosen.places is None)


def _names_or_table(also: Any) -> tuple[list[Any], Any]:
    if also is None:
        return [], None
    if getattr(also, "ndim", 1) == 1 and hasattr(also, "to_frame") and not hasattr(also, "get_loc"):
        return [], also.to_frame()  # a series, but no index
    if isinstance(also, Mapping) or hasattr(also, "columns"):
        return [], also if len(getattr(also, "columns", also)) else None
    return list(dict.fromkeys([also] if isinstance(also, str | int) else also)), None


def _as_at_fit(model: Any, X: Any) -> Any:
    """A pipeline's first step would refuse the columns that it has not seen."""
    if isinstance(model, Clusterer) or not hasattr(X, "columns"):
        return X
    names = list(getattr(model, "feature_names_in_", X.columns))
    return X[names] if set(names) < set(X.columns) else X


def _opened(model: Clusterer, X: Any) -> InputSource:
    """X may have more columns than the model, if both have names."""
    source = open_input(X, None, thread_count(model.n_jobs))
    names, given = model.state_.schema.names, source.columns.names
    if given is not None and not isinstance(names, range) and set(names) <= set(given):
        return source
    return model.open_rows(X)


def _check_names(names: list[Any], columns: RawTable) -> None:
    if absent := [name for name in names if name not in columns.labels]:
        raise ValueError(
            f"also names {absent!r:.200}, which X lacks. Its columns are {columns.labels!r:.300}. "
            "To give the cells themselves, pass a dict of columns."
        )


def _clustered(fitted: Fitted, chosen: Chosen, n_threads: int) -> Iterator[ColumnProfile]:
    rows = model_columns(chosen.rows, fitted)
    fitted, table = fitted.encode_as_given(rows, None, n_threads, learning=False)
    table = table.dense()
    schema, metric, d = fitted.schema, fitted.metric, fitted.metric.n_numeric
    if schema.coded:
        weighed = schema.transformed(replace(table, weights=chosen.weights))
        stats = count_labelled(weighed, chosen.labels, fitted.stats.reference, metric.unit)
    for j in np.argsort(schema.order).tolist():
        name = schema.kernel_names[j]
        if not metric.multiplicity[j]:
            continue  # it is constant, or has a weight of 0
        if j < d:
            yield of_number(name, table.numbers[:, j], chosen, clustered=True)
        else:
            column = schema.coded[j - d]
            counts = value_counts(column, stats.histogram[:, schema.histogram_slots[column]])
            yield of_category(name, plain_values(column), counts, chosen, clustered=True)


def _others(
    rows: RawTable, names: Sequence[Any], places: Indices | None, chosen: Chosen
) -> Iterator[ColumnProfile]:
    storage, taken = rows.storage(), slice(None) if places is None else places
    for name in names:
        j = rows.labels.index(name)
        if stored_role(rows, j, storage[j]) is Role.NUMBER:
            cells = rows.numbers([j], parse_text=True)[taken, 0]
            yield of_number(name, cells, chosen, clustered=False)
            continue
        coded = factor(as_column(rows.column(j)), name)
        if isinstance(coded, BeliefColumn):
            raise ValueError(f"Column {name!r} of also is uncertain. Give one value for each row.")
        values = in_order({value for value in coded.values if value is not None})
        slots = {value: i for i, value in enumerate(values, 1)} | {None: 0}
        bins = np.array([0, *(slots[value] for value in coded.values)])[coded.codes[taken]]
        counts = counted(bins, chosen.labels, chosen.weights, (len(chosen.sizes), len(slots)))
        yield of_category(name, values, counts[:, 1:], chosen, clustered=False)
