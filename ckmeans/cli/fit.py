"""`ckmeans fit`: pick an estimator and K, fit, and tell the user what was found."""

from argparse import Namespace
from copy import copy
from dataclasses import replace
from typing import Any, NamedTuple
from warnings import warn

import ckmeans
from ckmeans._messages import listed
from ckmeans.cli.arguments import ALGORITHMS
from ckmeans.cli.console import show
from ckmeans.cli.paths import announce, require_suffix, writing
from ckmeans.cli.source import CommandInput, opened, options_from
from ckmeans.columns.file_reading import FileReading
from ckmeans.columns.roles import Role
from ckmeans.columns.settings import column_weights
from ckmeans.files.cells import ColumnOptions
from ckmeans.files.columns import REASONS, Features, explain

_USUAL_KS = range(2, 11)  # as many clusters as a reader can take in


class _ColumnsUsed(NamedTuple):
    numeric: list[str]
    categorical: list[str]
    left_out: dict[str, str]


def run(args: Namespace) -> None:
    """Fit, write what was asked for, and print the description."""
    require_suffix("--report", args.report, [".html", ".htm"])
    outputs = {"--out": args.out, "--model": args.model, "--report": args.report}
    options = options_from(args, ColumnOptions)
    options = replace(options, all_categorical=args.algorithm in ("kmodes", "belief"))
    with writing([args.file], outputs) as scratch, opened(args, options) as source:
        features = source.features
        if features.left_out:
            advice = "--columns names the ones to use."
            warn(f"Left out {explain(features.left_out)}. {advice}", stacklevel=1)
        model, choice = _fit(_estimator(args, features), source, args.k)
        description = model.describe()
        used = _columns_used(model, features)
        headline = _headline(model, source.n_rows, used, choice)
        if args.out:
            source.write(model.labels_, scratch["--out"])
        if args.model:
            ckmeans.save(_reading_files(model, features.options), scratch["--model"])
        if args.report:
            from ckmeans.cli.report import page

            html = page(args.file.name, headline, args.notes, model, features, choice)
            scratch["--report"].write_text(html, encoding="utf-8", errors="replace")
    announce(outputs)
    data = {
        "algorithm": type(model).__name__,
        "k": model.n_clusters,
        "rows": source.n_rows,
        **used._asdict(),
        "roles": {name: role.value for name, role in features.roles.items()} | model.column_roles_,
        "choice": choice
        and {
            "ks": [int(k) for k in choice.ks],
            "scores": [float(score) for score in choice.scores],
            "has_structure": bool(choice.has_structure),
        },
        "notes": args.notes,
        **description.to_dict(),
    }
    show(f"{headline}\n\n{description}", data, args.json)


def _estimator(args: Namespace, features: Features) -> Any:
    numeric, categorical = features.options.numeric, features.options.categorical
    if not categorical:
        natural = "adaptive"
    elif numeric:
        natural = "kprototypes"
    else:
        natural = "belief" if args.separator else "kmodes"
    algorithm = args.algorithm or natural
    if algorithm == "adaptive" and categorical:
        raise ValueError(
            f"--algorithm adaptive takes numbers only, but there are categories in "
            f"{listed(map(repr, categorical))}. Use --drop on them, or --algorithm kprototypes."
        )
    if algorithm in ("kmodes", "belief") and numeric:
        raise ValueError(f"--algorithm {algorithm} takes categories only. Remove --numeric.")
    if algorithm == "kmodes" and args.separator:
        raise ValueError("--algorithm kmodes has no uncertain cells. With --or, use belief.")
    estimator = getattr(ckmeans, ALGORITHMS[algorithm])(random_state=args.seed)
    if algorithm == "kprototypes":
        estimator.set_params(categorical=categorical)
    allowed = sorted(estimator.get_params().keys() - {"n_clusters", "categorical"})
    for name, _ in args.set:
        if name not in allowed:
            raise ValueError(
                f"--set {name}: {ALGORITHMS[algorithm]}'s parameters are {', '.join(allowed)}."
            )
    estimator.set_params(**dict(args.set))
    weights = estimator.column_weights or {}
    if features.insisted and isinstance(weights, dict):
        # Naming a column here says what giving it a weight says in Python.
        estimator.set_params(column_weights=dict.fromkeys(features.insisted, 1.0) | weights)
    return estimator


def _reading_files(model: Any, options: ColumnOptions) -> Any:
    """A copy of the model that reads other files, and frames of them, as this one was read."""
    reading = FileReading(options.na, options.keep_na, options.separator, options.usual_decimals)
    fitted = replace(model.state_, schema=replace(model.state_.schema, file_reading=reading))
    return copy(model).set_state(fitted, model.labels_)


def _fit(estimator: Any, source: CommandInput, ks: range | None) -> tuple[Any, Any]:
    """Return the fitted model, and the choice of K if there was one to make."""
    if ks and ks.start > source.n_rows:
        raise ValueError(f"-k {ks.start} is more than the table's {source.n_rows} rows.")
    if ks and len(ks) == 1:
        return estimator.set_params(n_clusters=ks.start).fit(source.X), None
    ks = ks or _USUAL_KS
    ks = range(max(ks.start, 2), min(ks.stop, source.n_rows))
    if not ks:
        raise ValueError(f"{source.n_rows} rows are too few to choose K from. Give it with -k.")
    choice = ckmeans.choose_k(estimator, source.X, list(ks))
    if choice.best_k == _USUAL_KS[-1] == ks[-1]:
        warn("The largest K tried was the best. Try a wider range, such as -k 2-30.", stacklevel=1)
    return choice.model, choice


def _columns_used(model: Any, features: Features) -> _ColumnsUsed:
    """The estimator has the last word: it sees all of a folder's rows, and takes `--set`."""
    schema = model.state_.schema
    weights = column_weights(model.column_weights, schema.columns)
    used = _ColumnsUsed([], [], dict(features.left_out))
    for name, role, weight in zip(schema.names, schema.roles, weights, strict=True):
        if role in REASONS or not weight:
            used.left_out[name] = REASONS.get(role, "a weight of 0")
        else:
            (used.numeric if role is Role.NUMBER else used.categorical).append(name)
    return used


def _headline(model: Any, n_rows: int, used: _ColumnsUsed, choice: Any) -> str:
    kinds = {"numeric": len(used.numeric), "categorical": len(used.categorical)}
    columns = " and ".join(f"{count} {kind}" for kind, count in kinds.items() if count)
    plural = "s" if sum(kinds.values()) > 1 else ""
    text = f"{type(model).__name__} on {n_rows:,} rows and {columns} column{plural}. "
    if choice is None:
        return text + f"K = {model.n_clusters}."
    text += f"K = {choice.best_k}, the best of {choice.ks[0]} to {choice.ks[-1]}"
    return text + ("." if choice.has_structure else ", but no K shows clear clusters.")
