"""`ckmeans fit` and `ckmeans predict`, as a user meets them."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import ckmeans
from ckmeans.cli.arguments import ALGORITHMS

COMMAND = [sys.executable, "-m", "ckmeans"]
ENVIRONMENT = os.environ | {"PYTHONPATH": str(Path(ckmeans.__file__).parents[1])}


@pytest.fixture(autouse=True)
def staff_file(shell, staff):
    staff.to_csv("staff.csv", index=False)


def labels(path):
    return pd.read_csv(path)["cluster"].tolist()


@pytest.mark.parametrize(
    ("options", "algorithm"),
    [
        ([], "AdaptiveMixture"),
        (["--or", "ou"], "AdaptiveMixture"),
        (["--drop", "ville,métier"], "AdaptiveMixture"),
        (["--columns", "ville", "--columns", "métier"], "AdaptiveMixture"),
        (["--columns", "ville,métier", "--or", "ou"], "AdaptiveMixture"),
        (["--algorithm", "kprototypes"], "KPrototypes"),
        (["--set", "beta=3"], "KPrototypes"),
        (["--set", "beta=3", "--drop", "ville,métier"], "AdaptiveKMeans"),
        (["--set", "n_init=2", "--columns", "ville,métier"], "KModes"),
        (["--columns", "ville,métier", "--or", "ou", "--algorithm", "belief"], "BeliefKModes"),
        (["--drop", "salaire", "--algorithm", "KModes"], "KModes"),
    ],
)
def test_the_options_pick_the_algorithm_and_predict_repeats_the_fit(
    shell, groups, options, algorithm
):
    fit = shell.ok("fit", "staff.csv", "-k", 3, "--out", "out.csv", "--model", "m.ckm", *options)
    assert fit.out.startswith(f"{algorithm} on 60 rows")
    assert "Wrote out.csv" in fit.err
    assert (f"Used {algorithm}" in fit.err) == ("--set" in options)
    assert adjusted_rand_score(groups, labels("out.csv")) == 1
    predicted = shell.ok("predict", "m.ckm", "staff.csv").out.split()
    assert list(map(int, predicted)) == labels("out.csv")


def test_k_is_chosen_when_none_is_given(shell):
    result = shell.ok("fit", "staff.csv", "--json").json
    assert result["k"] == 3
    assert {2, 3, 4} <= set(result["choice"]["ks"]) and result["choice"]["has_structure"]
    assert [cluster["size"] for cluster in result["clusters"]] == [20, 20, 20]
    assert shell.ok("fit", "staff.csv", "-k", "4-5", "--json").json["choice"]["ks"] == [4, 5]


def test_another_algorithm_chooses_k_up_to_ten(shell):
    result = shell.ok("fit", "staff.csv", "--algorithm", "kprototypes", "--json").json
    assert (result["k"], result["choice"]["ks"]) == (3, list(range(2, 11)))


def test_fifteen_plain_groups_need_no_range(shell):
    grid = 10.0 * np.array(divmod(np.repeat(np.arange(15), 10), 5)).T
    np.save("X.npy", grid + np.random.default_rng(0).normal(0, 0.5, grid.shape))
    assert "K = 15" in shell.ok("fit", "X.npy", "--model", "m").out
    assert shell.ok("predict", "m", "X.npy", "--json").json["sizes"] == [10] * 15


def test_one_cloud_is_still_segmented(shell):
    np.save("X.npy", np.random.default_rng(0).normal(size=(300, 3)))
    assert "do not stand apart, but are still a useful segmentation" in shell.ok("fit", "X.npy").out


def test_settings_and_seed_reach_the_estimator(shell):
    X = np.random.default_rng(0).normal(size=(200, 3))
    np.save("X.npy", X)
    settings = ["--set", "beta=3", "--set", "init=random", "--set", "n_init=1", "--seed", 5]
    shell.ok("fit", "X.npy", "-k", 6, "--out", "out.csv", *settings)
    model = ckmeans.AdaptiveKMeans(6, beta=3, init="random", n_init=1, random_state=5)
    assert labels("out.csv") == model.fit(X).labels_.tolist()


def test_an_identifier_is_left_out_aloud(shell, staff):
    staff.assign(n=range(60)).to_csv("numbered.csv", index=False)
    outcome = shell.ok("fit", "numbered.csv", "-k", 3, "--json")
    assert "Left out 'n' (identifiers)" in outcome.err
    assert outcome.json["left_out"] == {"n": "identifiers"}


def test_uncertain_cells_are_split_only_when_asked(shell):
    Path("u.csv").write_text("p;q\n" + "F;a\nF ou M;a\nC;b\nC;b\n" * 3)
    Path("new.csv").write_text('p;q\nM ou F;\n"C: 0.9; *: 0.1";\n')
    assert "--or ou" in shell.ok("fit", "u.csv", "-k", 2).err
    options = ["--or", "ou", "--algorithm", "belief"]
    shell.ok("fit", "u.csv", "-k", 2, *options, "--model", "m.ckm", "--out", "out.csv")
    fitted = pd.read_csv("out.csv", sep=";")["cluster"]
    assert ckmeans.load("m.ckm").modes_[fitted[0]][0] == {frozenset("F"): 0.5, frozenset("FM"): 0.5}
    assert shell.ok("predict", "m.ckm", "new.csv", "--json").json["labels"] == [*fitted[[0, 2]]]


def test_bad_masses_are_reported_at_their_row_in_the_file(shell):
    Path("u.csv").write_text("p,q\nF,a\nM,b\nF: 0.5; M: 0.2,a\n")
    assert "Row 4, column 'p'" in shell.refuses("fit", "u.csv", "-k", 2, "--or", "ou")


def test_predict_finds_its_columns_in_any_order_and_format(shell, staff):
    shell.ok("fit", "staff.csv", "-k", 3, "--categorical", "âge", "--model", "m", "--out", "a.csv")
    staff.iloc[:, ::-1].assign(note="x").astype({"âge": float}).rename(columns=str.upper).to_excel(
        "new.xlsx", index=False
    )
    shell.ok("predict", "m", "new.xlsx", "--out", "b.csv")
    assert labels("b.csv") == labels("a.csv")
    staff[:1].to_csv("one.csv", index=False)
    assert shell.ok("predict", "m", "one.csv").out == f"{labels('a.csv')[0]}\n"
    staff.drop(columns="ville").to_csv("less.csv", index=False)
    assert "no column 'ville'" in shell.refuses("predict", "m", "less.csv")


@pytest.mark.parametrize("estimator", ALGORITHMS.values())
@pytest.mark.parametrize("named", [True, False])
def test_predict_takes_a_model_saved_from_python(shell, groups, estimator, named):
    frame = pd.DataFrame({"code": groups // 2 * 7, "flag": groups == 1})
    if estimator == "AdaptiveKMeans":
        frame = frame.astype(float)
    model = getattr(ckmeans, estimator)(3, random_state=0).fit(frame if named else frame.values)
    ckmeans.save(model, "m")
    frame.to_csv("codes.csv", index=False)
    assert shell.ok("predict", "m", "codes.csv", "--json").json["labels"] == model.labels_.tolist()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("fit nowhere.csv", "nowhere.csv does not exist"),
        ("fit staff.csv -k 0", "at least 1"),
        ("fit staff.csv -k three", "not a whole number"),
        ("fit staff.csv -k 61", "more than the table's 60 rows"),
        ("fit staff.csv --drop salair", "Did you mean 'salaire'?"),
        ("fit staff.csv --numeric ville", "Row 2, column 'ville'"),
        ("fit staff.csv --algorithm adaptive", "categories in 'ville', 'métier'"),
        ("fit staff.csv --set bta=3", "covariance"),
        ("fit staff.csv --algorithm mixture --set beta=3", "belongs to --algorithm adaptive"),
        ("fit staff.csv -k 3 --set beta=0.5", "beta"),
        ("fit staff.csv -k 3 --set max_iter=many", "max_iter"),
        ("fit staff.csv --encoding klingon", "--encoding"),
        ("fit staff.csv --out out.docx", "must end in .csv"),
        ("fit staff.csv --out missing/out.csv", "folder does not exist"),
        ("fit staff.csv --out a.csv --model a.csv", "given to --out"),
        ("fit staff.csv --scheduler ADDRESS", "needs a folder"),
        ("predict staff.csv staff.csv", "staff.csv"),
    ],
)
def test_a_mistake_gets_a_message_and_leaves_no_file(shell, words, message):
    assert message in shell.refuses(*words.split())
    assert os.listdir() == ["staff.csv"]


def test_a_cell_cannot_send_commands_to_the_terminal(shell, staff):
    staff.replace("vente", "\x1b[2Jvente").to_parquet("codes.parquet")
    out = shell.ok("fit", "codes.parquet", "-k", 3).out
    assert "[2Jvente" in out
    assert "\x1b" not in out


def test_help_imports_no_library(shell):
    command = [sys.executable, "-X", "importtime", "-m", "ckmeans", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, env=ENVIRONMENT, check=True)
    assert "ckmeans fit" in done.stdout
    assert "argparse" in done.stderr
    assert not any(name in done.stderr for name in ("numpy", "polars", "matplotlib"))
    assert shell.ok("--version").out == f"ckmeans {ckmeans.__version__}\n"


def test_a_terminal_gets_a_bar_and_an_ascii_pipe_gets_the_result():
    screen, terminal = pytest.importorskip("pty", exc_type=ImportError).openpty()
    command = [*COMMAND, "fit", "staff.csv", "-k", "3"]
    env = ENVIRONMENT | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=terminal, env=env, check=True)
    shown = os.read(screen, 65536)
    os.close(screen)
    os.close(terminal)
    assert b"reading" in shown
    assert done.stdout.startswith(b"AdaptiveMixture")
    assert rb"Orl\xe9ans" in done.stdout
