"""Clusters by columns: the weights, and the profile."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter

from ..explain import wording
from .canvas import LITERAL, column_ticks, new_axes, part_shown, short
from .columns import column_names, fitted_attribute, ranked_columns

_FULL_COLOUR = 1.5  # standard deviations from the whole table: few clusters lie further out
_DARK = 0.7  # of the full colour, past which white text reads better than black
_SPELT_OUT = 8  # clusters; more leave room for their numbers only
_NOTABLE = 0.2  # standard deviations: a smaller difference has almost no colour
_MOST_VALUES = 8  # lines for one category, so that it does not crowd out the other columns
_INCHES_PER_LETTER = 0.08  # at 9 points


class _Line(NamedTuple):
    """One line of the profile. Its first cell is the whole table's."""

    name: str
    texts: list[str]
    differences: list[float]
    clustered: bool


def weights(model: Any, ax: Axes | None = None, *, max_columns: int = 40) -> Axes:
    """Draw each cluster's column weights as a heat map.

    Of more than `max_columns`, those that set the clusters apart most are shown.

    Examples
    --------
    >>> from ckmeans import AdaptiveKMeans, plot
    >>> X = {"age": [20, 62, 45, 30, 54], "spend": [10, 14, 12, 95, 105]}
    >>> ax = plot.weights(AdaptiveKMeans(2, random_state=0).fit(X))
    """
    matrix = np.asarray(fitted_attribute(model, "feature_weights_"))
    names = column_names(model)
    ranked = ranked_columns(model)
    shown = np.sort(ranked[:max_columns])
    title = "Column weights" + part_shown(len(shown), len(ranked))
    return _draw_weights(ax, matrix[:, shown], [names[j] for j in shown], title)


def groups(model: Any, ax: Axes | None = None, *, max_groups: int = 40) -> Axes:
    """Draw the weight that each cluster gives each of its `column_groups`, as a heat map.

    Of more than `max_groups`, the heaviest are shown.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from ckmeans import AdaptiveKMeans, plot
    >>> parts = {"sepal": [0, 1], "petal": [2, 3]}
    >>> model = AdaptiveKMeans(3, column_groups=parts, random_state=0).fit(load_iris().data)
    >>> ax = plot.groups(model)
    """
    matrix = np.asarray(fitted_attribute(model, "group_weights_"))
    shown = np.sort(np.argsort(-matrix.max(axis=0), kind="stable")[:max_groups])
    names = [wording.column_name(name) for name in model.group_names_]
    title = "Group weights" + part_shown(len(shown), len(names), "groups")
    return _draw_weights(ax, matrix[:, shown], [names[g] for g in shown], title)


def _draw_weights(ax: Axes | None, values: np.ndarray, names: list[str], title: str) -> Axes:
    ax = new_axes(ax, max(6.4, 2.5 + 0.22 * len(names)), max(3.6, 2.2 + 0.2 * len(values)))
    image = ax.imshow(values, cmap="Blues", vmin=0, aspect="auto", interpolation="nearest")
    percent = FuncFormatter(lambda weight, _: f"{100 * weight:g}%")
    ax.figure.colorbar(image, ax=ax, label="Weight", format=percent, fraction=0.05)
    column_ticks(ax, np.arange(len(names)), names, slant=True)
    ax.set_yticks(range(len(values)))
    ax.set(ylabel="Cluster", title=title)
    return ax


