"""Bring the contents of an older model file up to the current format, one version at a time."""

from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

from .values import from_json

Document = dict[str, Any]
Arrays = dict[str, NDArray[Any]]

_ARRAYS_RENAMED_IN_2 = {
    "counts": "multiplicity",
    "deviation": "std",
    "grain": "rounding_variance",
    "bulk": "robust_std",
    "typical_spread": "typical_dispersion",
    "about": "reference",
}


def _from_version_1(document: Document, arrays: Arrays) -> None:
    for old, new in _ARRAYS_RENAMED_IN_2.items():
        arrays[new] = arrays.pop(old)
    distance = document["distance"] = document.pop("rule")
    distance["standardise"] = distance.pop("scale")
    document["left_out"], document["file_reading"], document["mixture"] = [], None, None
    document["portrait"] = None
    # The command kept its way of reading the file among the user's notes.
    notes = from_json(document["notes"])
    options = notes.get("command_line") if isinstance(notes, dict) else None
    if isinstance(options, dict) and "usual_decimals" in options:
        document["file_reading"] = {
            "na": options["na"],
            "keep_na": options["keep_na"],
            "separator": options["separator"],
            "decimals": options["usual_decimals"],
        }


def _from_version_2(document: Document, arrays: Arrays) -> None:
    document["sparse"], document["groups"] = False, []
    document["distance"]["by_direction"] = False
    if document["estimator"] == "AdaptiveKMeans":
        document["parameters"]["metric"] = "euclidean"
    if document["portrait"] is not None:
        document["portrait"]["floors"] = []
    if document["file_reading"] is not None:
        document["file_reading"] |= {"gap_codes": {}, "keep_case": True}


# Each edits, in place, the contents of a file of the version that is its key into the next.
MIGRATIONS: dict[int, Callable[[Document, Arrays], None]] = {1: _from_version_1, 2: _from_version_2}
VERSION = max(MIGRATIONS) + 1


def migrate(document: Document, arrays: Arrays) -> None:
    for version in range(document["version"], VERSION):
        MIGRATIONS[version](document, arrays)
