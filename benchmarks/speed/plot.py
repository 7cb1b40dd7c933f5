"""Draw the ratios in a JSON file written by `python -m benchmarks.speed --json FILE`."""

import argparse
import json
from pathlib import Path

from matplotlib.figure import Figure

from . import results
from .runner import FASTEST


def draw(source: Path, picture: Path) -> None:
    """One line per section and peer, one dot per case. Comparisons with ourselves are left out."""
    lines: dict[str, list[tuple[float, float | None]]] = {}
    for record in json.loads(source.read_text())["records"]:
        for peer, least in results.targets(record).items():
            value = results.ratio(record, peer)
            if value and (peer in record["peers"] or (peer == FASTEST and record["peers"])):
                label = record["section"] + ("" if peer == FASTEST else f", against {peer}")
                lines.setdefault(label, []).append((value, least))
    figure = Figure(figsize=(9, 1.4 + 0.3 * len(lines)), layout="constrained")
    axes = figure.subplots()
    points = [(value, least, y) for y, line in enumerate(lines.values()) for value, least in line]
    marks = [
        ("case", "o", "#0072b2", [(v, y) for v, least, y in points if v >= (least or 0)]),
        (
            "case below target",
            "X",
            "#d55e00",
            [(v, y) for v, least, y in points if v < (least or 0)],
        ),
        ("target", "|", "black", [(least, y) for _, least, y in points if least]),
    ]
    for label, marker, colour, places in marks:
        x, y = [place[0] for place in places], [place[1] for place in places]
        axes.plot(x, y, marker, color=colour, label=label, ms=12 if marker == "|" else 7, alpha=0.8)
    axes.axvline(1, color="grey", linewidth=1)
    axes.set(xscale="log", xlabel="Peer's time over ckmeans' (the fastest peer, unless named)")
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set_yticks(range(len(lines)), list(lines))
    axes.invert_yaxis()
    axes.grid(alpha=0.3)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(picture, dpi=110)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("picture", type=Path)
    draw(**vars(parser.parse_args()))
