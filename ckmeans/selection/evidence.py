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
from ..kernels.distinct import FEW_VALUES, count_values
from ..table.masses import spans
from ..table.table import Table

LABEL_COST = 1.05  # cutting a flat column gains exactly what its labels cost, and should not pay
SPECIAL = 0.1  # the prior chance that a cluster differs from the table in a given column
BLUR = 1e-4  # variance added to each standardised column, so that copies are not infinitely telling
MOST_CORRELATED = 2000


def evidence(table: Table, labels: NDArray[Any], counts: Floats) -> float:
    """`counts` is positive for the columns to look at. Sample weights are not used."""
    labels = np.unique(labels, return_inverse=True)[1]
    sizes, n = np.bincount(labels), len(labels)
    if len(sizes) < 2:
        return 0.0
    d = table.layout.n_numeric
    total = LABEL_COST * float((sizes * np.log(sizes / n)).sum())
    if counts[:d].any():
        total += _numeric_gain(table.numbers[:, counts[:d] > 0].astype(np.float64), labels)
    for column in np.flatnonzero(counts[d:]).tolist():
        total += _coded_gain(_histogram(table, column, labels))
    return float(total / n)


def _where_special(log_odds: Floats) -> float:
    """Let each cluster have its own parameters in a column only where that pays."""
    return float(np.logaddexp(np.log1p(-SPECIAL), np.log(SPECIAL) + log_odds).sum())


def _numeric_gain(numbers: Floats, labels: NDArray[np.intp]) -> float:
    values, seen, blur = _standardised(numbers)
    n, k = len(labels), labels.max() + 1
    members = csr_array((np.ones(n), (labels, np.arange(n))), shape=(k, n))
    present = members @ seen.astype(np.float64)
    gaps = (values - (members @ values / np.maximum(present, 1))[labels]) * seen
    squares = members @ np.square(gaps)
    # The mean has used up one row, and a cluster too small to show its spread gets the table's.
    variance = np.where(present > 2, squares / np.maximum(present - 1, 1), 1) + blur
    shared = present * np.log1p(blur) + (members @ np.square(values) + present * blur) / (1 + blur)
    own = present * np.log(variance) + (squares + present * blur) / variance
    # A mean known to within a tight cluster's spread takes more to state.
    stating = np.log1p(present) - np.log(variance / (1 + blur)).clip(max=0) / 2
    gain = _where_special((shared - own) / 2 - stating)
    # Correlated columns would each be paid for the same cut.
    gaps /= np.sqrt(variance)[labels]
    return gain + _correlation_gain(gaps) - _correlation_gain(values / np.sqrt(1 + blur))


def _standardised(numbers: Floats) -> tuple[Floats, NDArray[np.bool_], Floats]:
    """Columns of mean 0 and variance 1, with 0 in the gaps, and the variance lost to rounding."""
    count = count_values(numbers, 1)[0]
    numbers, count = numbers[:, count > 1], count[count > 1]
    seen = ~np.isnan(numbers)
    low, high = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
    values = _scores((numbers - low) / (high - low), seen)
    # A long tail is not a cluster: take the logarithm that leaves such a column most symmetric.
    skew = np.mean(values * values * values, axis=0)
    for j in np.flatnonzero((np.abs(skew) > 1) & (count > 2)).tolist():
        tail = values[:, j] * np.sign(skew[j])
        logs = np.log((tail - tail.min())[:, None] + 2.0 ** np.arange(2, -12, -1))
        options = _scores(logs, seen[:, [j]])
        skews = np.abs(np.mean(options * options * options, axis=0))
        values[:, j] = options[:, np.argmax(skews <= max(skews.min(), 0.3))]
    step = np.where(count <= FEW_VALUES, np.ptp(values, axis=0) / (count - 1), 0)
    return values, seen, BLUR + step * step / 12


def _scores(numbers: Floats, seen: NDArray[np.bool_]) -> Floats:
    gaps = np.where(seen, numbers - numbers.mean(axis=0, where=seen), 0)
    return np.asarray(gaps / np.sqrt(np.square(gaps).sum(axis=0) / seen.sum(axis=0)))


def _correlation_gain(values: Floats) -> float:
    """What is gained by modelling each group of clearly correlated columns together."""
    values = values[:, :MOST_CORRELATED]
    n, d = values.shape
    correlation = values.T @ values / n
    np.fill_diagonal(correlation, 1)
    linked = n * np.square(correlation) > np.log(n) + 4 * np.log(max(d, 1))
    groups = connected_components(csr_array(linked), directed=False)[1]
    gain = 0.0
    for group in np.flatnonzero(np.bincount(groups) > 1):
        columns = np.flatnonzero(groups == group)[: max(n // 4, 2)]
        volume = np.linalg.slogdet(correlation[np.ix_(columns, columns)])[1]
        gain += max(-n * volume / 2 - len(columns) * (len(columns) - 1) / 4, 0)
    return gain


def _histogram(table: Table, column: int, labels: NDArray[np.intp]) -> Floats:
    """Clusters x values, leaving out gaps."""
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


def _coded_gain(histogram: Floats) -> float:
    """Each cluster's own frequencies, under a Dirichlet prior around the table's, against those."""
    strength = histogram.shape[1]
    if strength < 2:
        return 0.0
    overall = histogram.sum(axis=0) / histogram.sum()
    prior = strength * overall
    own = (gammaln(histogram + prior) - gammaln(prior)).sum(axis=1)
    own += gammaln(strength) - gammaln(histogram.sum(axis=1) + strength)
    return _where_special(own - (histogram * np.log(overall)).sum(axis=1))
