"""Weka's ARFF files, dense or sparse, with liac-arff."""

import re
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import arff
import polars as pl

from ckmeans.files import decoding
from ckmeans.files.sizes import require_room
from ckmeans.files.table import FileTable, ReadOptions
from ckmeans.files.values import without_decimals

_BATCH_CELLS = 1_000_000  # as Python objects at one time
_NAME = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[^\s{]+"""
_ATTRIBUTE = re.compile(rf"(?i)\s*@attribute\s+({_NAME})\s*(\{{.*\}}|[a-z]+)\s*([^%]*)")
# liac-arff has no dates, and cuts the decimals off an `integer`, which Weka keeps.
_READ_AS = {"date": "string", "integer": "numeric"}
# The parts of a date's pattern, in Java's words and in Python's.
_DATE_PARTS = {
    **{"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d"},
    **{"d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "mm": "%M", "ss": "%S", "SSS": "%f"},
    **{"a": "%p", "EEE": "%a", "Z": "%z", "XXX": "%z"},
}
_USUAL_DATE = "yyyy-MM-dd'T'HH:mm:ss"


class _Type(NamedTuple):
    kind: str
    """In lower case. A nominal attribute's is the list of its values, in braces."""
    date_pattern: str


def read(path: Path, options: ReadOptions) -> FileTable:
    """Read each attribute as what it is declared to be, so that `{1,2,3}` are categories."""
    lines = re.split(r"\r\n?|\n", decoding.read_text(path, options.encoding))
    declared = _simplify_header(lines)
    kinds = [attribute.kind for attribute in declared]
    if "relational" in kinds:
        raise ValueError(f"{path} has a relational attribute. Flatten it in Weka, or export CSV.")
    if any(line.lstrip().startswith("{") for line in lines):
        require_room(str(path), len(lines) - len(kinds), len(kinds))
    unread = iter(lines)
    try:
        relation = arff.load(unread, return_type=arff.DENSE_GEN)
        names = [name for name, _ in relation["attributes"]]
        types = [pl.Float64 if _is_number(kind) else pl.String for kind in kinds]
        cells = pl.concat(_batches(relation["data"], dict(zip(names, types, strict=True))))
    except (arff.ArffException, ValueError, IndexError) as error:
        number = len(lines) - sum(1 for _ in unread)
        raise ValueError(
            f"{path} cannot be read as ARFF: line {number} {_fault(error)}: "
            f"{lines[number - 1][:60]!r}. Mend it."
        ) from error
    return FileTable.of(pl.DataFrame(list(map(_as_declared, cells, declared))))


def _simplify_header(lines: list[str]) -> list[_Type]:
    """Rewrite the declarations in the forms that liac-arff knows, and return their types."""
    declared = []
    for i, line in enumerate(lines):
        keyword = line.strip().lower()
        if keyword.startswith("@data"):
            break
        if keyword.startswith("@relation"):
            lines[i] = "@relation table"
        elif match := _ATTRIBUTE.match(line):
            name, kind, pattern = match.groups()
            declared.append(_Type(kind.lower(), pattern.strip()))
            lines[i] = f"@attribute {name} {_READ_AS.get(kind.lower(), kind)}"
    return declared


def _is_number(kind: str) -> bool:
    return kind in ("numeric", "real", "integer")


def _batches(rows: Iterator[list[Any]], schema: dict[str, Any]) -> Iterator[pl.DataFrame]:
    yield pl.DataFrame(schema=schema)
    while batch := list(islice(rows, 1 + _BATCH_CELLS // len(schema))):
        yield pl.DataFrame(batch, schema, orient="row")


def _fault(error: Exception) -> str:
    faults = {
        arff.BadNominalValue: "has a value that its attribute does not declare",
        arff.BadNumericalValue: "has a word where a number is declared",
        arff.BadDataFormat: "does not have one value for each attribute",
        arff.BadAttributeName: "repeats a name",
        arff.BadAttributeType: "declares an unknown type",
    }
    return faults.get(type(error), "is out of place, or has a space or quote that is not quoted")


def _as_declared(column: pl.Series, declared: _Type) -> pl.Series:
    if declared.kind == "date":
        return _dates(column, declared.date_pattern or _USUAL_DATE)
    if declared.kind.startswith("{"):
        return column.cast(pl.Categorical)
    return without_decimals(column)


def _dates(text: pl.Series, pattern: str) -> pl.Series:
    """Dates that do not follow their pattern stay text, and are judged as a CSV's would be."""
    pattern = re.sub(r"""^(["'])(.*)\1$""", r"\2", pattern).replace("\\'", "'")
    # Letters between apostrophes stand for themselves.
    layout = re.sub(
        r"'([^']*)'|([A-Za-z])\2*", lambda part: part[1] or _DATE_PARTS.get(part[0], "?"), pattern
    )
    try:
        return pl.Series(text.name, [cell and datetime.strptime(cell, layout) for cell in text])
    except (ValueError, re.error):
        return text
