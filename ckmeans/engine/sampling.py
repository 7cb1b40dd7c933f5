"""Samples of a large table, small enough to search on."""

from dataclasses import replace

import numpy as np

from ..kernels.distance import Geometry
from ..table.table import Table, join_tables
from .loop import smallest_distances
from .metric import Metric
from .model import Model
from .source import Source
from .starts import random_rows

PILOT_ROWS = 1024
PILOT_CLUSTERS = 8
LEAST_PER_BLOCK = 8


def uniform_sample(source: Source, size: int, rng: np.random.Generator) -> Table:
    """About `size` rows, or all of them if they are fewer, weighted to stand for the whole."""
    share = size / len(source)
    return _gathered(source, source.map(draw_evenly, share, int(rng.integers(2**63))))


def telling_sample(source: Source, metric: Metric, size: int, rng: np.random.Generator) -> Table:
    """Draw half by sample weight and half by distance, so that a small, far cluster is kept."""
    pilot = uniform_sample(source, PILOT_ROWS, rng)
    # Distances are to ordinary rows: k-means++ would land on a far cluster, and hide it.
    rows = random_rows(pilot, metric, PILOT_CLUSTERS, rng)
    arguments = metric.from_rows(pilot, rows), metric.unsmoothed, size / len(source)
    return _gathered(source, source.map(_draw_by_distance, *arguments, int(rng.integers(2**63))))


def _gathered(source: Source, parts: list[Table]) -> Table:
    return replace(join_tables(parts), n_threads=source.n_threads, part=0)


def draw_evenly(table: Table, share: float, seed: int) -> Table:
    count = max(round(share * len(table)), LEAST_PER_BLOCK)
    if count >= len(table):
        return table
    rows = np.random.default_rng([seed, table.part]).choice(len(table), count, replace=False)
    drawn = table.take(np.sort(rows))
    return replace(drawn, weights=drawn.row_weights * len(table) / count)


def _draw_by_distance(
    table: Table, model: Model, geometry: Geometry, share: float, seed: int
) -> Table:
    count = max(round(share * len(table)), LEAST_PER_BLOCK)
    if count >= len(table):
        return table
    chance = smallest_distances(table, model, geometry)
    chance += float(np.average(chance, weights=table.weights)) or 1.0
    if table.weights is not None:
        chance *= table.weights
    running = chance.cumsum()
    stratum = running[-1] / count
    points = (np.arange(count) + np.random.default_rng([seed, table.part]).random(count)) * stratum
    rows, hits = np.unique(running[:-1].searchsorted(points), return_counts=True)
    drawn = table.take(rows)
    return replace(drawn, weights=drawn.row_weights * hits * stratum / chance[rows])
