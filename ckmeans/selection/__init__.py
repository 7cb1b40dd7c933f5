"""Compare clusterings: choose K, score settings, and compute the silhouette."""

from .choice import KChoice, choose_k
from .scoring import scorer
from .silhouettes import silhouette

__all__ = ["KChoice", "choose_k", "scorer", "silhouette"]
