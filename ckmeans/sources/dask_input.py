"""What Dask's arrays and frames share: passes over their blocks, on the current scheduler."""

import sys
from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, NoReturn

import dask
import dask.array as da
import numpy as np
from dask.base import get_scheduler
from dask.task_spec import TaskRef

from .._checks import amounts
from .._messages import Advice, BadRow, advised, warn
from ..columns.coded import UNCERTAIN
from ..columns.raw import RawTable
from ..columns.roles import GLANCE_ROWS, SAMPLE_ROWS
from ..columns.schema import Schema, Vocabulary
from .block_input import BlockInput
from .dask_graphs import Parcel, Parts, pool
from .input_source import Combine, Job, Survey, refuse_empty
from .lazy import is_dask
from .outcomes import Outcome, attempt, follow, report_blank, report_changes
from .partitioned import Pass

# Workers start to spill at 0.6 of their limit.
KEPT_SHARE = 0.5
_KEEP_SETS = Advice(
    "Dask turns sets and dicts into text, unless you make the frame after "
    "dask.config.set({'dataframe.convert-string': False}).",
    "Write an uncertain cell as 'F or M', and use --or or.",
)


class DaskInput(BlockInput):
    block_threads = 1  # Dask runs a task on each core already

    def __init__(self, X: Any, sample_weight: Any, n_threads: int) -> None:
        self.X, self.n_threads, self.is_weighted = X, n_threads, sample_weight is not None
        self.get = get_scheduler(collections=[X])
        self.rows = self.weighed = Parts.of(X)
        self.weights: list[Any] = [None] * len(self.rows.keys)
        if sample_weight is not None:
            self._weigh(sample_weight)
        self._refuse_no_rows()

    @abstractmethod
    def _stacked(self, blocks: list[Any]) -> Any:
        """One table of some blocks."""

    @abstractmethod
    def _lazily(self, task: Callable[..., Any], shape: tuple[int, ...], dtype: type) -> Any:
        """The collection of `task(rows, part, offset)`, where an offset may be None."""

    def head(self) -> RawTable:
        # Only named columns can be identifiers, which take more rows to tell.
        wanted = GLANCE_ROWS if self.columns.names is None else SAMPLE_ROWS
        pieces: list[Any] = []
        firsts, done = self.rows.each("head", partial(_first_rows, wanted)), 0
        while done < len(firsts.keys) and sum(map(len, pieces)) < wanted:
            pieces += firsts.between(done, 2 * done + 1).computed(self.get)
            done = len(pieces)
        filled = [piece for piece in pieces if len(piece)]
        head = RawTable(_first_rows(wanted, self._stacked(filled or pieces)))
        refuse_empty(head.shape)
        return head

    def map(self, job: Job[Any], combine: Combine = None) -> list[Any]:
        return self._finish(self._attempts("pass", job, 0), combine)

    def require_fixed_order(self, argument: str) -> None:
        if self.rows.disk_shuffles:
            raise _no_fixed_order(argument)

    def per_row(self, job: Job[Any], shape: tuple[int, ...], dtype: type) -> Any:
        return self._lazily(partial(_per_row, job, shape, dtype, warned=False), shape, dtype)

    def fitted_labels(self, predict: Job[Any], some_are_blank: bool) -> Any:
        """Though the labels are lazy, it is the fit that speaks up about blank rows."""
        if some_are_blank:
            self.map(partial(_discarded, predict))
        return self._lazily(partial(_per_row, predict, (), np.int32, warned=True), (), np.int32)

    def all_at_once(self, refusal: str) -> NoReturn:
        raise TypeError(refusal)

    def survey(self, schema: Schema) -> Survey:
        survey = super().survey(schema)
        _notice_printed_sets(schema, survey.vocabulary)
        return survey

    def _refuse_no_rows(self) -> None:
        if self.lengths is not None:
            refuse_empty((sum(self.lengths), self.columns.shape[1]))

    def prepared(self, job: Job[Any], n_bytes: int) -> Pass:
        """Keep the results on the workers if they fit. Dask redoes those that a worker loses."""
        if not self.lengths or n_bytes > self._room:
            return super().prepared(job, n_bytes)
        tables = self._attempts("table", job, n_bytes / sum(self.lengths))
        futures = tables.computed(self.get, sync=False)
        kept = Parts.of_tasks(dict(zip(tables.keys, futures, strict=True)), tables.keys)
        return lambda function, combine: self._finish(
            kept.each("pass", partial(_follow, function)), combine
        )

    @cached_property
    def _client(self) -> Any:
        owner = getattr(self.get, "__self__", None)
        distributed = sys.modules.get("distributed")
        return owner if distributed and isinstance(owner, distributed.Client) else None

    @property
    def _room(self) -> float:
        """The bytes that the workers can spare. Threads have none, as theirs are the driver's."""
        workers = list(self._client.scheduler_info()["workers"].values()) if self._client else []
        if not workers:
            return 0
        spare = [KEPT_SHARE * (w["memory_limit"] or 0) - w["metrics"]["memory"] for w in workers]
        # Some releases of Dask list only the first few workers.
        return float(np.mean(spare)) * len(self._client.nthreads())

    def _attempts(self, name: str, job: Job[Any], row_bytes: float) -> Parts:
        task = partial(_attempt, job, row_bytes)
        return self.weighed.each(name, task, self.weights, range(len(self.weights)))

    def _finish(self, outcomes: Parts, combine: Combine) -> list[Any]:
        total = pool(Parcel(combine), *outcomes.pooled(combine).computed(self.get)).value
        self.lengths = total.lengths
        values = list(total.told())
        self._refuse_no_rows()
        return values

    def _weigh(self, weights: Any) -> None:
        """Give each block its rows' weights, however these were chunked."""
        if np.isscalar(weights):
            (weight,) = amounts("sample_weight", weights, 1, "row").tolist()
            self.weights = [weight] * len(self.weights)
            return
        parts = self._weight_blocks(weights)
        self.weighed, self.weights = self.rows.beside(parts), list(map(TaskRef, parts.keys))

    def _weight_blocks(self, weights: Any) -> Parts:
        """Match the weights with the rows by position."""
        if self.lengths is None:
            self.map(_nothing)
        chunks = (tuple(self.lengths or ()),)
        n = sum(chunks[0])
        if not is_dask(weights):
            weights = da.from_array(amounts("sample_weight", weights, n, "row"), chunks, name=False)
            # They would otherwise travel with every pass.
            weights = weights.persist() if self._client else weights
        weights = measured(weights if isinstance(weights, da.Array) else weights.to_dask_array())
        if weights.shape != (n,):
            raise ValueError(
                f"sample_weight has shape {weights.shape}, but needs one number per row: ({n},)."
            )
        parts = Parts.of(weights.rechunk(chunks, method="tasks"))
        # Two slices of one array come from the same shuffles, and so in the same order.
        if parts.disk_shuffles - self.rows.disk_shuffles:
            raise _no_fixed_order("sample_weight")
        if self.rows.disk_shuffles - parts.disk_shuffles:
            self.require_fixed_order("sample_weight")
        return parts


