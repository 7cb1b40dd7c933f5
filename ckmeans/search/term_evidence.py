"""The evidence for clusters of sparse rows: how well they tell which columns a row fills.

A row is a bag of terms, drawn with its cluster's frequencies. Those have a Dirichlet prior around
the whole table's, and are integrated out. The labels themselves are paid for, so that chance
gains nothing.
"""

import numpy as np
from scipy.special import gammaln, xlogy

from .._checks import Floats
from ..kernels.sparse import SparseMatrix
from .partitions import AnyLabels

# The prior counts for so many entries for each term. The one that fits best is taken.
PRIOR_STRENGTHS = 2.0 ** np.arange(-4, 7)
# On real text the evidence creeps up for ever. So more clusters must raise it faster than this
# power of their number, which distinct topics easily do: each brings a gain of its own.
LEAST_GROWTH = 0.3


class TermEvidence:
    def __init__(self, matrix: SparseMatrix, counted: Floats) -> None:
        means = np.bincount(matrix.columns, matrix.values, matrix.n_columns) / matrix.n_rows
        # Nearly every entry of a rare term lies beyond its mean, and half of a measurement's do.
        at = means.take(matrix.columns)
        is_term = np.where(at < 0, matrix.values < at, matrix.values > at)
        if not counted.all():
            is_term &= (counted > 0).take(matrix.columns)
        columns = matrix.columns[is_term]
        totals = np.bincount(columns, minlength=matrix.n_columns)
        self.terms = ((totals > 0).cumsum() - 1).take(columns)
        self.totals = totals[totals > 0]
        self.lengths = np.diff(np.append(0, is_term.cumsum())[matrix.starts])

    def gain(self, labels: AnyLabels) -> float:
        """Nats a row, beyond a single cluster."""
        n_terms, n_rows, sizes = len(self.totals), len(labels), np.bincount(labels)
        if not n_terms:
            return 0.0
        cells = (labels.astype(np.intp) * n_terms).repeat(self.lengths)
        cells += self.terms
        counts = np.bincount(cells, minlength=len(sizes) * n_terms)
        counts = counts.reshape(len(sizes), n_terms)
        # Few distinct pairs of a cluster's count and the table's occur, so each is worked out once.
        keys = (counts * (n_rows + 1) + self.totals)[counts > 0]
        pairs, repeats = np.unique(keys, return_counts=True)
        count, total = np.divmod(pairs, n_rows + 1)
        share, strengths = total / len(self.terms), n_terms * PRIOR_STRENGTHS[:, None]
        prior = strengths * share
        fit = (gammaln(count + prior) - gammaln(prior) - count * np.log(share)) * repeats
        price = gammaln(counts.sum(axis=1) + strengths) - gammaln(strengths)
        best = (fit.sum(axis=1) - price.sum(axis=1)).max()
        return float(best + xlogy(sizes, sizes / n_rows).sum()) / n_rows


def term_score(matrix: SparseMatrix, counted: Floats, labels: AnyLabels) -> float:
    """The gain, discounted so that it compares across numbers of clusters."""
    k = len(np.unique(labels))
    gain = TermEvidence(matrix, counted).gain(labels) if k > 1 else 0.0
    return gain / (k - 1) ** LEAST_GROWTH if gain > 0 else gain
