"""`ckmeans predict`: assign a file's rows with a saved model."""

from argparse import Namespace
from dataclasses import replace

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
        options = ColumnOptions(**model.notes_["columns"])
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