def _no_fixed_order(argument: str) -> ValueError:
    return ValueError(
        f"{argument} cannot be matched with X's rows by position, because Dask orders them anew "
        "each time it computes a merge, sort or shuffle. Take both from the same Dask frame, as "
        f"in X=table[names], {argument}=table[name], or persist() the frame first."
    )


def measured(array: da.Array) -> da.Array:
    """The array, with the lengths of its chunks known."""
    if not np.isnan(array.shape).any():
        return array
    with dask.config.set({"optimization.fuse.active": False}):  # fusing loses annotations
        return array.copy().compute_chunk_sizes()


def _notice_printed_sets(schema: Schema, vocabulary: Vocabulary) -> None:
    for column in schema.coded:
        as_sets, values, _ = vocabulary[column.position]
        cells = (cell for subset in values for cell in subset or ()) if as_sets else values
        printed = (c for c in cells if isinstance(c, str) and c.startswith(("{'", "frozenset(")))
        if (column.takes_sets or column.kind == UNCERTAIN) and (cell := next(printed, None)):
            problem = (
                f"Column {column.name!r} has the text {cell!r:.60}, which counts as one certain "
                "value."
            )
            warn(advised(UserWarning, problem, _KEEP_SETS))


# The rest runs on the workers.


def _nothing(*_: Any) -> None:
    pass


def _discarded(job: Job[Any], *block: Any) -> None:
    job(*block)


def _first_rows(n: int, rows: Any) -> Any:
    return (rows.iloc if hasattr(rows, "iloc") else rows)[:n].copy()


def _attempt(job: Job[Any], row_bytes: float, rows: Any, weights: Any, part: int) -> Parcel:
    return Parcel(attempt(job, rows, weights, part), int(row_bytes * rows.shape[0]))


def _follow(function: Callable[[Any], Any], earlier: Parcel) -> Parcel:
    return Parcel(follow(function, earlier.value))


def _per_row(
    job: Job[Any],
    shape: tuple[int, ...],
    dtype: type,
    rows: Any,
    part: int,
    offset: int | None,
    *,
    warned: bool,
) -> Any:
    outcome: Outcome = attempt(job, rows, None, part).shifted(offset or 0)
    # Counting the rows of the earlier partitions would make each result wait for them all.
    place = f" of partition {part}" if offset is None else ""
    if isinstance(outcome.error, BadRow):
        before, row, after = outcome.error.args
        raise type(outcome.error)(before, row, place + after, outcome.error.advice)
    if outcome.error is not None:
        raise outcome.error
    if not warned:
        report_changes(outcome.changes_in_most_rows())
    if outcome.n_blank and not warned:
        report_blank(outcome.n_blank, f"{outcome.first_blank}{place}")
    return outcome.values[0] if outcome.values else np.empty((0, *shape), dtype)
