"""Tell the user what was assumed of the cells, and which option overrules it."""

import re
from collections.abc import Collection, Mapping, Sequence
from warnings import warn

from ckmeans._messages import listed
from ckmeans.columns.gap_codes import spelling
from ckmeans.columns.number_text import CLOCK
from ckmeans.files.categories import Categories
from ckmeans.files.cells import ColumnOptions
from ckmeans.files.numbers import Numbers

_OR = re.compile(" (ou|or) ")


def tell(
    numbers: Mapping[str, Numbers],
    codes: Mapping[str, Sequence[float]],
    categories: Mapping[str, Categories],
    options: ColumnOptions,
) -> None:
    """One note of each kind, however many columns it is true of."""
    notes = [
        _gap_words(numbers, categories),
        _kept_words(categories),
        _gap_codes(codes),
        _letter_case(categories),
        None if options.model_names else _durations(numbers),
        None if options.separator else _uncertain_cells(categories),
    ]
    for note in filter(None, notes):
        warn(note, stacklevel=2)


def _names(names: Collection[str]) -> str:
    return listed(map(repr, names))


def _gap_words(numbers: Mapping[str, Numbers], categories: Mapping[str, Categories]) -> str | None:
    in_categories = {name: c.gap_words for name, c in categories.items() if c.gap_words}
    found = {name: c.gaps.words for name, c in numbers.items() if c.gaps.words} | in_categories
    if not found:
        return None
    words = sorted({word for words in found.values() for word in words})
    advice = " --keep-na makes it a category." if in_categories else ""
    return f"Read {_names(words)} as a gap in {_names(found)}.{advice}"


def _kept_words(categories: Mapping[str, Categories]) -> str | None:
    """`None` is a word like another, but `NA` is usually a gap."""
    names = [name for name, column in categories.items() if "NA" in column.kept_words]
    if not names:
        return None
    return f"Read 'NA' as a category in {_names(names)}. If it is a gap, say so with --na NA."


def _gap_codes(codes: Mapping[str, Sequence[float]]) -> str | None:
    names: dict[float, list[str]] = {}
    for name, own in codes.items():
        for code in own:
            names.setdefault(code, []).append(name)
    if not names:
        return None
    found = "; ".join(f"{spelling(code)} in {_names(names[code])}" for code in sorted(names))
    return (
        f"Read as a gap, since it is cut off from the other numbers: {found}. "
        "--keep-codes keeps it as a number."
    )


def _letter_case(categories: Mapping[str, Categories]) -> str | None:
    changed = {name: column.spellings for name, column in categories.items() if column.spellings}
    if not changed:
        return None
    variant, usual = min(next(iter(changed.values())).items())
    return (
        f"Letter case was ignored in {_names(changed)}: {variant!r} is {usual!r}. "
        "--keep-case keeps them apart."
    )


def _durations(numbers: Mapping[str, Numbers]) -> str | None:
    names = [name for name, column in numbers.items() if column.mark == CLOCK]
    return f"Read {_names(names)} as durations, so that 1:30 is 90." if names else None


def _uncertain_cells(categories: Mapping[str, Categories]) -> str | None:
    for name, column in categories.items():
        values = set(column.values)
        for value in sorted(filter(_OR.search, values)):
            parts = _OR.split(value)
            if values.intersection(parts[::2]):
                return (
                    f"{value!r} in {name!r} was read as a category of its own. "
                    f"If it means one of several values, use --or {parts[1]}."
                )
    return None
