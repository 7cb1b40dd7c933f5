"""`ckmeans matlab`: the MATLAB-compatible function, from one .mat file to another."""

from argparse import Namespace

import numpy as np

from ckmeans.cli.console import say, show
from ckmeans.cli.paths import require_suffix, writing
from ckmeans.files import matfile
from ckmeans.matlab import kmeans_adaptatif_pondere

_OUTPUTS = ("etiquettes", "centroids", "poids", "historique_critere")


def run(args: Namespace) -> None:
    """Write the function's four outputs as doubles, in the shapes that MATLAB gives them."""
    require_suffix("--out", args.out, [".mat"])
    with writing([args.file], {"--out": args.out}) as scratch:
        X = matfile.load(args.file, args.variable)
        outputs = kmeans_adaptatif_pondere(X, args.k, args.iter_max, args.beta, start=args.start)
        results = dict(zip(_OUTPUTS, outputs, strict=True))
        if args.out:
            matfile.save(scratch["--out"], {name: v.astype(float) for name, v in results.items()})
    if args.out:
        say(f"Wrote {args.out}")
    labels, _, _, history = outputs
    sizes = np.bincount(labels.astype(int), minlength=args.k + 1)[1:]
    lines = [f"{len(labels)} rows, {len(history)} steps, final criterion {history[-1]:.6g}"]
    lines += [f"Cluster {k}: {size} rows" for k, size in enumerate(sizes, 1)]
    data = {name: value.tolist() for name, value in results.items()} if args.json else {}
    show("\n".join(lines), data, args.json)
