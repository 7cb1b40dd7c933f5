"""The two MATLAB functions, with the original's numbers and quirks. See docs/matlab.md.

Clusters and rows count from 1 here, as they do in MATLAB.

Examples
--------
>>> from ckmeans import matlab
>>> X = [[0, 0], [2, 4], [100, 100], [102, 104]]
>>> etiquettes, centroids, poids, historique = matlab.kmeans_adaptatif_pondere(X, 2, start=[1, 3])
>>> matlab.classify([[90, 90]], centroids, poids).tolist()
[2]
"""

from typing import TYPE_CHECKING, Any

from .assignment import classify
from .functions import calcul_poids_entropie, kmeans_adaptatif_pondere
from .start_rows import randperm

if TYPE_CHECKING:
    from .estimator import to_estimator

__all__ = [
    "calcul_poids_entropie",
    "classify",
    "kmeans_adaptatif_pondere",
    "randperm",
    "to_estimator",
]


def __getattr__(name: str) -> Any:
    if name == "to_estimator":
        from .estimator import to_estimator  # scikit-learn is slow to import

        return to_estimator
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
