"""Each cluster's modes, as stacks of masses."""

import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from .canvas import COLOURS, LITERAL, column_ticks, new_axes, part_shown, short
from .columns import (
    cell_text,
    column_names,
    fitted_attribute,
    is_categorical,
    positions,
    ranked_columns,
)

_SLIVER = 0.02  # a smaller mass is too thin to see
_ROUNDING = 1e-9  # masses that fall short of 1 by less leave no remainder


def modes(
    model: Any,
    ax: Axes | None = None,
    *,
    columns: Sequence[str | int] | None = None,
    max_columns: int = 4,
) -> Axes:
    """Draw belief modes as stacked masses: a bar for each cluster in each column.

    A value has one colour down its column. Mass on a set of several values is grey and hatched.
    Where unknown cells were skipped, a line under the bar shows the share that the mode rests on.

    Parameters
    ----------
    model : a fitted estimator with categorical or uncertain columns
    ax : Matplotlib axes, optional
    columns : names or indices, optional
        The columns to draw.
    max_columns : int
        Without `columns`, so many are drawn, of those that set the clusters apart most.

    Examples
    --------
    >>> from ckmeans import BeliefKModes, plot
    >>> X = {"travel": ["bike", {"bike", "walk"}, "bike", "car", {"car": 0.7, "bus": 0.3}]}
    >>> ax = plot.modes(BeliefKModes(2, random_state=0).fit(X))
    """
    beliefs = fitted_attribute(model, "modes_")
    names = column_names(model)
    usable = [j for j in ranked_columns(model) if is_categorical(model, j)]
    if not usable:
        raise ValueError("This model has only numeric columns, which have no belief mode.")
    shown = usable[:max_columns] if columns is None else positions(columns, names)
    if not set(shown) <= set(usable):
        raise ValueError(
            f"Numeric columns have no belief mode, nor have those left out: columns={columns!r} "
            "names one."
        )
    ax = new_axes(ax, max(6.4, 1 + 2.3 * len(shown)), max(3, 1.4 + 0.27 * len(beliefs)))
    pitch = 1.08
    letters = ax.bbox.width / ax.figure.dpi * 14 / (pitch * len(shown))
    for place, j in enumerate(shown):
        column = [mode[j] for mode in beliefs]
        masses = [m if isinstance(m, Mapping) else {frozenset([m]): 1.0} for m in column]
        _stack(ax, masses, place * pitch, letters)
        _underline(ax, [getattr(mode, "commitment", 1) for mode in column], place * pitch)
    column_ticks(ax, np.arange(len(shown)) * pitch + 0.5, [names[j] for j in shown], slant=False)
    ax.set(xlim=(0, len(shown) * pitch - 0.08), ylim=(len(beliefs) - 0.5, -0.5), ylabel="Cluster")
    ax.set_yticks(range(len(beliefs)))
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    ax.set_title(
        "Masses of each mode" + (part_shown(len(shown), len(usable)) if not columns else "")
    )
    return ax


def _underline(ax: Axes, commitments: list[float], start: float) -> None:
    if min(commitments) < 1 - _SLIVER:
        for k, share in enumerate(commitments):
            ax.plot([start, start + share], [k + 0.45] * 2, color="black", solid_capstyle="butt")
        ax.set_xlabel("A line under a bar is the share of the cells that were known")


def _stack(ax: Axes, column: list[Mapping[frozenset, float]], start: float, letters: float) -> None:
    """Draw one column's bars, each of width 1 and with room for so many `letters`."""
    lines = max(1, int(ax.bbox.height / ax.figure.dpi * 5 / len(column)))
    totals: Counter[frozenset] = Counter()
    for masses in column:
        totals.update(masses)
    colours = dict(zip((s for s, _ in totals.most_common() if len(s) == 1), COLOURS, strict=False))
    for k, masses in enumerate(column):
        parts = sorted(masses.items(), key=lambda part: -part[1])
        # A frame may hold thousands of values, so the slivers are drawn as one pale remainder.
        parts = [part for part in parts if part[1] >= _SLIVER]
        left = start
        for focal, mass in parts:
            colour = colours.get(focal, "#D9D9D9")
            hatch = "///" if len(focal) > 1 else None
            ax.barh(k, mass, 0.82, left, color=colour, edgecolor="white", hatch=hatch)
            if (room := int(mass * letters)) >= min(4, len(cell_text(focal)) or 1):
                ink = "white" if colour == COLOURS[0] else "black"
                text = short(cell_text(focal), room * lines)
                text = textwrap.fill(text, room, max_lines=lines, placeholder="…")
                style: dict[str, Any] = {"ha": "center", "va": "center", "size": 8, "color": ink}
                ax.text(left + mass / 2, k, text, **style, **LITERAL)
            left += mass
        if start + 1 - left > _ROUNDING:
            ax.barh(k, start + 1 - left, 0.82, left, color="#EFEFEF", edgecolor="white")
