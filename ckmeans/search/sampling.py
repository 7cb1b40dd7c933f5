"""Samples of a large table, small enough to search on."""

from dataclasses import replace

import numpy as np

from ..algorithms.lloyd.metric import Metric
from ..algorithms.lloyd.model import Prototypes, smallest_distances
from ..columns.encoded import EncodedTable, join_tables
from ..kernels.distance import Geometry
from ..sources import Source
from .starts import random_rows

# A first, even sample gives a few ordinary rows to measure distances from.
PILOT_ROWS, PILOT_CLUSTERS = 1024, 8
LEAST_PER_BLOCK = 8  # rows, so that a short block still has a say


def uniform_sample(source: Source, size: int, rng: np.random.Generator) -> EncodedTable:
    """About `size` rows, or all of them if they are fewer, weighted to stand for the whole."""
    share = size / len(source)
    return _gathered(source, source.map(draw_evenly, share, int(rng.integers(2**63))))


def sample_keeping_far_rows(
    source: Source, metric: Metric, size: int, rng: np.random.Generator
) -> EncodedTable:
    """Draw half by sample weight and half by distance, so that a small, far cluster is kept."""
    pilot = uniform_sample(source, PILOT_ROWS, rng)
    # Distances are to ordinary rows: k-means++ would land on a far cluster, and hide it.
    rows = random_rows(pilot, metric, PILOT_CLUSTERS, rng)
    arguments = metric.from_rows(pilot, rows), metric.unsmoothed, size / len(source)
    return _gathered(source, source.map(_draw_by_distance, *arguments, int(rng.integers(2**63))))


def _gathered(source: Source, parts: list[EncodedTable]) -> EncodedTable:
    return replace(join_tables(parts), n_threads=source.n_threads, part=0)


def draw_evenly(table: EncodedTable, share: float, seed: int) -> EncodedTable:
    count = max(round(share * len(table)), LEAST_PER_BLOCK)
    if count >= len(table):
        return table
    rows = np.random.default_rng([seed, table.part]).choice(len(table), count, replace=False)
    drawn = table.take(np.sort(rows))
    return replace(drawn, weights=drawn.row_weights * len(table) / count)


def _draw_by_distance(
    table: EncodedTable, model: Prototypes, geometry: Geometry, share: float, seed: int
) -> EncodedTable:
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
