"""Lines of text with a separator too few or too many, whose cells may be in the wrong columns."""

import numpy as np

from ckmeans._messages import warn
from ckmeans.files.layout.grid import Grid, Mask

_QUOTED_LETTERS = 60  # of a row in a message: enough to find it by


def refuse_ragged_rows(body: Grid, head: Grid, kept: Mask) -> None:
    """The rows of data must be equally long. The header's length settles a tie."""
    votes = np.bincount(body.lengths)
    usual = max(np.flatnonzero(votes == votes.max()), key=lambda length: length in head.lengths)
    if len(ragged := np.flatnonzero((body.lengths != usual) & ~kept)):
        i, number = int(ragged[0]), body.rows[ragged[0]]
        text = " | ".join(body.row(i)[: body.lengths[i]])
        raise ValueError(
            f"Row {number} does not have {usual} cells like most others: "
            f"{text[:_QUOTED_LETTERS]!r}. Mend it, leave it out with --skip {number}, take it as "
            f"it is with --keep-rows {number}, or name the separator with --sep."
        )


def aligned_names(names: list[str], head: Grid, body: Grid) -> list[str]:
    """The header must be as long as the rows, or lack only a name for R's row names."""
    length, below = head.lengths.max(), body.usual_length
    last_named = body.columns[[bool(name) for name in names]].max(initial=0)
    unnamed = body.filled[:, body.columns > length].mean(axis=0) > 1 / 2
    if last_named <= below and not unnamed.any():
        return names
    # One name above two cells is more likely one column, with commas for decimals.
    if length > 1 and below == length + 1 == body.width and body.cells[:, 0].is_unique().all():
        warn("The header is one name short, so column A was read as row names.")
        return ["", *names[:-1]]
    raise ValueError(
        f"Row {head.rows[0]} has {length} name(s), but the rows below have {below} cells. Mend it, "
        f"leave it out with --skip {head.rows[0]}, or name the separator with --sep."
    )
