"""How far to trust a fitted model: whether its clusters come back, and which rows fit none."""

from .flags import outliers
from .refits import Stability, stability

__all__ = ["Stability", "outliers", "stability"]
