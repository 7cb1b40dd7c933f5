"""Pick the estimator for a table, and give it the user's settings."""

from argparse import Namespace
from typing import Any
from warnings import warn

import numpy as np

import ckmeans
from ckmeans._messages import listed
from ckmeans.cli.arguments import ALGORITHMS
from ckmeans.cli.source import CommandInput
from ckmeans.columns.directions import Lengths
from ckmeans.files.cells import ColumnOptions
from ckmeans.files.columns import Features
from ckmeans.files.orders import in_order

_SET_BY_OPTIONS = {"n_clusters", "categorical"}
_FIRST_ROWS = 100  # so many do not all have length 1 by chance


def estimator_for(args: Namespace, source: CommandInput) -> Any:
    """An unfitted estimator, with everything set but the number of clusters."""
    features = source.features
    algorithm = args.algorithm or _unasked(args, source)
    _check_columns(algorithm, args, features.options)
    for name, _ in args.set:
        if name not in _parameters(algorithm):
            others = [other for other in ALGORITHMS if name in _parameters(other)]
            advice = f" It belongs to --algorithm {' or '.join(others)}." if others else ""
            allowed = ", ".join(sorted(_parameters(algorithm)))
            raise ValueError(
                f"--set {name}: {ALGORITHMS[algorithm]}'s parameters are {allowed}.{advice}"
            )
    estimator = getattr(ckmeans, ALGORITHMS[algorithm])(random_state=args.seed)
    if "categorical" in estimator.get_params():
        estimator.set_params(categorical=features.options.categorical)
    estimator.set_params(**dict(args.set))
    weights = estimator.column_weights or {}
    if features.insisted and isinstance(weights, dict):
        # Naming a column here says what giving it a weight says in Python.
        estimator.set_params(column_weights=dict.fromkeys(features.insisted, 1.0) | weights)
    if features.orders:
        costs = estimator.category_costs or {}
        if not isinstance(costs, dict):
            raise ValueError("With --ordered, --set category_costs must be keyed by column.")
        estimator.set_params(category_costs=_orders(source) | costs)
    return estimator


def _unasked(args: Namespace, source: CommandInput) -> str:
    """The mixture, unless the rows are text or embeddings, or --set calls for another."""
    columns, wanted = source.features.options, {name for name, _ in args.set}
    needs_mixture = args.confidence or bool(wanted and wanted - _parameters("adaptive"))
    if source.is_sparse or (not needs_mixture and _are_directions(source.features)):
        return "adaptive"
    if not columns.categorical:
        by_kinds = "adaptive"
    elif columns.numeric:
        by_kinds = "kprototypes"
    else:
        by_kinds = "belief" if args.separator else "kmodes"
    lacking = wanted - _parameters("mixture")
    if not lacking or not wanted <= _parameters(by_kinds):
        return "mixture"
    warn(
        f"Used {ALGORITHMS[by_kinds]}, since AdaptiveMixture has no {listed(sorted(lacking))} to "
        f"--set. --algorithm {by_kinds} does so without this note.",
        stacklevel=1,
    )
    return by_kinds


def _are_directions(features: Features) -> bool:
    if features.options.categorical:
        return False
    first_rows = features.frame.head(_FIRST_ROWS).to_numpy()
    lengths = Lengths.of(first_rows, np.ones(first_rows.shape[1]))
    return lengths.all_unit and lengths.any_oblique


def _parameters(algorithm: str) -> set[str]:
    return set(getattr(ckmeans, ALGORITHMS[algorithm])().get_params()) - _SET_BY_OPTIONS


def _check_columns(algorithm: str, args: Namespace, columns: ColumnOptions) -> None:
    if algorithm == "adaptive" and columns.categorical:
        raise ValueError(
            "--algorithm adaptive takes numbers only, but there are categories in "
            f"{listed(map(repr, columns.categorical))}. Use --drop on them, or --algorithm "
            "kprototypes."
        )
    if algorithm in ("kmodes", "belief") and columns.numeric:
        raise ValueError(f"--algorithm {algorithm} takes categories only. Remove --numeric.")
    if algorithm == "kmodes" and args.separator:
        raise ValueError("--algorithm kmodes has no uncertain cells. With --or, use belief.")
    if algorithm == "belief" and args.ordered:
        raise ValueError("BeliefKModes has no ordered columns. Use --algorithm mixture.")
    if args.confidence and algorithm != "mixture":
        raise ValueError(
            f"--confidence needs probabilities, which {ALGORITHMS[algorithm]} does not give. "
            "Use --algorithm mixture."
        )


def _orders(source: CommandInput) -> dict[str, list[str]]:
    orders = {}
    for name, given in source.features.orders.items():
        orders[name] = in_order(name, source.categories(name), given)
        if not given:
            warn(f"Put {name!r} in the order {listed(orders[name])}.", stacklevel=1)
    return orders
