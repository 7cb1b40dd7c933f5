"""JSON and JSON Lines, with Python's own parser, which takes `NaN` and names a bad line."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any
from warnings import warn

import polars as pl

from ckmeans._messages import listed
from ckmeans.files import decoding, streams, typed_grid
from ckmeans.files.sizes import require_room
from ckmeans.files.table import FileTable, ReadOptions
from ckmeans.files.values import typed_column

_LINES = (".jsonl", ".ndjson")  # in these, a lone object is one row
_VALUE_START = re.compile(r"\S")


def read(path: Path, options: ReadOptions) -> FileTable:
    """Read records, one after another or inside one document."""
    text = decoding.read_text(path, options.encoding)
    try:
        return _parsed(path, text, options)
    except RecursionError:
        raise ValueError(f"{path} is nested too deeply to be a table. Flatten it.") from None
    except UnicodeEncodeError as error:
        half = error.object[error.start]
        raise ValueError(f"{path} has {half!a}, which is half of a letter. Mend it.") from None


def _parsed(path: Path, text: str, options: ReadOptions) -> FileTable:
    values = _values(path, text)
    first = list(islice(values, 2))
    rows: Iterable[Any] = chain(first, values)
    if len(first) == 1 and (isinstance(first[0], list) or streams.inner_suffix(path) not in _LINES):
        rows = _rows_of_document(path, first[0], options.variable)
    return _table(path, iter(rows), options)


def _values(path: Path, text: str) -> Iterator[Any]:
    decoder, end = json.JSONDecoder(strict=False), 0
    while start := _VALUE_START.search(text, end):
        try:
            value, end = decoder.raw_decode(text, start.start())
        except ValueError as error:
            raise ValueError(f"{path} cannot be read as JSON. {error}. Mend it there.") from error
        yield value


def _rows_of_document(path: Path, document: Any, asked: str | None) -> Iterable[Any]:
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if lists := dict(_lists_of_rows(document)):
        if asked not in lists and (asked or len(lists) > 1):
            raise ValueError(f"{path} holds the lists {listed(lists)}. Name one with --variable.")
        key = asked or next(iter(lists))
        if not asked:
            warn(f"Read the list {key!r}.", stacklevel=2)
        names = document.get("columns")
        if isinstance(names, list) and all(_is_row_of(row, names) for row in lists[key]):
            return (dict(zip(map(str, names), row, strict=True)) for row in lists[key])
        return lists[key]
    parts = list(document.values())
    if parts and all(_is_row_of(part, parts[0]) for part in parts):
        return (dict(zip(document, row, strict=True)) for row in zip(*parts, strict=True))
    if not any(isinstance(part, list | dict) for part in parts):
        return [document]
    # What pandas writes by default: each column maps the rows' numbers to its cells.
    numbered = all(isinstance(part, dict) and all(map(str.isdecimal, part)) for part in parts)
    if numbered and all(part.keys() == parts[0].keys() for part in parts):
        return ({name: column[i] for name, column in document.items()} for i in parts[0])
    raise ValueError(
        f"It is not clear what the rows of {path} are. Save it as a list of objects, one for each "
        'row: in pandas, to_json(orient="records").'
    )


def _is_row_of(row: Any, like: Any) -> bool:
    return isinstance(row, list) and len(row) == len(like)


def _lists_of_rows(document: dict[str, Any]) -> Iterator[tuple[str, list[Any]]]:
    for key, value in _flattened(document):
        if isinstance(value, list) and value and isinstance(value[0], list | dict):
            yield key, value


def _flattened(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _table(path: Path, rows: Iterator[Any], options: ReadOptions) -> FileTable:
    first = list(islice(rows, 1))
    if first and isinstance(first[0], list):
        return _from_lists(path, [*first, *rows], options)
    columns: dict[str, list[Any]] = {}
    n_rows = n_filled = 0
    for n_rows, record in enumerate(chain(first, rows), 1):
        if not isinstance(record, dict):
            raise ValueError(f'Row {n_rows} of {path} must be an object, such as {{"x": 1}}.')
        filled = dict(_flattened(record))
        n_filled += len(filled)
        n_columns = len(columns) + sum(name not in columns for name in filled)
        if n_rows * n_columns > 2 * n_filled:
            require_room(str(path), n_rows, n_columns)
        for name, value in filled.items():
            cells = columns.setdefault(name, [])
            if len(cells) < n_rows - 1:
                cells.extend([None] * (n_rows - 1 - len(cells)))
            cells.append(value)
    padded = ((name, cells + [None] * (n_rows - len(cells))) for name, cells in columns.items())
    return FileTable.of(pl.DataFrame({name: typed_column(name, cells) for name, cells in padded}))


def _from_lists(path: Path, rows: list[Any], options: ReadOptions) -> FileTable:
    for number, row in enumerate(rows, 1):
        if not _is_row_of(row, rows[0]) or any(isinstance(cell, list | dict) for cell in row):
            raise ValueError(
                f"Row {number} of {path} must be a list of {len(rows[0])} plain cells."
            )
    return typed_grid.from_lists(rows, options)
