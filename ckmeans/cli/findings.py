"""What `ckmeans fit` found, gathered once for the terminal, the JSON and the report."""

from argparse import Namespace
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import ckmeans
from ckmeans.cli.source import CommandInput
from ckmeans.columns.roles import Role
from ckmeans.columns.settings import column_weights
from ckmeans.files.columns import REASONS, Features

_LISTED_OUTLIERS = 12  # a table to glance at; --outliers writes them all


class ColumnsUsed(NamedTuple):
    numeric: list[str]
    categorical: list[str]
    left_out: dict[str, str]


class Choice(NamedTuple):
    """The numbers of clusters that were tried. A mixture may then join some of the best's."""

    ks: list[int]
    scores: list[float]
    best_k: int
    has_structure: bool


class OddRow(NamedTuple):
    row: int  # as the file numbers it
    column: str
    value: str
    cluster: int
    file: str | None  # in a folder


class Outliers(NamedTuple):
    by_column: dict[str, int]  # the most blamed first
    examples: list[OddRow]

    @property
    def total(self) -> int:
        return sum(self.by_column.values())


@dataclass(frozen=True)
class Findings:
    """The last three fields take time, so each is None unless an option calls for it."""

    model: Any
    n_rows: int
    used: ColumnsUsed
    choice: Choice | None
    has_structure: bool | None  # None if it was not judged
    names: list[str]  # of the model's columns, as the reader knows them
    description: Any
    stability: Any
    outliers: Outliers | None
    profile: Any


def gather(args: Namespace, model: Any, choice: Choice | None, source: CommandInput) -> Findings:
    """Study a fitted model as far as the options ask."""
    in_full, X = bool(args.json or args.report), source.X
    names, has_structure = _terms(args.terms, model), None
    if choice is not None:
        has_structure = choice.has_structure
    elif hasattr(model, "has_structure_"):
        has_structure = bool(model.has_structure_)
    elif in_full:
        has_structure = bool(ckmeans.scorer(model, X) > 0)
    # Among thousands of terms every row has a rare one, and a profile would list them all.
    by_cell = in_full and not source.is_sparse
    profile = None
    if by_cell or args.profile:
        profile = ckmeans.profile(model, X, source.profiled)
    elif in_full:
        from ckmeans.profiling import Profile  # slow to import, and most fits need none

        profile = Profile(model.cluster_sizes_.tolist(), [], exact=True)
    return Findings(
        model=model,
        n_rows=source.n_rows,
        used=_columns_used(model, source.features),
        choice=choice,
        has_structure=has_structure,
        names=names,
        description=model.describe(names=names),
        stability=ckmeans.stability(model, X) if in_full or args.stability else None,
        outliers=_outliers(model, source) if by_cell or args.outliers else None,
        profile=profile,
    )


def _terms(path: Path | None, model: Any) -> list[str]:
    """The columns' names in the description."""
    if path is None:
        return _names(model)
    try:
        names = path.read_text("utf-8-sig").splitlines()
    except UnicodeError:
        raise ValueError(f"--terms: {path} is not UTF-8 text. Save it as that.") from None
    if len(names) != model.n_features_in_:
        raise ValueError(
            f"--terms: {path} has {len(names):,} lines, but {model.n_features_in_:,} columns are "
            "clustered. Give one term to a line, with no header."
        )
    return names


def _names(model: Any) -> list[str]:
    """A sparse matrix's columns get the names that any bare matrix's do."""
    names = model.state_.schema.names
    return [f"x{j + 1}" for j in names] if isinstance(names, range) else list(names)


def as_json(found: Findings, features: Features, notes: list[str]) -> dict[str, Any]:
    """The result of `--json`, from findings in full."""
    model, choice, outliers = found.model, found.choice, found.outliers
    return {
        "algorithm": type(model).__name__,
        "k": model.n_clusters_,
        "rows": found.n_rows,
        **found.used._asdict(),
        "roles": {name: role.value for name, role in features.roles.items()}
        | dict(zip(_names(model), model.column_roles_.values(), strict=True)),
        "choice": choice
        and {"ks": choice.ks, "scores": choice.scores, "has_structure": choice.has_structure},
        "has_structure": found.has_structure,
        "transforms": model.transforms_,
        "stability": found.stability.to_dict(),
        "outliers": outliers
        and {
            "count": outliers.total,
            "by_column": outliers.by_column,
            "examples": [row._asdict() for row in outliers.examples],
        },
        "profile": found.profile.to_dict(),
        "notes": notes,
        **found.description.to_dict(),
    }


def _columns_used(model: Any, features: Features) -> ColumnsUsed:
    """The estimator has the last word: it sees all of a folder's rows, and takes `--set`."""
    schema = model.state_.schema
    weights = column_weights(model.column_weights, schema.columns)
    used = ColumnsUsed([], [], dict(features.left_out))
    for name, role, weight in zip(_names(model), schema.roles, weights, strict=True):
        if role in REASONS or not weight:
            used.left_out[name] = REASONS.get(role, "a weight of 0")
        else:
            (used.numeric if role is Role.NUMBER else used.categorical).append(name)
    return used


def _outliers(model: Any, source: CommandInput) -> Outliers:
    """Count them in all the rows. A folder's examples come from its sample."""
    flags, blamed = ckmeans.outliers(model, source.X, blame=True)
    by_column = dict(Counter(np.asarray(blamed[flags]).tolist()).most_common())
    labels, table = model.labels_, source.table
    if (sample := source.features.X) is not source.X:
        flags, blamed = ckmeans.outliers(model, sample, blame=True)
        labels = model.predict(sample)
    # Each column's first outlier comes before any column's second.
    seen: Counter[str] = Counter()
    turns = {}
    for i in np.flatnonzero(flags).tolist():
        turns[i] = seen[blamed[i]]
        seen[blamed[i]] += 1
    examples = [
        OddRow(
            row=int(table.rows[i]),
            column=blamed[i],
            value=str(table.cells[blamed[i]][i]),
            cluster=int(labels[i]),
            file=None if table.files is None else table.files[i],
        )
        for i in sorted(sorted(turns, key=turns.__getitem__)[:_LISTED_OUTLIERS])
    ]
    return Outliers(by_column, examples)
