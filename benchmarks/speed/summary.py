"""The headline comparisons: one row, and one line of the picture, for each kind of work."""

from collections.abc import Iterator
from statistics import fmean, geometric_mean
from typing import NamedTuple

from . import results
from .real_sections import BY_BIC, TEN_STARTS
from .results import Record
from .runner import FASTEST

COLUMNS = "Work", "Against", "Cases", "Ratio", "Range", "ARI: ours, theirs"


class Row(NamedTuple):
    work: str
    sections: str  # parted by spaces
    peer: str  # as the records name it
    against: str = ""  # as a reader knows it, if that differs
    case: str = ""  # only those whose name holds this
    target: float | None = None  # for the geometric mean


ROWS = [
    Row("Mixture, K given, real numeric tables", "real_mixture", "mclust", target=15),
    Row("Mixture, real categorical and mixed tables", "real_classes", "StepMix", target=30),
    Row("Mixture choosing K, real tables", "real_choice", BY_BIC, target=2),
    Row("Mixture choosing K, a million rows", "large_choice", "GaussianMixture", target=5),
    Row("AdaptiveKMeans, real tables", "real_kmeans", TEN_STARTS, target=3),
    Row("AdaptiveKMeans, real tables", "real_kmeans", "KMeans()"),
    Row("AdaptiveKMeans, a million rows or more", "large", "KMeans()", target=3),
    Row("AdaptiveKMeans, text and embeddings", "text", TEN_STARTS, target=2),
    Row("Plain k-means, K from 25", "many_clusters", "BKMeans", target=5),
    Row("KModes, one start", "kmodes", FASTEST, "kluster-fudge, FasterKModes", target=5),
    Row("KModes, one start", "kmodes", "kmodes"),
    Row("Iteration, float64", "fit64 shapes64", FASTEST, "scikit-learn, intelex", target=3),
    Row("Iteration, float32", "fit32 shapes32", FASTEST, "scikit-learn, intelex, faiss", target=2),
    Row("Iteration, sparse", "sparse_iteration", FASTEST, "KMeans", target=2),
    Row("EM iteration, diagonal", "em", FASTEST, "GaussianMixture", "diagonal", 5),
    Row("EM iteration, full covariances", "em", FASTEST, "GaussianMixture", "own", 15),
    Row("EM iteration, shared covariance", "em", FASTEST, "GaussianMixture", "shared"),
    Row("predict", "predict", FASTEST, "KMeans"),
    Row("partial_fit", "partial_fit", FASTEST, "MiniBatchKMeans"),
    Row("kmeans_adaptatif_pondere", "matlab", FASTEST, "the original, in Octave", "pondere"),
    Row("The drop-in .m function", "matlab", FASTEST, "the original, in Octave", "drop-in"),
    Row("ckmeans fit, a million-row CSV", "cli", FASTEST, "pandas and KMeans()", target=4),
]


class Line(NamedTuple):
    row: Row
    ratios: list[float]
    n_cases: int  # with those whose peer failed
    scores: list[tuple[float, float]]  # our ARI and the peer's, where both have one

    @property
    def against(self) -> str:
        return self.row.against or self.row.peer

    @property
    def mean(self) -> float:
        return geometric_mean(self.ratios)

    def cells(self) -> list[str]:
        low, high, count = min(self.ratios), max(self.ratios), len(self.ratios)
        return [
            self.row.work,
            self.against,
            str(count) if count == self.n_cases else f"{count} of {self.n_cases}",
            results.verdict(self.mean, FASTEST, self.row.target),
            f"{results.number(low)} to {results.number(high)}" if count > 1 else "",
            ", ".join(f"{fmean(side):.2f}" for side in zip(*self.scores, strict=True)),
        ]


def lines(records: list[Record]) -> Iterator[Line]:
    for row in ROWS:
        chosen = [
            record
            for record in records
            if record["section"] in row.sections.split()
            and row.case in record["case"]
            and row.peer in (FASTEST, *record["peers"])
        ]
        sides = [
            (next(iter(r["results"].values())), r["results"].get(row.peer, {})) for r in chosen
        ]
        scores = [(a["ari"], b["ari"]) for a, b in sides if "ari" in a and "ari" in b]
        if ratios := [value for record in chosen if (value := results.ratio(record, row.peer))]:
            yield Line(row, ratios, len(chosen), scores)
