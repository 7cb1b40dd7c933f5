"""The two MATLAB functions, with the original's numbers and quirks. See docs/matlab.md."""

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
