"""Tables and components on which the mixture's single steps are tested."""

import numpy as np

from ckmeans import AdaptiveMixture
from ckmeans.algorithms.mixture.model import Components
from ckmeans.columns.raw import RawTable


def encoded(X, weights=None, **settings):
    """A fitted state, which says how X is read, and X's rows as it reads them."""
    model = AdaptiveMixture(1, scale=False, covariance="diagonal", **settings).fit(X)
    return model.state_.encode(RawTable(X), weights, 2)


def any_components(k, d, covariance, joint, n_slots=0):
    """Components that overlap, and each one's whole covariance matrix."""
    rng, joint = np.random.default_rng(d), np.array(joint, np.intp)
    variances, blur = rng.uniform(1, 1 + 4 / d**0.5, (k, d)), 1 / d**0.5
    model = Components(
        rng.dirichlet(np.full(k, 9)), rng.normal(0, blur, (k, d)), variances, np.zeros((k, n_slots))
    )
    whole = variances[:, :, None] * np.eye(d)
    if covariance == "diagonal":
        return model, whole
    roots = rng.normal(0, blur, (k if covariance == "own" else 1, len(joint), 2))
    matrices = roots @ roots.transpose(0, 2, 1) + np.eye(len(joint))
    whole[:, joint[:, None], joint] = matrices
    return model._replace(joint=joint, covariances=matrices), whole
