"""What the pictures share: colours, new axes, and labels that fit."""

from typing import Any

from matplotlib.axes import Axes
from numpy.typing import ArrayLike

# Okabe and Ito's palette for colour-blind readers. Seven colours and five shapes give 35 pairs.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442")
MARKERS = "os^Dv"
# Names come from the user's table, where a dollar sign is not the start of a formula.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}


def new_axes(ax: Axes | None, width: float, height: float) -> Axes:
    if ax is not None:
        return ax
    # Importing pyplot picks a backend, which callers with their own axes should not pay for.
    import matplotlib.pyplot as plt

    return plt.subplots(figsize=(width, height), layout="constrained")[1]


def column_ticks(ax: Axes, places: ArrayLike, names: list[str], slant: bool) -> None:
    style: dict[str, Any] = {"size": 9 if len(names) > 15 else 10}
    if slant or len(names) > 5:
        style |= {"rotation": 50, "ha": "right", "rotation_mode": "anchor"}
    ax.set_xticks(places, [short(name, 24) for name in names], **style, **LITERAL)


def part_shown(shown: int, total: int, things: str = "columns") -> str:
    return f" (the {shown} most telling of {total} {things})" if shown < total else ""


def short(text: str, most: int) -> str:
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    # Long names often differ only at their end.
    tail = most // 3 if most >= 12 else 0
    return text if len(text) <= most else f"{text[: most - tail - 1]}…{text[len(text) - tail :]}"
