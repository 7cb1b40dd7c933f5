"""Describe clusters of sparse rows by their top terms: the columns most in excess."""

import numpy as np

from ..models.fitted import Fitted
from .description import ClusterSummary, ColumnSummary, Description
from .moments import all_others, shifts

_LEGEND = "Each cluster's top terms, with their mean in its rows and in the others."


def describe_terms(fitted: Fitted, top: int) -> Description:
    stats, metric, rest = fitted.stats, fitted.metric, all_others(fitted)
    contrast, clusters = shifts(fitted, rest), []
    for k, size in enumerate(stats.sizes.tolist()):
        here, there = stats.reference[k], rest.reference[k] * (rest.sizes[k] > 0)
        excess = (np.abs(here) - np.abs(there)) * metric.unit * (metric.multiplicity > 0)
        chosen = np.flatnonzero(excess > 0) if size else np.empty(0, np.intp)
        if len(chosen) > top:
            chosen = chosen[excess[chosen] >= np.partition(excess[chosen], -top)[-top]]
        terms = [
            ColumnSummary(
                name=fitted.schema.kernel_names[j],
                weight=float(fitted.column_weights[k, j]),
                typical=float(here[j]),
                elsewhere=float(there[j]),
                contrast=float(contrast[k, j]),
                kind="mean",
            )
            for j in chosen[np.argsort(-excess[chosen], kind="stable")][:top].tolist()
        ]
        clusters.append(ClusterSummary(k, size, size / float(stats.sizes.sum()), terms))
    return Description(clusters, _LEGEND)
