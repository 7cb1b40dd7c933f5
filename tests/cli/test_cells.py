"""Cells are read as people meant them: at the fit, and in the same way in every later row."""

import cProfile
import datetime
import re
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.io
from numpy.testing import assert_allclose, assert_array_equal

import ckmeans
from ckmeans.files import columns, formats
from ckmeans.files.cells import ColumnOptions
from ckmeans.files.table import FileTable, ReadOptions

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

QUICK = "-k", 3, "--algorithm", "kprototypes", "--set", "n_init=2"
ROWS = np.arange(60)
X = (np.random.default_rng(0).normal(size=60) + 20 * (1 + ROWS % 3)).round(2)
GAPS = [3, 25, 47, 50]


def select(options=None, **cells):
    """The features of a table of text, whose shorter columns go round."""
    text = {
        name: [
            None if cell is None else str(cell) for cell in np.resize(np.array(some, object), 60)
        ]
        for name, some in cells.items()
    }
    table = FileTable.of(pl.DataFrame({"x": X.astype(str), **text}))
    return columns.select(table, ColumnOptions(**options or {}))


def categories(cells, options=None, **others):
    return set(select(options, c=cells, **others).frame["c"])


def coded(code):
    return pd.DataFrame({"a": np.where(np.isin(ROWS, GAPS), code, X), "b": X[::-1]})


WRITERS = {
    "t.csv": lambda table, path: table.to_csv(path, index=False, float_format="%.3f"),
    "commas.csv": lambda table, path: table.to_csv(path, index=False, sep=";", decimal=","),
    "t.xlsx": lambda table, path: table.to_excel(path, index=False),
    "t.parquet": lambda table, path: table.to_parquet(path),
    "single.parquet": lambda table, path: table.astype("float32").to_parquet(path),
    "t.npy": lambda table, path: np.save(path, table.to_numpy("float32")),
    "t.mat": lambda table, path: scipy.io.savemat(path, {"X": table.to_numpy()}),
}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize(
    ("code", "options"),
    [
        (-999, {"na": ["-999"]}),
        (-999, {"na": ["-999,0"]}),
        (0.1, {"na": ["0.10"]}),
        (-np.inf, {"na": ["inf"]}),
        (-999.9, {"find_codes": True}),
    ],
)
def test_a_code_is_a_gap_by_value_in_every_format(tmp_path, name, code, options):
    WRITERS[name](coded(code), tmp_path / name)
    table = formats.read(tmp_path / name, ReadOptions())
    frame = columns.select(table, ColumnOptions(**options)).frame
    assert_allclose(frame.to_numpy(), coded(np.nan), rtol=1e-6)


def test_na_matches_a_category_by_value_and_in_any_case():
    cells = ["a", "b", "-9.00", "Unknown", "UNKNOWN", "A "]
    assert categories(cells, {"na": ["-9", "unknown"], "keep_case": True}) == {"a", "b", "A", None}
    assert categories(["AA", "Aa", "aa"], {"na": ["aa"]}) == {"AA", "Aa", None}


def test_a_code_is_told_of_and_can_be_kept_and_is_written_back(shell):
    coded(-999).to_csv("t.csv", index=False)
    found = shell.ok("fit", "t.csv", *QUICK, "--model", "m", "--out", "out.parquet")
    assert "-999 in 'a'" in found.err and "--keep-codes" in found.err
    assert_array_equal(pd.read_parquet("out.parquet")["a"], coded(-999)["a"])
    kept = shell.ok("fit", "t.csv", *QUICK, "--model", "kept", "--keep-codes")
    assert "gap" not in kept.err
    rows = {"a": [-999.0, np.nan], "b": [40.0, 40.0]}
    assert_array_equal(*ckmeans.load("m").transform(rows))
    assert not np.allclose(*ckmeans.load("kept").transform(rows))


