"""The mixture's E and M steps, against scikit-learn, StepMix and a plain oracle."""

from dataclasses import replace

import mixture_oracle as oracle
import numpy as np
import pytest
from mixture_samples import any_components, encoded
from numpy.testing import assert_allclose
from samples import each_covariance, letters, numbers, uncertain, with_gaps
from scipy.special import logsumexp, softmax
from sklearn.mixture import GaussianMixture
from stepmix.emission.categorical import MultinoulliNan

from ckmeans import AdaptiveMixture
from ckmeans.algorithms.mixture import update
from ckmeans.algorithms.mixture.algorithm import ExpectationMaximisation
from ckmeans.algorithms.mixture.model import NO_MATRICES, Components, MixtureStats
from ckmeans.columns.raw import RawTable
from ckmeans.kernels.frequencies import FREQUENCY_GRID
from ckmeans.kernels.shrinkage import MEAN_GRID, VARIANCE_GRID

LEAST_FLOOR = 1e-7  # all that a step without shrinkage adds to a variance
GAUSSIAN = {"shrinks": False, "tails": np.inf}


def one_step(space, table, start):
    scan = ExpectationMaximisation(space).scanner(table, len(start.shares), repeated=False)
    sums = scan(start)
    return sums, update.maximise(space, sums, start.probabilities, start.joint)


# Rows, columns and clusters, around the tile (64), the padding (8) and the panels (96 and 320).
SIZES = [
    (63, 2, 2),
    (96, 32, 4),
    (97, 33, 5),
    (64, 7, 7),
    (65, 8, 8),
    (129, 9, 9),
    (1100, 17, 17),
    (130, 97, 3),
]
WIDE = [(70, 1, 1), (70, 320, 2), (70, 321, 2), (129, 384, 3), (65, 385, 9)]
FORMS = {"diagonal": "diag", "shared": "tied", "own": "full"}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("covariance", "n", "d", "k"),
    [*((c, *size) for c in FORMS for size in SIZES), *(("diagonal", *size) for size in WIDE)],
)
def test_a_gaussian_step_is_scikit_learns(instruction_set, covariance, n, d, k):
    X = numbers(n, d).astype(np.float32).astype(float)
    Z = (X - X.mean(axis=0)) / X.std(axis=0)
    start, whole = any_components(k, d, covariance, range(d))
    inverses = np.linalg.inv(whole)
    precisions = {"diagonal": 1 / start.variances, "shared": inverses[0], "own": inverses}
    expected = GaussianMixture(
        k,
        covariance_type=FORMS[covariance],
        reg_covar=LEAST_FLOOR,
        max_iter=1,
        init_params="random",
        weights_init=start.shares,
        means_init=start.means,
        precisions_init=precisions[covariance],
    ).fit(Z)
    fitted, _ = encoded(X)
    for given in X, X.astype(np.float32), np.asfortranarray(X), np.asfortranarray(X, np.float32):
        _, table = fitted.encode(RawTable(given), None, 2)
        sums, found = one_step(replace(fitted.space, **GAUSSIAN), table, start)
        spread = found.variances if covariance == "diagonal" else found.covariances
        assert_allclose(found.shares, expected.weights_, atol=1e-9)
        assert_allclose(found.means, expected.means_, atol=1e-7)
        assert_allclose(
            spread.reshape(expected.covariances_.shape), expected.covariances_, atol=1e-7
        )
        mean_log = sums.log_likelihood / n - d * np.log(2 * np.pi) / 2
        assert mean_log == pytest.approx(expected.lower_bound_)


@pytest.mark.parametrize(("n", "d", "k"), [(63, 2, 2), (64, 7, 7), (65, 8, 8), (1100, 33, 9)])
@pytest.mark.parametrize("gaps", [0, 0.2])
def test_a_step_on_categories_is_stepmixs(instruction_set, n, d, k, gaps):
    rng = np.random.default_rng(0)
    codes = with_gaps(rng.integers(0, 4, (n, d)).astype(float), gaps)
    shares, chances = rng.dirichlet(np.full(k, 9)), rng.dirichlet(np.full(4, 9), (k, d))
    theirs = MultinoulliNan(n_components=k, random_state=0, integer_codes=True)
    theirs.initialize(codes, np.full((n, k), 1 / k))
    theirs.parameters["pis"] = chances.reshape(k, -1)
    logs = theirs.log_likelihood(codes) + np.log(shares)
    theirs.m_step(codes, softmax(logs, axis=1))

    fitted, table = encoded(codes, categorical=list(range(d)))
    slots = np.pad(chances, [(0, 0), (0, 0), (1, 0)]).reshape(k, -1)
    start = Components(shares, np.empty((k, 0)), np.empty((k, 0)), slots)
    sums, found = one_step(replace(fitted.space, **GAUSSIAN), table, start)
    assert sums.log_likelihood == pytest.approx(logsumexp(logs, axis=1).sum())
    assert_allclose(found.shares, softmax(logs, axis=1).mean(axis=0), atol=1e-9)
    learned = found.probabilities.reshape(k, d, 5)[:, :, 1:]
    assert_allclose(learned.reshape(k, -1), theirs.parameters["pis"], atol=1e-9)


