"""Which clusters stand apart. Several bells may make up one flat or lopsided group."""

from typing import NamedTuple

import numpy as np

from .._checks import Floats, Indices
from .moves import overlaps
from .views import Trial

APART = 0.01  # clusters that dispute less of their rows do not touch
PLAINLY_APART = 1.2  # the distance between two bells whose means lie 3 standard deviations apart
CATEGORY_TRUST = 3  # categories have no shape to misfit, so less of their agreement is needed
SHALLOW = 0.9  # a valley must be lower than this share of the lower peak
CAUTION = 0.7  # standard errors by which the valley is raised first
STRICT_CAUTION = 1.6  # the same, before the table as a whole is said to have structure
BANDWIDTH = 0.45  # of the two clusters' deviation along the line: less shows dips by chance
PLACES = 17  # where the density is taken, from one cluster's mean to the other's
FEWEST_ROWS = 3  # fewer have no shape
RIDGE = 0.01  # added to each column's variance, so that a constant one does not steer the line
ROUNDING_BLUR = 4  # times the rounding variance, which fills the dips between whole numbers
MARK_ROUNDING = 0.01  # stands for that variance in a category's mark


class _Cluster(NamedTuple):
    points: np.ndarray
    weights: Floats
    mean: Floats
    variance: Floats


def stand_apart(trial: Trial) -> bool:
    """Whether some clusters are parted by a deeper valley than chance makes in a flat table."""
    return bool(groups(trial, STRICT_CAUTION).any())


def groups(trial: Trial, caution: float = CAUTION) -> Indices:
    """Number each component's group, joining those that touch with no valley between them."""
    view, k = trial.view, trial.n_clusters
    overlap = np.triu(overlaps(trial.disputed, trial.stats.sizes), 1)
    rounding = np.full(view.points.shape[1], MARK_ROUNDING)
    rounding[: view.space.n_scores] = view.space.rounding_variance * view.space.score_multiplicity
    clusters = [_cluster(trial, c) for c in range(k)]
    group = np.arange(k)
    for c in range(k):
        if clusters[c] is None:  # it goes with its nearest rival, or else with the largest
            rival = (
                trial.disputed[c].argmax()
                if trial.disputed[c].any()
                else trial.stats.sizes.argmax()
            )
            group[group == group[c]] = group[rival]
    for pair in np.argsort(-overlap, axis=None, kind="stable")[
        : np.count_nonzero(overlap >= APART)
    ]:
        a, b = divmod(int(pair), k)
        first, second = clusters[a], clusters[b]
        if group[a] == group[b] or first is None or second is None:
            continue
        blur = ROUNDING_BLUR * rounding
        if _spread_out_distance(trial, a, b) > PLAINLY_APART:
            continue
        if (
            _flatness(first, second, _axis(trial, a, b, first, second, blur), blur, caution)
            >= SHALLOW
        ):
            group[group == group[b]] = group[a]
    return np.asarray(np.unique(group, return_inverse=True)[1])


def _cluster(trial: Trial, c: int) -> _Cluster | None:
    view, rows = trial.view, np.flatnonzero(trial.labels == c)
    points, weights = view.points[rows], view.table.row_weights[rows] / view.space.row_weight
    if weights.sum() < FEWEST_ROWS:
        return None
    shares = weights / weights.sum()
    mean = np.einsum("i,ij->j", shares, points)
    return _Cluster(points, weights, mean, np.einsum("i,ij->j", shares, np.square(points - mean)))


def _spread_out_distance(trial: Trial, a: int, b: int) -> float:
    """Bhattacharyya's distance between two components, less its largest single part.

    A line cannot show clusters that differ by their spread, or by many categories. But columns that
    are independent within the clusters and still agree on them are no accident of one's shape.
    """
    space, model = trial.view.space, trial.model
    variances = model.variances[[a, b]]
    usual = variances.mean(axis=0)
    parts = np.square(model.means[a] - model.means[b]) / (8 * usual)
    parts += np.log(usual / np.sqrt(variances.prod(axis=0))) / 2
    parts *= space.score_multiplicity
    parts[model.joint] = 0
    agreement = np.sqrt(model.probabilities[a] * model.probabilities[b])
    agreement[space.members.sets] = 0
    firsts = [span.start for span in trial.view.rows.schema.histogram_slots.values()]
    if firsts:
        shared = np.add.reduceat(agreement, firsts)
        coded = -np.log(np.where(shared > 0, shared, 1)) * space.coded_multiplicity
        parts = np.concatenate([parts, CATEGORY_TRUST * coded])
    return float(parts.sum() - parts.max())


def _axis(trial: Trial, a: int, b: int, first: _Cluster, second: _Cluster, blur: Floats) -> Floats:
    """Fisher's line, with the mixture's own covariance where it has one."""
    shift, ridge = second.mean - first.mean, blur + RIDGE
    axis = shift / ((first.variance + second.variance) / 2 + ridge)
    joint, matrices = trial.model.joint, trial.model.covariances
    if len(joint):
        within = matrices[0] if len(matrices) == 1 else (matrices[a] + matrices[b]) / 2
        axis[joint] = np.linalg.solve(within + np.diag(blur[joint]), shift[joint])
    return np.asarray(axis)


def _flatness(
    first: _Cluster, second: _Cluster, axis: Floats, blur: Floats, caution: float
) -> float:
    """The lowest density between two clusters, along a line, over that of the lower peak."""
    lines = [np.einsum("ij,j->i", cluster.points, axis) for cluster in (first, second)]
    middles = [float((cluster.mean * axis).sum()) for cluster in (first, second)]
    variances = [
        np.average(np.square(line - middle), weights=cluster.weights)
        for line, middle, cluster in zip(lines, middles, (first, second), strict=True)
    ]
    blurred = float((axis * axis * blur).sum())
    usual = (min(variances) + sum(variances) / 2) / 2 + blurred
    width = np.sqrt(BANDWIDTH**2 * usual + blurred)
    if not width:
        return np.inf
    steps = (np.linspace(middles[0], middles[1], PLACES)[:, None] - np.concatenate(lines)) / width
    weights = np.concatenate([first.weights, second.weights])
    density = np.einsum("pi,i->p", np.exp(-steps * steps / 2), weights) + np.finfo(float).eps
    peaks = np.minimum(np.maximum.accumulate(density), np.maximum.accumulate(density[::-1])[::-1])
    return float(((density + caution * np.sqrt(density + peaks)) / peaks).min())
