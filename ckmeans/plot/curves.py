"""The cost against the iteration, and the score against K."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from .canvas import COLOURS, new_axes
from .columns import fitted_attribute


def convergence(model: Any, ax: Axes | None = None) -> Axes:
    """Plot the cost at each iteration of a fitted model, or a plain vector of such costs.

    `BeliefKModes` keeps no such history.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from ckmeans import AdaptiveKMeans, plot
    >>> model = AdaptiveKMeans(3, init="random", n_init=1, random_state=0).fit(load_iris().data)
    >>> ax = plot.convergence(model)
    """
    history = model
    if hasattr(model, "fit"):
        history = fitted_attribute(model, "objective_history_")
    values = np.atleast_1d(np.squeeze(np.asarray(history, dtype=float)))
    if values.ndim != 1 or not values.size:
        raise ValueError(f"A history is a vector of costs, but this has shape {values.shape}.")
    ax = new_axes(ax, 6.4, 3.6)
    _curve(ax, np.arange(1, len(values) + 1), values)
    ax.set(xlabel="Iteration", ylabel="Cost", title="Convergence")
    return ax


def scores(choice: Any, ax: Axes | None = None) -> Axes:
    """Plot the score of each number of clusters that was tried, and ring the best.

    Parameters
    ----------
    choice : the result of `ckmeans.choose_k`, or an `AdaptiveMixture` that chose its own number
    ax : Matplotlib axes, optional

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from ckmeans import AdaptiveMixture, plot
    >>> X, _ = make_blobs(90, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
    >>> plot.scores(AdaptiveMixture().fit(X)).get_title()
    'Best K: 3'
    """
    if hasattr(choice, "fit"):
        tried = fitted_attribute(choice, "scores_")
        kept, has_structure = choice.n_clusters_, choice.has_structure_
    else:
        tried = dict(zip(choice.ks, choice.scores, strict=True))
        kept, has_structure = choice.best_k, choice.has_structure
    if not tried:
        raise ValueError(
            "This mixture has no scores: it was given its K, or loaded from a file. "
            "Fit it with n_clusters='auto' or a range."
        )
    ax = new_axes(ax, 6.4, 3.6)
    _curve(ax, list(tried), list(tried.values()))
    best = max(tried, key=tried.__getitem__)
    ax.plot(best, tried[best], "o", markersize=13, fillstyle="none", color=COLOURS[5], mew=2)
    title = f"Best K: {best}"
    if kept != best:
        title += f", joined into {kept}" if kept < best else f", but {kept} were kept"
    verdict = "" if has_structure else " (the clusters do not stand apart)"
    ax.set(xlabel="Number of clusters K", ylabel="Score", title=title + verdict)
    ax.margins(y=0.12)
    return ax


def _curve(ax: Axes, x: ArrayLike, y: ArrayLike) -> None:
    ax.plot(x, y, color=COLOURS[0], marker="o" if np.size(x) <= 60 else "", markersize=4)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.grid(True, alpha=0.3)
    ax.spines[["top", "right"]].set_visible(False)
