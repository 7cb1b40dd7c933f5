"""Each row's confidence and outlier flag, for `--confidence` and `--outliers`."""

from argparse import Namespace
from typing import Any

import ckmeans
from ckmeans.files.results import BLAMED, CONFIDENCE, OUTLIER


def extra_columns(args: Namespace, model: Any, X: Any) -> dict[str, Any]:
    """The columns that were asked for, by name. They are lazy for a folder."""
    extras = {}
    if args.confidence:
        if not hasattr(model, "predict_proba"):
            raise ValueError(
                f"--confidence needs probabilities, which {type(model).__name__} does not give. "
                "Fit the model with --algorithm mixture."
            )
        extras[CONFIDENCE] = model.predict_proba(X).max(axis=1)
    if args.outliers:
        extras[OUTLIER], extras[BLAMED] = ckmeans.outliers(model, X, blame=True)
    return extras
