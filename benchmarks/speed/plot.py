"""Draw the ratios in a JSON file written by `python -m benchmarks.speed --json FILE`."""

import argparse
import json
from pathlib import Path

from matplotlib.figure import Figure

from . import summary


def draw(source: Path, picture: Path) -> None:
    lines = list(summary.lines(json.loads(source.read_text())["records"]))
    figure = Figure(figsize=(10, 1.2 + 0.36 * len(lines)), layout="constrained")
    axes = figure.subplots()
    cases = [(ratio, y) for y, line in enumerate(lines) for ratio in line.ratios]
    axes.plot(*zip(*cases, strict=True), "o", color="#56b4e9", ms=5, alpha=0.6, label="one case")
    means = [line.mean for line in lines]
    axes.plot(means, range(len(lines)), "D", color="#003f66", ms=6, label="geometric mean")
    axes.axvline(1, color="#d55e00", linewidth=1, label="as fast as the peer")
    axes.set(xscale="log", xlabel="The peer's time over ckmeans': to the right, ckmeans is faster")
    axes.xaxis.set_major_formatter("{x:g}x")
    labels = [f"{line.row.work}\nagainst {line.against}" for line in lines]
    axes.set_yticks(range(len(lines)), labels, fontsize=8)
    axes.set_ylim(len(lines) - 0.5, -0.5)
    axes.grid(alpha=0.3)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(picture, dpi=100)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("picture", type=Path)
    draw(**vars(parser.parse_args()))
