"""The two MATLAB functions, with the original's numbers and quirks. See docs/matlab.md."""

from .functions import calcul_poids_entropie, kmeans_adaptatif_pondere
from .start_rows import randperm

__all__ = ["calcul_poids_entropie", "kmeans_adaptatif_pondere", "randperm"]
