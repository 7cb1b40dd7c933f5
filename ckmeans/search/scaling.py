"""Make a table ready for a search: survey it, drop blank rows, and settle what to transform."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import numpy as np

from .._checks import Floats, Indices
from ..algorithms.lloyd.metric import DistanceSettings, Metric, learn_metric
from ..algorithms.lloyd.model import Prototypes
from ..columns.encoded import EncodedTable
from ..columns.schema import Schema
from ..columns.transforms import Transform
from ..sources import Source
from ..statistics.overview import Overview, overview, sparse_overview
from ..statistics.probe import Probe, probe


@dataclass(frozen=True, eq=False)
class Scaled:
    """Rows under the schema's transform, with their overview."""

    schema: Schema
    source: Source
    column_weights: Floats  # in the kernels' order
    overview: Overview
    may_transform: bool
    probed: Callable[[], Probe]  # of the columns as they were given; a given start needs none

    @property
    def shapes(self) -> Probe:
        return self.probed()

    def metric(self, settings: DistanceSettings) -> Metric:
        return learn_metric(settings, self.column_weights, self.overview, self.schema.kernel_names)

    def start_at(self, rows: EncodedTable, metric: Metric) -> Prototypes:
        """A cluster on each of these rows, which are in the user's units."""
        return metric.from_rows(self.schema.transformed(rows), np.arange(len(rows)))

    def logarithms(self) -> Transform | None:
        """The transform that would also straighten the long tails, if there are any."""
        if not self.may_transform:
            return None
        return self.shapes.with_logarithms(self.schema.transform, self.measurements)

    def under(self, transform: Transform, source: Source) -> "Scaled":
        """The same for a source whose rows have had this transform."""
        schema = replace(self.schema, transform=transform)
        found = overview(source, schema.kernel_names)
        return replace(self, schema=schema, source=source, overview=found)

    def per_entry(self) -> "Scaled":
        """Sparse columns with the spread of their entries for a standard deviation.

        Standardising would blow a rare flag up. This leaves it at 1, and a full column is as usual.
        """
        found, filled = self.overview, self.overview.filled_share
        assert filled is not None
        std = found.std / np.sqrt(np.where(filled > 0, filled, 1))
        return replace(self, overview=found._replace(std=std))

    @cached_property
    def measurements(self) -> Indices:
        """The numeric columns that count."""
        std = self.overview.std
        return np.logical_and(std, self.column_weights[: len(std)]).nonzero()[0]


def scaled(
    schema: Schema,
    source: Source,
    column_weights: Floats,
    settings: DistanceSettings,
    may_transform: bool,
) -> Scaled:
    """With `may_transform`, far cells are pulled in. `settings` say which columns count."""
    if schema.length_weights is not None:
        keep = partial(EncodedTable.without_blank_rows, multiplicity=column_weights)
        if not len(source := source.filtered(keep)):
            raise ValueError("Every row of X is zero, so none has a direction to cluster by.")
    if schema.sparse:
        smoothed = settings.smoothing > 0 and settings.rule.learns
        found, may_transform = sparse_overview(source, with_rounding=smoothed), False
    else:
        found = overview(source, schema.kernel_names)
    probed = cache(partial(probe, source, found))
    rows = Scaled(schema, source, column_weights, found, may_transform, probed)
    may_have_far = may_transform and len(rows.measurements)
    if may_have_far and (transform := rows.shapes.pulling_in(source, rows.measurements)):
        rows = rows.under(transform, source.changed(transform.apply))
    if rows.overview.has_missing or schema.coded:
        multiplicity = rows.metric(settings).multiplicity
        keep = partial(EncodedTable.without_blank_rows, multiplicity=multiplicity)
        rows = replace(rows, source=rows.source.filtered(keep))
    if not len(rows.source):
        raise ValueError("X has only gaps in the columns that count, so nothing to cluster.")
    return rows
