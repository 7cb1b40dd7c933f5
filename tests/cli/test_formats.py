"""Each format gives the table that was saved in it, or is refused by name."""

import datetime
import gzip
import json
import os
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest
import scipy.io.arff
import scipy.sparse
from numpy.testing import assert_array_equal

import ckmeans
from ckmeans.files import formats
from ckmeans.files.table import ReadOptions


def cells(path, **options):
    with warnings.catch_warnings(action="ignore"):
        return formats.read(Path(path), ReadOptions(**options)).cells.to_dict(as_series=False)


def saved(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return name


def to_arff(frame, path):
    lines = ["@relation staff"]
    for name, column in frame.items():
        values = ",".join(map(repr, column.unique().tolist()))
        lines.append(f"@attribute '{name}' {'real' if column.dtype.kind in 'if' else {values}}")
    lines = [line.replace('"', "") for line in lines]
    saved(path, "\n".join([*lines, "@data", *(repr(r)[1:-1] for r in frame.to_numpy().tolist())]))


def to_arrow_stream(frame, path):
    table = pa.Table.from_pandas(frame)
    with pa.ipc.new_stream(path, table.schema) as stream:
        stream.write(table)


SAVERS = {
    "lines.jsonl": lambda t, p: t.to_json(p, orient="records", lines=True),
    "lines.ndjson.gz": lambda t, p: t.to_json(p, orient="records", lines=True),
    "lines.json": lambda t, p: t.to_json(p, orient="records", lines=True),
    "records.json": lambda t, p: t.to_json(p, orient="records", indent=2),
    "default.json": lambda t, p: t.to_json(p),
    "split.json": lambda t, p: t.to_json(p, orient="split"),
    "lists.json": lambda t, p: saved(p, json.dumps(t.to_dict("list"))),
    "rows.json": lambda t, p: saved(p, json.dumps([list(t), *t.to_numpy().tolist()])),
    "answer.json": lambda t, p: saved(p, json.dumps({"n": 1, "a": {"b": t.to_dict("records")}})),
    "weka.arff": to_arff,
    "weka.txt": to_arff,
    "lines.gz": lambda t, p: t.to_json(p, orient="records", lines=True),
    "stata.dta": lambda t, p: t.to_stata(p, write_index=False, version=118),
    "stata.dta.gz": lambda t, p: t.to_stata(p, write_index=False, version=118),
    "spss.sav": pyreadstat.write_sav,
    "spss.zsav": lambda t, p: pyreadstat.write_sav(t, p, compress=True),
    "sas.xpt": pyreadstat.write_xport,
    "arrow.feather": lambda t, p: t.to_feather(p),
    "stream.arrow": to_arrow_stream,
    "rows.avro": lambda t, p: pl.from_pandas(t).write_avro(p),
    "codec.parquet.gzip": lambda t, p: t.to_parquet(p, compression="gzip"),
    "named.npz": lambda t, p: np.savez(p, t.to_records(False, {"ville": "U20", "metier": "U9"})),
}


@pytest.mark.parametrize("name", SAVERS)
def test_each_format_gives_the_saved_cells(shell, staff, name):
    staff.columns = ["salaire", "age", "ville", "metier"]
    SAVERS[name](staff, name)
    assert cells(name) == staff.to_dict("list")
    assert cells(name, skip=[range(60, 61)])["age"] == [
        age for row, age in enumerate(staff["age"], 1 + (name == "rows.json")) if row != 60
    ]


@pytest.mark.parametrize("name", ["records.json", "stata.dta", "spss.sav", "arrow.feather"])
def test_a_file_that_was_cut_short_is_refused(shell, staff, name):
    SAVERS[name](staff.iloc[:, :1], name)
    Path(name).write_bytes(Path(name).read_bytes()[:-100])
    assert f"{name} cannot be read as" in shell.refuses("fit", name)


@pytest.mark.parametrize(
    ("name", "word"),
    [
        ("a.RData", "of R"),
        ("a.pkl.gz", "pickle"),
        ("a.h5", "HDF5"),
        ("a.sqlite", "SQLite"),
        ("a.xml", "XML"),
        ("a.mat.gz", "Unpack"),
    ],
)
def test_other_formats_are_refused_even_if_they_would_parse_as_text(shell, name, word):
    assert word in shell.refuses("fit", saved(name, "x,y\n1,2\n3,5\n9,9\n"), "-k", 2)


class TestJson:
    def test_keys_may_be_absent_nested_or_in_any_order(self, shell):
        lines = ['{"a":1,"b":{"c":"x"}}', "", '{"late":true,"a":2.5}', '{"b":{"c":7},"a":NaN}']
        assert cells(saved("a.jsonl", "\ufeff" + "\r\n".join(lines))) == {
            "a": [1, 2.5, None],
            "b.c": ["x", None, "7"],
            "late": [None, True, None],
        }

    def test_a_long_identifier_keeps_its_digits(self, shell):
        assert cells(saved("a.jsonl", f'{{"id": {10**22 + 1}}}')) == {"id": [str(10**22 + 1)]}

    def test_lists_are_left_out_and_written_back(self, shell):
        rows = [{"x": x, "v": [1, 0.5], "tags": t} for x, t in [(0, ["a"]), (0.5, []), (9, "b")]]
        out = shell.ok("fit", saved("a.json", json.dumps(rows)), "-k", 2, "--out", "o.pq", "--json")
        assert out.json["numeric"] + out.json["categorical"] == ["x"]
        assert pl.read_parquet("o.pq")[:, 1:3].rows() == [([1, 0.5], t) for t in (["a"], [], ["b"])]

    def test_keys_that_differ_in_every_row_do_not_fill_the_memory(self, shell):
        saved("a.jsonl", json.dumps(dict.fromkeys(range(50_000))) + '\n{"x": 1}' * 3000)
        assert "is sparse" in shell.refuses("fit", "a.jsonl")

    def test_one_of_two_lists_is_chosen_by_name(self, shell):
        saved("a.json", '{"train": [{"x": 1}], "test": [{"x": 2}]}')
        assert "train, test" in shell.refuses("fit", "a.json")
        assert cells("a.json", variable="test") == {"x": [2]}

    @pytest.mark.parametrize(
        ("text", "message"),
        [
            ('{"x": 1}\n{"x": 2,\n{"x": 3}', "line 3"),
            ('{"x": 1}\n7', "Row 2"),
            ("[[1, 2], [3]]", "Row 2"),
            ('{"0": {"x": 1}, "1": {"x": 2}}', 'orient="records"'),
            ('{"a": 1, "b": [1, 2]}', 'orient="records"'),
            ("[]", "no rows"),
            ("[[]]", "no rows"),
            ("", "no rows"),
        ],
    )
    def test_what_is_no_table_is_refused(self, shell, text, message):
        assert message in shell.refuses("fit", saved("a.json", text))


class TestArff:
    HEADER = "@relation r\n@attribute x numeric\n@attribute c {a,b}\n@data\n"

    def test_every_type_of_attribute(self, shell):
        text = """% A comment
            @RELATION\tmy table
            @ATTRIBUTE\t'net pay'\tINTEGER [0,9] % in euros
            @attribute "l'état"{ 1, 2, 'très bon' }
            @attribute note string
            @attribute day date "yyyyMMdd"
            @attribute at DATE
            @DATA
            1.5, 'très bon', 'it\\'s, so', 20240131, 2024-01-31T08:00:00
            % Another
            ?,1,'?',?,?
        """
        Path("a.arff.gz").write_bytes(gzip.compress(text.encode()))
        assert cells("a.arff.gz") == {
            "net pay": [1.5, None],
            "l'état": ["très bon", "1"],
            "note": ["it's, so", "?"],
            "day": [datetime.datetime(2024, 1, 31), None],
            "at": [datetime.datetime(2024, 1, 31, 8), None],
        }

    def test_scipys_reader_agrees_on_its_own_sample(self):
        path = Path(scipy.io.arff.__file__).parent / "tests" / "data" / "iris.arff"
        expected = [(*row[:4], row[4].decode()) for row in scipy.io.arff.loadarff(path)[0].tolist()]
        assert list(zip(*cells(path).values(), strict=True)) == expected

    def test_accents_from_windows(self, shell):
        Path("a.arff").write_text(self.HEADER.replace("a,b", "été,b") + "1,été", encoding="cp1252")
        assert cells("a.arff")["c"] == ["été"]

    def test_nominal_numbers_are_categories(self, shell):
        saved("a.arff", self.HEADER.replace("a,b", "1,2,3") + "0.5,1\n1,3\n9,2\n8,2")
        assert shell.ok("fit", "a.arff", "-k", 2, "--json").json["categorical"] == ["c"]

    def test_a_cell_left_out_of_a_sparse_row_is_zero_or_the_first_value(self, shell):
        saved("a.arff", self.HEADER + "{0 5}\n{1 b}\n{}\n{0 ?}")
        assert cells("a.arff") == {"x": [5, 0, 0, None], "c": ["a", "b", "a", "a"]}

    @pytest.mark.parametrize(
        "row", ["1,z", "one,a", "1", "1,a,3", "1,'a", "{2 1}", "1,a,{2}", "{0 1},{2}"]
    )
    def test_a_bad_row_is_named(self, shell, row):
        saved("a.arff", f"{self.HEADER}1,a\n{row}\n2,b\n")
        assert "line 6" in shell.refuses("fit", "a.arff")


class TestSurveys:
    @pytest.mark.parametrize("suffix", ["sav", "dta"])
    def test_labelled_codes_are_categories_and_a_labelled_measurement_is_not(self, shell, suffix):
        frame = pd.DataFrame({"region": [1, 2, 3, 7, 1], "age": [20, 35, 89, 99, 41]})
        labels = {
            "region": {1: "North", 2: "Other", 3: "Other"},
            "age": {89: "89 or older", 99: "Don't know"},
        }
        getattr(pyreadstat, f"write_{suffix}")(frame, f"a.{suffix}", variable_value_labels=labels)
        assert cells(f"a.{suffix}") == {
            "region": ["North", "Other (2)", "Other (3)", "7", "North"],
            "age": [20, 35, 89, None, 41],
        }

    def test_the_missing_codes_of_spss_are_gaps(self, shell):
        frame = pd.DataFrame({"q": [1, 2, 8, 9], "s": ["a", "XX", "", "b"]})
        missing = {"q": [{"lo": 8, "hi": 9}], "s": ["XX"]}
        labels = {"q": {1: "yes", 2: "no", 9: "away"}}
        pyreadstat.write_sav(frame, "a.sav", missing_ranges=missing, variable_value_labels=labels)
        assert cells("a.sav") == {"q": ["yes", "no", None, None], "s": ["a", None, None, "b"]}

    def test_numbers_are_written_back_as_they_were_typed(self, shell):
        frame = pd.DataFrame({"x": np.float32([0.1, 0.2, 9.3]), "n": [25.0, 25, 40]})
        frame.to_stata("a.dta", write_index=False)
        shell.ok("fit", "a.dta", "-k", 2, "--out", "out.csv")
        assert shell.rows("out.csv")[1][:2] == ["0.1", "25"]

    def test_the_lettered_gaps_of_stata_are_gaps(self, shell):
        frame = pd.DataFrame({"q": [1, "a", 2]})
        labels = {"q": {1: "yes", 2: "no", "a": "away"}}
        pyreadstat.write_dta(
            frame, "a.dta", missing_user_values={"q": ["a"]}, variable_value_labels=labels
        )
        assert cells("a.dta") == {"q": ["yes", None, "no"]}


class TestPandas:
    @pytest.mark.parametrize("suffix", ["parquet", "feather"])
    @pytest.mark.parametrize(
        "index",
        [
            pd.Index(np.arange(60) * 7 % 61, name="patient"),
            pd.Index(np.arange(60) % 4 / 2),
            pd.RangeIndex(1, 61, name="visit"),
            pd.MultiIndex.from_product([["a", "b"], range(30)], names=["site", "week"]),
        ],
    )
    def test_a_saved_index_is_not_clustered_in_this_run_or_the_next(
        self, shell, staff, index, suffix
    ):
        staff = staff.set_axis(index)
        getattr(staff, f"to_{suffix}")(f"in.{suffix}")
        out = shell.ok("fit", f"in.{suffix}", "-k", 3, "--json", "--out", "out.parquet")
        assert out.json["numeric"] + out.json["categorical"] == list(staff)
        assert "saved index" in out.err
        assert pl.read_parquet("out.parquet")[:, :-1].rows() == [
            *staff.reset_index().itertuples(index=False, name=None)
        ]
        assert formats.read(Path("out.parquet"), ReadOptions()).without_index().header == [
            *staff,
            "cluster",
        ]

    def test_an_index_leads_a_csv_and_can_be_asked_for(self, shell):
        pd.DataFrame({"x": [0, 0.5, 9]}, index=[5, 3, 8]).to_parquet("a.parquet")
        shell.ok("fit", "a.parquet", "-k", 2, "--out", "out.csv")
        assert [row[0] for row in shell.rows("out.csv")] == ["", "5", "3", "8"]
        pd.DataFrame({"x": [0, 0.5, 9], "y": 1}).set_index("x").to_parquet("b.parquet")
        out = shell.ok("fit", "b.parquet", "-k", 2, "--columns", "x", "--json")
        assert out.json["numeric"] == ["x"]

    def test_a_column_with_no_name_keeps_none(self, shell):
        pl.DataFrame({"": [4, 2], "x": [0.5, 1.0]}).write_parquet("a.parquet")
        assert formats.read(Path("a.parquet"), ReadOptions()).header == ["", "x"]

    def test_a_model_with_no_names_does_not_count_the_index(self, shell):
        X = np.array([[0, 0.5], [1, 0], [9, 9.5], [9, 8]])
        model = ckmeans.AdaptiveKMeans(2, random_state=0).fit(X)
        ckmeans.save(model, "m.ckm")
        pd.DataFrame(X, index=[7, 2, 9, 4], columns=["a", "b"]).to_parquet("a.parquet")
        out = shell.ok("predict", "m.ckm", "a.parquet", "--json")
        assert out.json["labels"] == model.labels_.tolist()

    @pytest.mark.filterwarnings("ignore::FutureWarning")
    def test_a_period_is_its_first_moment(self, shell):
        lengths = ["Y", "Y-JUN", "Q", "Q-FEB", "M", "2M", "W", "W-WED", "D", "h", "min", "s", "ms"]
        days = ["1931-03-04 05:06:07", None, "2024-12-31 23:59:59"]
        frame = pd.DataFrame({length: pd.PeriodIndex(days, freq=length) for length in lengths})
        frame.to_parquet("a.parquet")
        for length, starts in cells("a.parquet").items():
            assert list(pd.to_datetime(starts)) == list(frame[length].dt.start_time), length

    def test_intervals_and_numbered_categories_are_categories(self, shell):
        bands = pd.arrays.IntervalArray.from_tuples([(0, 5), None, (5, 9)], closed="left")
        pd.DataFrame({"band": bands, "ward": pd.Categorical([3, 1, None])}).to_parquet("a.parquet")
        assert cells("a.parquet") == {
            "band": ["[0.0, 5.0)", None, "[5.0, 9.0)"],
            "ward": ["3", "1", None],
        }


class TestNpz:
    def test_the_matrix_is_found_beside_its_labels(self, shell):
        np.savez_compressed("a.npz", y=[0, 0, 1], data=[[0, 1.5], [1, 1], [9, 8]], k=2)
        assert "Read the variable data" in shell.ok("fit", "a.npz", "-k", 2).err
        assert cells("a.npz", variable="y") == {"x1": [0, 0, 1]}

    def test_a_pickle_is_not_loaded(self, shell):
        np.savez("a.npz", X=np.array([[{}, 1], [2, 3]], dtype=object))
        assert "cannot be read as a NumPy array" in shell.refuses("fit", "a.npz")

    def test_a_sparse_matrix_is_filled_in_for_work_on_cells_unless_it_is_huge(self, shell):
        scipy.sparse.save_npz("a.npz", scipy.sparse.csr_array([[0, 2.5], [1, 0]]))
        assert cells("a.npz") == {"x1": [0, 1], "x2": [2.5, 0]}
        scipy.sparse.save_npz("a.npz", scipy.sparse.eye(100_000))
        assert "100,000 x 100,000" in shell.refuses("fit", "a.npz", "--algorithm", "mixture")


def test_fit_and_predict_read_the_standard_input(shell, staff, monkeypatch):
    def piped(data, *words):
        reading, writing = os.pipe()
        with open(writing, "wb") as file:
            file.write(data)
        with open(reading) as file:
            monkeypatch.setattr(sys, "stdin", file)
            return shell.ok(*words)

    text = staff.to_csv(index=False).encode()
    piped(text, "fit", "-", "-k", 3, "--model", "m.ckm", "--out", "out.csv")
    lines = gzip.compress(staff.to_json(orient="records", lines=True).encode())
    labels = piped(lines, "predict", "m.ckm", "-", "--json").json["labels"]
    assert_array_equal(labels, pd.read_csv("out.csv")["cluster"])


WITHOUT_THEM = """
import sys
sys.modules.update(pandas=None, pyarrow=None)
from ckmeans.cli.main import main
for name, out in zip(sys.argv[1::2], sys.argv[2::2]):
    assert main(["fit", name, "-k", "3", "--out", out]) == 0, name
"""


def test_the_command_needs_neither_pandas_nor_pyarrow(shell, staff):
    numbers = staff[["salaire"]]
    for name in ("lines.jsonl", "weka.arff", "spss.sav", "arrow.feather"):
        SAVERS[name](numbers, name)
    chain = [
        *("lines.jsonl", "a.csv", "a.csv", "b.xlsx", "b.xlsx", "c.parquet", "c.parquet", "d.mat"),
        *("d.mat", "e.npy", "e.npy", "f.tsv", "weka.arff", "g.csv", "spss.sav", "h.csv"),
        *("arrow.feather", "i.csv"),
    ]
    env = os.environ | {"PYTHONPATH": str(Path(ckmeans.__file__).parents[1])}
    command = [sys.executable, "-c", WITHOUT_THEM, *chain]
    done = subprocess.run(command, capture_output=True, text=True, env=env)
    assert done.returncode == 0, done.stderr
