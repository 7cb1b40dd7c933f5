"""The table is found among titles, totals and notes, and no row of data is taken for one."""

import numpy as np
import pytest

from tests.cli.grids import plain, read, save

rng = np.random.default_rng(0)
HEADER, UNITS = ["name", "height", "income"], [None, "cm", "EUR"]
NAMES = [f"Client {a}{b}" for a in "ABC" for b in "abcdefghij"]
NUMBERS = np.c_[rng.normal(165, 9, 30), rng.normal(3000, 700, 30)].round(2).tolist()
DATA = [[name, *numbers] for name, numbers in zip(NAMES, NUMBERS, strict=True)]
TABLE = [HEADER, *DATA]
LEVELS = [["Paris", "gold", "red"], ["Lyon", "basic", "blue"], ["Nice", "trial", "green"]]
WORDS = [["city", "plan", "tone"], *np.repeat(LEVELS, 10, axis=0).tolist()]
GROUPS = [DATA[:10], DATA[10:11], DATA[11:]]
EVEN_GROUPS = [DATA[:10], DATA[10:20], DATA[20:]]


def summary(label, rows=DATA, statistic=np.sum):
    return [label, *statistic([row[1:] for row in rows], axis=0).round(2).tolist()]


def joined(parts):
    return [row for part in parts for row in part]


def beside(rows, extra, at=0):
    return [
        [*row, *(extra[i - at] if 0 <= i - at < len(extra) else [])] for i, row in enumerate(rows)
    ]


TOTAL, MEAN = summary("Total"), summary("Average", statistic=np.mean)
NAMED_GROUPS = joined([*group, summary(group[0][0][:8], group)] for group in EVEN_GROUPS)
DECORATED = {
    "titles": [["Ledger"], ["Second quarter"], [], *TABLE],
    "title in the middle": [[None, "Ledger"], *TABLE],
    "settings above": [["Date:", "2024-01-31"], ["Rows", 30], *TABLE],
    "settings apart": [["Operator", "Lab", "North"], ["Run", 12, 3], [], *TABLE],
    "not at A1": [[], [], *([None, None, *row] for row in TABLE)],
    "blank under the header": [HEADER, [], *DATA],
    "double spaced": joined([row, []] for row in TABLE),
    "groups above names": [[None, "Measures", None], *TABLE],
    "units": [HEADER, UNITS, *DATA],
    "one unit": [HEADER, [None, "(cm)"], *DATA],
    "types": [HEADER, ["text", "length", "money"], *DATA],
    "repeated header": [*TABLE[:16], HEADER, *TABLE[16:]],
    "repeated page top": [HEADER, UNITS, *DATA[:9], [], ["Page 2"], HEADER, UNITS, *DATA[9:]],
    "headings": [HEADER, *joined([[f"Zone {z}"], *g] for z, g in zip("NSE", GROUPS, strict=True))],
    "footnotes": [*TABLE, ["Source: the ledger"], ["* provisional"]],
    "footnote apart": [*TABLE, [], ["Confidential"]],
    "footnote of two cells": [*TABLE, ["Prepared by", "Accounts"]],
    "sentence": [*TABLE, ["All figures are before tax"]],
    "settings below": [*TABLE, [], ["Tax rate", 0.2], ["Rebate", 0.1]],
    "total": [*TABLE, TOTAL],
    "total then a word": [*TABLE, TOTAL, ["Confidential"]],
    "total and average": [*TABLE, TOTAL, MEAN, ["Source: the ledger"]],
    "statistics": [*TABLE, *(summary(f.__name__, statistic=f) for f in (np.min, np.max, np.std))],
    "median": [*TABLE, summary("Median", statistic=np.median)],
    "total first": [HEADER, TOTAL, *DATA],
    "total of one column": [*TABLE, ["Total", None, TOTAL[2]]],
    "total beside its label": [*TABLE, [None, "Total", TOTAL[2]]],
    "total never computed": [*TABLE, ["Total"]],
    "rounded total": [*TABLE, ["Total", *map(round, TOTAL[1:])]],
    "total with a mean": [*TABLE, ["All", MEAN[1], TOTAL[2]]],
    "stale total apart": [*TABLE, [], ["Total", 1234.5, 9999.5]],
    "unlabelled total": [*TABLE, summary(None)],
    "unlabelled mean": [*TABLE, summary(None, statistic=np.mean)],
    "total at both ends": [HEADER, summary("World"), *DATA, summary("World")],
    "total by any name": [HEADER, summary("World"), *DATA],
    **{label: [*TABLE, summary(label)] for label in ("Total général", "Итого", "合计", "Summe:")},
    "subtotals": [HEADER, *joined([*g, summary("Subtotal", g)] for g in GROUPS), TOTAL],
    "named subtotals": [HEADER, *joined([*g, summary(f"{g[0][0]} Total", g), []] for g in GROUPS)],
    "unlabelled subtotals": [
        HEADER,
        *joined([*g, summary(None, g)] for g in GROUPS),
        summary(None),
    ],
    "subtotals by any name": [HEADER, *NAMED_GROUPS, TOTAL],
    "subtotals above": [HEADER, *joined([summary(g[0][0][:8], g), *g] for g in EVEN_GROUPS)],
    "total above subtotals": [HEADER, summary("World"), *NAMED_GROUPS],
    "remark in the margin": beside(TABLE, [["check this"]], at=7),
    "remark on the left": [["new" if i == 4 else None, *row] for i, row in enumerate(TABLE)],
    "small table beside": beside(TABLE, [[None, "statistic", "value"], [None, "sd", 3.1]]),
    "small table below": [
        *TABLE,
        [],
        ["Summary"],
        ["zone", "clients"],
        ["North", 12],
        ["South", 18],
    ],
    "small table above": [
        ["zone", "sales", "costs"],
        ["North", 12, 5],
        ["South", 18, 7],
        [],
        *TABLE,
    ],
}


