"""The figure that the original function draws."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike


def matlab_convergence(history: ArrayLike) -> Axes:
    """Draw the figure of the MATLAB function `kmeans_adaptatif_pondere`, on a new figure.

    Examples
    --------
    >>> from ckmeans import kmeans_adaptatif_pondere, plot
    >>> *_, historique = kmeans_adaptatif_pondere([[0, 0], [2, 4], [100, 100], [102, 104]], 2)
    >>> ax = plot.matlab_convergence(historique)
    """
    import matplotlib.pyplot as plt  # importing it picks a backend

    values = np.ravel(history)
    ax = plt.subplots(figsize=(6.4, 4.8), layout="constrained")[1]
    ax.plot(np.arange(1, len(values) + 1), values, linewidth=1.5)
    ax.set(
        xlabel="Itération", ylabel="Valeur du critère", title="Convergence de la fonction objectif"
    )
    ax.grid(True)
    return ax
