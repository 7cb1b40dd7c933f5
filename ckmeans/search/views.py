"""The table that is searched, under one choice of transform, and the evidence for its mixtures."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats, Indices
from ..algorithms.lloyd.metric import DistanceSettings
from ..algorithms.loop import Limits
from ..algorithms.mixture.model import (
    DIAGONAL,
    NO_COLUMNS,
    OWN,
    SHARED,
    Components,
    MixtureStats,
    covariance_of,
)
from ..algorithms.mixture.space import Space, learn_space
from ..algorithms.mixture.update import maximised, of_components, with_covariance
from ..columns.encoded import EncodedTable
from ..kernels import posterior
from ..kernels.densities import Densities
from ..kernels.expectation import expect
from ..kernels.maximisation import maximise
from ..kernels.mixture import Mixture
from ..kernels.trials import run_trials
from ..sources import InMemory
from ..statistics.clusters import ClusterStats
from ..statistics.counting import count_labelled
from .points import as_points
from .scaling import Scaled
from .stages import Stages

LabelArray = NDArray[np.int32]

TRIAL = Limits(max_iter=25, tol=3e-4)  # enough of EM to tell a good start from a bad one
# Rows x clusters x columns that an optional part of the search may go through: about a second's.
BUDGET = 5 * 10**9
# What the M step costs, counted as rows, and a logarithm and an exponential, counted as columns.
STEP_ROWS, DENSITY_COLUMNS = 300, 16
TIE_PER_ROW = 1e-6  # nats; evidence closer than this differs by rounding, or by where EM stopped
LEAST_SAMPLE_WEIGHT = 0.5  # a far row stands for few others, but a small cluster of them must count
MOST_CORRELATED = 400  # scores, past which correlations are not looked for
MOST_JOINT = 200  # scores in a covariance, whose factorisation grows with their cube
MOST_GAPS = 12  # among them in an average row, which is factorised again for the cube of that
MOST_OWN_CELLS = 2**22  # in the clusters' own covariances together
MOST_COPIED_CELLS = 2**18  # a second copy of more would crowd the cache
SEPARATES = 0.9  # the share kept of a score's means, from which it joins the covariance


@dataclass(frozen=True, eq=False)
class Trial:
    """A mixture of a view's rows. Its evidence compares with any other's, in any view."""

    view: "View"
    mixture: Mixture
    evidence: float

    @cached_property
    def model(self) -> Components:
        return Components(*self.mixture.components())

    @cached_property
    def stats(self) -> MixtureStats:
        if self.mixture.lacks_sums:
            expect(self.view.densities(self.mixture), self.view.table.n_threads)
        return MixtureStats(*self.mixture.sums())

    @property
    def n_clusters(self) -> int:
        return self.mixture.n_clusters

    @property
    def covariance(self) -> str:
        return covariance_of(self.mixture.n_matrices)

    @property
    def labels(self) -> LabelArray:
        return self._rivalry[0]

    @property
    def disputed(self) -> Floats:
        """For each two clusters, the weight of the rows that might belong to either."""
        (labels, rivals, products), k = self._rivalry, self.n_clusters
        pairs = labels.astype(np.intp) * k + rivals
        weights = np.bincount(pairs, products * self.view.table.row_weights, k * k).reshape(k, k)
        np.fill_diagonal(weights, 0)
        return np.asarray(weights + weights.T)

    @cached_property
    def _rivalry(self) -> tuple[LabelArray, LabelArray, Floats]:
        return posterior.with_rivals(self.view.densities(self.mixture), self.view.table.n_threads)


def best(trials: Sequence[Trial]) -> Trial:
    """The one of highest evidence. A later one must beat an earlier by more than rounding."""
    top = trials[0]
    for trial in trials[1:]:
        if trial.evidence > top.evidence + TIE_PER_ROW * trial.view.n_rows:
            top = trial
    return top


@dataclass(frozen=True, eq=False)
class View:
    rows: Scaled
    table: EncodedTable
    blur: float = 0.0  # added to the variance of every score
    # Not whole trials: they point back here, and that cycle would keep the user's rows alive.
    _singles: dict[tuple[str, ...], tuple[Mixture, float]] = field(default_factory=dict, init=False)
    _joints: dict[bytes, Indices] = field(default_factory=dict, init=False)

    @cached_property
    def source(self) -> InMemory:
        return InMemory(self.table)

    @cached_property
    def _by_column(self) -> EncodedTable:
        """EM reads a column of a tile at a time."""
        if self.table.numbers.size > MOST_COPIED_CELLS:
            return self.table
        return replace(self.table, numbers=np.asfortranarray(self.table.numbers))

    def densities(self, mixture: Mixture) -> Densities:
        return Densities(self._by_column.rows, mixture)

    @cached_property
    def space(self) -> Space:
        rows = self.rows
        multiplicity = rows.metric(DistanceSettings()).multiplicity
        space = learn_space(rows.schema, rows.overview, multiplicity, rows.shapes.heaviest_share)
        row_weight = min(1.0, float(self.table.row_weights.mean()))
        rounding = space.rounding_variance + self.blur
        return replace(space, row_weight=row_weight, rounding_variance=rounding)

    @cached_property
    def n_rows(self) -> float:
        """As many as the sample weights stand for."""
        return float(self.table.row_weights.sum()) / self.space.row_weight

    @cached_property
    def points(self) -> NDArray[np.float32]:
        return as_points(self.table, self.space, list(self.rows.schema.histogram_slots.values()))

    @cached_property
    def log_slope(self) -> float:
        """What turns a log-likelihood of the scores into one of the user's numbers."""
        slopes = self.space.log_slopes(self.table, self.rows.schema.transform)
        return float((slopes * self.table.row_weights).sum()) / self.space.row_weight

    def affordable(self, k: int, passes_each: int) -> int:
        """How many things that take so many passes of EM an optional part of the search may try."""
        cells = (len(self.table) + STEP_ROWS) * k * (self.table.layout.n_columns + DENSITY_COLUMNS)
        return BUDGET // (cells * passes_each)

    @cached_property
    def _one_bell(self) -> Mixture:
        return self.bells_of(np.zeros(len(self.table), np.int32), 1)

    @cached_property
    def _whole_sums(self) -> MixtureStats:
        return MixtureStats(*self._one_bell.sums())

    def one_cluster(self, covariances: Sequence[str]) -> Trial:
        """The best mixture of a single cluster."""
        key = tuple(covariances)
        if key not in self._singles:
            top = best(self.in_each_form(self._one_bell, covariances))
            self._singles[key] = top.mixture, top.evidence
        return Trial(self, *self._singles[key])

    def bells(self, stats: ClusterStats, unit: Floats) -> Mixture:
        """The diagonal mixture of a hard labelling, whose deviations were measured in `unit`."""
        mixture = Mixture(self.space.scores, len(stats.sums))
        mixture.put_clusters(stats.sums, stats.reference, unit)
        maximise(mixture, False)
        return mixture

    def bells_of(self, labels: LabelArray, k: int) -> Mixture:
        d = self.table.layout.n_numeric
        near, unit = self.space.origin[None, :d].repeat(k, axis=0), self.space.scale[:d]
        return self.bells(count_labelled(self.table, labels, near, unit), unit)

    def starts(self, bells: Mixture, covariances: Sequence[str]) -> list[Mixture]:
        """Copies that are ready for EM to learn each kind of covariance.

        A kind that comes to the same as an earlier one is left out.
        """
        found: dict[int, Mixture] = {}
        joint = self._joint(bells) if set(covariances) != {DIAGONAL} else NO_COLUMNS
        too_large = bells.n_clusters * len(joint) ** 2 > MOST_OWN_CELLS
        for covariance in covariances:
            kind = SHARED if covariance == OWN and too_large else covariance
            start = with_covariance(bells, kind, joint)
            found.setdefault(start.n_matrices, start)
        return list(found.values())

    def tried(self, start: Components, limits: Limits = TRIAL) -> Trial:
        return self._run([of_components(self.space, start)], [limits.max_iter], limits.tol)[0]

    def all_tried(self, starts: list[Mixture], limits: Limits = TRIAL) -> list[Trial]:
        """Several at once, which keeps the threads busy on a small table."""
        return self._run(starts, [limits.max_iter] * len(starts), limits.tol)

    def from_labels(
        self, labels: LabelArray, k: int, covariance: str, limits: Limits = TRIAL
    ) -> Trial:
        return self.all_from([labels], k, covariance, limits)[0]

    def all_from(
        self, labellings: Sequence[LabelArray], k: int, covariance: str, limits: Limits = TRIAL
    ) -> list[Trial]:
        starts = [self.starts(self.bells_of(labels, k), [covariance])[0] for labels in labellings]
        return self.all_tried(starts, limits)

    def in_each_form(
        self, bells: Mixture, covariances: Sequence[str], limits: Limits = TRIAL
    ) -> list[Trial]:
        return self.all_tried(self.starts(bells, covariances), limits)

    def rated_in_each_form(self, bells: Mixture, covariances: Sequence[str]) -> list[Trial]:
        return self.all_rated([bells], covariances)[0]

    def all_rated(self, pool: Sequence[Mixture], covariances: Sequence[str]) -> list[list[Trial]]:
        """The evidence for each labelling as it stands. A covariance takes one step to learn."""
        forms = [self.starts(bells, covariances) for bells in pool]
        starts = list(chain.from_iterable(forms))
        trials = iter(self._run(starts, [min(start.n_matrices, 1) for start in starts], 0))
        return [list(islice(trials, len(own))) for own in forms]

    def _run(self, mixtures: list[Mixture], most_iterations: list[int], tol: float) -> list[Trial]:
        run_trials(self._by_column.rows, mixtures, most_iterations, tol, self.table.n_threads)
        slope, row_weight = self.log_slope, self.space.row_weight
        return [Trial(self, m, slope - (m.price - m.log_likelihood / row_weight)) for m in mixtures]

    def _joint(self, diagonal: Mixture) -> Indices:
        """Only the scores that correlate, or that part the clusters, pay for a covariance."""
        if not len(self._may_join):
            return self._may_join
        if (key := diagonal.separating(SEPARATES)) not in self._joints:
            joint = self._may_join
            separating = np.frombuffer(key, bool)[joint]
            if not separating.all():
                joint = joint[separating | self._correlated]
            gaps = self._whole_sums.moments[2, 0, joint].sum() / self._whole_sums.sizes[0]
            self._joints[key] = (
                joint if len(joint) <= MOST_JOINT and gaps <= MOST_GAPS else joint[:0]
            )
        return self._joints[key]

    @cached_property
    def _may_join(self) -> Indices:
        """A covariance has no way to count a column more or less than once."""
        columns = np.flatnonzero(self.space.score_multiplicity == 1)
        return columns if 2 <= len(columns) <= MOST_CORRELATED else columns[:0]

    @cached_property
    def _correlated(self) -> NDArray[np.bool_]:
        """Whether each score goes with another beyond what chance gives among so many pairs."""
        columns, space = self._may_join, replace(self.space, tails=np.inf)
        start = with_covariance(maximised(space, self._whole_sums), SHARED, columns)
        stats = MixtureStats(*expect(self.densities(start), self.table.n_threads))
        means = stats.moments[0, 0, columns] / stats.sizes[0]
        covariance = stats.scatter[0] / stats.sizes[0] - np.outer(means, means)
        variances = np.maximum(covariance.diagonal(), np.finfo(float).eps)
        squares = np.square(covariance) / np.outer(variances, variances)
        np.fill_diagonal(squares, 0)
        chance = np.log(self.n_rows) + 4 * np.log(len(columns))
        return np.asarray((self.n_rows * squares > chance).any(axis=1))


def views(rows: Scaled, stages: Stages) -> list[View]:
    """The table as it is, and then with logarithms if any column is skewed."""
    table = stages.table
    if not stages.is_whole:
        # A sample is as much evidence as it has rows, not as it stands for.
        weights = table.row_weights / table.row_weights.mean()
        table = replace(table, weights=np.maximum(weights, LEAST_SAMPLE_WEIGHT))
    found = [View(rows, table)]
    if transform := rows.logarithms():
        straight = transform.apply(table)
        found.append(View(rows.under(transform, InMemory(straight)), straight))
    return found


def whole_rows(view: View, rows: Scaled, stages: Stages) -> Scaled:
    """All the rows under the transform of the view that won. The stages are changed to match."""
    transform = view.rows.schema.transform
    if transform is None or transform is rows.schema.transform:
        return rows
    if stages.is_final:
        stages.source = view.source
        return view.rows
    stages.change(transform.apply)
    return rows.under(transform, stages.source)
