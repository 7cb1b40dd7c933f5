"""The columns that `--out` adds to the user's rows."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

CLUSTER = "cluster"
CONFIDENCE = "cluster_confidence"
OUTLIER = "cluster_outlier"
BLAMED = "cluster_outlier_column"
_TYPES = {CONFIDENCE: pl.Float64, OUTLIER: pl.Int64, BLAMED: pl.String, CLUSTER: pl.Int64}
_CONFIDENCE_DECIMALS = 4  # more would claim a precision that no fit has


def is_result(name: str) -> bool:
    """Whether an earlier run wrote this column. A later one may have numbered it."""
    return re.sub(r"_\d+$", "", name) in _TYPES


def as_frame(labels: Any, extras: Mapping[str, Any]) -> pl.DataFrame:
    """The added columns in their order, with `cluster` last."""
    cells = {name: np.asarray(column) for name, column in {**extras, CLUSTER: labels}.items()}
    if CONFIDENCE in cells:
        cells[CONFIDENCE] = cells[CONFIDENCE].round(_CONFIDENCE_DECIMALS)
    added: dict[str, Any] = dict(cells)
    if BLAMED in cells:
        added[BLAMED] = [None if name is None else str(name) for name in cells[BLAMED]]
    return pl.DataFrame(pl.Series(n, added[n]).cast(t) for n, t in _TYPES.items() if n in added)
