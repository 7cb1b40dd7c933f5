"""Uncertain cells written as text: `F ou M`, and `F: 0.5; M ou C: 0.5`."""

import re
from typing import Any

from .._messages import bad_cell
from .factors import Factor
from .masses import BeliefColumn, as_beliefs
from .series import as_column, factor
from .text import NUMBER

WHOLE_FRAME = "*"
_LONE_MASS = re.compile(r":\s++(1([.,]0*+)?|0?[.,]\d++|\d++\s*+%)\s*+$")
_MASS = re.compile(rf"(.*):\s*+({NUMBER})\s*+(%?)\s*+", re.DOTALL)


def parse(text: Any, separator: str) -> Any:
    """Read one uncertain cell from text.

    Parameters
    ----------
    text : str
        A value, several with the separator between them, or masses such as `"F: 0.5; M ou C: 0.3;
        *: 0.2"`, where `*` is the whole frame. Anything that is not text is returned unchanged.
    separator : str
        The word or sign between alternatives, such as "or" or "|".

    Returns
    -------
    value, frozenset, dict of masses, or None
        None stands for `"*"` or blank text.

    Examples
    --------
    >>> from ckmeans import belief
    >>> belief.parse("bike or walk", "or") == {"bike", "walk"}
    True
    >>> belief.parse("car: 0.75; *: 0.25", "or") == {"car": 0.75, None: 0.25}
    True
    """
    if not isinstance(separator, str) or not separator.strip() or separator.strip() in ":*":
        raise ValueError(
            f"separator must be a word or sign such as 'ou' or '|', not {separator!r}."
        )
    if not isinstance(text, str):
        return text
    separator = separator.strip()
    parts = [part for part in text.split(";") if part.strip()]
    matches = [_MASS.fullmatch(part) for part in parts]
    # "10:30" and "Grade: 5" are categories. A list of masses has several, or a fraction.
    if not any(matches) or (len(parts) == 1 and not _LONE_MASS.search(text)):
        return _parse_set(text, separator)
    masses: dict[Any, float] = {}
    for part, match in zip(parts, matches, strict=True):
        if match is None:
            raise ValueError(f"{part.strip()!r:.60} has no mass. Write each part as 'value: 0.5'.")
        if not match[1].strip():
            raise ValueError(f"{part.strip()!r:.60} has no value. Write each part as 'value: 0.5'.")
        key, mass = _parse_set(match[1], separator), float(match[2].replace(",", "."))
        if key in masses:
            raise ValueError(f"{match[1].strip()!r:.60} is given a mass twice. Add the two.")
        masses[key] = mass / 100 if match[3] else mass
    return masses


def _parse_set(text: str, separator: str) -> Any:
    # A word must stand alone, so that "ou" does not split "rouge".
    pattern = re.escape(separator)
    values = re.split(rf"(?<=\s){pattern}(?=\s)" if separator[0].isalnum() else pattern, text)
    values = [value.strip() for value in values]
    if len(values) == 1:
        return None if values[0] in ("", WHOLE_FRAME) else values[0]
    if not all(values):
        raise ValueError(f"{text.strip()!r:.60} has nothing on one side of {separator!r}.")
    return None if WHOLE_FRAME in values else frozenset(values)


def parse_column(column: Any, separator: str) -> BeliefColumn:
    """Read each cell of a list, array or series as `parse` does, into a `BeliefColumn`.

    Examples
    --------
    >>> from ckmeans import belief
    >>> column = belief.parse_column(["bike", "bike or walk", "car"], "or")
    >>> belief.plausibility(column, "walk")
    array([0., 1., 0.])
    """
    parse("", separator)
    name = getattr(column, "name", None)
    cells = factor(as_column(column), name)
    if isinstance(cells, BeliefColumn):
        return cells
    values = []
    for i, text in enumerate(cells.values):
        try:
            values.append(parse(text, separator))
        except ValueError as error:
            raise bad_cell(cells.first_row(i), name, f"cannot be read: {error}") from None
    return as_beliefs(Factor(cells.codes, values), name)