@pytest.fixture
def find(tmp_path):
    return lambda rows, **options: read(save(tmp_path / "a.csv", rows), **options)


def assert_holds(table, rows):
    assert table.cells.columns == list(map(str, rows[0]))
    assert plain(table.cells.rows()) == plain(rows[1:])


@pytest.mark.parametrize("name", DECORATED)
def test_what_surrounds_the_table_is_left_out(find, name):
    rows = DECORATED[name]
    table, notes = find(rows)
    assert_holds(table, TABLE)
    assert [rows[number - 1][-3:] for number in table.rows[-2:]] == DATA[-2:]
    if name not in ("not at A1", "blank under the header"):
        assert "left out" in notes.lower() or "more of the header" in notes


@pytest.mark.parametrize(
    "names",
    [["name", 2019, 2020], ["name", "Ca", "Na"], ["name", "NA", "EU"], ["name", "0-4", "5-9"]],
)
def test_names_may_look_like_numbers_or_gaps(find, names):
    assert_holds(find([["Sales"], [], names, *DATA])[0], [names, *DATA])


@pytest.mark.parametrize(
    "names", [[0, 1, 2], [400, 402, 404], [0.1, 1, 10], [2021, 2020, 2019], ["age", 50, 52]]
)
def test_numbers_that_are_unlike_their_columns_are_names(find, names):
    rows = [names, *np.random.default_rng(0).normal(50, 2, (20, 3)).round(2).tolist()]
    assert_holds(find(rows)[0], rows)


@pytest.mark.parametrize(
    "rows",
    [
        DATA,
        NUMBERS,
        WORDS[1:],
        [[1, 2, 3], [2, 2, 1], [3, 1, 1], [1, 3, 2]],
        [["a", None, 1.5], *DATA],
    ],
)
def test_a_table_with_no_header_keeps_its_first_row(find, rows):
    names = [f"x{j + 1}" for j in range(len(rows[0]))]
    assert_holds(find(rows)[0], [names, *rows])
    assert_holds(find([["Source: the ledger"], [], *rows])[0], [names, *rows])


