"""Numbers that stand for a gap, such as -999: which a column has, and which cells hold one.

A number is taken for a code on three signs together: it is spelt like one, it is repeated, and an
empty stretch cuts it off from the rest of its column. docs/cells.md gives examples.
"""

import math
import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import product, takewhile
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats, Indices

# Spellings that few real values have.
_PLAIN_CODE = re.compile(r"-?99+(\.9+)?|-9(\.9+)?|9|-999\.25|-3276[78]|32767|-?214748364[78]")
# Those that surveys use beside them, for "refused" or "does not apply", and that real values have.
_LESSER_CODE = re.compile(r"-?(9+[678]|66+|77+|88+)|9\.9+|[78]|-[1-8]")
HUGE = 1e30  # rasters and NetCDF files fill with such numbers, in many spellings
SHARED_BY = 3  # columns, whose common lowest value, such as -200, is spelt like a code for that

# The empty stretch, as a multiple of the range of the other values, for strong and weak signs.
NEAR, FAR = 0.25, 3.0
WIDEST_STEPS = 2  # it is also longer by this many of the widest step between those values
NEAREST_STEPS = 4  # for a negative code, which needs only to stand out among the steps beside it
MANY_VALUES = 10  # fewer may be set levels, such as doses, which lie any distance apart
GROUP_SHARE = 0.2  # adjacent small numbers that fill more of a column are a group, as years are
FEWEST_CELLS = 3  # for a lesser code, or the end of a scale: two in a thin tail may be chance
SCALE_GAP = 3  # a scale that ends at 7 or 8 may well go on to 9
SHORTEST_SCALE = 4  # below that, -1 may be the other pole of 1

_EXACT = 2**53  # float64 holds every whole number below this
_FLOAT32_ROUNDING = 2.0**-24
_FLOAT32_DIGITS = 7


class _Tally(NamedTuple):
    values: Floats  # distinct and rising
    counts: Indices

    def part(self, start: int, stop: int | None) -> "_Tally":
        return _Tally(self.values[start:stop], self.counts[start:stop])


def gap_codes(columns: Sequence[NDArray[np.floating]]) -> list[list[float]]:
    """The codes of each of a table's numeric columns, in which NaN is missing.

    A code that one column shows is also given to every column that it lies far from, whether or
    not it occurs there: a table has one way to mark a gap, and so will its later rows.
    """
    ends = [_ends(column) for column in columns]
    lowest = Counter(low for low, _ in ends if low < -9 and low.is_integer())
    floors = {low for low, n_columns in lowest.items() if n_columns >= SHARED_BY}
    own = [
        _own_codes(column, floors) if any(_is_spelt_as_code(end, floors) for end in pair) else []
        for column, pair in zip(columns, ends, strict=True)
    ]
    # -1, 9 and 99 are too often real to be taken on another column's word.
    shared = sorted({code for codes in own for code in codes if code <= -9 or code >= 999})
    return [
        sorted({*codes, *_far_codes(column, codes, shared)})
        for column, codes in zip(columns, own, strict=True)
    ]


def holds_code(values: NDArray[np.floating], codes: Collection[float]) -> NDArray[np.bool_]:
    """Which cells hold a code, even if float32 has rounded it. `inf` stands for either sign."""
    found = np.zeros(len(values), bool)
    for code in codes:
        if math.isinf(code):
            found |= np.isinf(values)
        elif code.is_integer() and abs(code) < _EXACT:
            found |= values == values.dtype.type(code)
        else:
            low, high = np.sort(code * (1 + np.array([-1, 1]) * _FLOAT32_ROUNDING))
            found |= (values >= low) & (values <= high)
    return found


def without_codes(values: NDArray[np.floating], codes: Collection[float]) -> NDArray[np.floating]:
    """The values, with NaN for those codes."""
    return np.where(holds_code(values, codes), np.nan, values) if codes else values


def spelling(code: float) -> str:
    """A number as it was typed, before float32 rounded it."""
    whole = code.is_integer() and abs(code) < _EXACT
    short = f"{code:.{_FLOAT32_DIGITS}g}"
    if whole or abs(float(short) - code) > abs(code) * _FLOAT32_ROUNDING:
        return repr(code).removesuffix(".0")
    return short


def _ends(column: NDArray[np.floating]) -> tuple[float, float]:
    low, high = (float(end.reduce(column, initial=np.nan)) for end in (np.fmin, np.fmax))
    return low, high


def _is_plain(code: float) -> bool:
    return HUGE <= abs(code) < math.inf or bool(_PLAIN_CODE.fullmatch(spelling(code)))


