"""How much a labelling tells about a table, in nats per row.

It is the gain in log-likelihood over one cluster, less the cost of stating the labels and each
cluster's parameters (as in the ICL of Biernacki, Celeux and Govaert 2000). It looks at the rows and
labels alone, never at learned weights, so it compares any two models. Cutting one bell in two
gains at most 0.51 a row and costs 0.69, so without structure it is 0 or less.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.special import gammaln

from .._checks import Floats
from ..columns.encoded import EncodedTable
from ..columns.masses import spans
from ..kernels.distinct import count_values
from ..statistics.overview import rounding_variance

LABEL_COST = 1.05  # cutting a flat column gains exactly what its labels cost, and should not pay
SPECIAL = 0.03, 0.1, 0.3, 0.7  # chances that a cluster differs from the table in a given column
BLUR = 1e-4  # variance added to each standardised column, so that copies are not infinitely telling
MOST_CORRELATED = 2000
FILLING_ROUNDS = 15


def evidence(table: EncodedTable, labels: NDArray[Any], multiplicity: Floats) -> float:
    """`multiplicity` is positive for the columns to look at. Sample weights are not used."""
    labels = np.unique(labels, return_inverse=True)[1]
    sizes, n = np.bincount(labels), len(labels)
    if len(sizes) < 2:
        return 0.0
    d = table.layout.n_numeric
    total = LABEL_COST * float((sizes * np.log(sizes / n)).sum())
    if multiplicity[:d].any():
        total += _numeric_gain(table.numbers[:, multiplicity[:d] > 0].astype(np.float64), labels)
    if coded := np.flatnonzero(multiplicity[d:]).tolist():
        odds = [_coded_odds(_histogram(table, column, labels)) for column in coded]
        total += _where_special(np.concatenate(odds))
    return float(total / n)


def _where_special(log_odds: Floats) -> float:
    """Let each cluster have its own parameters in a column only where that pays."""
    totals = [np.logaddexp(np.log1p(-p), np.log(p) + log_odds).sum() for p in SPECIAL]
    return float(np.logaddexp.reduce(totals) - np.log(len(totals)))


def _numeric_gain(numbers: Floats, labels: NDArray[np.intp]) -> float:
    values, seen, blur = _standardised(numbers)
    n, k = len(labels), labels.max() + 1
    members = csr_array((np.ones(n), (labels, np.arange(n))), shape=(k, n))

    def centred() -> tuple[Floats, Floats, Floats]:
        present = members @ seen.astype(np.float64)
        means = members @ (values * seen) / np.maximum(present, 1)
        return present, means, (values - means[labels]) * seen

    _, means, deviations = centred()
    groups = _correlated_groups(values, deviations)
    for i, group in enumerate(groups):
        # The rows can only show how a few columns go together, and the rest would count twice.
        groups[i], surplus = np.split(group, [max(n // 4, 2)])
        seen[:, surplus], group = False, groups[i]
        if not seen[:, group].all():
            values[:, group] = means[:, group][labels] + _filled(
                deviations[:, group], seen[:, group]
            )
            seen[:, group] = True
    present, means, deviations = centred()
    count = np.maximum(present, 1)
    squares = members @ np.square(deviations) + count * blur
    # Two log-likelihoods, without their common factors of 2 pi: under the table's bell, and under
    # one whose mean is standard normal and whose log-variance is uniform.
    shared = -(count * np.log1p(blur) + (squares + count * means * means) / (1 + blur)) / 2
    half = np.maximum(count - 1, 1) / 2
    own = gammaln(half) - half * np.log(squares / 2) - (np.log(count) + means * means) / 2
    gain = _where_special((own + np.log(-1 / np.log(BLUR)) - shared)[present > 1])
    # Correlated columns would each be paid for the same cut.
    deviations /= np.sqrt(squares / count)[labels]
    for group in groups:
        overall = values[:, group] - values[:, group].mean(axis=0)
        overall /= np.sqrt(np.square(overall).mean(axis=0) + blur[group])
        gain += n * (_log_volume(overall) - _log_volume(deviations[:, group])) / 2
    return gain


def _standardised(numbers: Floats) -> tuple[Floats, NDArray[np.bool_], Floats]:
    """Columns of mean 0 and variance 1, with 0 where missing, and the variance lost to rounding."""
    count = count_values(numbers, 1)[0]
    numbers, count = numbers[:, count > 1], count[count > 1]
    seen = ~np.isnan(numbers)
    low, high = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
    values = _scores((numbers / 2 - low / 2) / (high / 2 - low / 2), seen)
    # A long tail is not a cluster: take the logarithm that leaves such a column most symmetric.
    skew = np.mean(values * values * values, axis=0)
    for j in np.flatnonzero((np.abs(skew) > 1) & (count > 2)).tolist():
        tail = values[:, j] * np.sign(skew[j])
        logs = np.log((tail - tail.min())[:, None] + 2.0 ** np.arange(2, -12, -1))
        options = _scores(logs, seen[:, [j]])
        skews = np.abs(np.mean(options * options * options, axis=0))
        values[:, j] = options[:, np.argmax(skews <= max(skews.min(), 0.3))]
    return values, seen, BLUR + rounding_variance(count, np.ptp(values, axis=0))


def _scores(numbers: Floats, seen: NDArray[np.bool_]) -> Floats:
    deviations = np.where(seen, numbers - numbers.mean(axis=0, where=seen), 0)
    return np.asarray(deviations / np.sqrt(np.square(deviations).sum(axis=0) / seen.sum(axis=0)))


def _correlated_groups(*sides: Floats) -> list[NDArray[np.intp]]:
    """The sets of columns that are linked by correlations beyond chance, in any of these tables."""
    n, d = len(sides[0]), min(sides[0].shape[1], MOST_CORRELATED)
    linked = np.zeros((d, d), bool)
    for side in sides:
        products = side[:, :d].T @ side[:, :d]
        chance = np.outer(products.diagonal(), products.diagonal()) * np.log(n * max(d, 1) ** 4)
        linked |= n * products * products > chance
    groups = connected_components(csr_array(linked), directed=False)[1]
    return [np.flatnonzero(groups == group) for group in np.flatnonzero(np.bincount(groups) > 1)]


def _filled(values: Floats, seen: NDArray[np.bool_]) -> Floats:
    """Draw each empty cell given the rest of its row, since zeros would weaken the correlations."""
    rng, (n, d) = np.random.default_rng(0), values.shape
    for _ in range(FILLING_ROUNDS):
        precision = np.linalg.inv(values.T @ values / n + BLUR * np.eye(d))
        for j, column in enumerate(precision):
            rows = np.flatnonzero(~seen[:, j])
            noise = rng.normal(size=len(rows)) * np.sqrt(column[j])
            values[rows, j] += (noise - values[rows] @ column) / column[j]
    return values


def _log_volume(values: Floats) -> float:
    correlation = values.T @ values / len(values)
    np.fill_diagonal(correlation, 1)
    return float(np.linalg.slogdet(correlation)[1])


def _histogram(table: EncodedTable, column: int, labels: NDArray[np.intp]) -> Floats:
    """Clusters x values, leaving out missing cells."""
    assert table.codes is not None
    codes = table.codes[column].astype(np.intp)
    mass = (codes > 0).astype(np.float64)
    if column >= table.layout.n_modes:
        cells = table.cells[column - table.layout.n_modes]
        start, at = spans(cells.start, codes)
        row = np.repeat(np.arange(len(codes)), np.diff(start))
        labels, mass, codes = (
            labels[row],
            cells.mass[at] * cells.commitment[codes[row]],
            cells.slot[at],
        )
    used, codes = np.unique(codes[mass > 0], return_inverse=True)
    histogram = np.zeros((labels.max(initial=0) + 1, len(used)))
    np.add.at(histogram, (labels[mass > 0], codes), mass[mass > 0])
    return histogram


def _coded_odds(histogram: Floats) -> Floats:
    """Each cluster's own frequencies, under a Dirichlet prior around the table's, against those."""
    strength = histogram.shape[1]
    if strength < 2:
        return np.empty(0)
    overall = histogram.sum(axis=0) / histogram.sum()
    prior = strength * overall
    own = (gammaln(histogram + prior) - gammaln(prior)).sum(axis=1)
    own += gammaln(strength) - gammaln(histogram.sum(axis=1) + strength)
    return np.asarray(own - (histogram * np.log(overall)).sum(axis=1))
