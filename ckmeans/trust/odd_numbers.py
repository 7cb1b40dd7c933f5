"""How far a row's numbers lie from its cluster, as multiples of what is allowed."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import fdtri, stdtrit

from .._checks import Floats, Indices
from ..columns.encoded import EncodedTable
from ..models.fitted import Fitted
from ..models.fitted_mixture import FittedMixture
from ..models.spreads import row_weight, spreads
from .correlations import correlations, residuals

# The limits are those that Student's t would pass in this share of rows: by one cell, and by all.
TAILS, BY_CELL, BY_ROW = 5, 0.002, 0.001
T_VARIANCE = TAILS / (TAILS - 2)
MOST_DEVIATIONS = 12.0  # a cell so far out is odd among any number of columns
LOG_DEVIATIONS = 5.0  # the limit on a log scale, which leaves no long tail
BORROWED_ROWS, BORROWED_SHARE = 3, 0.1  # of the clusters' pooled variance, for a tight or small one
DOUBT_ROWS = 15  # a variance from so many rows may be half the true one, and is doubled
LEAST_VARIANCE = 1e-12  # of the table's: what a cluster of equal cells is taken to have
MOST_OVER_ROBUST = 2.5  # times a mixture's own variance, which odd rows do not inflate
# A typo that the fit did not pull in inflates its cluster's variance, and so hides. It is still
# this many of the cluster's standard deviations out, and this many of those from the quartiles.
MASKED, WILD = 3.0, 25.0
# A cluster of strays has no say in what is ordinary. It has a row or two, or a few that are a
# small share of the table; and it is far smaller than the average cluster.
STRAY_ROWS, MOST_STRAY_ROWS, STRAY_SHARE, OF_AVERAGE = 2, 7, 0.02, 0.2


class NumberJudge:
    """Each cluster's means, variances and correlations, from what the model keeps."""

    def __init__(self, fitted: Fitted) -> None:
        metric, stats = fitted.metric, fitted.stats
        d = metric.n_numeric
        self.metric, self.transform = metric, fitted.schema.transform
        self.counted = (metric.multiplicity[:d] > 0) & (metric.std > 0)
        self.n_cells, self.means, self.variances = spreads(stats, metric)
        self.robust_std = metric.robust_std * metric.inverse_std
        self.strays = self._strays(stats.sizes / row_weight(stats))
        n_cells = self.n_cells[~self.strays]
        squares = (n_cells * self.variances[~self.strays]).sum(axis=0)
        self.pooled = squares / np.maximum(n_cells.sum(axis=0), 1)
        self.floor = metric.rounding_variance[:d] + LEAST_VARIANCE
        self.ceilings = np.full(self.means.shape, np.inf)
        self.joint: Indices = np.empty(0, np.intp)
        self.correlations: list[Floats] = []
        if isinstance(fitted, FittedMixture):
            self._learn_from_mixture(fitted)
        n_columns = max(int(self.counted.sum()), 1)
        limit = stdtrit(TAILS, 1 - BY_CELL / 2 / n_columns) / np.sqrt(T_VARIANCE)
        self.cell_limit = min(float(limit), MOST_DEVIATIONS)
        counts = np.arange(d + 1).clip(1)
        self.row_limits = counts * fdtri(counts, TAILS, 1 - BY_ROW) / T_VARIANCE

    def _strays(self, sizes: Floats) -> NDArray[np.bool_]:
        few = STRAY_SHARE * sizes.sum()
        strays = sizes <= np.clip(few, STRAY_ROWS, MOST_STRAY_ROWS)
        # More rows are strays too if they share one wild value, or scatter wildly.
        distances = np.abs(self.means - self.means[sizes.argmax()]) * self.metric.inverse_std
        is_far = (distances > WILD * self.robust_std) & (self.robust_std > 0) & self.counted
        stds = np.sqrt(self.variances)
        is_formless = (self.variances < LEAST_VARIANCE) | (stds > WILD * self.robust_std)
        strays |= (sizes <= few) & (is_far & is_formless).any(axis=1)
        return np.asarray(strays & (sizes <= OF_AVERAGE * sizes.mean()))

    def _learn_from_mixture(self, fitted: FittedMixture) -> None:
        components, d = fitted.components, self.metric.n_numeric
        # Where most cells are equal, a robust variance says nothing of the others.
        robust = MOST_OVER_ROBUST * components.variances[:, :d]
        self.ceilings = np.where(self.robust_std > 0, robust, np.inf)
        self.joint, self.correlations = correlations(fitted)

    def excess(self, as_given: EncodedTable, labels: NDArray[np.int32]) -> Floats:
        """Rows x numeric columns. A value above 1 makes the row an outlier."""
        limits = np.full(len(self.counted), self.cell_limit)
        table = as_given
        if (transform := self.transform) is not None:
            table = transform.unlimited.apply(as_given)
            limits[transform.width != 0] = min(LOG_DEVIATIONS, self.cell_limit)
        deviations = (table.numbers - self.means[labels]) * self.metric.inverse_std
        present = ~np.isnan(deviations) & self.counted
        # Squares of these, and their sums, still fit a float.
        deviations = np.where(present, deviations, 0).clip(-1e100, 1e100)
        scores = deviations / np.sqrt(self._variances(deviations, labels))
        excess = np.abs(scores) / limits
        wild = np.abs(deviations) / np.where(self.robust_std > 0, WILD * self.robust_std, np.inf)
        excess = np.maximum(excess, np.minimum(wild, np.abs(scores) / MASKED))
        # These two find rows whose cells pass one by one, so they never overrule a cell's blame.
        whole = np.sqrt(np.square(scores).sum(axis=1) / self.row_limits[present.sum(axis=1)])
        passed = excess.max(axis=1) <= 1
        far = np.flatnonzero(passed & (whole > 1))
        excess[far, excess[far].argmax(axis=1)] = whole[far]
        for c in np.unique(labels).tolist() if self.correlations else ():
            at = np.ix_(np.flatnonzero(passed & (whole <= 1) & (labels == c)), self.joint)
            departures = residuals(scores[at], present[at], self.correlations[c], self.cell_limit)
            excess[at] = np.maximum(excess[at], departures / self.cell_limit)
        return np.asarray(excess)

    def _variances(self, deviations: Floats, labels: NDArray[np.int32]) -> Floats:
        """For each cell, its cluster's variance without it, in case it was in the fit."""
        n = self.n_cells[labels]
        squares = n * self.variances[labels]
        own = np.square(deviations) * n / np.maximum(n - 1, 1)
        squares = np.where(own <= squares, squares - own, squares)
        borrowed = squares + BORROWED_ROWS * self.pooled
        variances = borrowed / (np.maximum(n - 2, 0) + BORROWED_ROWS)
        variances = np.minimum(variances, self.ceilings[labels]) * (1 + DOUBT_ROWS / (n + 1))
        return np.asarray(np.maximum(variances, BORROWED_SHARE * self.pooled) + self.floor)
