"""Whatever the types of its categories and names, a model that was saved opens as it was."""

import datetime as dt
import enum
import uuid
from decimal import Decimal
from http import HTTPStatus
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from samples import column

from ckmeans import AdaptiveMixture, BeliefKModes, KModes, KPrototypes, load, save
from ckmeans.storage.values import from_json


class Colour(enum.StrEnum):
    RED = "red"
    BLUE = "blue"


def pair(first, step):
    return [first, first + step]


SECOND, NANOSECOND = pd.Timedelta(1, "s"), pd.Timedelta(1, "ns")
ZONES = None, "UTC", "+05:30", "Europe/Paris", "dateutil/Europe/Paris", ZoneInfo("UTC")
PAIRS = [
    *(pair(pd.Timestamp(day, tz=zone), SECOND) for zone in ZONES for day in ("1900", "2021-07")),
    pair(pd.Timestamp("2021-10-31 00:30Z").tz_convert("Europe/Paris"), 3600 * SECOND),
    pair(pd.Timestamp("2021", tz="UTC"), NANOSECOND),
    pair(dt.datetime(1900, 1, 1, tzinfo=ZoneInfo("Europe/Paris")), dt.timedelta(1)),
    pair(SECOND, NANOSECOND),
    *(pair(np.timedelta64(1, unit), 1) for unit in ("ns", "10s", "M")),
    *(pair(np.datetime64(1, unit), 1) for unit in ("ns", "W", "Y")),
    *(pair(pd.Period("2020-03-02", every), 1) for every in ("W-WED", "Q-MAR", "2D", "h", "ns")),
    pair(pd.Period(year=99, freq="Y"), 1),
    list(pd.interval_range(pd.Timestamp("2020", tz="UTC"), periods=2)),
    list(pd.interval_range(SECOND, periods=2, closed="left")),
    [dt.time(1, tzinfo=dt.UTC), dt.time(1)],
    [Decimal("1E+30"), Decimal("-Infinity")],
    [b"a", "a"],
    [np.uint64(2**64 - 1), np.float16(0.1)],
    [np.bytes_(b"a"), np.True_],
    [uuid.UUID(int=1), (pd.Timestamp("2020", tz="UTC"), np.int8(1))],
    list(Colour),
    [HTTPStatus.OK, HTTPStatus.GONE],
]


@pytest.mark.parametrize("cls", [KModes, BeliefKModes, KPrototypes, AdaptiveMixture])
def test_near_values_stay_apart_as_categories_and_as_names(cls, tmp_path):
    hint = {"categorical": [True, True]} if cls in (KPrototypes, AdaptiveMixture) else {}
    for values in PAIRS:
        X = dict.fromkeys(values, values * 3)
        start = {name: cells[:2] for name, cells in X.items()}
        save(cls(2, init=start, **hint).fit(X), tmp_path / "model")
        loaded = load(tmp_path / "model")
        assert loaded.predict(X).tolist() == [0, 1] * 3, values
        assert loaded.cluster_centroids_[:, 0].tolist() == values


def test_utc_timestamps_that_the_first_release_wrote_are_read():
    written = {"type": "timestamp", "value": ["1970-01-02T00:00:00+00:00", None]}
    assert from_json(written) == pd.Timestamp("1970-01-02", tz="UTC")
    assert from_json({"type": "period", "value": ["2020-03", "M"]}) == pd.Period("2020-03")


@pytest.mark.parametrize(
    "values", [list(enum.Enum("Size", "S M")), [1j, 2j], [("a", None), ("a", pd.NA)]]
)
def test_what_would_not_open_again_is_not_written(values, tmp_path):
    with pytest.raises((TypeError, ValueError), match="into text or numbers before fitting"):
        save(KModes(1).fit(column(*values)), tmp_path / "model")
    assert not list(tmp_path.iterdir())
