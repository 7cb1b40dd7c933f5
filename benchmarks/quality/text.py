"""Real collections of documents, as TF-IDF, as dense vectors and as raw counts."""

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.preprocessing import normalize

import ckmeans

from .. import datasets, report
from .groups import ari, true_k
from .table import Bench

LSA_COMPONENTS = 100  # as scikit-learn's guide advises


def text(bench: Bench) -> None:
    """ARI with default settings and the true K. LSA is 100 components of the TF-IDF, scaled to
    length 1, which stands in for embeddings. `KMeans` has ten starts."""
    try:
        collections = datasets.load_texts(bench.folder)
    except FileNotFoundError as error:
        print(f"\n**Not run**: {error}.")
        return
    forms = "TF-IDF", "LSA", "counts"
    names = (f"{name}, {form}" for form in forms for name in ("AdaptiveKMeans", "KMeans"))
    report.header("Collection", *names)
    rows, counts = [], datasets.load_texts(bench.folder, raw=True)
    for name, (X, truth) in collections.items():
        k, dense = true_k(truth), TruncatedSVD(LSA_COMPONENTS, random_state=0).fit_transform(X)
        makers = ckmeans.AdaptiveKMeans(k), KMeans(k, n_init=10)
        fits = [
            [ari(truth, make.set_params(random_state=s).fit_predict(form)) for s in bench.seeds]
            for form in (X, normalize(dense), counts[name][0])
            for make in makers
        ]
        rows.append(np.mean(fits, axis=1))
        if bench.each:
            report.row([name, *(f"{score:.3f}" for score in rows[-1])])
    report.row([f"Mean of {len(rows)}", *(f"{score:.3f}" for score in np.mean(rows, axis=0))])
