from .._checks import Floats

def recentre(
    sums: Floats, reference: Floats, unit: Floats, floor: Floats, peaks: Floats
) -> bool: ...
