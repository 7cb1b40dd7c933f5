"""Whether a model's clusters come back when it is fitted afresh to other rows."""

import warnings
from contextvars import Context
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import progress
from .._checks import Floats, whole
from ..columns.encoded import EncodedTable
from ..selection.pipelines import prepared
from .resamples import halves, sample_by_cluster

STABLE, DOUBTFUL = 0.85, 0.7  # plain groups score above the first, cuts of one below the second


@dataclass(frozen=True, eq=False)
class Stability:
    """How well the clusters came back in refits: 1 is exactly, and 0 no better than by chance.

    Attributes
    ----------
    overall : float
        The mean of `per_cluster`, so that a small cluster counts as much as a large one.
    per_cluster : array of shape (n_clusters,)
        A cluster that has no rows in X scores 0.
    n_refits, n_rows : int
        How many refits there were, and on how many rows they were compared.
    """

    overall: float
    per_cluster: Floats
    n_refits: int
    n_rows: int

    @property
    def verdict(self) -> str:
        """`overall` in a word: "stable", "doubtful" or "unstable"."""
        return _verdict(self.overall)

    @property
    def verdicts(self) -> list[str]:
        """That word for each cluster."""
        return list(map(_verdict, self.per_cluster.tolist()))

    def to_dict(self) -> dict[str, Any]:
        """Plain values, ready for JSON."""
        return {
            "overall": self.overall,
            "verdict": self.verdict,
            "per_cluster": self.per_cluster.tolist(),
            "verdicts": self.verdicts,
            "n_refits": self.n_refits,
            "n_rows": self.n_rows,
        }

    def __repr__(self) -> str:
        refits = f"{self.n_refits} refit{'s' if self.n_refits > 1 else ''}"
        lines = [f"Stability {self.overall:.2f} ({self.verdict}): {refits}, {self.n_rows:,} rows"]
        for c, score in enumerate(self.per_cluster.tolist()):
            lines.append(f"  Cluster {c}: {score:.2f} ({_verdict(score)})")
        return "\n".join(lines)


def stability(
    model: Any,
    X: Any,
    *,
    sample_weight: Any = None,
    n_refits: int = 10,
    max_rows: int = 2000,
    random_state: int | None = 0,
) -> Stability:
    """Fit the model afresh to halves of X, and see how well each cluster comes back.

    A refit has the model's settings, column roles and number of clusters, and new starts. A
    cluster's score is the share of pairs of rows that are together both in it and in the refit,
    among those that are together in either, less what chance would give.

    Parameters
    ----------
    model : a fitted estimator, or a Pipeline that ends in one
        It is left as it is. A pipeline's earlier steps are not refitted.
    X : any table that the model takes
        Usually the rows of the fit.
    sample_weight : array, optional
        As in `fit`.
    n_refits : int
        How many halves to fit.
    max_rows : int
        A larger X is sampled down to about this, but each cluster keeps about 40 rows.
    random_state : int or None
        None gives other resamples at each call.

    Returns
    -------
    Stability

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from ckmeans import AdaptiveKMeans, stability
    >>> X, _ = make_blobs(300, centers=[[0, 0], [20, 0], [0, 20]], random_state=0)
    >>> stability(AdaptiveKMeans(3, random_state=0).fit(X), X).verdict
    'stable'
    """
    n_refits, max_rows = whole("n_refits", n_refits, 1), whole("max_rows", max_rows, 1)
    seed = None if random_state is None else whole("random_state", random_state, 0)
    rng = np.random.default_rng(seed)
    model, X = prepared(model, X)
    rows, fitted = model.open_rows(X, sample_weight), model.state_
    survey = rows.survey(fitted.schema)
    if not survey.n_kept:
        raise ValueError("sample_weight is zero for every row. Give some row a weight.")
    fitted = fitted.with_values(survey.vocabulary, learning=True)
    source = rows.encoded(fitted.schema, survey)
    table, labels = sample_by_cluster(fitted, source, max_rows, rng)
    k = fitted.n_clusters
    if len(table) < k:
        raise ValueError(f"X has {len(table)} rows, too few to fit {k} clusters to. Give it more.")
    if k == 1:
        return Stability(1.0, np.ones(1), n_refits, len(table))
    scores = np.zeros(k)
    for done, kept in enumerate(halves(labels, n_refits, rng), 1):
        half = _without_empty_columns(table.take(kept) if len(kept) >= k else table)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            # In a context of its own, a refit has no listeners to report its progress to.
            refit = Context().run(model.fit_encoded, fitted.schema, half, rng)
        new_labels, _ = refit.nearest(refit.schema.transformed(table))
        scores += agreement(labels, new_labels, table.row_weights, k)
        progress.report("checking stability", done, n_refits)
    scores /= n_refits
    return Stability(float(scores.mean()), scores, n_refits, len(table))


def agreement(old: NDArray[np.int32], new: NDArray[np.int32], weights: Floats, k: int) -> Floats:
    """For each old cluster, the Jaccard index of its pairs of rows, rescaled so chance gives 0."""
    joint = np.zeros((k, max(k, int(new.max()) + 1)))
    np.add.at(joint, (old, new), weights / weights.sum())
    chance = _pair_jaccard(np.outer(joint.sum(axis=1), joint.sum(axis=0)))
    above_chance = (_pair_jaccard(joint) - chance) / np.maximum(1 - chance, np.finfo(float).eps)
    return np.asarray(above_chance.clip(0, 1))


def _pair_jaccard(joint: Floats) -> Floats:
    both = np.square(joint).sum(axis=1)
    either = np.square(joint.sum(axis=1)) + (joint * joint.sum(axis=0)).sum(axis=1) - both
    return np.asarray(both / np.maximum(either, np.finfo(float).tiny))


def _without_empty_columns(table: EncodedTable) -> EncodedTable:
    """A fit refuses a column of only gaps, which a resample may have, but ignores a constant."""
    if table.is_sparse:
        return table
    empty = np.isnan(table.numbers).all(axis=0)
    return replace(table, numbers=np.where(empty, 0, table.numbers)) if empty.any() else table


def _verdict(score: float) -> str:
    return "stable" if score >= STABLE else "doubtful" if score >= DOUBTFUL else "unstable"
