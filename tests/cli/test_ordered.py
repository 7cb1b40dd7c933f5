"""`--ordered`: categories that have an order."""

import numpy as np
import pandas as pd
import pytest

import ckmeans
from ckmeans.files.orders import in_order


@pytest.fixture(autouse=True)
def sized_file(shell, staff, groups):
    staff.assign(size=np.array(list("SML"))[groups], grade=5 * groups).to_csv("t.csv", index=False)


@pytest.mark.parametrize("algorithm", ["mixture", "kprototypes", "kmodes"])
def test_the_order_reaches_the_model_and_predict_repeats_the_fit(shell, algorithm):
    options = ["--ordered", "Size=s, M,L,XL", "--ordered", "grade", "--algorithm", algorithm]
    fit = shell.ok("fit", "t.csv", "-k", 3, "--model", "m", "--out", "out.csv", *options)
    assert "Put 'grade' in the order 0, 5, 10." in fit.err
    model, labels = ckmeans.load("m"), pd.read_csv("out.csv")["cluster"].tolist()
    assert model.category_costs == {"size": ["S", "M", "L", "XL"], "grade": ["0", "5", "10"]}
    assert shell.ok("predict", "m", "t.csv", "--json").json["labels"] == labels
    assert model.predict(pd.read_csv("t.csv")).tolist() == labels


@pytest.mark.parametrize(
    "order", [["-2", "0.5", "10"], ["0,5", "1,25"], ["week 2", "week 10"], ["5-17", "18-64", "65+"]]
)
def test_numbers_give_a_natural_order(order):
    assert in_order("c", order[::-1], []) == order


def test_numbers_of_different_things_do_not():
    with pytest.raises(ValueError, match="no natural order"):
        in_order("c", ["1 month", "2 weeks"], [])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--ordered size", "--ordered 'size=low,medium,high'"),
        ("--ordered size=S,M", "also holds 'L'"),
        ("--ordered size=S,M,L,S", "'S' twice"),
        ("--ordered sise=S,M,L", "Did you mean 'size'?"),
        ("--ordered grade --numeric grade", "both --numeric and --ordered"),
        ("--ordered grade --algorithm belief", "--algorithm mixture"),
    ],
)
def test_an_unclear_order_is_refused(shell, words, message):
    assert message in shell.refuses("fit", "t.csv", *words.split())
