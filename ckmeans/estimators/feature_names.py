"""Refuse columns that are not those of the fit, in the words that scikit-learn's users know."""

from collections.abc import Sequence
from typing import Any

MOST_LISTED = 5  # as in scikit-learn


def mismatch(names: Sequence[Any], given: Sequence[Any]) -> ValueError:
    """scikit-learn's checks look for these very lines."""
    text = "The feature names should match those that were passed during fit.\n"
    unseen, missing = set(given) - set(names), set(names) - set(given)
    if unseen:
        text += f"Feature names unseen at fit time:\n{_listed(unseen)}"
    if missing:
        text += f"Feature names seen at fit time, yet now missing:\n{_listed(missing)}"
    if not unseen and not missing:
        text += "Feature names must be in the same order as they were in fit.\n"
    return ValueError(f"{text}Give X the columns {names!r:.300}.")


def _listed(names: set[Any]) -> str:
    shown = sorted(map(str, names))
    if len(shown) > MOST_LISTED:
        shown[MOST_LISTED:] = ["..."]
    return "".join(f"- {name}\n" for name in shown)
