"""The compiled inner loops. Nothing here knows of estimators, frames or MATLAB's conventions."""

from .isa import available_isas, current_isa, use_isa

__all__ = ["available_isas", "current_isa", "use_isa"]
