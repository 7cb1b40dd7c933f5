"""Find clusters when a large group of columns must not outvote a small one.

Hundreds of columns that move together are a few quantities, measured again and again. So the
search sees each large group through its leading principal components.
"""

from dataclasses import replace
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats, Indices
from ..algorithms.lloyd.metric import DistanceSettings
from ..columns.encoded import EncodedTable
from ..sources import InMemory
from ..statistics.overview import overview
from ..statistics.probe import probe
from .points import points_by_column
from .scaling import Scaled
from .views import View

LEAST_COMPONENTS = 8  # and one for each cluster, since k means span k - 1 directions
POWER_STEPS = 4  # bring out any direction that stands clear of the rest
NO_SPREAD = 1e-4  # of the first component's: what is left beyond a group's rank is rounding


def shared_out(rows: Scaled) -> Scaled:
    """Each group counts as much as a column by itself. If that changes nothing, `rows` itself."""
    if not rows.schema.groups:
        return rows
    group_of = rows.schema.group_of
    sizes = np.bincount(group_of, rows.metric(DistanceSettings()).multiplicity > 0)
    if sizes.max() <= 1:
        return rows
    return replace(rows, column_weights=rows.column_weights / np.maximum(sizes, 1)[group_of])


def _large_groups(rows: Scaled, k: int) -> list[Indices]:
    """The columns, in the kernels' order, of each group that is worth condensing."""
    group_of = rows.schema.group_of
    counts = rows.metric(DistanceSettings()).multiplicity > 0
    large = np.flatnonzero(np.bincount(group_of, counts) > 2 * _n_components(k))
    return [np.flatnonzero((group_of == group) & counts) for group in large]


def condensed(rows: Scaled, table: EncodedTable, k: int) -> Scaled:
    """These rows, with each large group's components in place of its columns."""
    schema, d = rows.schema, table.layout.n_numeric
    slots = list(schema.histogram_slots.values())
    points = points_by_column(table, View(rows, table).space, slots)
    weights, components, positions = rows.column_weights.copy(), [], []
    for group in _large_groups(rows, k):
        found = _components(np.hstack([points[j] for j in group]), _n_components(k))
        components.append(found)
        positions += [schema.order[group[0]]] * found.shape[1]
        weights[group] = 0
    kept = np.flatnonzero(weights[:d])
    numeric = [*schema.order[kept], *positions]
    schema = replace(schema, numeric=numeric, transform=None, groups={}, dropped=())
    numbers = np.hstack([table.numbers[:, kept], *components])
    table = replace(table, layout=schema.layout, names=schema.kernel_names, numbers=numbers)
    weights = np.concatenate([weights[kept], np.ones(len(positions)), weights[d:]])
    source = InMemory(table)
    survey = overview(source, schema.kernel_names)
    return Scaled(
        schema, source, weights, survey, rows.may_transform, cache(partial(probe, source, survey))
    )


def _n_components(k: int) -> int:
    return max(LEAST_COMPONENTS, k)


def _components(points: NDArray[np.float32], count: int) -> Floats:
    """Rows x components, by subspace iteration from a fixed start."""
    centred = points - points.mean(axis=0, dtype=np.float64)
    basis = np.random.default_rng(0).normal(size=(centred.shape[1], 2 * count))
    for _ in range(POWER_STEPS):
        basis = np.linalg.qr(centred.T @ (centred @ basis))[0]
    scores, spreads, _ = np.linalg.svd(centred @ basis, full_matrices=False)
    count = min(count, int(np.count_nonzero(spreads > NO_SPREAD * spreads[0])))
    # The last digits depend on the linear algebra library's threads.
    return np.asarray(scores[:, :count].astype(np.float32), np.float64)
