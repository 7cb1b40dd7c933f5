FREQUENCY_GRID: tuple[float, ...]
