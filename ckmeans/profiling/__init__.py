"""Every cluster by every column, including columns that were not clustered."""

from .measuring import profile
from .table import ColumnProfile, Figures, Profile

__all__ = ["ColumnProfile", "Figures", "Profile", "profile"]
