"""The fields of a model file that describe the columns."""

from typing import Any

import numpy as np

from .._checks import HEAVIEST, choice, flag, whole
from ..columns.coded import NOMINAL, ORDERED, UNCERTAIN, CodedColumn
from ..columns.file_reading import FileReading
from ..columns.number_text import MARKS
from ..columns.roles import LEFT_OUT, Role
from ..columns.schema import Schema
from ..columns.transforms import Transform
from .arrays import ArrayReader
from .migrations import Arrays, Document
from .values import as_list, from_json, to_json

NO_LIMIT = np.finfo(np.float64).max


def pack_schema(schema: Schema) -> tuple[Document, Arrays]:
    document = {
        "named": not isinstance(schema.names, range),
        "names": to_json(list(schema.names)),
        "columns": [_pack_column(column) for column in schema.coded],
        "left_out": [{"position": j, "role": role.value} for j, role in schema.left_out.items()],
        "dropped": list(schema.dropped),
        "skip_ignorance": schema.skip_ignorance,
        "parse_text": schema.parse_text,
        "file_reading": schema.file_reading and _pack_reading(schema.file_reading),
        "sparse": schema.sparse,
        "groups": [[to_json(name), list(positions)] for name, positions in schema.groups.items()],
    }
    arrays = {f"costs_{c.position}": c.costs for c in schema.coded if c.costs is not None}
    if schema.transform is not None:
        arrays |= _pack_transform(schema.transform)
    if schema.length_weights is not None:
        arrays["length_weights"] = schema.length_weights
    return document, arrays


def unpack_schema(document: Document, arrays: Arrays) -> Schema:
    names = as_list(from_json(document["names"]))
    hash(tuple(names))  # a TypeError for a name that no frame could have
    columns = [_unpack_column(stored, names, arrays) for stored in document["columns"]]
    left_out = {
        whole("position", stored["position"], 0): Role(choice("role", stored["role"], LEFT_OUT))
        for stored in document["left_out"]
    }
    numeric = sorted(set(range(len(names))) - {c.position for c in columns} - left_out.keys())
    if not names or len(numeric) + len(columns) + len(left_out) != len(names):
        raise ValueError("its columns do not match its names")
    reading = document["file_reading"]
    if reading is not None and not (document["named"] and all(isinstance(n, str) for n in names)):
        raise ValueError("it finds its columns by name, but has none")
    sparse, length_weights = flag("sparse", document["sparse"]), None
    if "length_weights" in arrays:
        length_weights = ArrayReader(arrays).within("length_weights", 0, HEAVIEST, len(numeric))
    if (sparse or length_weights is not None) and (
        columns or "log_width" in arrays or document["mixture"] is not None
    ):
        raise ValueError("its rows cannot be sparse or directions")
    return Schema(
        names=names if document["named"] else range(len(names)),
        numeric=numeric,
        coded=tuple(columns),
        skip_ignorance=flag("skip_ignorance", document["skip_ignorance"]),
        parse_text=flag("parse_text", document["parse_text"]),
        dropped=[whole("dropped", j, 0) for j in document["dropped"]],
        left_out=left_out,
        transform=_unpack_transform(arrays, len(numeric)) if "log_width" in arrays else None,
        file_reading=None if reading is None else _unpack_reading(reading),
        sparse=sparse,
        length_weights=length_weights,
        groups=_unpack_groups(document["groups"], len(names)),
    )


def _unpack_groups(stored: list[Any], n_columns: int) -> dict[Any, list[int]]:
    groups = {from_json(name): [whole("position", j, 0) for j in group] for name, group in stored}
    positions = [j for group in groups.values() for j in group]
    if len(set(positions)) < len(positions) or max(positions, default=0) >= n_columns:
        raise ValueError("its groups do not match its columns")
    return groups


def _pack_column(column: CodedColumn) -> Document:
    return {
        "position": column.position,
        "kind": column.kind,
        "values": to_json(column.values),
        "frame": to_json(column.frame),
        "closed": column.closed,
        "takes_sets": column.takes_sets,
    }


def _unpack_column(stored: Document, names: list[Any], arrays: Arrays) -> CodedColumn:
    position = whole("position", stored["position"], 0)
    column = CodedColumn(
        position=position,
        name=names[position],
        kind=choice("kind", stored["kind"], (NOMINAL, ORDERED, UNCERTAIN)),
        values=from_json(stored["values"]),
        costs=arrays.get(f"costs_{position}"),
        frame=from_json(stored["frame"]),
        closed=flag("closed", stored["closed"]),
        takes_sets=flag("takes_sets", stored["takes_sets"]),
    )
    focal_sets = column.values if column.kind == UNCERTAIN else ()
    if (
        (column.kind == ORDERED) != (column.costs is not None)
        or not isinstance(column.values, tuple)
        or len(column.slots) != column.n_slots
        or not isinstance(column.frame, frozenset)
        or not all(isinstance(subset, frozenset) and subset for subset in focal_sets)
    ):
        raise ValueError(f"column {column.name!r} is malformed")
    return column


def _pack_transform(transform: Transform) -> Arrays:
    """A file holds finite numbers only, so the largest one stands for no limit."""
    return {
        "lowest": np.maximum(transform.low, -NO_LIMIT),
        "highest": np.minimum(transform.high, NO_LIMIT),
        "log_edge": transform.edge,
        "log_width": transform.width,
    }


def _unpack_transform(arrays: Arrays, n_numeric: int) -> Transform:
    read = ArrayReader(arrays)
    low, high = read.numbers("lowest", n_numeric), read.numbers("highest", n_numeric)
    if (low > high).any():
        raise ValueError("a column's lowest cell is above its highest")
    return Transform(
        low=np.where(low > -NO_LIMIT, low, -np.inf),
        high=np.where(high < NO_LIMIT, high, np.inf),
        edge=read.numbers("log_edge", n_numeric),
        width=read.numbers("log_width", n_numeric),
    )


def _pack_reading(reading: FileReading) -> Document:
    return {
        "na": list(reading.na),
        "keep_na": reading.keep_na,
        "separator": reading.separator,
        "decimals": dict(reading.decimals),
        "gap_codes": {name: list(codes) for name, codes in reading.gap_codes.items()},
        "keep_case": reading.keep_case,
    }


def _unpack_reading(stored: Document) -> FileReading:
    if not all(isinstance(word, str) for word in [*stored["na"], stored["separator"] or ""]):
        raise ValueError("its words for a gap or for 'or' are not text")
    marks = stored["decimals"].items()
    return FileReading(
        na=list(stored["na"]),
        keep_na=flag("keep_na", stored["keep_na"]),
        separator=stored["separator"] or None,
        decimals={name: choice("A decimal mark", mark, MARKS) for name, mark in marks},
        gap_codes={name: list(map(float, codes)) for name, codes in stored["gap_codes"].items()},
        keep_case=flag("keep_case", stored["keep_case"]),
    )