@pytest.mark.parametrize("as_folder", [False, True])
def test_one_new_row_is_read_as_the_fit_read_its_own(shell, as_folder):
    table = coded(-999).assign(
        city=np.resize(["Paris", "Lyon", "Nice", "PARIS", "Lyon", "Nice", "Paris"], 60),
        zone=np.resize(["NA", "EU", "EU"], 60),
        tone=np.resize(["red", "blue", "NA"], 60),
    )
    table["a"] = table["a"].astype(str).where(ROWS != 9, "NA") if not as_folder else table["a"]
    Path("folder").mkdir()
    table[:30].to_parquet("folder/0.parquet"), table[30:].to_parquet("folder/1.parquet")
    table.to_csv("t.csv", index=False)
    shell.ok("fit", "folder" if as_folder else "t.csv", *QUICK, "--model", "m")
    model = ckmeans.load("m")
    known = {column.name: set(column.known_values) for column in model.state_.schema.coded}
    assert known == {
        "city": {"Paris", "Lyon", "Nice"},
        "zone": {"NA", "EU"},
        "tone": {"red", "blue"},
    }

    # The code is new to column b, and each would pull its row into the lowest cluster.
    for name, other in ("a", "b"), ("b", "a"):
        row = {name: [-999.0], other: [60.0], "city": ["nICE"], "zone": ["NA"], "tone": ["NA"]}
        clean = row | {name: [np.nan], "city": ["Nice"], "tone": [None]}
        for frame in pd.DataFrame(row), pd.DataFrame(row).astype(str), pl.DataFrame(row):
            assert_array_equal(model.transform(frame), model.transform(clean))
        pd.DataFrame(row).to_csv("row.csv", index=False)
        labels = shell.ok("predict", "m", "row.csv", "--header", "--json").json["labels"]
        assert labels == model.predict(clean).tolist()
    assert (model.transform(clean) != model.transform(clean | {"zone": [None]})).any()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["paris", "PARIS", "Paris", "PARIS", "Lyon", "lyon"], {"PARIS", "Lyon"}),
        (["Été", "Été", "ÉTÉ", "hiver"], {"Été", "hiver"}),
        (["M", "M", "m", "F", "F", "f"], {"M", "F"}),
        (["No", "No", "no", "Yes"], {"No", "Yes"}),
        (["A", "A", "a", "B", "B", "b"], {"A", "B"}),
        (["FR", "FR", "fr", "Fr", "UK", "UK", "uk"], {"FR", "UK"}),
        (["AA", "AA", "aa", "Aa", "AG", "AG", "ag"], {"AA", "AG"}),
        (["A"] * 9 + ["a", "B", "C"], {"A", "B", "C"}),
        (["none", "none", "None", "mild"], {"none", "mild"}),
        (["AA", "Aa", "aa", "Unknown", "unknown"], {"AA", "Aa", "aa", "Unknown"}),
    ],
)
def test_one_value_in_several_cases_is_its_commonest_spelling(cells, expected):
    assert categories(cells) == expected
    assert categories(cells, {"keep_case": True}) == set(cells)


@pytest.mark.parametrize(
    "cells",
    [["AaBb", "AABB", "aabb"], ["A/A", "A/a"], ["R", "r"], ["mW", "MW"], ["Co", "CO", "Fe", "Ni"]],
)
def test_case_is_kept_where_the_column_shows_that_it_matters(cells):
    assert categories(cells) == set(cells)


@pytest.mark.parametrize(
    ("cells", "options", "new", "same_as"),
    [
        (["AA", "Aa", "BB"], [], "bb", "unseen"),
        (["red", "blue", "green"], ["--keep-case"], "RED", "unseen"),
        (["Na", "K", "Cl"], [], "NA", ""),
        (["Fr", "Fr", "Fr ou De", "fr ou Uk", "De", "Uk"], ["--or", "ou"], "FR ou de", "Fr ou De"),
    ],
)
def test_predict_respells_no_more_than_the_fit_did(shell, cells, options, new, same_as):
    pd.DataFrame({"x": X, "c": np.resize(cells, 60)}).to_csv("t.csv", index=False)
    shell.ok("fit", "t.csv", *QUICK, "--model", "m", *options)
    model = ckmeans.load("m")
    assert "fr" not in model.state_.schema.coded[0].known_values
    first, second = model.transform({"x": [40.0, 40.0], "c": [new, same_as]})
    assert_array_equal(first, second)