def profile(found: Any, ax: Axes | None = None, *, max_lines: int = 60) -> Axes:
    """Draw the result of `ckmeans.profile`: medians and shares, coloured by how unusual they are.

    Columns that were not clustered come last. Past `max_lines`, those that differ most are shown.

    Examples
    --------
    >>> import ckmeans
    >>> X = {"spend": [10, 12, 14, 95, 105], "channel": ["shop", "shop", "web", "web", "web"]}
    >>> model = ckmeans.KPrototypes(2, random_state=0).fit(X)
    >>> ax = ckmeans.plot.profile(ckmeans.profile(model, X))
    """
    if not hasattr(found, "differences"):
        raise ValueError(f"Give the result of ckmeans.profile, not a {type(found).__name__}.")
    every = [line for column in found.columns for line in _lines(column)]
    if not every:
        raise ValueError("This profile has no column that varies, so there is nothing to draw.")
    ranked = sorted(range(len(every)), key=lambda i: (every[i].clustered, -_spread(every[i])))
    lines = [every[i] for i in sorted(ranked[:max_lines])]
    sizes = [sum(found.sizes), *found.sizes]
    word = "Cluster " if len(found.sizes) <= _SPELT_OUT else ""
    heads = ["All", *(f"{word}{k}" for k in range(len(found.sizes)))]
    heads = [f"{h}\n{wording.percent(n / sizes[0])}" for h, n in zip(heads, sizes, strict=True)]
    widest = max(5, len(word), *(len(text) for line in lines for text in line.texts)) + 2
    width = 2 + _INCHES_PER_LETTER * (max(len(line.name) for line in lines) + widest * len(heads))
    ax = new_axes(ax, max(7.2, width), max(3, 1.3 + 0.25 * len(lines)))
    values = np.array([line.differences for line in lines], dtype=float)
    image = ax.imshow(
        values,
        cmap="RdBu_r",
        vmin=-_FULL_COLOUR,
        vmax=_FULL_COLOUR,
        aspect="auto",
        interpolation="nearest",
    )
    bar = ax.figure.colorbar(
        image, ax=ax, fraction=0.04, pad=0.02, shrink=min(1, 12 / len(lines)), anchor=(0, 1)
    )
    bar.set_ticks([-_FULL_COLOUR, 0, _FULL_COLOUR], labels=["lower", "usual", "higher"], size=9)
    for (i, k), value in np.ndenumerate(values):
        ink = "white" if abs(value) > _DARK * _FULL_COLOUR else "black"
        ax.text(k, i, lines[i].texts[k], ha="center", va="center", size=9, color=ink)
    ax.set_xticks(range(len(heads)), heads, size=9)
    ax.set_yticks(range(len(lines)), [line.name for line in lines], size=9, **LITERAL)
    ax.tick_params(length=0, labeltop=True, labelbottom=False)
    ax.spines[:].set_visible(False)
    ax.axvline(0.5, color="white", linewidth=4)
    if (n_clustered := sum(line.clustered for line in lines)) < len(lines):
        ax.axhline(n_clustered - 0.5, color="black", linewidth=1.2)
    part = f" ({len(lines)} of {len(every)} lines)" if len(lines) < len(every) else ""
    ax.set_title(f"Each cluster's profile{part}")
    return ax


def _lines(column: Any) -> list[_Line]:
    name, groups = short(wording.column_name(column.name), 32), [column.overall, *column.clusters]
    if column.values is None:
        # The median of a flag, or of a count that is mostly 0, hides what differs.
        by_mean = not column.clustered or len({group.median for group in groups}) == 1
        figures = [group.mean if by_mean else group.median for group in groups]
        differences = [group.difference or 0 for group in groups]
        known = [figure for figure in figures if figure is not None]
        # Only a difference that matters earns more digits.
        if max(map(abs, differences)) > _NOTABLE:
            words = iter(wording.numbers(known))
        else:
            words = (wording.number(figure, wording.USUAL_DIGITS) for figure in known)
        texts = ["-" if figure is None else next(words) for figure in figures]
        return [_Line(name + " (mean)" * by_mean, texts, differences, column.clustered)]
    return [
        _Line(
            f"{name}: {short(str(column.values[i]), 20)}",
            [wording.percent(group.shares[i]) if group.shares else "-" for group in groups],
            [group.differences[i] if group.differences else 0 for group in groups],
            column.clustered,
        )
        for i in _telling_values(column)
    ]


def _telling_values(column: Any) -> list[int]:
    """The places of the values that get a line. Of two, the rarer says it all."""
    shares = column.overall.shares or []
    if len(shares) <= _MOST_VALUES:
        return [int(np.argmin(shares))] if len(shares) == 2 else list(range(len(shares)))
    widest = np.abs([g.differences for g in column.clusters if g.differences]).max(axis=0)
    n_shown = np.clip(np.count_nonzero(widest > _NOTABLE), 1, _MOST_VALUES)
    return sorted(np.argsort(-widest, kind="stable")[:n_shown].tolist())


def _spread(line: _Line) -> float:
    return float(np.square(line.differences).sum())
