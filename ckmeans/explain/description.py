"""What `describe()` returns, and how it prints."""

from dataclasses import asdict, dataclass, field
from typing import Any

from .._messages import listed
from . import wording

MOSTLY_UNKNOWN = 0.5  # below this share of known cells, a trait says how little it rests on


@dataclass
class ColumnSummary:
    """How a cluster differs, in one column, from the other rows or from its nearest cluster.

    For a number, `typical` and `elsewhere` are the two medians. If those do not show what differs,
    `shares` says how many of each side's cells lie in `band`: above one end and at most the other.

    For a category, `typical` is the value that the cluster has most in excess, and `elsewhere` the
    one that the other side has. `shares` says how common `typical` is on each side.
    """

    name: Any
    weight: float
    typical: Any
    elsewhere: Any
    contrast: float  # the widest difference between the two sides' shares, from 0 to 1
    shares: list[float] | None = None
    kind: str = "median"  # or "band", "category", or "mean" for a model without quartiles
    quartiles: list[float] | None = None
    elsewhere_quartiles: list[float] | None = None
    band: list[float | None] | None = None
    known: float = 1.0  # the share of the cluster's cells that are not missing or unknown
    goes_with: list[Any] = field(default_factory=list)  # columns that say the same
    only_value: float | None = None  # in the band, if that ends at the column's lowest cell

    def texts(self) -> tuple[str, str]:
        """The cluster's side and the other side, in words."""
        if self.shares:
            value = wording.band(*self.band) if self.band else self.typical
            if self.only_value is not None:
                value = wording.number(self.only_value)
            here, there = map(wording.percent, self.shares)
            return f"{value} in {here}", there
        quartiles = [*(self.quartiles or ()), *(self.elsewhere_quartiles or ())]
        here, there, *ends = wording.numbers([self.typical, self.elsewhere, *quartiles])
        if ends and ends[0] != ends[1]:
            here += f" [{ends[0]} to {ends[1]}]"
        if ends and ends[2] != ends[3]:
            there += f" [{ends[2]} to {ends[3]}]"
        return here, there

    def remarks(self) -> list[str]:
        figures = [self.typical, *(self.quartiles or ())]
        remarks = [f"median {wording.numbers(figures)[0]}"] if self.band else []
        if self.known < MOSTLY_UNKNOWN:
            remarks.append(f"only {wording.percent(self.known)} known")
        if self.goes_with:
            names = list(map(wording.column_name, self.goes_with))
            remarks.append(f"goes with {wording.listed(names, 'and')}")
        return remarks


@dataclass
class Condition:
    """`operator` is ">" or "<=" with a number, or "in" or "not in" with a list of values.

    A missing cell meets no condition. An `uncertain` cell counts as the value, if there is one,
    that has more than half of its mass once each set's mass is shared equally.
    """

    name: Any
    operator: str
    value: Any
    uncertain: bool = False


@dataclass
class Rule:
    """`covered` of the cluster's rows meet all the conditions, and `let_in` of the others do."""

    text: str
    conditions: list[Condition]
    covered: float
    let_in: float
    exact: bool  # or else the counts are estimates


@dataclass
class Neighbour:
    """The most similar cluster. In its `columns`, "elsewhere" means that cluster."""

    label: int
    columns: list[ColumnSummary]


@dataclass
class ClusterSummary:
    label: int
    size: float
    share: float
    columns: list[ColumnSummary]
    nearest: Neighbour | None = None
    rule: Rule | None = None
    groups: dict[Any, float] = field(default_factory=dict)  # the weight of each of `column_groups`

    def coverage(self) -> str:
        """How well the rule does, in words."""
        if self.rule is None:
            return ""
        rule, about = self.rule, "" if self.rule.exact else "about "
        covered = f"{about}{wording.count(rule.covered)} of its {_rows(self.size)}"
        others = f"{about}{wording.count(rule.let_in)} other{'s' * (rule.let_in != 1)}"
        if not rule.let_in:
            others = "no others" if rule.exact else "few or no others"
        share = wording.percent(rule.covered / self.size)
        return f"covers {covered} ({share}) and lets in {others}"


@dataclass(repr=False)
class Description:
    """The clusters in order, each with its most telling columns first. Print it."""

    clusters: list[ClusterSummary]
    legend: str = ""  # how to read the figures, and what they rest on

    def to_dict(self) -> dict[str, Any]:
        """Plain values, ready for JSON."""
        return dict(wording.plain(asdict(self)))

    def to_frame(self) -> Any:
        """A pandas frame with a row per cluster and column."""
        import pandas

        return pandas.DataFrame(
            {"cluster": cluster.label, "size": cluster.size, **vars(column)}
            for cluster in self.clusters
            for column in cluster.columns
        )

    def __repr__(self) -> str:
        # Of two clusters, the nearest is the rest, which has been told already.
        is_pair = len(self.clusters) == 2
        cards = [_card(c, with_nearest=not (is_pair and c.columns)) for c in self.clusters]
        return "\n\n".join(filter(None, [*cards, self.legend]))


def _card(cluster: ClusterSummary, *, with_nearest: bool) -> str:
    lines = [f"Cluster {cluster.label}: {_rows(cluster.size)} ({wording.percent(cluster.share)})"]
    if cluster.rule:
        lines += [f"  Rule: {cluster.rule.text}", f"        {cluster.coverage()}"]
    lines += _lines(cluster.columns, "  ", "elsewhere")
    if cluster.groups:
        weights = (f"{name} {wording.percent(weight)}" for name, weight in cluster.groups.items())
        lines.append(f"  Weights of the groups: {listed(weights)}")
    if with_nearest and (nearest := cluster.nearest):
        if not cluster.columns:
            lines.append("  No one column sets it apart from all the rest.")
        ending = "but differs in:" if nearest.columns else "and no one column parts them."
        lines.append(f"  It is most like cluster {nearest.label}, {ending}")
        lines += _lines(nearest.columns, "    ", "there")
    return "\n".join(lines)


def _lines(columns: list[ColumnSummary], indent: str, other_side: str) -> list[str]:
    names = [wording.column_name(column.name) for column in columns]
    width, lines = max(map(len, names), default=0), []
    for name, column in zip(names, columns, strict=True):
        here, there = column.texts()
        trait = f"{indent}{name:<{width}}  {here} ({other_side} {there})"
        lines.append("; ".join([trait, *column.remarks()]))
    return lines


def _rows(size: float) -> str:
    return f"{wording.count(size)} row{'s' * (size != 1)}"
