from typing import Any

from .._checks import Floats

def is_lopsided(
    at_fit: Floats, now: Floats, batch: Floats, mean_weight: float, batch_rows: float
) -> bool: ...
def numeric_surprise(
    old_stats: Any, new_stats: Any, std: Floats, unit: Floats, rounding: Floats
) -> tuple[Floats, Floats]: ...
def is_plain(rows: Floats, nats: Floats, old_members: Floats, row_weight: float) -> bool: ...
