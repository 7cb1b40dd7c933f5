"""Tell a numeric column in another unit from a batch that comes from one cluster or one tail."""

import numpy as np

from .._checks import Floats
from ..algorithms.lloyd.metric import Metric
from ..columns.schema import Schema
from ..columns.transforms import Transform
from ..kernels.far_cells import FAR_SHARE
from ..statistics.clusters import ClusterStats
from .spreads import spreads

FEWEST_CELLS = 8  # fewer may be odd by chance
# How far past every cluster most cells must lie, in its standard deviations. No bell reaches the
# first. A batch that is small beside the fit may be the end of a long tail, and gets the second.
REACH, TAIL_REACH = 6.0, 20.0
BELL_SHAPE = 1.2  # at most this ratio of the standard deviation to the one that quartiles give
LOG_REACH = 3.5  # of the table's standard deviations: a logarithm leaves no long tail
STEPS = 1.5  # a column of few values may always go a step further, as a rare flag does
# In a larger unit, cells shrink towards 0, which may lie among those of the fit. Nearly all must
# then be this many times smaller than the table's usual cell, and than any cluster's.
NEARLY_ALL, SHRUNK, SHRUNK_IN_CLUSTER = 0.9, 15.0, 3.0
LOW_TAIL = 0.1  # a batch under this share of the fit may be just its cells nearest to 0
CLEAR_OF_ZERO = 3.0  # standard deviations, from which a cluster has no such cells

OUT_OF_RANGE = "lies far outside the range of the fit, as if its unit had changed"
TOO_SMALL = "is many times smaller than in the fit, as if its unit had changed"


class UnitCheck:
    """Limits for each numeric column, in the user's units."""

    def __init__(self, schema: Schema, metric: Metric, stats: ClusterStats) -> None:
        self.schema, self.metric = schema, metric
        n_cells, self.means, variances = spreads(stats, metric)
        self.n_cells = n_cells.sum(axis=0)
        # A cluster of few rows shows little of its spread, and borrows a row of the table's.
        self.stds = np.sqrt((n_cells * variances + 1) / (n_cells + 1)) * metric.std
        self.is_bell = metric.std < BELL_SHAPE * metric.robust_std
        transform = schema.transform or Transform.identity(metric.n_numeric)
        self.has_far_cells = np.isfinite(transform.low) | np.isfinite(transform.high)
        with np.errstate(over="ignore", invalid="ignore"):
            self.low, self.high = self._limits(np.full(metric.n_numeric, REACH))
            self.small = self._small(np.sqrt(variances) * metric.std)
        self.clear_of_zero = (np.abs(self.means) > CLEAR_OF_ZERO * self.stds).all(axis=0)

    def problems(self, cells: Floats, n_rows: int) -> dict[int, str]:
        """What is wrong with each column that has changed, by a sample of `n_rows` rows."""
        sizes = np.abs(cells)
        # Zero is zero in any unit, so like a gap it has no say.
        telling = sizes > 0
        odd = ((cells < self.low) | (cells > self.high) | (sizes < self.small)) & telling
        if np.count_nonzero(odd) < FEWEST_CELLS:
            return {}
        n_odd, n_telling = odd.sum(axis=0), telling.sum(axis=0)
        suspect = (n_odd >= FEWEST_CELLS) & (2 * n_odd > n_telling)
        if not suspect.any():
            return {}
        # By Chebyshev's inequality, half of such a batch of the fit's own rows lie no further out.
        n_batch = np.maximum(n_telling, 1) * n_rows / len(cells)
        reach = np.sqrt(2 * self.n_cells / n_batch).clip(REACH, TAIL_REACH)
        with np.errstate(over="ignore", invalid="ignore"):
            low, high = self._limits(np.where(self.is_bell, REACH, reach))
        outside = 2 * (((cells < low) | (cells > high)) & telling).sum(axis=0) > n_telling
        # Where most cells are 0, the others may be the few that the fit took for far cells.
        is_sparse = self.has_far_cells & (2 * n_telling < len(cells))
        outside &= ~is_sparse | (n_batch > 2 * FAR_SHARE * self.n_cells)
        shrunk = ((sizes < self.small) & telling).sum(axis=0) >= NEARLY_ALL * n_telling
        shrunk &= self.clear_of_zero | (n_batch >= LOW_TAIL * self.n_cells)
        changed = np.flatnonzero(suspect & (outside | shrunk)).tolist()
        return {j: OUT_OF_RANGE if outside[j] else TOO_SMALL for j in changed}

    def _limits(self, reach: Floats) -> tuple[Floats, Floats]:
        metric, transform = self.metric, self.schema.transform
        step = np.sqrt(12 * metric.rounding_variance[: metric.n_numeric]) * metric.std
        margin = np.maximum(reach * self.stds, STEPS * step)
        low, high = (self.means - margin).min(axis=0), (self.means + margin).max(axis=0)
        if transform is not None:
            middle, margin = metric.typical.centres[0], LOG_REACH * metric.std + STEPS * step
            top = np.maximum(middle + margin, (self.means + self.stds).max(axis=0))
            bottom = np.minimum(middle - margin, (self.means - self.stds).min(axis=0))
            # No logarithm makes a bell of a column in which most cells are equal.
            tail = np.sign(transform.width) * (metric.robust_std > 0)
            low, high = np.where(tail < 0, bottom, low), np.where(tail > 0, top, high)
            low, high = transform.in_user_units(np.array([low, high]))
            low = np.where(np.isfinite(transform.low), np.minimum(low, transform.low), low)
            high = np.where(np.isfinite(transform.high), np.maximum(high, transform.high), high)
        varies = metric.std > 0
        return np.where(varies, low, -np.inf), np.where(varies, high, np.inf)

    def _small(self, stds: Floats) -> Floats:
        """The size under which a cell is far smaller than those of the fit."""
        metric, in_user_units = self.metric, self.schema.in_user_units
        centres = in_user_units(self.means)
        in_clusters = np.hypot(centres, in_user_units(self.means + stds) - centres).min(axis=0)
        middle = in_user_units(metric.typical.centres)[0]
        # A few huge cells lift a mean far above the usual cell, but leave the quartiles alone.
        is_lifted = metric.std > SHRUNK_IN_CLUSTER * metric.robust_std
        usual = np.where(is_lifted, metric.robust_std, np.hypot(middle, metric.robust_std))
        return np.asarray(np.minimum(usual / SHRUNK, in_clusters / SHRUNK_IN_CLUSTER))