@pytest.mark.parametrize(
    ("covariance", "d", "joint"),
    [
        ("diagonal", 9, []),
        ("shared", 5, range(5)),
        ("own", 9, range(9)),
        ("shared", 11, [1, 4, 10]),
        ("own", 11, [0, 2, 3, 7]),
        ("shared", 35, range(1, 35)),
        ("own", 35, range(33)),
    ],
)
def test_the_e_step_marginalises_gaps_under_heavy_tails(instruction_set, covariance, d, joint):
    X, weights = numbers(70, d), np.random.default_rng(0).uniform(0.5, 3, 70)
    X[:40] = with_gaps(X[:40], 0.4)[:, ::-1]
    Z = (X - np.nanmean(X, axis=0)) / np.nanstd(X, axis=0)
    start, whole = any_components(3, d, covariance, joint)
    fitted, table = encoded(X, weights)
    sums, _ = one_step(fitted.space, table, start)

    memberships = softmax(oracle.joint_logs(start.shares, Z, start.means, whole), axis=1)
    memberships *= weights[:, None]
    assert_allclose(sums.sizes, memberships.sum(axis=0))
    alone, scatters = ~np.isin(range(d), start.joint), []
    for k in range(3):
        pulls, rows, products = oracle.expected_sums(memberships[:, k], Z, start.means[k], whole[k])
        # A column that stands alone learns from its own cells, and a joint one from expectations.
        cells = np.nan_to_num(Z)
        assert_allclose(sums.pulls[k], pulls.sum())
        assert_allclose(sums.moments[0, k], pulls @ np.where(alone, cells, rows))
        assert_allclose(sums.moments[1, k], np.where(alone, pulls @ cells**2, products.diagonal()))
        assert_allclose(sums.moments[2, k], alone * (pulls @ np.isnan(Z)))
        scatters.append(products[np.ix_(start.joint, start.joint)])
    if covariance != "diagonal":
        assert_allclose(sums.scatter, scatters if covariance == "own" else [sum(scatters)])


def test_gaps_in_some_panels_of_a_wide_table_are_marginalised(instruction_set):
    X = numbers(66, 400)
    X[::3, 90:100] = X[64, 399] = X[5, 200:290] = np.nan
    Z = (X - np.nanmean(X, axis=0)) / np.nanstd(X, axis=0)
    start, _ = any_components(3, 400, "diagonal", [])
    fitted, table = encoded(X)
    _, found = one_step(replace(fitted.space, **GAUSSIAN), table, start)
    squares = (Z[:, None] - start.means) ** 2 / start.variances + np.log(start.variances)
    memberships = softmax(np.log(start.shares) - np.nansum(squares, axis=2) / 2, axis=1)
    assert_allclose(found.means, memberships.T @ np.nan_to_num(Z) / (memberships.T @ ~np.isnan(Z)))


def value_probabilities(fitted, probabilities):
    """For each cluster and each column of categories, a dict over its values."""
    columns = sorted(fitted.schema.histogram_slots.items(), key=lambda item: item[0].position)
    return [
        [
            {
                value: row[span][column.slots[frozenset([value]) if column.frame else value]]
                for value in column.known_values
            }
            for column, span in columns
            if column.costs is None
        ]
        for row in probabilities
    ]


def test_an_uncertain_cell_is_shared_out_by_plausibility_times_probability(instruction_set):
    cells = with_gaps(np.hstack([letters(90, 1), uncertain(90, 3)]))
    fitted = AdaptiveMixture(3, init=letters(3, 4, redrawn=0), max_iter=1, tol=0).fit(cells).state_
    start, before = fitted.components, value_probabilities(fitted, fitted.components.probabilities)
    _, table = fitted.encode(RawTable(cells), None, 1)
    _, found = one_step(replace(fitted.space, shrinks=False), table, start)
    logs = oracle.joint_logs(start.shares, np.empty((90, 0)), start.means, [0] * 3, cells, before)
    for k, learned in enumerate(value_probabilities(fitted, found.probabilities)):
        for j in range(4):
            counts = oracle.expected_counts(softmax(logs, axis=1)[:, k], cells[:, j], before[k][j])
            total = sum(counts.values())
            assert learned[j] == pytest.approx({value: n / total for value, n in counts.items()})


