"""Start from dense rows, far from those taken (Cao, Liang and Bai 2009)."""

import numpy as np

from .._checks import Indices
from ..algorithms.lloyd.metric import Metric
from ..algorithms.lloyd.model import smallest_distances
from ..algorithms.loop import TIE
from ..columns.encoded import EncodedTable
from ..kernels.cao import DenseAndFar
from ..statistics.counting import count


def cao(table: EncodedTable, metric: Metric, k: int, _: np.random.Generator) -> Indices:
    sums = None
    if table.codes is not None:
        sums = count(table, None, metric.typical.centres, metric.unit).sums[0]
    scores = DenseAndFar(table.rows, sums, TIE, table.n_threads)
    rows = [scores.densest()]
    while len(rows) < k:
        model = metric.from_rows(table, rows[-1:])
        rows.append(scores.next_row(smallest_distances(table, model, metric.between_rows)))
    return np.array(rows)
