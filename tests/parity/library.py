"""Run the library's two MATLAB functions on a case."""

import warnings

from ckmeans import calcul_poids_entropie, kmeans_adaptatif_pondere


def clustering(case, X=None):
    with warnings.catch_warnings():
        # Many cases provoke the original's quirks on purpose; the warnings have their own tests.
        warnings.simplefilter("ignore", UserWarning)
        return kmeans_adaptatif_pondere(
            case.X if X is None else X, case.K, case.iter_max, case.beta, start=case.start
        )


def entropy_weights(case, outputs):
    return calcul_poids_entropie(case.X, outputs.centroids, outputs.labels, case.K, case.alpha)