def test_a_header_may_leave_most_names_blank(find):
    rows = [[*row, *row[1:], 1] for row in DATA]
    assert_holds(find([HEADER[:2], *rows])[0], [[*HEADER[:2], "x3", "x4", "x5", "x6"], *rows])


def test_names_that_repeat_are_joined_to_their_groups(find):
    rows = [[*row, *row[1:]] for row in DATA]
    table, _ = find([[None, 2019, None, 2020], [*HEADER, *HEADER[1:]], *rows])
    assert_holds(
        table, [["name", "2019 height", "2019 income", "2020 height", "2020 income"], *rows]
    )
    table, _ = find([["name", "Sales"], [None, 2019, 2020], *DATA])
    assert_holds(table, [["name", 2019, 2020], *DATA])


ORDINARY = {
    "a firm called Total": [*TABLE[:9], ["Total", 170.5, 3100.5], *TABLE[9:]],
    "Max comes last": [*TABLE, ["Max", 170.5, 3100.5]],
    "a title with the word": [*TABLE, ["Total Recall", 170.5, 3100.5]],
    "a rating of average": [
        HEADER,
        *([["Poor", "Average"][i % 2], *row] for i, row in enumerate(NUMBERS)),
    ],
    "a described Total": beside([*TABLE, ["Total", 170.5, 310.5]], [["sector"], *[["oil"]] * 31]),
    "gaps filled with means": [*TABLE, summary("Client Zz", statistic=np.mean)],
    "a huge last row": [*TABLE, ["Client Zz", 5000.5, 99000.5]],
    "rows with only a name": [
        *TABLE[:5],
        ["Client Yy", None, None],
        *TABLE[5:],
        ["Client Zz", None, None],
    ],
    "a last row with no name": [*TABLE, [None, 170.5, 3100.5]],
    "a sparse first row": [HEADER, ["Client Zz", None, "n/a"], *DATA],
    "a sparse named column": [[*row, {0: "note", 3: "late"}.get(i)] for i, row in enumerate(TABLE)],
    "numbered with #": [HEADER, *([f"#{i} a", *row] for i, row in enumerate(NUMBERS))],
    "masses in the last row": [*WORDS, ["Nice: 0.9; *: 0.1", "gold", None]],
    "words": WORDS,
    "a rare first row": [WORDS[0], ["Lille", "gold", "teal"], *WORDS[1:]],
    "ticked boxes": [["milk", "tea"], *[["milk", None], [None, "tea"]] * 6],
    "small sums": [["a", "b"], [1, 1], [2, 1], [3, 2], [6, 4]],
}


@pytest.mark.parametrize("name", ORDINARY)
def test_no_row_of_data_is_left_out(find, name):
    assert_holds(find(ORDINARY[name])[0], ORDINARY[name])


@pytest.mark.parametrize("seed", range(15))
def test_no_row_of_small_whole_numbers_is_taken_for_a_total(find, seed):
    rng = np.random.default_rng(seed)
    X = rng.poisson(rng.choice([0.5, 3, 20]), (rng.integers(30, 200), rng.integers(1, 9)))
    labels = rng.choice(["poor", "average", "all", "max"], len(X)).tolist()
    rows = [["rating", *"abcdefgh"[: X.shape[1]]]]
    rows += [[label, *row] for label, row in zip(labels, X.tolist(), strict=True)]
    assert_holds(find(rows)[0], rows)


@pytest.mark.parametrize(
    ("rows", "total"),
    [
        ([[i, i % 7] for i in range(1, 300)], [44850, 898]),
        ([["SC", 1997], ["SD", 1997], *([name, 1974] for name in NAMES)], ["Total", 63214]),
    ],
)
def test_a_true_total_does_not_vouch_for_a_chance_match(find, rows, total):
    assert_holds(find([["a", "b"], *rows, total])[0], [["a", "b"], *rows])