@pytest.mark.parametrize(
    ("cells", "numbers", "is_gap"),
    [
        (["NA", "EU"], [1.5, 2], False),
        (["NA", "EMEA", "APAC"], [1.5, 2, "NA"], False),
        (["NA", "ZA", "BW"], [1.5, 2], False),
        (["NA", "ZA", "BW"], [1.5, 2, "NA"], True),
        (["NA", "red", "blue"], [1.5, 2], True),
        (["NA", "red", "blue"], [1.5, 2, None], False),
        (["NA", "red", "blue"], [1.5, 2, "?"], False),
        (["NA", "Europe", "Asia"], [1.5, 2], False),
        (["NA", "Europe", "Asia"], [1.5, 2, "NA"], True),
        (["NA", "abroad"], [1.5, 2], False),
        (["NA", "M", "F"], [1.5, 2], True),
        (["NA", "YES", "NO"], [1.5, 2], True),
        (["NA", "TRUE", "FALSE"], [1.5, 2, None], True),
        (["NA", "007", "012"], [1.5, 2, None], True),
        (["None", "Mild", "Severe"], [1.5, 2, "None"], False),
        (["None", "Gas", "Oil"], [1.5, 2, "NA"], False),
        (["None", "Gas", "Oil"], [1.5, 2, "None"], True),
        (["None", "True", "False"], [1.5, 2], True),
        (["None", "1", "2", "3"], [1.5, 2], False),
    ],
)
def test_na_and_none_are_categories_where_they_cannot_be_gaps(cells, numbers, is_gap):
    found = categories(cells, n=numbers)
    assert (None in found, cells[0] in found) == (is_gap, not is_gap)
    assert None in categories(cells, {"na": cells[:1], "categorical": ["c"]}, n=numbers)
    assert None not in categories(cells, {"keep_na": True}, n=numbers)


def test_a_code_has_no_place_in_a_natural_order(shell):
    pd.DataFrame({"x": X, "s": np.resize([1, 2, 3, 4, -9], 60)}).to_csv("t.csv", index=False)
    said = shell.ok("fit", "t.csv", *QUICK, "--ordered", "s", "--model", "m").err
    assert "-9 in 's'" in said and "order 1, 2, 3, 4." in said
    model = ckmeans.load("m")
    assert_array_equal(*model.transform({"x": [40.0, 40.0], "s": [-9, None]}))
    assert shell.ok("predict", "m", "t.csv", "--json").json["labels"] == model.labels_.tolist()


