"""Say what sets each cluster apart, from its statistics alone.

A column's contrast runs from 0, where the cluster is like the other rows, to 1. For a number it is
one minus the overlap (Bhattacharyya's coefficient) of two bells fitted to the two sides; for a
category, half the squared distance between their frequencies. A weight cannot stand in for it: a
nearly constant column earns a high weight and tells nothing.
"""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from .._checks import Floats
from ..columns.coded import UNCERTAIN, CodedColumn
from ..columns.masses import MassFunction
from ..models.fitted import Fitted
from ..statistics.clusters import ClusterStats, merge

WORTH_TELLING = 0.02  # a lower contrast is a shift of under 0.4 standard deviations


@dataclass
class ColumnSummary:
    """`typical` is the cluster's mean or most plausible value, and `elsewhere` the other rows'.

    For a category, `shares` says how common `typical` is in the cluster, and in the other rows.
    """

    name: Any
    weight: float
    typical: Any
    elsewhere: Any
    contrast: float
    shares: list[float] | None = None


@dataclass
class ClusterSummary:
    label: int
    size: float
    share: float
    columns: list[ColumnSummary]


@dataclass(repr=False)
class Description:
    """The clusters in order, each with its most telling columns first. Print it."""

    clusters: list[ClusterSummary]

    def to_dict(self) -> dict[str, Any]:
        """Plain values, ready for JSON."""
        return asdict(self, dict_factory=lambda items: {key: _plain(v) for key, v in items})

    def to_frame(self) -> Any:
        """A pandas frame with a row per cluster and column."""
        import pandas

        return pandas.DataFrame(
            {"cluster": cluster.label, "size": cluster.size, **vars(column)}
            for cluster in self.clusters
            for column in cluster.columns
        )

    def __repr__(self) -> str:
        lines = []
        for cluster in self.clusters:
            lines.append(
                f"Cluster {cluster.label}: {cluster.size:,.10g} rows ({cluster.share:.0%})"
            )
            width = max((len(str(column.name)) for column in cluster.columns), default=0)
            for column in cluster.columns:
                typical, elsewhere = _texts(column.typical, column.elsewhere)
                if column.shares:
                    typical += f" in {column.shares[0]:.0%}"
                    elsewhere = f"{column.shares[1]:.0%}"
                lines.append(
                    f"  {column.name!s:<{width}}  {typical} (elsewhere {elsewhere}), "
                    f"contrast {column.contrast:.2f}, weight {column.weight:.2f}"
                )
        return "\n".join(lines)


def describe(fitted: Fitted, top: int) -> Description:
    schema, stats = fitted.schema, fitted.stats
    rest = _rest(fitted)
    contrast = _contrasts(fitted, rest)
    typical = fitted.as_rows(fitted.summary)
    elsewhere = fitted.as_rows(rest.summary(schema.layout, fitted.metric.typical))
    weights = schema.in_input_order(fitted.column_weights)
    coded = {column.position: (column, sides) for column, sides in _frequencies(fitted, rest)}
    clusters = []
    for k, size in enumerate(stats.sizes.tolist()):
        ranked = np.argsort(-contrast[k], kind="stable")[:top].tolist()
        columns = [
            ColumnSummary(
                schema.names[j],
                float(weights[k, j]),
                _value(typical[k, j]),
                _value(elsewhere[k, j]),
                float(contrast[k, j]),
                _shares(*coded[j], k, _value(typical[k, j])) if j in coded else None,
            )
            for j in ranked
            if contrast[k, j] >= WORTH_TELLING
        ]
        clusters.append(ClusterSummary(k, size, size / float(stats.sizes.sum()), columns))
    return Description(clusters)


def importances(fitted: Fitted) -> Floats:
    """The mean contrast over the rows, so that a cluster of one outlier counts for little."""
    total = (fitted.stats.sizes[:, None] * _contrasts(fitted, _rest(fitted))).sum(axis=0)
    return total / (total.sum() or 1)


