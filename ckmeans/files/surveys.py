"""The files of Stata, SPSS and SAS, with pyreadstat."""

import io
import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from warnings import warn

import polars as pl
import pyreadstat

from ckmeans._messages import listed
from ckmeans.files import streams
from ckmeans.files.table import FileTable, ReadOptions
from ckmeans.files.unread import if_damaged
from ckmeans.files.values import without_decimals

_READERS: dict[str, tuple[str, Any]] = {
    ".dta": ("Stata", pyreadstat.read_dta),
    ".sav": ("SPSS", pyreadstat.read_sav),
    ".zsav": ("SPSS", pyreadstat.read_sav),
    ".por": ("SPSS", pyreadstat.read_por),
    ".sas7bdat": ("SAS", pyreadstat.read_sas7bdat),
    ".xpt": ("SAS", pyreadstat.read_xport),
}
_NO_ANSWER = re.compile(
    r"(?i)\b(refus|missing|unknown|do(n.?t| not) know|no (answer|response)|not (appl|asked|stated)"
    r"|inapplicable|(n/?a|dk|nsp)\b|ne sait pas|sans réponse|manquant)"
)


def read(path: Path, options: ReadOptions) -> FileTable:
    """Read labelled codes as their labels, and the codes declared missing as gaps."""
    program, reader = _READERS[streams.inner_suffix(path)]
    file = io.BytesIO(streams.read_bytes(path))
    encoding = {"encoding": options.encoding} if options.encoding else {}
    advice = "If its encoding is at fault, name it with --encoding. Or export it as CSV."
    with if_damaged(path, f"a file of {program}", advice):
        cells, about = reader(file, output_format="polars", **encoding)
    # These programs have no other gap for text.
    cells = cells.with_columns(pl.col(pl.String).replace("", None))
    labels = about.variable_value_labels
    cells = cells.with_columns(_labelled(cells[name], labels[name]) for name in labels)
    # Stata's usual type has 32 bits. With 64, its 0.1 would be written back as 0.10000000149.
    short = [name for name, kind in about.readstat_variable_types.items() if kind == "float"]
    cells = cells.cast({name: pl.Float32 for name in short if cells[name].dtype.is_float()})
    return FileTable.of(pl.DataFrame(list(map(without_decimals, cells))))


def _labelled(codes: pl.Series, labels: Mapping[Any, str]) -> pl.Series:
    """Categories, if most values have a label. Otherwise numbers, with a few special codes."""
    values = codes.drop_nulls().unique().sort().to_list()
    unanswered = [value for value in values if _NO_ANSWER.search(labels.get(value, ""))]
    answers = [value for value in values if value not in unanswered]
    if 2 * sum(value in labels for value in answers) > len(answers) or not answers:
        return codes.replace_strict(_names(values, labels), return_dtype=pl.String).cast(
            pl.Categorical
        )
    if not unanswered:
        return codes
    gaps = listed(f"{_plain(value)} ({labels[value]})" for value in unanswered)
    warn(f"Read {gaps} as a gap in {codes.name!r}.", stacklevel=2)
    return codes.replace(unanswered, None)


def _names(values: list[Any], labels: Mapping[Any, str]) -> dict[Any, str]:
    """Each value's label. Two codes with one label stay apart."""
    names = {value: labels.get(value) or _plain(value) for value in values}
    uses = Counter(names.values())
    return {v: name if uses[name] == 1 else f"{name} ({_plain(v)})" for v, name in names.items()}


def _plain(code: Any) -> str:
    return str(code).removesuffix(".0")