def test_a_lone_word_that_may_be_a_name_is_kept_aloud(find):
    table, notes = find([*TABLE, ["END"]])
    assert table.cells.height == 31
    assert "Only one cell is filled in row 32" in notes


def test_an_empty_column_inside_a_table_does_not_split_it(find):
    assert_holds(find([[row[0], None, *row[1:]] for row in TABLE])[0], TABLE)


AMBIGUOUS = {
    "stale total": (
        [*TABLE, ["Total", 1234.5, 9999.5]],
        "Row 32 .* totals.*--skip 32.*--keep-rows 32",
    ),
    "two headers of words": ([["Q1", "Q2", "Q3"], *WORDS], "Row 2 .* second header.*--skip 1"),
    "stacked": ([*TABLE, [], *WORDS[:25]], "A1:C31, A33:C57.*--range A1:C31"),
    "stacked under words": ([*WORDS, [], *TABLE[:25]], "A1:C31, A33:C57"),
    "stacked years": ([["name", 2019, 2020], *DATA, [], ["name", 2021, 2022], *DATA], "A33:C63"),
    "side by side": (beside(TABLE, [[None, *row] for row in WORDS[:20]]), "A1:C31, E1:G20"),
    "twins": (beside(TABLE, [[None, *row] for row in TABLE]), "A1:C31, E1:G31"),
}


@pytest.mark.parametrize("name", AMBIGUOUS)
def test_what_may_be_either_is_refused_with_the_option(find, name):
    rows, message = AMBIGUOUS[name]
    with pytest.raises(ValueError, match=message):
        find(rows)


def test_skipping_a_row_leaves_the_rest_to_be_found(find):
    table, notes = find([["Ledger"], *TABLE, TOTAL], skip=[range(1, 2), range(3, 4)])
    assert_holds(table, [HEADER, *DATA[1:]])
    assert "row 33: totals" in notes


@pytest.mark.parametrize(
    ("rows", "options", "n_rows"),
    [
        (AMBIGUOUS["stale total"][0], ["--skip", 32], 30),
        (AMBIGUOUS["stale total"][0], ["--keep-rows", 32], 31),
        (DECORATED["unlabelled total"], ["--keep-rows", 32], 31),
        (AMBIGUOUS["two headers of words"][0], ["--keep-rows", 2], 31),
        (AMBIGUOUS["stacked"][0], ["--range", "a33:$C$57"], 24),
        (AMBIGUOUS["stacked"][0], ["--range", "A33:C"], 24),
        (AMBIGUOUS["side by side"][0], ["--range", "E:G"], 19),
    ],
)
def test_the_options_settle_it(shell, tmp_path, rows, options, n_rows):
    save(tmp_path / "a.csv", rows)
    assert shell.ok("fit", "a.csv", "-k", 2, "--json", *options).json["rows"] == n_rows


@pytest.mark.parametrize("area", ["C3:A9", "A9:C3", "3:9", "A3"])
def test_a_range_that_is_none_is_refused(shell, area):
    assert "such as A3:F62" in shell.refuses("fit", "a.csv", "--range", area)


@pytest.mark.parametrize("label", ["Total", "World", None])
def test_the_total_of_a_long_table_is_found(find, label):
    X = np.random.default_rng(0).lognormal(size=(6000, 2)).round(2).tolist()
    data = [[f"n{i}", *row] for i, row in enumerate(X)]
    assert find([HEADER, *data, summary(label, data)])[0].rows[-1] == 6001


def test_predict_labels_a_row_of_empty_cells(shell, tmp_path):
    save(tmp_path / "a.csv", [row[1:] for row in TABLE])
    shell.ok("fit", "a.csv", "-k", 2, "--model", "m")
    labels = shell.ok("predict", "m", "a.csv").out.split()
    for name in ("b.csv", "b.xlsx"):
        save(tmp_path / name, [HEADER[1:], *NUMBERS[:2], [], *NUMBERS[2:4]])
        found = shell.ok("predict", "m", name).out.split()
        assert found[:2] + found[3:] == labels[:4]
