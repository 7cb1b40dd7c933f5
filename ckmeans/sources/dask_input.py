"""A Dask array or frame as blocks, on Dask's current scheduler. Results per row stay lazy."""

import sys
from collections.abc import Callable
from functools import cached_property, partial
from itertools import accumulate
from typing import Any, NoReturn

import dask
import dask.array as da
import numpy as np
from dask.base import get_scheduler
from dask.optimization import cull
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
        if X.ndim != 2:
            raise ValueError(
                f"X must be a 2-D table of rows and columns, but this Dask {type(X).__name__} is "
                f"{X.ndim}-D. Reshape your data: X[:, None] or X.to_frame() makes one column."
            )
        self.lengths, self.n_threads = None, n_threads
        self.is_weighted = sample_weight is not None
        if isinstance(X, da.Array):
            X = _whole_rows(X)
            self.lengths = None if np.isnan(X.shape[0]) else list(X.chunks[0])
            self.columns = RawTable(np.empty((0, X.shape[1])))
        else:
            self.columns = RawTable(dict.fromkeys(range(len(X.columns)), ()))
            self.columns.names = list(X.columns)
        self.get = get_scheduler(collections=[X])
        self.rows = self.weighed = Parts.of(X)
        self.weights: list[Any] = [None] * len(self.rows.keys)
        if sample_weight is not None:
            self._weigh(sample_weight)
        self._refuse_no_rows()

    def head(self) -> RawTable:
        # Only named columns can be identifiers, which take more rows to tell.
        wanted = GLANCE_ROWS if self.columns.names is None else SAMPLE_ROWS
        pieces: list[Any] = []
        firsts, done = self.rows.each("head", partial(_first_rows, wanted)), 0
        while done < len(firsts.keys) and sum(map(len, pieces)) < wanted:
            keys = firsts.keys[done : 2 * done + 1]
            pieces += self.get(cull(firsts.graph, keys)[0], keys)
            done = len(pieces)
        filled = [piece for piece in pieces if len(piece)]
        head = RawTable(_first_rows(wanted, _stacked(filled or pieces)))
        refuse_empty(head.shape)
        return head

    def map(self, job: Job[Any], combine: Combine = None) -> list[Any]:
        return self._finish(self._attempts("pass", job, 0), combine)

    def per_row(self, job: Job[Any], shape: tuple[int, ...], dtype: type) -> da.Array:
        return self._lazily(job, shape, dtype, warned=False)

    def fitted_labels(self, predict: Job[Any], some_are_blank: bool) -> da.Array:
        """Though the labels are lazy, it is the fit that speaks up about blank rows."""
        if some_are_blank:
            self.map(partial(_discarded, predict))
        return self._lazily(predict, (), np.int32, warned=True)

    def all_at_once(self, refusal: str) -> NoReturn:
        raise TypeError(refusal)

    def survey(self, schema: Schema) -> Survey:
        survey = super().survey(schema)
        _notice_printed_sets(schema, survey.vocabulary)
        return survey

    def _refuse_no_rows(self) -> None:
        if self.lengths is not None:
            refuse_empty((sum(self.lengths), self.columns.shape[1]))

    def _lazily(
        self, job: Job[Any], shape: tuple[int, ...], dtype: type, *, warned: bool
    ) -> da.Array:
        n = len(self.rows.keys)
        offsets = list(accumulate(self.lengths, initial=0))[:n] if self.lengths else [None] * n
        results = self.rows.each(
            "rows", partial(_per_row, job, shape, dtype, warned), range(n), offsets
        )
        return results.array(self.lengths or [np.nan] * n, shape, dtype)

    def prepared(self, job: Job[Any], n_bytes: int) -> Pass:
        """Keep the results on the workers if they fit. Dask redoes those that a worker loses."""
        if not self.lengths or n_bytes > self._room:
            return super().prepared(job, n_bytes)
        tables = self._attempts("table", job, n_bytes / sum(self.lengths))
        futures = self.get(tables.graph, tables.keys, sync=False)
        kept = Parts(dict(zip(tables.keys, futures, strict=True)), tables.keys)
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
        total = pool(Parcel(combine), *self.get(*outcomes.pooled(combine))).value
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
        if self.lengths is None:
            self.map(_nothing)
        chunks = (tuple(self.lengths or ()),)
        n = sum(chunks[0])
        if not is_dask(weights):
            weights = da.from_array(amounts("sample_weight", weights, n, "row"), chunks, name=False)
            # They would otherwise travel with every pass.
            weights = weights.persist() if self._client else weights
        weights = _measured(weights if isinstance(weights, da.Array) else weights.to_dask_array())
        if weights.shape != (n,):
            raise ValueError(
                f"sample_weight has shape {weights.shape}, but needs one number per row: ({n},)."
            )
        parts = Parts.of(weights.rechunk(chunks, method="tasks"))
        self.weighed = Parts(self.rows.graph | parts.graph, self.rows.keys)
        self.weights = list(map(TaskRef, parts.keys))


def _measured(array: da.Array) -> da.Array:
    return array.copy().compute_chunk_sizes() if np.isnan(array.shape).any() else array


def _whole_rows(X: da.Array) -> da.Array:
    """Join chunks of columns, into blocks no larger than Dask's usual chunk."""
    if X.numblocks[1] == 1 and not np.isnan(X.shape[1]):
        return X
    X = _measured(X)
    limit = dask.utils.parse_bytes(dask.config.get("array.chunk-size"))
    step = max(limit // max(X.shape[1] * X.itemsize, 1), 1)
    rows = [min(step, n - first) for n in X.chunks[0] for first in range(0, n, step)]
    return X.rechunk((tuple(rows) or (0,), (X.shape[1],)), method="tasks")


def _stacked(pieces: list[Any]) -> Any:
    if isinstance(pieces[0], np.ndarray) or len(pieces) == 1:
        return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
    # Unlike pandas' own, this keeps a column categorical when its categories differ.
    from dask.dataframe.dispatch import concat

    return concat(pieces, ignore_index=True)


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
    warned: bool,
    rows: Any,
    part: int,
    offset: int | None,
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
