"""Reach the clusterer that ends a Pipeline, and the rows as it gets them."""

from typing import Any

from sklearn.pipeline import Pipeline

from ..estimators.base import Clusterer


def last_step(estimator: Any) -> Clusterer:
    model = estimator[-1] if isinstance(estimator, Pipeline) else estimator
    if not isinstance(model, Clusterer):
        raise TypeError(
            f"Expected a ckmeans estimator, alone or ending a Pipeline, not {type(model).__name__}."
        )
    return model


def prepared(estimator: Any, X: Any) -> tuple[Clusterer, Any]:
    """The clusterer, and X as it reaches it."""
    has_earlier_steps = isinstance(estimator, Pipeline) and len(estimator) > 1
    return last_step(estimator), estimator[:-1].transform(X) if has_earlier_steps else X
