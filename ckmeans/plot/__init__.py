"""Pictures of a fitted model, drawn with Matplotlib. docs/plots.md shows them.

Each function draws on the axes `ax`, or on a new figure, and returns the axes.

Examples
--------
>>> from ckmeans import plot
>>> ax = plot.convergence([9.0, 4.0, 3.5])
>>> ax.figure.savefig("convergence.png")
"""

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