def _is_spelt_as_code(value: float, floors: Collection[float]) -> bool:
    return value in floors or _is_plain(value) or bool(_LESSER_CODE.fullmatch(spelling(value)))


def _own_codes(column: NDArray[np.floating], floors: Collection[float]) -> list[float]:
    """The most values that can be taken off the two ends, such that both lots are cut off."""
    values, counts = np.unique(column[np.isfinite(column)], return_counts=True)
    tally, n = _Tally(values.astype(np.float64), counts), len(values)
    most_low, most_high = (
        len(list(takewhile(lambda value: _is_spelt_as_code(float(value), floors), side)))
        for side in (values, values[::-1])
    )
    for start, stop in product(range(most_low, -1, -1), range(n - most_high, n + 1)):
        # A column of two values is a flag, and tells the same whatever they are.
        if stop - start < 2:
            continue
        lots = [lot for lot in (tally.part(0, start), tally.part(stop, None)) if len(lot.values)]
        if all(_are_codes(lot, tally.part(start, stop), floors) for lot in lots):
            return [float(spelling(code)) for lot in lots for code in lot.values.tolist()]
    return []


def _are_codes(lot: _Tally, rest: _Tally, floors: Collection[float]) -> bool:
    """Whether values that are spelt as codes, and lie to one side of the rest, are cut off."""
    low, high = rest.values[0], rest.values[-1]
    nearest = lot.values[0] if lot.values[0] > high else lot.values[-1]
    varied = len(rest.values) >= MANY_VALUES
    plain = any(_is_plain(code) or (varied and code in floors) for code in lot.values.tolist())
    fewest = 2 if plain and (nearest <= -9 or nearest > 9) else FEWEST_CELLS
    if lot.counts.max() < fewest or _is_group(lot, rest):
        return False
    stretch = max(nearest - high, low - nearest)
    if nearest < 0 <= low:
        return _are_negative_codes(lot.values, rest, plain)
    if abs(nearest) < 9 and not plain:
        return False
    if 0 < nearest <= 9:
        ends_sharply = low >= 0 and rest.counts[-1] >= FEWEST_CELLS
        return bool(_is_scale(rest) and ends_sharply and stretch >= SCALE_GAP)
    # 99 is no surprise above scores of 85 to 92, so the range is taken from zero.
    outermost = abs(nearest) > max(-low, high) or nearest * low < 0
    reach = max(high, 0) - min(low, 0) if outermost else high - low
    strong = plain and outermost and (varied or _is_scale(rest)) and not _are_prices(rest.values)
    widest_step = np.diff(rest.values).max()
    return bool(stretch >= (NEAR if strong else FAR) * reach + WIDEST_STEPS * widest_step)


def _are_negative_codes(codes: Floats, rest: _Tally, plain: bool) -> bool:
    """In a column with no other negative value, the sign itself cuts a code off."""
    nearest, varied = codes[-1], len(rest.values) >= MANY_VALUES
    if plain and (nearest <= -99 or (varied and nearest <= -9)):
        return True
    if codes[0] == -1 and rest.values[0] == 1 and _is_scale(rest):
        return bool(len(rest.values) >= SHORTEST_SCALE and rest.counts[0] >= FEWEST_CELLS)
    step = np.median(np.diff(rest.values[:MANY_VALUES]))
    return bool((plain or varied) and rest.values[0] - nearest >= NEAREST_STEPS * step)


def _is_group(lot: _Tally, rest: _Tally) -> bool:
    adjacent = (np.diff(lot.values) == 1).any() and np.abs(lot.values).max() < 100
    share = lot.counts.sum() / (lot.counts.sum() + rest.counts.sum())
    return bool(adjacent and share > GROUP_SHARE)


def _is_scale(rest: _Tally) -> bool:
    """Whole numbers from 1 or below with none left out, as the answers to a question are."""
    first = rest.values[0]
    return bool(first <= 1 and first % 1 == 0 and (np.diff(rest.values) == 1).all())


def _are_prices(values: Floats) -> bool:
    """Whether most end in 9, so that 99 or 999 is one more of them."""
    highest = values[-MANY_VALUES * 2 :].tolist()
    return 2 * sum(spelling(value).endswith("9") for value in highest) > len(highest)


def _far_codes(column: NDArray[np.floating], own: list[float], shared: list[float]) -> list[float]:
    """Those of the table's codes that could not be values of this column."""
    if not shared:
        return []
    low, high = _ends(without_codes(column, {*own, *shared}))
    far = FAR * (max(high, 0) - min(low, 0))
    return [
        code
        for code in shared
        if code < 0 <= low or code < low - far or code > high + far or math.isnan(low)
    ]
