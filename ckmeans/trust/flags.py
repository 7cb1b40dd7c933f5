"""Flag the rows that do not belong to their cluster, and name the column that is to blame."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats
from ..columns.encoded import EncodedTable
from ..columns.raw import RawTable
from ..columns.series import as_column
from ..models.fitted import Fitted
from ..selection.pipelines import prepared
from .odd_categories import CategoryJudge
from .odd_numbers import NumberJudge

JUDGED_CELLS = 2**18  # at a time, so that the scratch arrays stay small beside the table
ORDINARY = -1  # in place of a column to blame


def outliers(model: Any, X: Any, *, blame: bool = False) -> Any:
    """Flag each row that lies far from its own cluster, or has categories that are very unlikely.

    Cells are judged as they were given, before far ones are pulled in, and on the model's log scale
    where it has one. A gap is never odd. A row's flag depends on the model and that row alone.

    Parameters
    ----------
    model : a fitted estimator, or a Pipeline that ends in one
    X : any table that the model takes
        The rows of the fit, or new ones.
    blame : bool
        Whether to name the columns too.

    Returns
    -------
    flags : boolean array of shape (n_rows,)
        It is lazy if X is, and for a Dask frame a series with its index.
    columns : object array of shape (n_rows,)
        Only with `blame`: the name of each flagged row's oddest column, or its number if the
        columns have no names, and None for the other rows.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from ckmeans import AdaptiveKMeans, outliers
    >>> X = load_iris().data
    >>> X[7, 2] = -999
    >>> flags, columns = outliers(AdaptiveKMeans(3, random_state=0).fit(X), X, blame=True)
    >>> bool(flags[7]), columns[7]
    (True, 2)
    """
    model, X = prepared(model, X)
    rows, judge = model.open_rows(X), Judge(model.state_)
    culprits = rows.per_row(partial(judge.culprits, rows.block_threads), (), np.int32)
    flags = culprits != ORDINARY
    if not blame:
        return flags
    names = as_column([*model.state_.schema.kernel_names, None])
    return flags, rows.look_up(names, culprits)


class Judge:
    """What one model holds to be ordinary."""

    def __init__(self, fitted: Fitted) -> None:
        self.fitted = fitted
        self.numbers = NumberJudge(fitted)
        self.categories = CategoryJudge(fitted)

    def culprits(self, n_threads: int, rows: RawTable, *_: Any) -> NDArray[np.int32]:
        """Each row's column to blame, in the kernels' order. It is a job on a block."""
        fitted, table = self.fitted.encode_as_given(rows, None, n_threads, learning=False)
        table.refuse_infinity()
        culprits = np.empty(len(table), np.int32)
        step = 1 + JUDGED_CELLS // table.layout.n_columns
        for first in range(0, len(table), step):
            span = slice(first, first + step)
            excess = self._excess(fitted, table.take(span).dense())
            culprits[span] = np.where(excess.max(axis=1) > 1, excess.argmax(axis=1), ORDINARY)
        return culprits

    def _excess(self, fitted: Fitted, as_given: EncodedTable) -> Floats:
        labels = self._labels(fitted, fitted.schema.transformed(as_given))
        parts = []
        if as_given.layout.n_numeric:
            with np.errstate(over="ignore"):
                parts.append(self.numbers.excess(as_given, labels))
        if as_given.codes is not None:
            parts.append(self.categories.excess(fitted.schema, as_given, labels))
        return np.hstack(parts)

    def _labels(self, fitted: Fitted, table: EncodedTable) -> NDArray[np.int32]:
        """Each row's cluster. In place of a cluster of strays, the nearest proper one."""
        labels, _ = fitted.nearest(table)
        strays = self.numbers.strays
        if len(rows := np.flatnonzero(strays[labels])):
            distances, _ = fitted.distances(table.take(rows))
            labels[rows] = np.flatnonzero(~strays)[distances[:, ~strays].argmin(axis=1)]
        return labels
