"""How a default mixture's time and memory grow with the table."""

from collections.abc import Iterator

from . import inputs, numeric_tasks
from .inputs import title
from .runner import OURS, Case, Entry
from .worker import Run

BASE = 100_000, 8, 4
BLOCK_ROWS = 50_000  # of a Dask array


def mixture_growth(seed: int) -> Iterator[Case]:
    """A default fit of `AdaptiveMixture` at ten times the rows, the columns or K, against our own
    at 100,000 x 8, K=4. Linear growth gives 0.1x. Memory is the rise beyond the table itself."""
    n, d, k = BASE
    base = inputs.blobs(BASE, seed)
    for shape in [(10 * n, d, k), (n, 10 * d, k), (n, d, 10 * k)]:
        data = {"grown": inputs.blobs(shape, seed), "base": base}
        for place, dask in [("in memory", False), ("on Dask", True)]:
            entries = [
                Entry(name, OURS, "mixture_growth.fit", {"table": table, "dask": dask})
                for name, table in [(OURS, "grown"), ("a tenth", "base")]
            ]
            yield Case(f"{title(shape)}, {place}", data, entries)


def fit(data: dict, table: str, dask: bool) -> Run:
    chosen = data[table]
    if dask:
        import dask.array as da

        chosen = chosen | {"X": da.from_array(chosen["X"], chunks=(BLOCK_ROWS, -1))}
    return numeric_tasks.default_fit(chosen, OURS, mixture=True)
