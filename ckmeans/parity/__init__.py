"""Check that MATLAB code and the library give the same outputs. See docs/parity.md."""

from .comparison import Comparison, compare

__all__ = ["Comparison", "compare"]
