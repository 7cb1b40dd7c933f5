"""Which of a file's named arrays is the table."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import Any
from warnings import warn

from ckmeans._messages import listed

USUAL_NAME = "X"
NESTED = "cell of arrays"
_TABLES = ("table", "timetable", "dataset", NESTED)  # whatever their size, which may be unknown


@dataclass(frozen=True)
class Variable:
    """A named array or a struct, before its cells are read."""

    kind: str
    """Its class, as the program that saved it would say."""
    shape: tuple[int, ...] = ()
    read: Callable[[], Any] | None = None
    """Returns an array, dense or sparse. None for a struct, and for what cannot be read."""
    fields: Mapping[str, "Variable"] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def holds_several(self) -> bool:
        """Whether it is more than a table's cell can hold: one number or one line of text."""
        return bool(self.fields) or self.kind in _TABLES or (bool(self.read) and self.size > 1)

    @property
    def columns(self) -> dict[str, "Variable"]:
        """A struct's longest vectors, if they are several and so make a table."""
        if any(_rank(part) is _Rank.TABLE for part in self.fields.values()):
            return {}
        vectors = {name: part for name, part in self.fields.items() if part.read and part.size > 1}
        n_rows = max((part.size for part in vectors.values()), default=0)
        longest = {name: part for name, part in vectors.items() if part.size == n_rows}
        return longest if len(longest) > 1 else {}


class _Rank(Enum):
    """How much data a variable may hold."""

    TABLE = auto()
    COLUMN = auto()
    SETTING = auto()


def choose(path: Path, top: Mapping[str, Variable], asked: str | None) -> tuple[str, Variable]:
    """Return the variable `asked`, or else the one that must be the data, with its name."""
    variables = dict(_with_fields(top))
    name = asked or _the_data(variables)
    if name in variables and (variables[name].read or variables[name].columns):
        advice = " --variable picks another." if len(variables) > 1 and not asked else ""
        warn(f"Read the variable {name}.{advice}", stacklevel=2)
        return name, variables[name]
    if name is None:
        problem = f"No variable of {path} is plainly the table."
    elif name in variables:
        problem = f"{name} in {path} is of class {variables[name].kind}, and not a matrix."
    else:
        problem = f"{path} has no variable {name}."
    likeliest = sorted(variables, key=lambda name: _rank(variables[name]).value)
    found = listed(_described(name, variables[name]) for name in likeliest)
    advice = "Name a matrix with --variable."
    if any(variable.kind in ("table", "timetable", "string") for variable in variables.values()):
        advice += " Export a table with writetable, and convert strings with cellstr."
    raise ValueError(f"{problem} It holds {found or 'nothing'}. {advice}")


def _the_data(variables: Mapping[str, Variable]) -> str | None:
    """`X`; or the only table, unless a vector is larger; or a vector with only settings beside it.

    What cannot be read is counted too, so that the labels beside it are never taken for the data.
    """
    ranks = {name: _rank(variable) for name, variable in variables.items()}
    usual = variables.get(USUAL_NAME)
    if usual and usual.holds_several and not usual.fields:
        return USUAL_NAME
    tables, columns = ([n for n in ranks if ranks[n] is r] for r in (_Rank.TABLE, _Rank.COLUMN))
    if len(tables) == 1:
        table = variables[tables[0]]
        larger = table.read and any(variables[name].size > table.size for name in columns)
        return None if larger else tables[0]
    return columns[0] if len(columns) == 1 and not tables else None


def _rank(variable: Variable) -> _Rank:
    if variable.kind in _TABLES or variable.columns:
        return _Rank.TABLE
    long_sides = sum(side > 1 for side in variable.shape)
    if variable.kind == "char":
        return _Rank.COLUMN if long_sides > 1 else _Rank.SETTING
    if not variable.read:
        return _Rank.COLUMN
    if variable.size <= 1:
        return _Rank.SETTING
    return _Rank.TABLE if long_sides > 1 else _Rank.COLUMN


def _with_fields(top: Mapping[str, Variable], prefix: str = "") -> Iterator[tuple[str, Variable]]:
    for name, variable in top.items():
        yield prefix + name, variable
        yield from _with_fields(variable.fields, f"{prefix}{name}.")


def _described(name: str, variable: Variable) -> str:
    size = "x".join(map(str, variable.shape))
    return f"{name} ({f'{size} {variable.kind}'.strip()})"
