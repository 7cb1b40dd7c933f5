from .._checks import Floats

def add_stats(
    sums: Floats, reference: Floats, more: Floats, its_reference: Floats, unit: Floats
) -> None: ...
