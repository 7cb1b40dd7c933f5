"""What `profile` returns, and how it prints."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from .._checks import Floats
from ..explain import wording

PRINTED_COLUMNS = 40  # of those clustered; a wider table shows those that differ most
PRINTED_VALUES = 8  # of a category
PRINTED_WIDTH = 100  # characters, after which the next clusters go below


@dataclass
class Figures:
    """One column in one group of rows. A figure that does not apply, or has no cells, is None.

    `difference` is from the whole table, in its standard deviations. For a category, `shares` and
    `differences` follow the column's `values`, and `difference` is the largest of the latter.
    """

    missing: float | None = None
    difference: float | None = None
    median: float | None = None
    quartiles: list[float] | None = None
    mean: float | None = None
    shares: list[float] | None = None
    differences: list[float] | None = None


@dataclass
class ColumnProfile:
    """`kind` is "number" or "category". The figures in `clusters` are in the labels' order."""

    name: Any
    kind: str
    clustered: bool
    overall: Figures
    clusters: list[Figures]
    values: list[Any] | None = None  # of a category


@dataclass(repr=False)
class Profile:
    """The clustered columns in the table's order, then the others. Print it."""

    sizes: list[float]
    columns: list[ColumnProfile]
    exact: bool  # or else all but the sizes come from a sample

    def __getitem__(self, name: Any) -> ColumnProfile:
        return {column.name: column for column in self.columns}[name]

    def to_dict(self) -> dict[str, Any]:
        """Plain values, ready for JSON."""
        return dict(wording.plain(asdict(self)))

    def to_frame(self) -> Any:
        """A pandas frame with a row per cluster and number, or cluster and category's value."""
        import pandas

        return pandas.DataFrame(self._records())

    def differences(self) -> tuple[list[str], Floats]:
        """For a heat map: the names of its lines, and lines x clusters, with NaN for no cells."""
        names, lines = [], []
        for column in self.columns:
            name = wording.column_name(column.name)
            if column.values is None:
                names.append(name)
                lines.append([figures.difference for figures in column.clusters])
            for i, value in enumerate(column.values or ()):
                names.append(f"{name}: {value}")
                lines.append([f.differences[i] if f.differences else None for f in column.clusters])
        return names, np.array(lines, np.float64).reshape(len(names), len(self.sizes))

    def _records(self) -> Iterator[dict[str, Any]]:
        for cluster, size in enumerate(self.sizes):
            for column in self.columns:
                figures = column.clusters[cluster]
                differences = figures.differences
                lower, upper = figures.quartiles or (None, None)
                for i, value in enumerate(column.values or [None]):
                    yield {
                        "cluster": cluster,
                        "size": size,
                        "name": column.name,
                        "clustered": column.clustered,
                        "value": value,
                        "median": figures.median,
                        "lower_quartile": lower,
                        "upper_quartile": upper,
                        "mean": figures.mean,
                        "share": figures.shares[i] if figures.shares else None,
                        "missing": figures.missing,
                        "difference": differences[i] if differences else figures.difference,
                    }

    def __repr__(self) -> str:
        clustered = [column for column in self.columns if column.clustered]
        others = [column for column in self.columns if not column.clustered]
        notes = []
        if any(column.values is None for column in self.columns):
            notes.append(
                "Numbers are medians, with the range of the middle half of the rows below."
            )
        if len(clustered) > PRINTED_COLUMNS:
            notes.append(
                f"These are the {PRINTED_COLUMNS} of {len(clustered):,} clustered columns that "
                "differ most. to_frame() has all."
            )
            clustered = sorted(clustered, key=self._spread, reverse=True)[:PRINTED_COLUMNS]
        if not self.exact:
            notes.append("All but the sizes are estimates, from a sample of the rows.")
        lines = [
            ["", "All", *(f"Cluster {k}" for k in range(len(self.sizes)))],
            ["rows", *map(wording.count, [sum(self.sizes), *self.sizes])],
            *(line for column in clustered for line in _lines(column, with_mean=False)),
        ]
        if others:
            lines.append(["Not clustered:", *[""] * (len(self.sizes) + 1)])
            lines += [line for column in others for line in _lines(column, with_mean=True)]
        return "\n\n".join(filter(None, [*_panels(lines), "\n".join(notes)]))

    def _spread(self, column: ColumnProfile) -> float:
        pairs = zip(self.sizes, column.clusters, strict=True)
        return sum(size * (figures.difference or 0) ** 2 for size, figures in pairs)


def _lines(column: ColumnProfile, *, with_mean: bool) -> Iterator[list[str]]:
    name, groups = wording.column_name(column.name), [column.overall, *column.clusters]
    if column.values is None:
        texts = [
            wording.numbers([g.median, *g.quartiles])
            if g.quartiles and g.median is not None
            else []
            for g in groups
        ]
        yield [name, *(text[0] if text else "-" for text in texts)]
        ranges = [
            f"{text[1]} to {text[2]}" if text and text[1] != text[2] else "" for text in texts
        ]
        if any(ranges):
            yield ["", *ranges]
        # The median of a flag, or of a count that is mostly 0, hides what differs.
        if with_mean or len({g.median for g in groups}) == 1:
            means = ("-" if g.mean is None else wording.numbers([g.mean])[0] for g in groups)
            yield ["  mean", *means]
    else:
        yield [name, *[""] * len(groups)]
        commonest = np.argsort(-np.array(column.overall.shares or []), kind="stable")
        for i in sorted(commonest[:PRINTED_VALUES].tolist()):
            shares = (wording.percent(g.shares[i]) if g.shares else "-" for g in groups)
            yield [f"  {column.values[i]}", *shares]
        if (rest := 1 - _printed_share(column.overall, commonest)) > 1e-9 and len(commonest):
            rests = (1 - _printed_share(g, commonest) if g.shares else None for g in groups[1:])
            yield [
                "  (others)",
                *("-" if r is None else wording.percent(r) for r in (rest, *rests)),
            ]
    if column.overall.missing:
        missing = ("-" if g.missing is None else wording.percent(g.missing) for g in groups)
        yield ["  (missing)", *missing]


def _printed_share(figures: Figures, commonest: Any) -> float:
    return min(float(np.array(figures.shares or [])[commonest[:PRINTED_VALUES]].sum()), 1)


def _panels(lines: list[list[str]]) -> Iterator[str]:
    """The table in as many parts as the width needs, each with the names."""
    widths = [max(map(len, cells)) + 2 for cells in zip(*lines, strict=True)]
    panels: list[list[int]] = [[]]
    for j in range(1, len(widths)):
        if panels[-1] and sum(widths[i] for i in (0, *panels[-1], j)) > PRINTED_WIDTH:
            panels.append([])
        panels[-1].append(j)
    for panel in panels:
        yield "\n".join(
            (
                line[0].ljust(widths[0] - 2) + "".join(line[j].rjust(widths[j]) for j in panel)
            ).rstrip()
            for line in lines
        )
