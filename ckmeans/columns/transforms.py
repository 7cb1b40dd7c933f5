"""A fitted step of the encoding: far cells are pulled in, and long tails put on a log scale."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .._checks import Floats
from ..kernels.reshaping import reshaped
from .encoded import EncodedTable, numeric_table


@dataclass(frozen=True, eq=False)
class Transform:
    """Each array has a value for each numeric column.

    A cell is first kept within `low` and `high`. Then, with t = (x - edge) / width, it becomes
    edge + width * log(1 + t) where t is positive, and stays as it is elsewhere. So the curve is
    smooth, rising and defined for any new row. A negative width serves a tail to the left, and a
    width of 0 leaves the column alone.
    """

    low: Floats
    high: Floats
    edge: Floats
    width: Floats

    @classmethod
    def identity(cls, n_numeric: int) -> "Transform":
        endless, zeros = np.full(n_numeric, np.inf), np.zeros(n_numeric)
        return cls(low=-endless, high=endless, edge=zeros, width=zeros)

    @cached_property
    def is_identity(self) -> bool:
        return not (np.count_nonzero(self.width) or np.isfinite([self.low, self.high]).any())

    @property
    def unlimited(self) -> "Transform":
        """The logarithms alone."""
        return replace(self.identity(len(self.low)), edge=self.edge, width=self.width)

    def apply(self, table: EncodedTable) -> EncodedTable:
        if self.is_identity:
            return table
        numbers = reshaped(table.rows, self.low, self.high, self.edge, self.width, table.n_threads)
        return replace(table, numbers=numbers)

    def by_column(self, names: Sequence[Any]) -> dict[Any, dict[str, float]]:
        pole = np.where(self.width != 0, self.edge - self.width, np.inf)
        steps = {"low": self.low, "high": self.high, "log_from": pole}
        changed = np.flatnonzero(np.isfinite(list(steps.values())).any(axis=0)).tolist()
        return {
            names[j]: {step: float(at[j]) for step, at in steps.items() if np.isfinite(at[j])}
            for j in changed
        }

    def of_points(self, points: Floats) -> Floats:
        return np.ascontiguousarray(self.apply(numeric_table(points, 1)).numbers)

    def in_user_units(self, points: Floats) -> Floats:
        """Undo the logarithms. A far cell stays where it was pulled to."""
        restored = points.copy()
        for j in np.flatnonzero(self.width).tolist():
            logs = -self.log_slopes(points[:, j], j)
            bent = logs > 0
            restored[bent, j] = self.edge[j] + self.width[j] * np.expm1(logs[bent])
        return restored

    def log_slopes(self, cells: Floats, j: int) -> Floats:
        """The log of the curve's slope at transformed cells of column j, and 0 at missing ones."""
        return np.asarray(np.fmin((self.edge[j] - cells) / self.width[j], 0))