@each_covariance
def test_what_a_model_says_of_new_rows_is_the_oracles(covariance):
    def table(seed):
        parts = numbers(90, 4) + 3 * numbers(90, 1, seed=seed, apart=0), letters(90, 2, seed=seed)
        return with_gaps(np.hstack([*parts, uncertain(90, 2, seed=seed)]), seed=seed)

    counts = np.array([1, 1, 2, 1, 1, 3, 2, 1])
    settings = {"column_weights": counts, "category_costs": {4: list("abcde")}, "scale": False}
    model = AdaptiveMixture(3, covariance=covariance, random_state=0, **settings).fit(table(1))
    fitted, X = model.state_, table(2)
    assert model.covariance_ == covariance
    # The components in the user's units, with an ordered value at its rank. A weight is copies.
    parts, space = fitted.components, fitted.space
    ranks = [[np.nan if cell is None else "abcde".index(cell)] for cell in X[:, 4]]
    places = space.positions[space.ordered_slots[0]][1:]
    unit, zero = np.r_[[1] * 4, places[1] - places[0]], np.r_[[0] * 4, places[0]]
    means, stds = (space.origin + parts.means / space.scale - zero) / unit, 1 / space.scale / unit
    whole = parts.variances[:, :, None] * np.eye(5)
    if covariance != "diagonal":
        whole[:, parts.joint[:, None], parts.joint] = parts.covariances
    copies, coded = np.arange(5).repeat(counts[:5]), np.arange(3).repeat(counts[5:])
    whole = (whole * np.outer(stds, stds))[:, copies][:, :, copies]
    whole[:, 2, 3] = whole[:, 3, 2] = 0
    chances = np.array(value_probabilities(fitted, parts.probabilities))[:, coded]
    Z = np.hstack([X[:, :4].astype(float), ranks])[:, copies]
    logs = oracle.joint_logs(model.weights_, Z, means[:, copies], whole, X[:, 5 + coded], chances)

    assert_allclose(model.transform(X), -logs)
    assert_allclose(model.predict_proba(X), softmax(logs, axis=1), atol=1e-10)
    assert_allclose(model.score_samples(X), logsumexp(logs, axis=1))
    assert model.score(X) == pytest.approx(logsumexp(logs, axis=1).sum())
    assert model.predict(X).tolist() == logs.argmax(axis=1).tolist()


def shrunk_scores(k, d, least_rows):
    """An M step on random sums, and the oracle's means and variances from the same."""
    rng = np.random.default_rng(0)
    counts = rng.uniform(least_rows, 50, (k, d))
    means = rng.normal(size=(k, d)) * rng.choice([0.1, 0.5, 3], d)
    variances, weights = rng.lognormal(0, rng.choice([0.2, 1], d), (k, d)), rng.uniform(1, 3, d)
    fitted, _ = encoded(rng.normal(size=(9, d)), column_weights=weights)
    space = replace(fitted.space, rounding_variance=np.zeros(d))
    moments = np.array([counts * means, counts * (variances + means**2), 50 - counts])
    sizes = np.full(k, 50.0)
    found = update.maximise(
        space, MixtureStats(sizes, sizes, moments, NO_MATRICES, counts[:, :0], 0)
    )

    pooled = np.average(variances, axis=0, weights=counts)
    noise = pooled + 0.01
    overall, kept = oracle.kept_of_means(counts, means, noise, weights, np.array(MEAN_GRID))
    unexplained = np.average((means - overall) ** 2, axis=0, weights=counts) * (1 - kept) ** 2
    ratios = np.log((variances + 0.01 + pooled / counts) / noise)
    shrunk = oracle.shrunk_log_ratios(counts, ratios, weights, np.array(VARIANCE_GRID))
    return found, overall + kept * (means - overall), (noise + unexplained) * np.exp(shrunk)


@pytest.mark.parametrize(("k", "d"), [(2, 1), (3, 8), (5, 41)])
def test_means_and_variances_are_shrunk_as_the_oracle_does(instruction_set, k, d):
    found, means, variances = shrunk_scores(k, d, least_rows=1)
    assert_allclose(found.means, means, atol=1e-5)
    assert_allclose(found.variances, variances, rtol=1e-5)


def test_variances_past_one_block_are_shrunk_under_nearly_the_same_prior():
    found, _, variances = shrunk_scores(7, 1001, least_rows=20)
    assert_allclose(found.variances, variances, rtol=0.03)


def test_frequencies_are_shrunk_and_priced_as_the_oracle_does(instruction_set):
    rng, sizes, weights = np.random.default_rng(0), [2, 5, 3, 9], np.array([1, 2, 0.5, 1])
    tables = [1 + rng.poisson(rng.gamma(m, 20 / m, (3, m))) for m in sizes]
    X = np.arange(90)[:, None] % sizes
    fitted, _ = encoded(X, categorical=[0, 1, 2, 3], column_weights=weights)
    counts = np.hstack([np.pad(table, [(0, 0), (1, 0)]) for table in tables]).astype(float)
    sums = MixtureStats(np.ones(3), np.ones(3), np.empty((3, 3, 0)), NO_MATRICES, counts, 0)
    found = update.maximised(fitted.space, sums)
    expected, evidence = oracle.shrunk_frequencies(tables, weights, np.array(FREQUENCY_GRID))
    probabilities = Components(*found.components()).probabilities
    assert_allclose(probabilities, np.hstack([np.pad(p, [(0, 0), (1, 0)]) for p in expected]))
    fit = weights @ [(t * np.log(p)).sum() for t, p in zip(tables, expected, strict=True)]
    assert fit - found.category_price == pytest.approx(evidence)
