"""The rows as points, on two columns or on two blends of columns."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter
from numpy.typing import NDArray

from .._checks import Floats
from ..columns.raw import RawTable
from ..columns.settings import renamed
from ..explain import wording
from .canvas import COLOURS, LITERAL, MARKERS, new_axes, short
from .columns import (
    coded,
    column_cells,
    column_names,
    is_categorical,
    positions,
    ranked_columns,
)
from .directions import best_directions

_JITTER = 0.3  # of the step between categories, which leaves a lane between neighbours
_SPIRAL_PLACES = 400  # tried for a cluster's number: enough to cover the axes
_GOLDEN_ANGLE = 2.4  # radians between those places, which spreads them evenly
_BLENDED_COLUMNS = 60  # the most telling; with more, a blend could part any labels by chance
_BLUR = 0.06  # standard deviations: enough to show that a point is many equal rows
_DECADE = 10  # a narrower range reads better on a plain axis


def clusters(
    model: Any,
    X: Any,
    ax: Axes | None = None,
    *,
    columns: Sequence[str | int] | None = None,
    max_points: int = 4000,
) -> Axes:
    """Scatter the rows of X on the two columns that set the clusters apart most.

    Each cluster has its colour, its shape and its number. Categories are spread out a little, so
    that rows do not hide each other.

    Parameters
    ----------
    model : a fitted estimator
    X : a table that the model takes
    ax : Matplotlib axes, optional
    columns : names or indices, optional
        The two columns to draw instead.
    max_points : int
        Large clusters are thinned to about so many rows in all.

    Examples
    --------
    >>> from ckmeans import AdaptiveKMeans, plot
    >>> X = {"age": [20, 22, 25, 60, 64], "spend": [10, 14, 12, 95, 105]}
    >>> model = AdaptiveKMeans(2, random_state=0).fit(X)
    >>> plot.clusters(model, X, columns=["age", "spend"]).get_xlabel()
    'age'
    """
    names = column_names(model)
    chosen = ranked_columns(model)[:2] if columns is None else positions(columns, names)
    if len(chosen) > 2:
        raise ValueError(f"columns takes one or two columns, but got {len(chosen)}.")
    table, rows, labels = _thinned(model, X, max_points)
    schema, rng = model.state_.schema, np.random.default_rng(0)
    ax = new_axes(ax, 7.2, 5.4)
    points = np.column_stack([labels, labels]) + rng.uniform(-_JITTER, _JITTER, (len(rows), 2))
    ax.set_ylabel("Cluster")
    ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    for side, (axis, j) in enumerate(zip((ax.xaxis, ax.yaxis), chosen, strict=False)):
        label = short(names[j], 50)
        if is_categorical(model, j):
            codes, categories = coded(column_cells(table, j, rows), _order(schema, j))
            points[:, side] = codes + rng.uniform(-_JITTER, _JITTER, len(rows))
            slant: Any = (
                {"rotation": 30, "ha": "right"} if side == 0 and len(categories) > 4 else {}
            )
            axis.set_ticks(range(len(categories)), categories, **slant, **LITERAL)
        else:
            cells = table.numbers([j], schema.parse_text)[rows, 0].astype(np.float64)
            steps = model.transforms_.get(schema.names[j], {})
            points[:, side] = _on_numeric_axis(ax, axis, cells, steps)
            if not np.array_equal(points[:, side], cells, equal_nan=True):
                label += " (far cells are drawn at the edge)"
        axis.set_label_text(label, **LITERAL)
    _draw(ax, points, labels)
    ax.set_title("Clusters" + (" on their most telling columns" if columns is None else ""))
    return ax


def discriminants(
    model: Any, X: Any, ax: Axes | None = None, *, max_points: int = 4000, names: Any = None
) -> Axes:
    """Scatter the rows of X on the two directions that part the clusters best.

    Each axis blends columns, as the model transformed them, and is named by the main ones. A table
    of one or two columns needs no blend, and is drawn as `clusters` draws it.

    Parameters
    ----------
    model, X, ax, max_points
        As in `clusters`.
    names : list, optional
        The columns' names, if X has none.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from ckmeans import AdaptiveKMeans, plot
    >>> iris = load_iris()
    >>> model = AdaptiveKMeans(3, random_state=0).fit(iris.data)
    >>> "petal" in plot.discriminants(model, iris.data, names=iris.feature_names).get_xlabel()
    True
    """
    columns = ranked_columns(model)[:_BLENDED_COLUMNS]
    directions = []
    if len(columns) > 2:
        table, rows, labels = _thinned(model, X, max_points)
        names = column_names(model) if names is None else renamed(model.state_.schema, names).names
        directions = best_directions(model, table, {j: names[j] for j in columns}, rows, labels)
    if len(directions) < 2:
        return clusters(model, X, ax, max_points=max_points)
    points = np.column_stack([direction.places for direction in directions])
    many_coincide = 2 * len(np.unique(points[:, 0])) < len(rows)
    if many_coincide or all(is_categorical(model, j) for j in columns):
        points += np.random.default_rng(0).normal(0, _BLUR, points.shape)
    ax = new_axes(ax, 7.2, 5.4)
    _draw(ax, points, labels)
    for axis, direction in zip((ax.xaxis, ax.yaxis), directions, strict=True):
        axis.set_ticks([])
        axis.set_label_text(textwrap.fill(direction.name, 60) + " →", **LITERAL)
    ax.set_title("Clusters, seen from where they differ most")
    return ax


def _thinned(model: Any, X: Any, max_points: int) -> tuple[RawTable, NDArray[np.intp], Any]:
    """The model's columns of X, the rows to draw, and their clusters."""
    labels = np.asarray(model.predict(X))
    rng = np.random.default_rng(0)
    share = max(1, max_points // len(np.unique(labels)))
    rows = np.concatenate(
        [rng.permutation(np.flatnonzero(labels == k))[:share] for k in np.unique(labels)]
    )
    return model.state_.schema.own_columns(RawTable(X)), rows, labels[rows]


def _order(schema: Any, j: int) -> Sequence[Any]:
    """The values of an ordered column, or none."""
    return next((c.values for c in schema.coded if c.position == j and c.costs is not None), ())


def _on_numeric_axis(ax: Axes, axis: Axis, cells: Floats, steps: Mapping[str, float]) -> Floats:
    """Scale the axis as the model did the column, in the user's units. Return the cells' places."""
    places = cells.clip(steps.get("low", -np.inf), steps.get("high", np.inf))
    positive = places[places > 0]
    is_wide = len(positive) and positive.max() > _DECADE * positive.min()
    if is_wide and steps.get("log_from", np.inf) < np.median(positive):
        set_scale = ax.set_xscale if axis is ax.xaxis else ax.set_yscale
        if (places <= 0).any():
            set_scale("symlog", linthresh=_DECADE ** np.floor(np.log10(np.quantile(positive, 0.1))))
        else:
            set_scale("log")
            few_decades = positive.max() < _DECADE**3 * positive.min()
            axis.set_major_locator(LogLocator(subs=(1, 2, 5) if few_decades else (1,)))
        axis.set_major_formatter(FuncFormatter(lambda value, _: wording.number(value, 3)))
        axis.set_minor_formatter(NullFormatter())
    else:
        axis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10]))
    return places


