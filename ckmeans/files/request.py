"""Find the columns that the user's options name."""

import csv
import difflib
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ckmeans._messages import listed
from ckmeans.columns.text import tidy
from ckmeans.files.cells import ColumnOptions


class Request(NamedTuple):
    """The user's options, in the table's own names."""

    columns: list[str]
    numeric: set[str]
    categorical: set[str]
    insisted: set[str]
    orders: dict[str, list[str]]


def by_name(options: ColumnOptions, names: list[str]) -> ColumnOptions:
    """Give a model whose columns have only positions the names of the file's."""
    if not options.positional:
        return options
    if len(names) != options.positional:
        raise ValueError(
            f"The model has {options.positional} columns with no names, so the file must have "
            f"just those, in order. It has {len(names)}."
        )
    numeric = [names[int(j)] for j in options.numeric]
    columns = [name for j, name in enumerate(names) if j not in options.unread]
    return replace(options, columns=columns, numeric=numeric, positional=0)


def request_of(options: ColumnOptions, names: list[str]) -> Request:
    chosen, numeric, categorical = (
        _find(asked, names) for asked in (options.columns, options.numeric, options.categorical)
    )
    dropped = set(_find([*options.drop, *options.profile], names))
    orders = _orders(options.ordered, names)
    if both := set(numeric) & set(orders):
        raise ValueError(f"Column {min(both)!r} is in both --numeric and --ordered.")
    categorical += orders
    if both := set(numeric) & set(categorical):
        raise ValueError(f"Column {min(both)!r} is in both --numeric and --categorical.")
    columns = [name for name in chosen or names if name not in dropped]
    insisted = {*chosen, *numeric, *categorical}
    return Request(columns, set(numeric), set(categorical), insisted, orders)


def _orders(asked: Sequence[str], names: list[str]) -> dict[str, list[str]]:
    orders = {}
    for text in asked:
        columns, _, values = (text, "", "") if text in names else text.partition("=")
        for name in _find([columns], names):
            # As in a CSV file, a value with a comma in it goes in double quotes.
            orders[name] = next(csv.reader([values], skipinitialspace=True), [])
    return orders


def _find(asked: Sequence[str], names: list[str]) -> list[str]:
    """Resolve names, in any letter case, and lists of them with commas between."""
    known = {name.casefold(): name for name in names} | {name: name for name in names}
    found = []
    for text in map(tidy, asked):
        for word in [text] if text.casefold() in known else map(tidy, text.split(",")):
            if not (name := known.get(word) or known.get(word.casefold())):
                close = difflib.get_close_matches(word, names, 1)
                hint = f" Did you mean {close[0]!r}?" if close else ""
                raise ValueError(
                    f"The file has no column {word!r}.{hint} It has {listed(map(repr, names))}."
                )
            found.append(name)
    return list(dict.fromkeys(found))
