"""Pictures of a fitted model. Each function draws on `ax`, or on a new figure, and returns it."""

from ..matlab.figure import matlab_convergence
from .curves import convergence, scores
from .heat_maps import groups, profile, weights
from .masses import modes
from .scatter import clusters, discriminants

__all__ = [
    "clusters",
    "convergence",
    "discriminants",
    "groups",
    "matlab_convergence",
    "modes",
    "profile",
    "scores",
    "weights",
]
