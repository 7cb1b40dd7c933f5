"""Uncertain cells: build columns of mass functions, combine sources, and measure the result.

A cell is a value, a set for "one of these", a dict of masses, or None for "unknown". Masses are
shares of belief that sum to 1. Their keys, the focal sets, are values, frozensets, or None for the
frame, which is the set of all the column's values. See docs/uncertain.md.

Examples
--------
>>> from ckmeans import belief
>>> belief.combine([{"bike", "walk"}, {"bike", "car"}])
{frozenset({'bike'}): 1.0}
"""

from ..columns.masses import BeliefColumn, MassFunction
from ..columns.uncertain_text import parse, parse_column
from .combination import combine, conflict
from .discounting import discount, discount_column
from .distances import dissimilarity, jousselme
from .matrices import from_masses, from_mat, from_probabilities
from .measures import belief, pignistic, plausibility

__all__ = [
    "BeliefColumn",
    "MassFunction",
    "belief",
    "combine",
    "conflict",
    "discount",
    "discount_column",
    "dissimilarity",
    "from_masses",
    "from_mat",
    "from_probabilities",
    "jousselme",
    "parse",
    "parse_column",
    "pignistic",
    "plausibility",
]