@pytest.mark.parametrize(
    "index",
    [
        pd.Index(ROWS % 20),
        pd.Index(X[::-1]),
        pd.Index(ROWS**2, name="patient"),
        pd.MultiIndex.from_arrays([ROWS // 6, ROWS % 6]),
    ],
)
def test_an_index_that_pandas_saved_is_left_out(tmp_path, index):
    coded(np.nan).set_axis(index).to_csv(tmp_path / "t.csv")
    table = formats.read(tmp_path / "t.csv", ReadOptions())
    assert columns.select(table, ColumnOptions()).frame.columns == ["a", "b"]


def test_a_word_that_ordered_lists_is_a_value():
    options = {"ordered": ["c=NA,low,high"]}
    assert categories(["NA", "low", "high"], options, n=[1.5, 2, "NA"]) == {"NA", "low", "high"}


def test_the_mark_that_ends_a_dos_file_is_no_part_of_the_last_cell():
    frame = select(n=[1.5, "6.2\x1a"], c=["a", "b", "a\x1a"]).frame
    assert (set(frame["n"]), set(frame["c"])) == ({1.5, 6.2}, {"a", "b"})


@pytest.mark.parametrize("word", [".", "..", "None", "n.a.", "NAN", "DNF"])
def test_words_that_can_only_be_gaps_among_numbers_are(word):
    assert select(c=[1.5, word, 0]).frame["c"][:3].to_list() == [1.5, None, 0]


@pytest.mark.parametrize(
    ("name", "cells", "role"),
    [
        ("ID", [*range(59), "15A"], "identifier"),
        ("case", [*range(59), "15 bis"], "identifier"),
        ("invoice", [*(536_000 + ROWS[:50] ** 2), *(f"C536{i}" for i in range(10))], "identifier"),
        ("zip", [*(10_000 + ROWS[:15]), "K1A 0B1"], "category"),
    ],
)
def test_a_letter_among_codes_is_no_typo(name, cells, role):
    assert select(**{name: cells}).roles[name] == role


def test_a_letter_among_the_numbers_of_groups_is_no_typo():
    family = [*(1 + ROWS[:56] // 2), *["13A"] * 4]
    assert select(family=family).options.categorical == ["family"]


@pytest.mark.parametrize("cells", [[*(18 + ROWS[:59] % 40), "45y"], [*(ROWS[:59] ** 3), "12kg"]])
def test_a_letter_among_measurements_is_a_typo(cells):
    with pytest.raises(ValueError, match=f"Row 60, column 'c': '{cells[-1]}' is not a number"):
        select(c=cells)


@pytest.mark.parametrize(
    ("name", "cells", "seconds"),
    [
        ("finish", ["2:15:30", "59:58"], [8130, 3598]),
        ("time", ["02:15:30", "03:00:01"], [8130, 10801]),
        ("time", ["3:41.5", "4:00.0"], [221.5, 240]),
        ("time", ["19:05", "31:20"], [1145, 1880]),
        ("wait", ["1 days 00:00:05", "0 days 00:01:00"], [86405, 60]),
    ],
)
def test_durations_are_numbers(name, cells, seconds):
    assert select(**{name: cells}).frame[name][:2].to_list() == seconds


def test_times_of_day_and_ratios_are_not():
    roles = select(
        time=["09:15:30", "17:00:01"], start=["02:15:30", "03:00:01"], mix=["70:30", "50:50"]
    ).roles
    assert roles == {"x": "number", "time": "date", "start": "date", "mix": "category"}


@pytest.mark.parametrize("kind", ["text", "duration", "time"])
def test_durations_of_any_type_are_read_again_as_at_the_fit(shell, kind):
    lengths = pd.Series(pd.to_timedelta((X * 200).round(), unit="s"))
    times = (datetime.datetime(2000, 1, 1) + lengths).dt.time
    table = pd.DataFrame(
        {"finish": {"text": times.astype(str), "duration": lengths, "time": times}[kind]}
    )
    table.to_parquet("t.parquet")
    shell.ok("fit", "t.parquet", *QUICK, "--model", "m")
    model = ckmeans.load("m")
    assert_array_equal(model.labels_, np.resize(model.labels_[:3], 60))
    assert shell.ok("predict", "m", "t.parquet", "--json").json["labels"] == model.labels_.tolist()
    in_seconds = model.transform({"finish": (X * 200).round()})
    for frame in table, pl.read_parquet("t.parquet"):
        assert_array_equal(model.transform(frame), in_seconds)


def test_long_columns_are_read_as_short_ones_are():
    cells = {
        "commas": ["1,5", "1.200,5", "NA", "7"],
        "dollars": ["$1,200.50", "($3)", None, "4"],
        "city": ["Paris", "PARIS", "Paris ", "Lyon"],
    }
    short = select(**cells).frame.drop("x")[:4]
    n = 12_000
    long = pl.DataFrame({name: some * (n // 4) for name, some in cells.items()}).with_columns(
        who=pl.Series([f"K{i}" for i in range(n)]),
        area=pl.Series(["75001", "69002"] * (n // 2 - 1) + ["01000", "69002"]),
    )
    features = columns.select(FileTable.of(long), ColumnOptions())
    assert features.frame.select(list(cells))[-4:].equals(short)
    assert short.rows()[:2] == [(1.5, 1200.5, "Paris"), (1200.5, -3, "Paris")]
    assert (features.roles["who"], features.roles["area"]) == ("identifier", "category")


def test_a_short_column_starts_no_polars_query():
    """One costs as much as reading hundreds of cells, and a table may have 10,000 columns."""

    def queries(action):
        with cProfile.Profile() as profile:
            action()
        calls = profile.getstats()
        return sum(call.callcount for call in calls if re.search(r"polars\W+expr", str(call.code)))

    cells = {"a": [1.5, 2], "b": [1, 2, "NA"], "c": ["1,5", "2"], "d": ["$1"], "e": ["red", "v1"]}
    assert queries(lambda: pl.Series(["a"]).str.contains("a"))
    twice = cells | {name * 2: column for name, column in cells.items()}
    for_the_table = queries(lambda: select({"find_codes": True}, **cells))
    assert queries(lambda: select({"find_codes": True}, **twice)) == for_the_table


def long_table(**cells):
    return FileTable.of(pl.DataFrame({"x": np.resize(X, 30_000).astype(str), **cells}))


@pytest.mark.parametrize("dtype", [pl.String, pl.Float64])
def test_a_table_of_numbers_reaches_the_estimator_without_a_copy(dtype):
    table = FileTable.of(long_table(y=np.resize(-X, 30_000)).cells.cast(dtype))
    frame = columns.select(table, ColumnOptions()).X
    assert np.shares_memory(frame.to_numpy(), frame["y"].to_numpy())


def test_numbers_that_start_late_or_change_their_form_are_read():
    late = [None] * 29_998 + ["1.5", "2.5"]
    grouped = ["1.5"] * 29_999 + ["1,234.5"]
    frame = columns.select(long_table(late=late, grouped=grouped), ColumnOptions()).frame
    assert frame.row(-1)[1:] == (2.5, 1234.5)


@pytest.mark.parametrize("dtype", [pl.String, pl.Int64])
def test_a_long_column_of_numbered_identifiers_is_not_tidied(dtype, monkeypatch):
    monkeypatch.delattr("ckmeans.files.categories.plain_texts")
    table = long_table(id=pl.Series(np.arange(30_000)).cast(dtype))
    assert columns.select(table, ColumnOptions()).left_out == {"id": "identifiers"}
