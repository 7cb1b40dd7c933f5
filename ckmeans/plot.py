"""Pictures of a fitted model. Each function draws on `ax`, or on a new figure, and returns it."""

import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator
from numpy.typing import ArrayLike, NDArray

from .columns.cells import is_missing
from .columns.raw import RawTable
from .columns.roles import LEFT_OUT, Role
from .matlab.figure import matlab_convergence

__all__ = ["clusters", "convergence", "matlab_convergence", "modes", "scores", "weights"]

# Okabe and Ito's palette for colour-blind readers. Seven colours and five shapes give 35 pairs.
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442")
_MARKERS = "os^Dv"
_MOST_CATEGORIES = 12  # as many names as fit along an axis
_JITTER = 0.3  # of the step between categories, which leaves a lane between neighbours
_SLIVER = 0.02  # a smaller mass is too thin to see
_ROUNDING = 1e-9  # masses that fall short of 1 by less leave no remainder
_SPIRAL_PLACES = 400  # tried for a cluster's number: enough to cover the axes
_GOLDEN_ANGLE = 2.4  # radians between those places, which spreads them evenly
# Names come from the user's table, where a dollar sign is not the start of a formula.
_LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}


def convergence(model: Any, ax: Axes | None = None) -> Axes:
    """Plot the cost at each iteration of a fitted model, or a plain vector of such costs."""
    history = model
    if hasattr(model, "fit"):
        history = _fitted(model, "objective_history_")
    values = np.atleast_1d(np.squeeze(np.asarray(history, dtype=float)))
    if values.ndim != 1 or not values.size:
        raise ValueError(f"A history is a vector of costs, but this has shape {values.shape}.")
    ax = _axes(ax, 6.4, 3.6)
    _curve(ax, np.arange(1, len(values) + 1), values)
    ax.set(xlabel="Iteration", ylabel="Cost", title="Convergence")
    return ax


def scores(choice: Any, ax: Axes | None = None) -> Axes:
    """Plot the score of each K that `ckmeans.choose_k` tried, and ring the best."""
    ax = _axes(ax, 6.4, 3.6)
    _curve(ax, choice.ks, choice.scores)
    best = choice.scores[list(choice.ks).index(choice.best_k)]
    ax.plot(choice.best_k, best, "o", markersize=13, fillstyle="none", color=_COLOURS[5], mew=2)
    verdict = "" if choice.has_structure else ", but no K shows clear clusters"
    ax.set(xlabel="Number of clusters K", ylabel="Score", title=f"Best K: {choice.best_k}{verdict}")
    ax.margins(y=0.12)
    return ax


def weights(model: Any, ax: Axes | None = None, *, max_columns: int = 40) -> Axes:
    """Draw each cluster's column weights as a heat map, of the most telling columns if many."""
    matrix = np.asarray(_fitted(model, "feature_weights_"))
    names = _names(model)
    ranked = _ranked(model)
    shown = np.sort(ranked[:max_columns])
    values = matrix[:, shown]
    ax = _axes(ax, max(6.4, 2.5 + 0.22 * len(shown)), max(3.6, 2.2 + 0.2 * len(values)))
    image = ax.imshow(values, cmap="Blues", vmin=0, aspect="auto", interpolation="nearest")
    percent = FuncFormatter(lambda weight, _: f"{100 * weight:g}%")
    ax.figure.colorbar(image, ax=ax, label="Weight", format=percent, fraction=0.05)
    _column_ticks(ax, np.arange(len(shown)), [names[j] for j in shown], slant=True)
    ax.set_yticks(range(len(values)))
    ax.set(ylabel="Cluster", title="Column weights" + _part(len(shown), len(ranked)))
    return ax


