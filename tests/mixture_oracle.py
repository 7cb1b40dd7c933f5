"""The mixture from its definitions, a row at a time. It shares no code with the library."""

import numpy as np
from scipy import stats
from scipy.special import logsumexp, softmax

TAILS = 5


def log_density(row, mean, covariance):
    """Student's t over the cells that the row has."""
    seen = ~np.isnan(row)
    if not seen.any():
        return 0.0
    return stats.multivariate_t.logpdf(row[seen], mean[seen], covariance[seen][:, seen], df=TAILS)


def as_masses(cell):
    """A dict from sets to masses, with None for "any value"."""
    if isinstance(cell, dict):
        return {k if k is None or isinstance(k, frozenset) else frozenset([k]): m
                for k, m in cell.items()}  # fmt: skip
    if cell is None:
        return {None: 1}
    return {frozenset(cell if isinstance(cell, set | frozenset) else [cell]): 1}


def plausibility(cell, value):
    return sum(mass for focal, mass in as_masses(cell).items() if focal is None or value in focal)


def cell_likelihood(cell, probabilities):
    """Denoeux (2013): the sum over the values of plausibility times probability."""
    return sum(plausibility(cell, value) * p for value, p in probabilities.items())


def joint_logs(shares, Z, means, covariances, cells=None, probabilities=None):
    """Rows x clusters. `probabilities[k][j]` is a dict over the values of column j of `cells`."""
    logs = np.tile(np.log(shares), (len(Z), 1))
    for i, k in np.ndindex(logs.shape):
        logs[i, k] += log_density(Z[i], means[k], covariances[k])
        if cells is not None:
            logs[i, k] += np.log(list(map(cell_likelihood, cells[i], probabilities[k]))).sum()
    return logs


def completed(row, mean, covariance):
    """The row's expected precision factor, its expected cells, and its gaps' covariance."""
    seen, gaps = ~np.isnan(row), np.isnan(row)
    inverse, deviation = np.linalg.inv(covariance[seen][:, seen]), (row - mean)[seen]
    regression = covariance[gaps][:, seen] @ inverse
    expected, doubt = row.copy(), np.zeros_like(covariance)
    expected[gaps] = mean[gaps] + regression @ deviation
    doubt[np.ix_(gaps, gaps)] = covariance[gaps][:, gaps] - regression @ covariance[seen][:, gaps]
    return (TAILS + seen.sum()) / (TAILS + deviation @ inverse @ deviation), expected, doubt


def expected_sums(memberships, Z, mean, covariance):
    """One cluster's pull on each row, its completed rows, and its expected sum of products."""
    factors, rows, doubts = map(
        np.array, zip(*(completed(z, mean, covariance) for z in Z), strict=True)
    )
    pulls = memberships * factors
    return pulls, rows, (pulls * rows.T) @ rows + np.tensordot(memberships, doubts, 1)


def expected_counts(memberships, cells, probabilities):
    """One cluster's count of each value of a column. Mass on "any value" is a gap."""
    counts = dict.fromkeys(probabilities, 0.0)
    for share, cell in zip(memberships, cells, strict=True):
        for focal, mass in as_masses(cell).items():
            if focal is not None and focal != set(probabilities):
                for value in focal:
                    part = mass * probabilities[value] / cell_likelihood(cell, probabilities)
                    counts[value] += share * part
    return counts


def chosen_options(logs, weights):
    """Items x options: the posterior under a prior learned by 8 rounds of EM, and its price."""
    prior = np.full(logs.shape[1], 1 / logs.shape[1])
    for _ in range(8):
        prior = weights @ softmax(logs + np.log(prior), axis=1) + 0.3
        prior /= prior.sum()
    posterior = softmax(logs + np.log(prior), axis=1)
    return posterior, logsumexp(logs + np.log(prior), axis=1)


def kept_of_means(counts, means, noise, weights, grid):
    """The overall mean of each column, and the share kept of a cluster's distance from it."""
    overall = np.average(means, axis=0, weights=counts)
    between = (counts * (means - overall) ** 2).sum(axis=0) / noise
    # Under option g, the sum of squares between the clusters is (1 + g) times a chi-square.
    logs = stats.chi2.logpdf(between[:, None], len(means) - 1, scale=1 + grid)
    return overall, chosen_options(logs, weights)[0] @ (grid / (1 + grid))


def shrunk_log_ratios(counts, log_ratios, weights, grid):
    noise = 2 / np.maximum(counts.reshape(-1, 1) - 1, 1)
    logs = stats.norm.logpdf(log_ratios.reshape(-1, 1), scale=np.sqrt(noise + grid))
    posterior, _ = chosen_options(logs, np.tile(weights, len(counts)))
    return log_ratios * (posterior * grid / (grid + noise)).sum(axis=1).reshape(counts.shape)


def shrunk_frequencies(tables, weights, grid):
    """For whole counts, clusters x values in each column: the probabilities, and the evidence."""
    priors = [grid[:, None] * t.shape[1] * t.sum(axis=0) / t.sum() for t in tables]

    def marginal(row, prior):  # of the cells in their given order
        even = np.full(len(row), 1 / len(row))
        orders = stats.multinomial.logpmf(row, row.sum(), even) + row.sum() * np.log(len(row))
        return stats.dirichlet_multinomial.logpmf(row, prior, row.sum()) - orders

    pairs = list(zip(tables, priors, strict=True))
    logs = np.array([[sum(marginal(row, p) for row in t) for p in own] for t, own in pairs])
    posterior, evidence = chosen_options(logs, weights)
    means = [[(t + p) / (t + p).sum(axis=1, keepdims=True) for p in own] for t, own in pairs]
    return [
        np.tensordot(*pair, 1) for pair in zip(posterior, means, strict=True)
    ], weights @ evidence
