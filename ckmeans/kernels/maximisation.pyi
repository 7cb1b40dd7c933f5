from .mixture import Mixture

FLOOR: float

def maximise(mixture: Mixture, after_scan: bool) -> None: ...
