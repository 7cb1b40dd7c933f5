MEAN_GRID: tuple[float, ...]
VARIANCE_GRID: tuple[float, ...]
