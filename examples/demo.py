"""Cluster real tables with each layer of the library, and draw the clusters and the runs."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from sklearn.datasets import load_iris, load_wine
from sklearn.metrics import adjusted_rand_score

import ckmeans
from ckmeans import belief, plot

OUTPUT = Path("demo_output")

STAFF = {
    "qualification": ["A", "B", "C"],
    "salary": ["H", "L", "Av"],
    "department": ["F ou M ou C", "F", "M ou C"],
}


def heading(text: str) -> None:
    print(f"\n{text}\n{'=' * len(text)}")


def print_weights(weights: NDArray[np.float64], names: list[str], first_label: int) -> None:
    labels = range(first_label, first_label + len(weights))
    print(f"\n{'Weights in cluster':30}" + "".join(f"{label:7}" for label in labels))
    for name, column in zip(names, weights.T, strict=True):
        print(f"  {name:28}" + "".join(f"{weight:7.3f}" for weight in column))


def find_cultivars() -> None:
    heading("AdaptiveMixture: 178 wines, with the number of clusters not given")
    wine = load_wine()
    X = dict(zip(wine.feature_names, wine.data.T, strict=True))
    model = ckmeans.AdaptiveMixture().fit(X)
    verdict = "stand apart" if model.has_structure_ else "do not stand apart"
    print(f"{model.n_clusters_} clusters, which {verdict}")
    print(ckmeans.stability(model, X))
    print(f"Mean confidence: {model.predict_proba(X).max(axis=1).mean():.2f}")
    print(f"Agreement with the cultivars: {adjusted_rand_score(wine.target, model.labels_):.2f}")
    figure = Figure(layout="constrained")
    plot.discriminants(model, X, ax=figure.subplots())
    figure.savefig(OUTPUT / "wines.png", dpi=120)


def cluster_wines() -> NDArray[np.float64]:
    heading("AdaptiveKMeans: 178 wines from three cultivars")
    wine = load_wine()
    X = dict(zip(wine.feature_names, wine.data.T, strict=True))
    model = ckmeans.AdaptiveKMeans(3, random_state=0).fit(X)
    print(model.describe(top=3))
    print_weights(model.feature_weights_, wine.feature_names, first_label=0)
    agreement = adjusted_rand_score(wine.target, model.labels_)
    print(f"\nAgreement with the cultivars (adjusted Rand index, 1 is perfect): {agreement:.2f}")
    return np.asarray(model.objective_history_)


def cluster_irises() -> NDArray[np.float64]:
    heading("kmeans_adaptatif_pondere, the MATLAB function: 150 irises of three species")
    iris = load_iris()
    labels, _, weights, history = ckmeans.kmeans_adaptatif_pondere(iris.data, 3, 100, 2)
    print(f"{len(history)} steps, to clusters of {np.bincount(labels)[1:].tolist()} rows")
    print_weights(weights, iris.feature_names, first_label=1)
    print(f"\nAgreement with the species: {adjusted_rand_score(iris.target, labels):.2f}")
    return history


def cluster_staff() -> None:
    heading("BeliefKModes: three members of staff, two of them in an uncertain department")
    X = {name: belief.parse_column(cells, separator="ou") for name, cells in STAFF.items()}
    model = ckmeans.BeliefKModes(2, random_state=0).fit(X)
    print("".join(f"{name:15}" for name in STAFF) + "cluster  distances to the modes")
    for *cells, label, distances in zip(
        *STAFF.values(), model.labels_, model.transform(X), strict=True
    ):
        print("".join(f"{cell:15}" for cell in cells) + f"{label:<9}{distances.round(3)}")
    for label, mode in enumerate(model.modes_):
        print(f"\nMode of cluster {label}")
        for name, masses in zip(STAFF, mode, strict=True):
            print(f"  {name:15}{masses}")


def main() -> None:
    OUTPUT.mkdir(exist_ok=True)
    heading("This build")
    ckmeans.show_config()
    find_cultivars()
    histories = {
        "AdaptiveKMeans on the wines": cluster_wines(),
        "kmeans_adaptatif_pondere on the irises": cluster_irises(),
    }
    cluster_staff()

    figure = Figure(figsize=(10, 4), layout="constrained")
    for ax, (title, history) in zip(figure.subplots(1, 2), histories.items(), strict=True):
        plot.convergence(history, ax=ax).set_title(title)
    figure.savefig(OUTPUT / "convergence.png", dpi=120)
    print(f"\nThe pictures wines.png and convergence.png are in {OUTPUT}/")


if __name__ == "__main__":
    main()
