from .mixture import Mixture
from .rows import Rows

def run_trials(
    rows: Rows, mixtures: list[Mixture], most_iterations: list[int], tol: float, n_threads: int
) -> None: ...
