"""`ckmeans predict`: assign a file's rows with a saved model."""

from argparse import Namespace
from dataclasses import replace
from typing import Any

import numpy as np

import ckmeans
from ckmeans.cli.console import show
from ckmeans.cli.paths import announce, writing
from ckmeans.cli.source import opened
from ckmeans.files.cells import ColumnOptions


def run(args: Namespace) -> None:
    """Read the file's columns as `fit` read them, and print or write the labels."""
    outputs = {"--out": args.out}
    with writing([args.model, args.file], outputs) as scratch:
        model = ckmeans.load(args.model)
        options = _column_options(model)
        options = replace(options, na=[*options.na, *args.na], decimal=args.decimal)
        with opened(args, options) as source:
            labels = model.predict(source.X)
            if args.out:
                source.write(labels, scratch["--out"])
            labels = np.asarray(labels)
    announce(outputs)
    sizes = np.bincount(labels, minlength=model.n_clusters).tolist()
    data = {"rows": len(labels), "sizes": sizes}
    if args.out:
        show("\n".join(f"Cluster {k}: {n} rows" for k, n in enumerate(sizes)), data, args.json)
    else:
        show("\n".join(map(str, labels.tolist())), data | {"labels": labels.tolist()}, args.json)


def _column_options(model: Any) -> ColumnOptions:
    """Recall how `fit` read the columns, or work it out for a model that was saved from Python."""
    schema = model.state_.schema
    names = list(getattr(model, "feature_names_in_", ()))
    if reading := schema.file_reading:
        return ColumnOptions(
            columns=names,
            numeric=[names[j] for j in schema.numeric],
            all_categorical=True,
            na=reading.na,
            keep_na=reading.keep_na,
            separator=reading.separator,
            usual_decimals=dict(reading.decimals),
            model_names=names,
        )
    # Categories that the model knows as numbers or booleans match the equal floats.
    numeric = [j for j in schema.numeric if j not in schema.dropped]
    for column in schema.coded:
        if not any(isinstance(value, str) for value in column.known_values):
            numeric.append(column.position)
    return ColumnOptions(
        columns=names,
        numeric=[names[j] if names else str(j) for j in numeric],
        all_categorical=True,
        model_names=names,
        positional=0 if names else model.n_features_in_,
        verbatim=True,
    )
