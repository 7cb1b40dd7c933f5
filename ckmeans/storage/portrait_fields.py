"""The fields of a model file that `describe` reads. Each is named here, and checked."""

from typing import Any

import numpy as np

from .._checks import Floats, flag, real, whole
from ..explain.categories import plain_values
from ..explain.portrait import LEVELS, Portrait
from ..explain.quantiles import QUARTILES
from ..explain.rules import ABOVE, AMONG, AT_MOST, NOT_AMONG, CountedRule, Test
from ..models.fitted import Fitted
from .arrays import MOST_SHARE, ArrayReader
from .migrations import Arrays, Document

# A file's arrays are finite, so this stands for no cells, or for the open end of a band.
NOTHING = np.finfo(np.float64).max


def pack_portrait(portrait: Portrait | None) -> tuple[Document, Arrays]:
    if portrait is None:
        return {"portrait": None}, {}
    rules = [
        rule and rule._asdict() | {"tests": [test._asdict() for test in rule.tests]}
        for rule in portrait.rules
    ]
    arrays: Arrays = {
        "portrait_columns": portrait.columns,
        "portrait_quantiles": np.nan_to_num(portrait.quantiles, nan=NOTHING),
        "portrait_elsewhere": np.nan_to_num(portrait.elsewhere, nan=NOTHING),
        "portrait_nearest": portrait.nearest,
        "portrait_bands": portrait.bands.clip(-NOTHING, NOTHING),
        "portrait_twins": portrait.twins,
    }
    floors = list(map(list, portrait.floors.items()))
    return {"portrait": {"exact": portrait.exact, "floors": floors, "rules": rules}}, arrays


def unpack_portrait(fitted: Fitted, stored: Document | None, arrays: Arrays) -> Portrait | None:
    if stored is None:
        return None
    read, layout, k = ArrayReader(arrays), fitted.schema.layout, fitted.n_clusters

    def places(name: str, stop: int, *shape: int) -> Any:
        array = read.amounts(name, *shape, dtype=np.int32)
        if (array >= stop).any():
            raise ValueError(f"{name} is out of range")
        return array

    m, n_twins = len(arrays["portrait_columns"]), len(arrays["portrait_twins"])
    columns = places("portrait_columns", layout.n_numeric, m)
    if (np.diff(columns) <= 0).any():
        raise ValueError("portrait_columns is out of order")
    bands = read.numbers("portrait_bands", 2, k, m, 4)
    if ((bands[..., 2:] < 0) | (bands[..., 2:] > MOST_SHARE)).any():
        raise ValueError("portrait_bands has a share out of range")
    if not isinstance(stored["rules"], list) or len(stored["rules"]) != k:
        raise ValueError("it has not one rule for each cluster")
    return Portrait(
        columns=columns,
        quantiles=_quantiles(read, "portrait_quantiles", k, m, len(LEVELS)),
        elsewhere=_quantiles(read, "portrait_elsewhere", k, m, len(QUARTILES)),
        nearest=places("portrait_nearest", k, k),
        bands=np.where(np.abs(bands) == NOTHING, np.copysign(np.inf, bands), bands),
        twins=places("portrait_twins", layout.n_columns, n_twins, 2),
        floors={whole("column", j, 0): float(low) for j, low in stored["floors"]},
        rules=[None if rule is None else _rule(fitted, rule) for rule in stored["rules"]],
        exact=flag("exact", stored["exact"]),
    )


def _quantiles(read: ArrayReader, name: str, *shape: int) -> Floats:
    array = read.numbers(name, *shape)
    if (array[..., 1:] < array[..., :-1]).any():
        raise ValueError(f"{name} is out of order")
    return np.where(array == NOTHING, np.nan, array)


def _rule(fitted: Fitted, stored: Document) -> CountedRule:
    tests = [_test(fitted, **test) for test in stored["tests"]]
    if not tests:
        raise ValueError("it has a rule without conditions")
    covered, let_in = (real(name, stored[name], 0) for name in ("covered", "let_in"))
    return CountedRule(tests, covered, let_in)


def _test(fitted: Fitted, column: Any, operator: Any, operand: Any) -> Test:
    schema = fitted.schema
    column, d = whole("column", column, 0), schema.layout.n_numeric
    if column < d:
        if operator in (ABOVE, AT_MOST) and isinstance(operand, float) and np.isfinite(operand):
            return Test(column, operator, operand)
    elif operator in (AMONG, NOT_AMONG) and isinstance(operand, list):
        places = [whole("value", place, 0) for place in operand]
        if max(places) < len(plain_values(schema.coded[column - d])):
            return Test(column, operator, places)
    raise ValueError("it has a rule that does not fit its column")
