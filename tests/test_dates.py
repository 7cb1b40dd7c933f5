"""Equal dates and durations are one category, in any unit, zone and container."""

import datetime as dt
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from oracles import same_split
from samples import column

from ckmeans import AdaptiveMixture, BeliefKModes, KModes, KPrototypes, load, save

pytestmark = pytest.mark.filterwarnings("error:These rows")
each_taker_of_categories = pytest.mark.parametrize(
    "cls", [KModes, BeliefKModes, KPrototypes, AdaptiveMixture]
)
GROUPS = np.arange(12) % 3
MONTHS = np.array(["1969-12", "2020-02", "2021-07"], "M8[M]")[GROUPS]
DAYS = MONTHS.astype("M8[D]")
IN_UTC = pd.Series(DAYS.astype("M8[s]")).dt.tz_localize("UTC")
SPANS = np.array([-7, 7, 700], "m8[D]")[GROUPS]


def new(cls, **settings):
    """Among numbers, dates are categories only if the user says so."""
    hint = {"categorical": "t"} if cls in (KPrototypes, AdaptiveMixture) else {}
    return cls(3, **hint, **settings)


def forms(cells, unit):
    """A column of times in each container and in several units."""
    for fine in "ms", "us", "ns":
        typed = cells.astype(f"{cells.dtype.kind}8[{fine}]")
        yield from (typed, pd.Series(typed), pl.Series(typed))
    series = pd.Series(typed)
    yield from (cells, cells.astype(unit), cells.tolist(), series.tolist(), list(typed))
    yield from (series.astype("category"), series.convert_dtypes(dtype_backend="pyarrow"))


DATES = [
    *forms(DAYS, "M8[h]"),
    MONTHS,
    pl.Series(DAYS),
    DAYS.astype("M8[s]").tolist(),
    IN_UTC,
    IN_UTC.dt.tz_convert("Asia/Kolkata"),
    pl.Series(DAYS.astype("M8[us]"))
    .dt.replace_time_zone("UTC")
    .dt.convert_time_zone("Europe/Oslo"),
]
DURATIONS = list(forms(SPANS, "m8[W]"))


@each_taker_of_categories
@pytest.mark.parametrize("columns", [DATES, DURATIONS], ids=["dates", "durations"])
def test_every_form_is_known_to_a_model_of_any_other(cls, columns, tmp_path):
    for i, cells in enumerate(columns):
        start = {"t": columns[i - 1][:3]}
        save(new(cls, init=start).fit({"t": cells}), tmp_path / "model")
        model = load(tmp_path / "model")
        for other in columns:
            assert_array_equal(model.predict({"t": other}), GROUPS)


@each_taker_of_categories
def test_forms_may_be_mixed_in_one_column_and_across_batches(cls):
    mixed = [*DAYS.tolist(), *IN_UTC, *MONTHS]
    model = new(cls, random_state=0).fit({"t": mixed}).partial_fit({"t": DAYS.astype("M8[ns]")})
    assert same_split(model.predict({"t": mixed}), [*GROUPS] * 3)
    assert model.cluster_sizes_.tolist() == [16] * 3


def test_a_model_answers_in_the_values_of_its_fit():
    model = KModes(3, init={"t": IN_UTC[:3]}).fit({"t": DAYS.tolist()})
    assert model.cluster_centroids_.ravel().tolist() == DAYS[:3].tolist()


@pytest.mark.filterwarnings("ignore:.*no information")
def test_orders_frames_and_sets_may_hold_other_forms_than_the_table():
    listed, X = DAYS[:3].tolist(), {"t": IN_UTC}
    ordered = KModes(1, category_costs={"t": listed}).fit(X)
    assert ordered.transform(X)[:3, 0].tolist() == [0.5, 0, 0.5]
    model = BeliefKModes(3, frames={"t": listed}, init={"t": listed}).fit(X)
    for size in 2, 3:
        own, other = (
            {"t": [set(values[:size]), values[0]]} for values in (listed, IN_UTC.tolist())
        )
        assert_array_equal(model.transform(other), model.transform(own))


@pytest.mark.parametrize("kind", ["M8[ns]", "m8[ns]"])
def test_a_nanosecond_parts_two_times_and_nat_is_a_gap(kind):
    cells = np.array([*(1 + GROUPS), "NaT"], object).astype(kind)
    X = {"t": cells, "u": [*GROUPS, 0]}
    model = KModes(3, init={name: cells[:3] for name, cells in X.items()}).fit(X)
    for form in pd.Series, pl.Series:
        distances = model.transform({**X, "t": form(cells)})
        assert distances.tolist() == [*(2 - 2 * np.eye(3)[GROUPS]).tolist(), [0, 1, 1]]


def test_the_hour_that_autumn_repeats_is_matched_across_zones():
    local = dt.datetime(2021, 10, 31, 2, 30, fold=1, tzinfo=ZoneInfo("Europe/Paris"))
    model = KModes(1).fit(column(local, local))
    hours = [dt.datetime(2021, 10, 31, hour, 30, tzinfo=dt.UTC) for hour in (0, 1)]
    assert model.transform(column(*hours)).ravel().tolist() == [1, 0]