def _draw(ax: Axes, points: Floats, labels: NDArray[Any]) -> None:
    complete = np.isfinite(points).all(axis=1)
    middles = {}
    for k in np.unique(labels[complete]):
        x, y = points[complete & (labels == k)].T
        colour, marker = COLOURS[k % len(COLOURS)], MARKERS[k % len(MARKERS)]
        size = 28 if len(points) < 500 else 10
        ax.scatter(x, y, size, colour, marker=marker, alpha=0.75, linewidths=0, label=str(k))
        middles[int(k)] = np.median(x), np.median(y)
    _number(ax, middles)
    ax.spines[["top", "right"]].set_visible(False)


def _number(ax: Axes, middles: dict[int, tuple[float, float]]) -> None:
    """Put each cluster's number at its middle, or on a line from there if that place is taken."""
    ax.autoscale_view()
    to_shares = ax.transScale + ax.transLimits
    gap = 0.36 * ax.figure.dpi / np.array(ax.bbox.size)  # inches, as a share of each axis
    turns = np.arange(_SPIRAL_PLACES)
    angles = _GOLDEN_ANGLE * turns
    spiral = 0.3 * np.sqrt(turns)[:, None] * np.c_[np.cos(angles), np.sin(angles)] * gap
    taken = np.empty((0, 2))
    for k, middle in middles.items():
        places = to_shares.transform(middle) + spiral
        free = (np.linalg.norm((places[:, None] - taken) / gap, axis=2) > 0.8).all(axis=1)
        place = places[np.argmax(free & (np.abs(places - 0.5) < 0.5).all(axis=1))]
        taken = np.vstack([taken, place])
        ring = {"boxstyle": "circle,pad=0.25", "fc": "white", "ec": COLOURS[k % len(COLOURS)]}
        style: dict[str, Any] = {"ha": "center", "va": "center", "size": 9, "bbox": ring}
        ax.plot(*np.c_[places[0], place], color="black", linewidth=0.6, transform=ax.transAxes)
        ax.text(place[0], place[1], str(k), transform=ax.transAxes, **style)
