"""What is timed on numeric tables. Each task imports only its own library."""

from typing import Any

import numpy as np

from .worker import Run, difference

ITERATIONS = 20
EM_ITERATIONS = 2, 12  # of the short fit and of the long one
SKLEARN_COVARIANCES = {"diagonal": "diag", "shared": "tied", "own": "full"}


def _estimator(library: str) -> Any:
    if library == "ckmeans":
        from ckmeans import AdaptiveKMeans

        return AdaptiveKMeans
    if library == "intelex":
        from sklearnex.cluster import KMeans as Accelerated

        return Accelerated
    from sklearn.cluster import KMeans

    return KMeans


def _mixture(library: str) -> Any:
    if library == "ckmeans":
        from ckmeans import AdaptiveMixture

        return AdaptiveMixture
    from sklearn.mixture import GaussianMixture

    return GaussianMixture


def _from_start(library: str, start: np.ndarray, max_iter: int, **settings: Any) -> Any:
    make = _estimator(library)
    if library == "ckmeans":  # one fixed distance, with no search for transforms
        settings |= {"beta": 2, "scale": True}
    return make(len(start), init=start, n_init=1, max_iter=max_iter, tol=0, **settings)


def fit(
    data: dict, library: str, rows: int | None = None, max_iter: int = ITERATIONS, **settings: Any
) -> Run:
    X = data["X"][:rows] if rows else data["X"]
    _from_start(library, data["start"], 2, **settings).fit(X[: 2 * len(data["start"])])
    model = _from_start(library, data["start"], max_iter, **settings)
    return lambda: {"iterations": int(model.fit(X).n_iter_)}


def plain_fit(data: dict, library: str, max_iter: int = ITERATIONS) -> Run:
    """Both sides run the same algorithm, and so make the same iterations."""
    plain = {"weighting": "none", "scale": False, "metric": "euclidean"}
    settings = {"init": data["start"], "n_init": 1, "max_iter": max_iter, "tol": 0}
    settings |= plain if library == "ckmeans" else {}
    model = _estimator(library)(len(data["start"]), **settings)
    return lambda: {"iterations": int(model.fit(data["X"]).n_iter_)}


def faiss_fit(data: dict, max_iter: int = ITERATIONS) -> Run:
    import faiss

    X, start = data["X"], data["start"]
    k, d = start.shape

    def run() -> dict:
        model = faiss.Kmeans(
            d, k, niter=max_iter, min_points_per_centroid=1, max_points_per_centroid=len(X)
        )
        model.train(X, init_centroids=start)
        return {"iterations": len(model.iteration_stats or ())}

    return run


def default_fit(data: dict, library: str, mixture: bool = False, **settings: Any) -> Run:
    from sklearn.metrics import adjusted_rand_score

    make = _mixture(library) if mixture else _estimator(library)
    model = make(len(data["start"]), random_state=0, **settings)

    def run() -> dict:
        model.fit(data["X"])
        return {"ari": lambda: adjusted_rand_score(data["truth"], model.labels_)}

    return run


def em_iteration(data: dict, library: str, covariance: str) -> Run:
    X, start = data["X"], data["start"]
    k, d = start.shape
    settings: dict[str, Any] = {"init": start, "covariance": covariance, "scale": True}
    if library != "ckmeans":
        unit = {"diagonal": np.ones((k, d)), "shared": np.eye(d), "own": np.array([np.eye(d)] * k)}
        settings = {
            "covariance_type": SKLEARN_COVARIANCES[covariance],
            "weights_init": np.full(k, 1 / k),
            "means_init": start,
            "precisions_init": unit[covariance],
        }

    must_span = library == "ckmeans" and covariance != "diagonal"

    def fit_for(iterations: int) -> Run:
        model = _mixture(library)(k, max_iter=iterations, tol=0, random_state=0, **settings)

        def run() -> dict:
            if model.fit(X).n_iter_ != iterations:
                raise RuntimeError(f"it made {model.n_iter_} iterations, not {iterations}")
            if must_span and (joint := len(model.state_.components.joint)) != d:
                raise RuntimeError(f"its covariance spans {joint} columns, not {d}")
            return {"iterations": iterations}

        return run

    short, long = map(fit_for, EM_ITERATIONS)
    return difference(short, long, repeats=3)


def apply(data: dict, library: str, method: str, rows: int) -> Run:
    """`predict` or `transform`, of a model fitted beforehand."""
    model = _from_start(library, data["start"], 5).fit(data["X"][:20_000])
    X, call = data["X"][:rows], getattr(model, method)
    return lambda: call(X)


def partial_fit(data: dict, library: str, batch: int) -> Run:
    """Every batch after the first, which is a whole fit and is left out."""
    X, start = data["X"], data["start"]
    if library == "ckmeans":
        model = _from_start(library, start, ITERATIONS)
    else:
        from sklearn.cluster import MiniBatchKMeans

        model = MiniBatchKMeans(len(start), init=start, n_init=1, compute_labels=False)
    first, *batches = np.split(X, range(batch, len(X), batch))
    model.partial_fit(first)

    def run() -> dict:
        for rows in batches:
            model.partial_fit(rows)
        return {"iterations": len(batches)}

    return run


def silhouette(data: dict, library: str, sample_size: int | None = None) -> Run:
    X = data["X"]
    model = _from_start(library, data["start"], ITERATIONS).fit(X)
    if library == "ckmeans":
        import ckmeans

        return lambda: ckmeans.silhouette(model, X, sample_size=sample_size)
    from sklearn.metrics import silhouette_score

    return lambda: silhouette_score(X, model.labels_, sample_size=sample_size, random_state=0)


def choose_k(data: dict, library: str, sample_size: int | None = None) -> Run:
    X, ks, make = data["X"], range(2, 11), _estimator(library)
    if library == "ckmeans":
        import ckmeans

        return lambda: {"note": f"K={ckmeans.choose_k(make(random_state=0), X, ks).best_k}"}
    from sklearn.metrics import silhouette_score

    def score(k: int) -> float:
        labels = make(k, n_init=10, random_state=0).fit_predict(X)
        return silhouette_score(X, labels, sample_size=sample_size, random_state=0)

    return lambda: {"note": f"K={max(ks, key=score)}"}


def matlab_kmeans(data: dict) -> Run:
    from ckmeans import kmeans_adaptatif_pondere

    X, k, steps = data["X"], data["K"], data["steps"]
    return lambda: {"iterations": len(kmeans_adaptatif_pondere(X, k, steps, 2, start="octave")[3])}


def matlab_entropy(data: dict) -> Run:
    from ckmeans import calcul_poids_entropie

    return lambda: calcul_poids_entropie(data["X"], data["start"], data["labels"], data["K"], 0.1)