def clusters(
    model: Any,
    X: Any,
    ax: Axes | None = None,
    *,
    columns: Sequence[str | int] | None = None,
    max_points: int = 4000,
) -> Axes:
    """Scatter the rows of X on the two most telling columns, or on `columns`.

    Each cluster has its colour, its shape and its number. Categories are spread out a little, so
    that rows do not hide each other. Large clusters are thinned to about `max_points` in all.
    """
    names = _names(model)
    chosen = _ranked(model)[:2] if columns is None else _positions(columns, names)
    if len(chosen) > 2:
        raise ValueError(f"columns takes one or two columns, but got {len(chosen)}.")
    labels = np.asarray(model.predict(X))
    table = model.state_.schema.own_columns(RawTable(X))
    rng = np.random.default_rng(0)
    share = max(1, max_points // len(np.unique(labels)))
    rows = np.concatenate(
        [rng.permutation(np.flatnonzero(labels == k))[:share] for k in np.unique(labels)]
    )
    labels = labels[rows]
    ax = _axes(ax, 7.2, 5.4)
    points = np.column_stack([labels, labels]) + rng.uniform(-_JITTER, _JITTER, (len(rows), 2))
    ax.set_ylabel("Cluster")
    ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    for side, (axis, j) in enumerate(zip((ax.xaxis, ax.yaxis), chosen, strict=False)):
        cells = _cells(table, j, rows)
        if _is_categorical(model, j):
            codes, categories = _coded(cells)
            points[:, side] = codes + rng.uniform(-_JITTER, _JITTER, len(rows))
            slant: Any = (
                {"rotation": 30, "ha": "right"} if side == 0 and len(categories) > 4 else {}
            )
            axis.set_ticks(range(len(categories)), categories, **slant, **_LITERAL)
        else:
            points[:, side] = [np.nan if is_missing(cell) else cell for cell in cells]
            axis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10]))
        axis.set_label_text(_short(names[j], 50), **_LITERAL)
    complete = np.isfinite(points).all(axis=1)
    middles = {}
    for k in np.unique(labels[complete]):
        x, y = points[complete & (labels == k)].T
        colour, marker = _COLOURS[k % len(_COLOURS)], _MARKERS[k % len(_MARKERS)]
        size = 28 if len(rows) < 500 else 10
        ax.scatter(x, y, size, colour, marker=marker, alpha=0.75, linewidths=0, label=str(k))
        middles[int(k)] = np.median(x), np.median(y)
    _number(ax, middles)
    ax.spines[["top", "right"]].set_visible(False)
    ax.set_title("Clusters" + (" on their most telling columns" if columns is None else ""))
    return ax


def modes(
    model: Any,
    ax: Axes | None = None,
    *,
    columns: Sequence[str | int] | None = None,
    max_columns: int = 4,
) -> Axes:
    """Draw belief modes as stacked masses: a bar for each cluster in each column.

    A value has one colour down its column. Mass on a set of several values is grey and hatched.
    """
    beliefs = _fitted(model, "modes_")
    names = _names(model)
    usable = [j for j in _ranked(model) if _is_categorical(model, j)]
    shown = usable[:max_columns] if columns is None else _positions(columns, names)
    if not set(shown) <= set(usable):
        raise ValueError(
            f"Numeric columns have no belief mode, nor have those left out: columns={columns!r} "
            "names one."
        )
    ax = _axes(ax, max(6.4, 1 + 2.3 * len(shown)), max(3, 1.4 + 0.27 * len(beliefs)))
    pitch = 1.08
    letters = ax.bbox.width / ax.figure.dpi * 14 / (pitch * len(shown))
    for place, j in enumerate(shown):
        column = [mode[j] for mode in beliefs]
        masses = [m if isinstance(m, Mapping) else {frozenset([m]): 1.0} for m in column]
        _stack(ax, masses, place * pitch, letters)
    _column_ticks(ax, np.arange(len(shown)) * pitch + 0.5, [names[j] for j in shown], slant=False)
    ax.set(xlim=(0, len(shown) * pitch - 0.08), ylim=(len(beliefs) - 0.5, -0.5), ylabel="Cluster")
    ax.set_yticks(range(len(beliefs)))
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    ax.set_title("Masses of each mode" + (_part(len(shown), len(usable)) if not columns else ""))
    return ax


def _number(ax: Axes, middles: dict[int, tuple[float, float]]) -> None:
    """Put each cluster's number at its middle, or on a line from there if that place is taken."""
    low, high = np.transpose([ax.get_xlim(), ax.get_ylim()])
    gap = 0.36 * ax.figure.dpi / np.array(ax.bbox.size)  # inches, as a share of each axis
    turns = np.arange(_SPIRAL_PLACES)
    angles = _GOLDEN_ANGLE * turns
    spiral = 0.3 * np.sqrt(turns)[:, None] * np.c_[np.cos(angles), np.sin(angles)] * gap
    taken = np.empty((0, 2))
    for k, middle in middles.items():
        places = (middle - low) / (high - low) + spiral
        free = (np.linalg.norm((places[:, None] - taken) / gap, axis=2) > 0.8).all(axis=1)
        place = places[np.argmax(free & (np.abs(places - 0.5) < 0.5).all(axis=1))]
        taken = np.vstack([taken, place])
        ring = {"boxstyle": "circle,pad=0.25", "fc": "white", "ec": _COLOURS[k % len(_COLOURS)]}
        style: dict[str, Any] = {"ha": "center", "va": "center", "size": 9, "bbox": ring}
        ax.plot(*np.c_[places[0], place], color="black", linewidth=0.6, transform=ax.transAxes)
        ax.text(place[0], place[1], str(k), transform=ax.transAxes, **style)


