"""Clustering for tables with noisy, categorical and uncertain columns.

Start with `AdaptiveMixture`, which takes any table and chooses the number of clusters. Names are
imported on first use, so the MATLAB functions and the command line start quickly.

Examples
--------
>>> import ckmeans
>>> from sklearn.datasets import load_wine
>>> ckmeans.AdaptiveMixture().fit(load_wine().data).n_clusters_
3
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from . import belief, matlab, parity, plot, progress, weights
    from ._config import show_config
    from .estimators.adaptive import AdaptiveKMeans
    from .estimators.mixture import AdaptiveMixture
    from .estimators.modes import BeliefKModes, KModes
    from .estimators.prototypes import KPrototypes
    from .matlab import calcul_poids_entropie, kmeans_adaptatif_pondere
    from .profiling import profile
    from .selection import choose_k, scorer, silhouette
    from .storage import load, save
    from .trust import outliers, stability

__version__ = "0.1.0"
__all__ = [
    "AdaptiveKMeans",
    "AdaptiveMixture",
    "BeliefKModes",
    "KModes",
    "KPrototypes",
    "belief",
    "calcul_poids_entropie",
    "choose_k",
    "kmeans_adaptatif_pondere",
    "load",
    "matlab",
    "outliers",
    "parity",
    "plot",
    "profile",
    "progress",
    "save",
    "scorer",
    "show_config",
    "silhouette",
    "stability",
    "weights",
]

_HOMES = {
    "AdaptiveKMeans": "estimators.adaptive",
    "AdaptiveMixture": "estimators.mixture",
    "BeliefKModes": "estimators.modes",
    "KModes": "estimators.modes",
    "KPrototypes": "estimators.prototypes",
    "calcul_poids_entropie": "matlab",
    "kmeans_adaptatif_pondere": "matlab",
    "choose_k": "selection",
    "scorer": "selection",
    "silhouette": "selection",
    "profile": "profiling",
    "outliers": "trust",
    "stability": "trust",
    "load": "storage",
    "save": "storage",
    "show_config": "_config",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        globals()[name] = getattr(import_module(f".{_HOMES[name]}", __name__), name)
        return globals()[name]
    if name in (*__all__, "kernels"):
        return import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