def _rest(fitted: Fitted) -> ClusterStats:
    """For each cluster, the statistics of all the others: those before it, and those after."""
    stats, unit = fitted.stats, fitted.metric.unit
    sides = []
    for order in slice(None), slice(None, None, -1):
        ordered = stats.select(order)
        others = ClusterStats(
            np.roll(ordered.sums, 1, axis=0), np.roll(ordered.reference, 1, axis=0)
        )
        others.sums[0] = 0
        # Doubling the reach each time gives running totals in log K merges.
        for reach in (2**i for i in range(len(stats.sums).bit_length())):
            merged = merge([others.select(slice(reach, None)), others.select(slice(-reach))], unit)
            others.sums[reach:], others.reference[reach:] = merged.sums, merged.reference
        sides.append(others.select(order))
    return merge(sides, unit)


def _contrasts(fitted: Fitted, rest: ClusterStats) -> Floats:
    schema, stats, metric = fitted.schema, fitted.stats, fitted.metric
    d = schema.layout.n_numeric
    contrast = np.zeros(fitted.column_weights.shape)
    with np.errstate(divide="ignore", invalid="ignore"):
        usual = np.square(np.minimum(metric.robust_std, metric.std) * metric.unit)
        # One imagined row of the usual spread stops a tiny cluster from looking tight everywhere.
        inside = (stats.squares + usual) / (stats.present + 1)
        outside = rest.squares / rest.present
        shift = np.square((stats.reference - rest.reference) * metric.unit) / (
            4 * (inside + outside)
        )
        # An outlier elsewhere widens the other side, but does not make this one tight.
        ratio = np.fmin(np.sqrt(inside / np.minimum(outside, usual)), 1)
        overlap = np.sqrt(2 * ratio / (1 + ratio * ratio)) * np.exp(-shift)
        contrast[:, :d] = np.where(stats.present > 0, 1 - overlap, 0)
    for j, (_, (here, there)) in enumerate(_frequencies(fitted, rest), d):
        contrast[:, j] = np.square(here - there).sum(axis=1) / 2
    return schema.in_input_order(np.nan_to_num(contrast) * (metric.multiplicity > 0))


def _frequencies(fitted: Fitted, rest: ClusterStats) -> Iterator[tuple[CodedColumn, Floats]]:
    """Each coded column with the shares of its values: 2 (inside, outside) x clusters x values."""
    for column, span in fitted.schema.histogram_slots.items():
        counts = np.array([side.histogram[:, span][:, 1:] for side in (fitted.stats, rest)])
        with np.errstate(divide="ignore", invalid="ignore"):
            shares = counts / counts.sum(axis=2, keepdims=True)
        yield column, shares


def _shares(column: CodedColumn, sides: Floats, k: int, value: Any) -> list[float]:
    """In an uncertain column, a set's mass is shared equally among its values."""
    if column.kind == UNCERTAIN:
        parts = [(value in subset) / len(subset) for subset in column.values]
    else:
        parts = [own == value for own in column.values]
    return list((sides[:, k] * parts).sum(axis=1).clip(0, 1).tolist())


def _value(cell: Any) -> Any:
    return cell.most_plausible if isinstance(cell, MassFunction) else cell


def _plain(value: Any) -> Any:
    return value if isinstance(value, str | int | float | list | None) else str(value)


def _texts(a: Any, b: Any) -> tuple[str, str]:
    """Two values as text; numbers with enough digits to tell them apart."""
    if not (isinstance(a, float) and isinstance(b, float)):
        return str(a), str(b)
    size = max(abs(a), abs(b))
    digits = int(np.clip(np.log10(size / abs(a - b)) + 3, 4, 15)) if a != b else 4
    digits = max(digits, len(f"{size:.0f}")) if size < 1e9 else digits
    return f"{a:.{digits}g}", f"{b:.{digits}g}"
