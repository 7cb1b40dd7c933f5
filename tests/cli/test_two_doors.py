"""The command and Python agree on a table's columns, share models, and each give their advice."""

import ast
import json
import re
from pathlib import Path

import dask.dataframe
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import ckmeans
from ckmeans.cli.arguments import ALGORITHMS

pytestmark = pytest.mark.filterwarnings("ignore:Column .* looks like")

STORED = Path(__file__).parent.parent / "data" / "models" / "1"
N = 60
ROWS = np.arange(N)
SCATTERED = np.random.default_rng(0).choice(10**6, N, replace=False)
SHAPES = {
    "counters": {"key": ROWS + 1, "matricule": ROWS + 5000, "day": ["03.03.2024", "04.03.2024"]},
    "scattered": {
        "key": SCATTERED,
        "matricule": SCATTERED[::-1],
        "day": [f"{1 + i % 28:02}.{1 + i % 12:02}.2024" for i in ROWS],
    },
    "text": {
        "key": [f"K{i}" for i in SCATTERED],
        "matricule": [f"M-{i // 2}" for i in ROWS],
        "day": [f"{1 + i % 25}.3.2024 10:30" for i in ROWS],
    },
    "gaps": {
        "key": np.where(ROWS == 5, np.nan, SCATTERED),
        "matricule": np.where(ROWS == 7, np.nan, ROWS // 2),
        "day": ["03.03.2024", None, "05.03.2024"],
    },
}
READERS = {
    "pandas": pd.read_csv,
    "polars": pl.read_csv,
    "dict": lambda path: pd.read_csv(path).to_dict("list"),
    "dask": lambda path: dask.dataframe.from_pandas(pd.read_csv(path), npartitions=3),
}
every_reader = pytest.mark.parametrize("read", READERS.values(), ids=READERS)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_one_table_gets_the_same_roles_through_both_doors(shell, groups, shape, algorithm):
    table = pd.DataFrame({name: np.resize(cells, N) for name, cells in SHAPES[shape].items()})
    table["date"] = 45_000 + ROWS % 7
    table["remark"] = [f"seen on visit {i}" for i in ROWS]
    table["age"] = 25 + 14 * groups + ROWS % 2
    kept = {"age": "number" if algorithm not in ("kmodes", "belief") else "category"}
    if algorithm != "adaptive":
        table["postcode"], kept["postcode"] = 75001 + groups, "category"
    # The index of a sample is scattered, so that only its lack of a name gives it away.
    table.set_axis(SCATTERED // 7).to_csv("t.csv")
    expected = ["identifier"] * 3 + ["date", "date", "free text", *kept.values()]

    result = shell.ok("fit", "t.csv", "-k", 3, "--algorithm", algorithm, "--json").json
    assert list(result["roles"].values()) == expected
    assert list(result["left_out"]) == ["x1", "key", "matricule", "day", "date", "remark"]
    for read in READERS.values():
        model = getattr(ckmeans, ALGORITHMS[algorithm])(3, random_state=0).fit(read("t.csv"))
        assert list(model.column_roles_.values()) == expected


@pytest.mark.parametrize("name", ["key", "matricule", "day"])
def test_columns_keeps_what_a_weight_keeps(shell, staff, name):
    table = staff.assign(**{name: SHAPES["scattered"][name]})
    table.to_csv("t.csv", index=False)
    outcome = shell.ok("fit", "t.csv", "-k", 3, "--columns", ",".join(table), "--json")
    model = ckmeans.KPrototypes(3, column_weights={name: 1}).fit(table)
    assert outcome.json["roles"] == model.column_roles_
    assert outcome.json["left_out"] == {} and outcome.err == ""


# Each is a header, three cells that go round under it, and the options that it needs.
LAYOUTS = {
    "integer codes": ("c", ["1", "2", ""], ["--categorical", "c"]),
    "booleans": ("c", ["TRUE", "FALSE", ""], []),
    "booleans as numbers": ("c", ["vrai", "Faux", ""], ["--numeric", "c"]),
    "leading zeros": ("c", ["007", "012", "130"], []),
    "leading zeros and gaps": ("c", ["007", "012", ""], []),
    "trailing zeros": ("c", ["1.10", "2.50", "1e3"], ["--categorical", "c"]),
    "gap words in numbers": ("c", ["1.5", "?", "#DIV/0!"], ["--numeric", "c"]),
    "gap words in categories": ("c", ["a", "b", "?"], []),
    "kept gap words": ("c", ["a", "b", "?"], ["--keep-na"]),
    "a number for a gap": ("c", ["1", "5", "-999"], ["--na=-999"]),
    "infinity for a gap": ("c", ["1", "5", "inf"], ["--na", "inf"]),
    "a word for a gap": ("c", ["1", "5", "none"], ["--na", "none"]),
    "a code for a gap": ("zip", ["1", "", "-9"], ["--na=-9", "--columns", "x,zip"]),
    "uncertain cells": ("c", ["F", "F ou M", "C: 0.7; *: 0.3"], ["--or", "ou"]),
    "uncertain codes": ("c", ["01", "02", "03"], ["--or", "ou"]),
    "spaces in categories": ("  my   c ", [" a", "a ", "b  c"], []),
    "spaces in numbers": ("c ", [" 1", "2 ", " 1 234.5 "], []),
    "currency": ("c", ['"$1,200.50"', "$15", "($3)"], []),
    "percent": ("c", ["15 %", "7.5%", "n/a"], []),
    "decimal commas": ("c", ['"1,5"', '"1.200,5"', "7"], []),
    "nameless": (",", ["a,1", "b,2", "a,7"], []),
    "nameless after a blank column": (",", [",1", ",2", ",7"], []),
    "duplicates": ("x,x", ["a,1", "b,2", "a,7"], []),
    "a name that only looks like a duplicate": ("x.1", ["a", "b", "c"], []),
    "dropped and constant": ("c,d,e", ["a,1,u", "b,1,v", "c,1,u"], ["--drop", "c"]),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_commands_model_predicts_on_a_frame_of_such_a_file(shell, layout):
    header, cells, options = LAYOUTS[layout]
    rng = np.random.default_rng(0)
    for name in "fit.csv", "new.csv":
        lines = [f"{i},{rng.normal():.3f},{cells[rng.integers(3)]}" for i in ROWS]
        Path(name).write_text("\n".join([f"id,x,{header}", *lines, ""]))
    shell.ok("fit", "fit.csv", "-k", 4, "--header", "--model", "m", *options)
    labels = shell.ok("predict", "m", "new.csv", "--header", "--json").json["labels"]
    model = ckmeans.load("m")
    # Cells that are all text are read by the very rules of the command.
    distances = model.transform(pd.read_csv("new.csv", dtype=str, keep_default_na=False))
    for read in READERS.values():
        assert np.asarray(model.predict(read("new.csv"))).tolist() == labels
        np.testing.assert_allclose(np.asarray(model.transform(read("new.csv"))), distances)


def test_a_file_with_no_header_is_matched_by_position(shell, staff):
    staff.to_csv("t.csv", index=False, header=False)
    shell.ok("fit", "t.csv", "-k", 3, "--no-header", "--drop", "x2", "--model", "m")
    labels = shell.ok("predict", "m", "t.csv", "--no-header", "--json").json["labels"]
    for frame in pd.read_csv("t.csv", header=None), pl.read_csv("t.csv", has_header=False):
        assert ckmeans.load("m").predict(frame).tolist() == labels


def test_typed_dates_match_the_categories_that_the_command_made_of_them(shell, groups):
    table = pd.DataFrame({"day": pd.to_datetime(groups, unit="D")})
    table.to_parquet("t.parquet")
    shell.ok("fit", "t.parquet", "-k", 3, "--algorithm", "kmodes", "--model", "m")
    model = ckmeans.load("m")
    assert_array_equal(model.predict(table), model.labels_)


def test_a_category_that_pandas_reads_as_missing_is_pointed_out(shell, staff):
    staff.replace("vente", "None").to_csv("t.csv", index=False)
    shell.ok("fit", "t.csv", "-k", 3, "--model", "m")
    with pytest.warns(UserWarning, match="'métier'.*'None'.*keep_default_na=False"):
        ckmeans.load("m").predict(pd.read_csv("t.csv"))


@every_reader
def test_a_model_that_the_command_of_release_0_1_0_saved_does_so_too(shell, read):
    """It was fitted with `-k 4 --or ou --na=-1 --drop class`. Never write these files again."""
    expected = json.loads((STORED / "command.json").read_text())
    path, file = STORED / "command.ckm", STORED / "command.csv"
    assert shell.ok("predict", path, file, "--json").json["labels"] == expected["labels"]
    ckmeans.save(ckmeans.load(path), "again")
    for model in ckmeans.load(path), ckmeans.load("again"):
        assert np.asarray(model.predict(read(file))).tolist() == expected["labels"]
        assert repr(model.notes_) == expected["notes"]


def test_a_stored_model_of_the_command_knows_its_gap_codes_and_letter_case(shell):
    """It was fitted with `-k 2 --na ?`, to rows whose two groups alternate."""
    path, file = (STORED.with_name("3") / f"command.{suffix}" for suffix in ("ckm", "csv"))
    assert shell.ok("predict", path, file, "--json").json["labels"] == [0, 1] * 45
    rows = pd.DataFrame({"size": [-999, None], "pay": [None, -999], "site": ["NORTH", "south"]})
    assert ckmeans.load(path).predict(rows).tolist() == [1, 0]


@pytest.mark.parametrize("estimator", ALGORITHMS.values())
def test_predict_does_without_the_columns_that_a_python_model_left_out(shell, groups, estimator):
    table = pd.DataFrame({"key": ROWS, "a": groups, "who": SHAPES["text"]["key"], "b": ROWS % 2})
    model = getattr(ckmeans, estimator)(3, random_state=0).fit(table)
    ckmeans.save(model, "m")
    table.to_csv("all.csv", index=False)
    table[["b", "a"]].to_csv("some.csv", index=False)
    Path("folder").mkdir()
    table[["b", "a"]].to_parquet("folder/part.parquet")
    for file in "all.csv", "some.csv", "folder":
        assert shell.ok("predict", "m", file, "--json").json["labels"] == model.labels_.tolist()


def test_predict_goes_by_position_if_a_frames_columns_were_numbered(shell, groups):
    table = pd.DataFrame({0: ROWS, 1: groups, 2: ROWS % 2})
    model = ckmeans.AdaptiveKMeans(3, random_state=0).fit(table)
    ckmeans.save(model, "m")
    table.add_prefix("c").to_csv("t.csv", index=False)
    assert shell.ok("predict", "m", "t.csv", "--json").json["labels"] == model.labels_.tolist()


def test_the_headline_counts_only_the_columns_that_have_a_weight(shell, staff):
    staff.to_csv("t.csv", index=False)
    words = "fit", "t.csv", "-k", 3, "--set", 'column_weights={"ville": 0}'
    assert "2 numeric and 1 categorical columns" in shell.ok(*words).out
    result = shell.ok(*words, "--json").json
    assert (result["categorical"], result["left_out"]) == (["métier"], {"ville": "a weight of 0"})


def test_what_only_the_estimator_leaves_out_is_reported_once(shell):
    # The folder's sample sees the counter start again. The estimator's first rows do not.
    Path("folder").mkdir()
    for i in range(2):
        x = np.random.default_rng(i).normal(size=10_000) + 9 * (np.arange(10_000) % 3)
        pd.DataFrame({"n": np.arange(10_000), "x": x}).to_parquet(f"folder/{i}.parquet")
    outcome = shell.ok("fit", "folder", "-k", "2-3", "--set", "n_init=1", "--model", "m", "--json")
    assert outcome.json["left_out"] == {"n": "identifiers"}
    assert outcome.json["numeric"] == ["x"] and outcome.json["roles"]["n"] == "identifier"
    assert outcome.err.count("'n'") == 1 and "--columns" in outcome.err
    frame = pd.read_parquet("folder/0.parquet")
    assert_array_equal(
        ckmeans.load("m").predict(frame), ckmeans.load("m").predict(frame.assign(n=0))
    )


PYTHON_ONLY = (
    r"KPrototypes|KModes|AdaptiveKMeans|None|(?<!--set )\b(column_weights|frames|Lower n_)"
)


@pytest.mark.parametrize(
    ("content", "words", "advice"),
    [
        ("a,b\n1,x\n1,x\n2,y\n2,y", "-k 3", "Lower -k"),
        ("a,b\n0.1,x\n0.2,x\n7.3,y\n7.4,y", "-k 2-3 --algorithm kmodes", "another --algorithm"),
        ("a,b\n1,\n2,\n9,", "-k 2 --numeric b", "--drop"),
        ("a,b\nF,x\nM,y\nF: 0.5; M: 0.2,x", "-k 2 --or ou", "the remainder to *"),
        ("a,b\nF,x\nM,y\nC,x", '-k 2 --or ou --set frames={"a":["F","M"]}', "--set frames"),
        ("a,b\nF,x\nM,y\nC,x", '-k 2 --set category_costs={"a":["F","M"]}', "count from 0"),
        ("a,b\nF,1\nM,2\nF,4", '-k 2 --or ou --set category_costs={"a":["F","M"]}', "without --or"),
        ("a,b,id\n1,5,u\n2,3,v\n,,w\n9,4,x", "-k 2", "count from 0"),
    ],
)
def test_the_command_gives_its_own_advice_once(shell, content, words, advice):
    Path("t.csv").write_text(content + "\n")
    said = shell.run("fit", "t.csv", "--sep", ",", *words.split()).err
    assert said.count(advice) == 1
    assert not re.search(PYTHON_ONLY, said)


def test_the_library_names_an_option_only_in_its_advice_for_the_command():
    package = Path(ckmeans.__file__).parent
    for path in package.rglob("*.py"):
        place = path.relative_to(package).parts
        # Octave has options too.
        if place[0] not in ("cli", "files") and place != ("parity", "octave.py"):
            tree = ast.parse(path.read_text("utf-8"))
            calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
            for call in calls:
                if getattr(call.func, "id", None) == "Advice":
                    del call.args[1:]
            assert not re.findall(r" --[a-z]+| -k\b", ast.unparse(tree)), path