def _stack(ax: Axes, column: list[Mapping[frozenset, float]], start: float, letters: float) -> None:
    """Draw one column's bars, each of width 1 and with room for so many `letters`."""
    lines = max(1, int(ax.bbox.height / ax.figure.dpi * 5 / len(column)))
    totals: Counter[frozenset] = Counter()
    for masses in column:
        totals.update(masses)
    colours = dict(zip((s for s, _ in totals.most_common() if len(s) == 1), _COLOURS, strict=False))
    for k, masses in enumerate(column):
        parts = sorted(masses.items(), key=lambda part: -part[1])
        # A frame may hold thousands of values, so the slivers are drawn as one pale remainder.
        parts = [part for part in parts if part[1] >= _SLIVER]
        left = start
        for focal, mass in parts:
            colour = colours.get(focal, "#D9D9D9")
            hatch = "///" if len(focal) > 1 else None
            ax.barh(k, mass, 0.82, left, color=colour, edgecolor="white", hatch=hatch)
            if (room := int(mass * letters)) >= min(4, len(_cell_text(focal)) or 1):
                ink = "white" if colour == _COLOURS[0] else "black"
                text = _short(_cell_text(focal), room * lines)
                text = textwrap.fill(text, room, max_lines=lines, placeholder="…")
                style: dict[str, Any] = {"ha": "center", "va": "center", "size": 8, "color": ink}
                ax.text(left + mass / 2, k, text, **style, **_LITERAL)
            left += mass
        if start + 1 - left > _ROUNDING:
            ax.barh(k, start + 1 - left, 0.82, left, color="#EFEFEF", edgecolor="white")


def _axes(ax: Axes | None, width: float, height: float) -> Axes:
    if ax is not None:
        return ax
    # Importing pyplot picks a backend, which callers with their own axes should not pay for.
    import matplotlib.pyplot as plt

    return plt.subplots(figsize=(width, height), layout="constrained")[1]


def _curve(ax: Axes, x: ArrayLike, y: ArrayLike) -> None:
    ax.plot(x, y, color=_COLOURS[0], marker="o" if np.size(x) <= 60 else "", markersize=4)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.grid(True, alpha=0.3)
    ax.spines[["top", "right"]].set_visible(False)


def _column_ticks(ax: Axes, places: ArrayLike, names: list[str], slant: bool) -> None:
    style: dict[str, Any] = {"size": 9 if len(names) > 15 else 10}
    if slant or len(names) > 5:
        style |= {"rotation": 50, "ha": "right", "rotation_mode": "anchor"}
    ax.set_xticks(places, [_short(name, 24) for name in names], **style, **_LITERAL)


def _part(shown: int, total: int) -> str:
    return f" (the {shown} most telling of {total} columns)" if shown < total else ""


def _short(text: str, most: int) -> str:
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    # Long names often differ only at their end.
    tail = most // 3 if most >= 12 else 0
    return text if len(text) <= most else f"{text[: most - tail - 1]}…{text[len(text) - tail :]}"


def _fitted(model: Any, attribute: str) -> Any:
    if not hasattr(model, attribute):
        raise ValueError(
            f"This plot needs a fitted model with {attribute}, "
            f"which this {type(model).__name__} does not have."
        )
    return getattr(model, attribute)


def _names(model: Any) -> list[str]:
    numbered = [f"x{j}" for j in range(_fitted(model, "n_features_in_"))]
    return [str(name) for name in getattr(model, "feature_names_in_", numbered)]


def _ranked(model: Any) -> list[int]:
    """The columns that were clustered, most telling first."""
    roles = model.state_.schema.roles
    ranked = np.argsort(-np.asarray(model.feature_importances_), kind="stable").tolist()
    return [j for j in ranked if roles[j] not in LEFT_OUT]


def _positions(columns: Sequence[str | int], names: list[str]) -> list[int]:
    columns = [columns] if isinstance(columns, str) else columns
    for column in columns:
        if column not in names and column not in range(len(names)):
            raise ValueError(f"columns names {column!r}, but the model's columns are {names}.")
    return [names.index(column) if isinstance(column, str) else column for column in columns]


def _is_categorical(model: Any, j: int) -> bool:
    return model.state_.schema.roles[j] is not Role.NUMBER


def _cells(table: RawTable, j: int, rows: NDArray[np.intp]) -> list[Any]:
    column = table.column(j)
    column = getattr(column, "iloc", column)
    return [column[i] for i in rows.tolist()]


def _cell_text(cell: Any) -> str:
    """Name a cell; a mass function goes by its heaviest set."""
    if isinstance(cell, Mapping):
        cell = max(cell, key=cell.__getitem__)
    if isinstance(cell, set | frozenset):
        return " | ".join(sorted(map(str, cell)))
    return "(unknown)" if is_missing(cell) else str(cell)


def _coded(cells: list[Any]) -> tuple[list[int], list[str]]:
    """Number the commonest categories in alphabetical order, and put the rest after them."""
    texts = [_cell_text(cell) for cell in cells]
    counts = Counter(texts)
    kept = sorted(text for text, _ in counts.most_common(_MOST_CATEGORIES))
    codes = [kept.index(text) if text in kept else len(kept) for text in texts]
    return codes, [_short(text, 20) for text in kept] + ["(other)"] * (len(counts) > len(kept))
