"""`ckmeans predict`: assign a file's rows with a saved model."""

from argparse import Namespace
from dataclasses import replace
from typing import Any

import numpy as np

from ckmeans.cli.console import show
from ckmeans.cli.extras import extra_columns
from ckmeans.cli.paths import announce, writing
from ckmeans.cli.source import opened
from ckmeans.estimators.adaptive import AdaptiveKMeans
from ckmeans.files.cells import ColumnOptions
from ckmeans.files.results import OUTLIER, as_frame
from ckmeans.storage import load


def run(args: Namespace) -> None:
    """Read the file's columns as `fit` read them, and print or write the labels."""
    outputs = {"--out": args.out}
    with writing([args.model, args.file], outputs) as scratch:
        model = load(args.model)
        options = _column_options(model)
        options = replace(options, na=[*options.na, *args.na], decimal=args.decimal)
        takes_sparse = isinstance(model, AdaptiveKMeans) and not model.state_.schema.file_reading
        with opened(args, options, empty_rows=True, takes_sparse=takes_sparse) as source:
            labels = model.predict(source.X)
            extras = extra_columns(args, model, source.X)
            if args.out:
                source.write(labels, extras, scratch["--out"])
            else:
                extras = {name: np.asarray(column) for name, column in extras.items()}
            n_outliers = int(np.asarray(extras[OUTLIER]).sum()) if args.outliers else None
            labels = np.asarray(labels)
    announce(outputs)
    sizes = np.bincount(labels, minlength=model.n_clusters_).tolist()
    data: dict[str, Any] = {"rows": len(labels), "sizes": sizes}
    lines = [f"Cluster {k}: {n} rows" for k, n in enumerate(sizes)]
    if args.outliers:
        data["outliers"] = {"count": n_outliers}
        lines.append(f"Outliers: {n_outliers} rows")
    if not args.out:
        added = as_frame(labels, extras)
        data |= {"labels": labels.tolist(), **{name: added[name].to_list() for name in extras}}
        lines = [added.write_csv(include_header=bool(extras)).removesuffix("\n")]
    show("\n".join(lines), data, args.json)


def _column_options(model: Any) -> ColumnOptions:
    """Recall how `fit` read the columns, or work it out for a model that was saved from Python."""
    schema = model.state_.schema
    named = all(isinstance(name, str) for name in schema.names)
    # Without names, `ColumnOptions.numeric` lists positions.
    names = [str(name if named else j) for j, name in enumerate(schema.names)]
    options = ColumnOptions(
        columns=[name for j, name in enumerate(names) if j not in schema.left_out],
        all_categorical=True,
        model_names=list(schema.names),
        unread=list(schema.left_out),
        positional=0 if named else len(names),
    )
    if reading := schema.file_reading:
        return replace(
            options,
            numeric=[names[j] for j in schema.numeric],
            na=reading.na,
            keep_na=reading.keep_na,
            separator=reading.separator,
            usual_decimals=dict(reading.decimals),
        )
    # Categories that the model knows as numbers or booleans match the equal floats.
    numeric = [j for j in schema.numeric if j not in schema.dropped]
    for column in schema.coded:
        if not any(isinstance(value, str) for value in column.known_values):
            numeric.append(column.position)
    return replace(options, numeric=[names[j] for j in numeric], verbatim=True)
