"""Put the values of a column in order, as `--ordered` asks."""

import re
from collections.abc import Sequence

from ckmeans._messages import listed
from ckmeans.columns import number_text
from ckmeans.columns.text import plain

_NUMBER = re.compile(r"(?:^-)?\d+(?:\.\d+)?")  # a hyphen further on makes a range, as in 18-25


def in_order(name: str, values: Sequence[str], given: Sequence[str]) -> list[str]:
    """Check the order that the user gave for a column's values, or find their natural one."""
    if not given:
        return _natural(name, values)
    # The user's words are tidied as the cells were, and may be in another letter case.
    words = filter(None, map(plain, given))
    spellings = {value.casefold(): value for value in values} | {value: value for value in values}
    order = [spellings.get(word) or spellings.get(word.casefold(), word) for word in words]
    if twice := [value for i, value in enumerate(order) if value in order[:i]]:
        raise ValueError(f"--ordered lists {twice[0]!r} twice for {name!r}. List each value once.")
    if absent := sorted(set(values).difference(order)):
        raise ValueError(
            f"Column {name!r} also holds {listed(map(repr, absent))}, which --ordered does not "
            "list. Give every value its place, or read one as a gap with --na."
        )
    return order


def _natural(name: str, values: Sequence[str]) -> list[str]:
    numbers = list(
        map(number_text.numbers(values, number_text.likelier_mark(values) or ".").get, values)
    )
    # "week 2" comes before "week 10", but "1 month" and "2 weeks" cannot be told by their numbers.
    if None in numbers and len({re.sub(r"[\W\d_]", "", value) for value in values}) == 1:
        numbers = [float(found[0]) if (found := _NUMBER.search(v)) else None for v in values]
    if None in numbers or len(set(numbers)) < len(values):
        raise ValueError(
            f"The values of {name!r} have no natural order: {listed(map(repr, sorted(values)))}. "
            f"Give it from the lowest up, as in --ordered '{name}=low,medium,high'."
        )
    return [value for _, value in sorted(zip(numbers, values, strict=True))]
