"""The findings in words, for the terminal and for the report."""

from collections.abc import Iterator
from typing import Any

from ckmeans._messages import listed
from ckmeans.cli.findings import Findings, Outliers
from ckmeans.explain import wording


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def method(found: Findings) -> str:
    """The estimator, the table, and where K came from."""
    kinds = {"numeric": len(found.used.numeric), "categorical": len(found.used.categorical)}
    columns = " and ".join(f"{count} {kind}" for kind, count in kinds.items() if count)
    plural = "s" if sum(kinds.values()) > 1 else ""
    k, choice = found.model.n_clusters_, found.choice
    text = f"{type(found.model).__name__} on {found.n_rows:,} rows and {columns} column{plural}. "
    if choice is None or len(choice.ks) < 2:
        return f"{text}K = {k}."
    tried = f"{choice.ks[0]} to {choice.ks[-1]}"
    if choice.best_k == k:
        return f"{text}K = {k}, the best of {tried}."
    if choice.best_k > k:
        return (
            f"{text}K = {k}: the best of {tried} was {choice.best_k}, and those that run into "
            "each other were joined."
        )
    return f"{text}K = {k}, after trying {tried}."


def structure(found: Findings) -> str:
    """Whether the clusters stand apart, or nothing if that was not judged."""
    if found.has_structure is None or found.model.n_clusters_ == 1:
        return ""
    if found.has_structure:
        return "The clusters stand apart."
    return "The clusters do not stand apart, but are still a useful segmentation."


def transforms(model: Any) -> Iterator[str]:
    """What was done to the numbers before they were clustered."""
    pulled, logged = [], []
    for name, steps in model.transforms_.items():
        sides = [(word, steps.get(end)) for word, end in (("below", "low"), ("above", "high"))]
        if limits := [f"{word} {wording.numbers([at])[0]}" for word, at in sides if at is not None]:
            pulled.append(f"{name!r} ({' or '.join(limits)})")
        if "log_from" in steps:
            logged.append(repr(name))
    if pulled:
        yield f"Pulled in far cells, so that they do not decide the clusters: {listed(pulled)}."
    if logged:
        yield f"Took logarithms of skewed columns: {listed(logged)}. Results are in your own units."


def flagged(outliers: Outliers, n_rows: int) -> str:
    """How many rows are outliers, and the columns to blame."""
    if not outliers.total:
        return "No row is an outlier."
    blamed = listed((f"{name!r} ({count:,})" for name, count in outliers.by_column.items()), 5)
    share = outliers.total / n_rows
    percent = "under 0.1%" if round(share, 3) == 0 else f"{share:.1%}"
    return f"Flagged {counted(outliers.total, 'outlier')} ({percent} of the rows), for {blamed}."
