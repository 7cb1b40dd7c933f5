"""A file gives the cells that were put in it, or a message that names the cause."""

import warnings
from pathlib import Path

import hdf5storage
import numpy as np
import openpyxl
import pytest
import scipy.io
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

from ckmeans.files import columns, formats, outputs
from ckmeans.files.cells import ColumnOptions
from ckmeans.files.table import ReadOptions


def read(path, reading=None, **options):
    """Return the features and everything that was noted on the way."""
    with warnings.catch_warnings(record=True) as notes:
        warnings.simplefilter("always")
        table = formats.read(Path(path), reading or ReadOptions())
        features = columns.select(table, ColumnOptions(**options))
    return features, " ".join(str(note.message) for note in notes)


@pytest.fixture
def text(tmp_path):
    def read_text(content, reading=None, name="table.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read(tmp_path / name, reading, **options)

    return read_text


def french(frame):
    return frame.to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n")


SPELLINGS = {
    "plain": lambda f: f.to_csv(index=False),
    "french excel": lambda f: french(f).encode("cp1252"),
    "utf-8 with mark": lambda f: french(f).encode("utf-8-sig"),
    "unicode text": lambda f: f.to_csv(index=False, sep="\t").encode("utf-16"),
    "old mac lines": lambda f: f.to_csv(index=False, lineterminator="\r"),
    "all quoted": lambda f: f.to_csv(index=False, quoting=1),
    "padded": lambda f: f.to_csv(index=False).replace(",", " , "),
    "split accents": lambda f: f.to_csv(index=False).replace("é", "e\u0301"),
    "title": lambda f: "Effectifs;;;\n;;;\n" + french(f),
    "comments": lambda f: "# export\n# 2024\n" + f.to_csv(index=False),
    "sep line": lambda f: "sep=;\n" + french(f),
    "spare column and rows": lambda f: french(f).replace("\r", ";\r") + ";;;;\r\n\r\n",
    "row numbers": lambda f: f.to_csv(),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_of_a_table_gives_its_values(text, staff, spelling):
    features, _ = text(SPELLINGS[spelling](staff))
    assert features.frame.to_dict(as_series=False) == staff.to_dict("list")


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet"])
def test_typed_formats_give_the_same_values(tmp_path, staff, suffix):
    path = tmp_path / f"staff{suffix}"
    (staff.to_excel if suffix == ".xlsx" else staff.to_parquet)(path, index=False)
    assert read(path)[0].frame.to_dict(as_series=False) == staff.to_dict("list")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1 234,5", "12\u202f000", "7,25"], [1234.5, 12000, 7.25]),
        (["1.234,5", "12.000", "7"], [1234.5, 12000, 7]),
        (["1,234.5", "12,000", "7"], [1234.5, 12000, 7]),
        (["\u22121,5", "(2,5)", "3,5-"], [-1.5, -2.5, -3.5]),
        (["12,5 €", "1 000 €", "3"], [12.5, 1000, 3]),
        (["15 %", "0,2", "1,5e1"], [0.15, 0.2, 15]),
        (["1,5", "n/a", "#DIV/0!", "", "2"], [1.5, np.nan, np.nan, np.nan, 2]),
    ],
)
def test_numbers_are_read_as_people_write_them(text, cells, expected):
    features, _ = text("x;y\n" + "".join(f"{cell};a\n" for cell in cells))
    assert_allclose(features.frame["x"].to_numpy(), expected)


def test_a_mark_that_could_be_either_is_settled_by_the_file_or_the_user(text):
    unclear = "x;y\n1,234;1\n950;2\n2,500;2\n"
    with pytest.raises(ValueError, match=r"Row 2, column 'x': '1,234'.*--decimal"):
        text(unclear)
    assert text(unclear, decimal=".")[0].frame["x"].to_list() == [1234, 950, 2500]
    assert text(unclear.replace(";1\n", ";1,5\n"))[0].frame["x"].to_list() == [1.234, 950, 2.5]


@pytest.mark.parametrize(("sep", "name"), [(",", "m.csv"), ("\t", "m.tsv"), ("   ", "m.txt")])
def test_a_bare_matrix_keeps_its_first_row(tmp_path, sep, name):
    X = np.random.default_rng(0).normal(size=(9, 3))
    np.savetxt(tmp_path / name, X, delimiter=sep)
    assert_array_equal(read(tmp_path / name)[0].frame.to_numpy(), X)


@pytest.mark.parametrize(
    ("content", "n_rows", "option"),
    [
        ("1,5;2,5\n3,5;4,5\n5,5;1,5\n", 3, "--header"),
        ("5.1,3.5,iris\n4.9,3.0,iris\n6.3,3.3,rose\n", 3, "--header"),
        ("0,1\n1.5,2.5\n3.5,4.5\n", 2, "--no-header"),
        ("pays,2019,2020\nfr,1.5,2.5\nde,3.5,4.5\n", 2, "--no-header"),
        ("a,x\na,y\nb,x\n", 3, "--header"),
        ("a,x\nb,y\nc,z\n", 2, "--no-header"),
    ],
)
def test_a_doubtful_first_row_is_reported_with_the_option_that_overrules(
    text, content, n_rows, option
):
    features, notes = text(content)
    assert features.frame.height == n_rows
    assert f"use {option}" in notes
    assert text(content, ReadOptions(header=option == "--header"))[0].frame.height != n_rows


def test_a_stray_word_among_numbers_is_named_and_can_be_made_a_gap(text):
    content = "x,y\n1.5,1\n\n2.5,2\nabsent,1\n3.5,2\n"
    with pytest.raises(ValueError, match=r"Row 5, column 'x': 'absent' is not a number.*--na"):
        text(content)
    assert text(content, na=["absent"])[0].frame["x"].to_list() == [1.5, 2.5, None, 3.5]
    assert text(content, categorical=["x"])[0].options.categorical == ["x"]


def test_a_word_that_outnumbers_the_numbers_is_still_stray(text):
    with pytest.raises(ValueError, match="'absent' is not a number"):
        text("x\n" + "absent\n" * 30 + "".join(f"{i}.5\n" for i in range(20)))


def test_a_short_scale_with_a_word_becomes_categories_aloud(text):
    features, notes = text("doors\n" + "2\n3\n4\n5more\n" * 3)
    assert features.options.categorical == ["doors"]
    assert "'5more' is not a number" in notes


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "no rows"),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "Row 3 does not have 3 cells.*--skip 3"),
        ("a,b\n1,2\n3,4\n5,6,7\n", "Row 4 does not have 2 cells"),
        ("a,b\nx,1\ny,2\nTotal,9\n", "Row 4 .* totals.*--skip 4"),
        ("a,b\n1,2\ninf,3\n", "Row 3, column 'a': 'inf' is infinite"),
        ("a,b\n$1,2\n$2,3\n€3,3\n", "'€3' is not a number"),
        (bytes(range(256)) * 4, "--encoding"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(text, content, message):
    with pytest.raises(ValueError, match=message):
        text(content)


def test_skipped_rows_are_counted_as_in_the_file(text):
    content = "a,b\nkg,m\n1,2\n3,5\nend\nTotal,7\n"
    features, _ = text(content, ReadOptions(skip=[range(2, 3), range(5, 7)]))
    assert features.frame.rows() == [(1, 2), (3, 5)]


def test_gap_words_are_gaps_unless_kept(text):
    content = "zone\nn/a\nEU\nAS\n"
    features, notes = text(content)
    assert features.frame["zone"].to_list() == [None, "EU", "AS"]
    assert "--keep-na" in notes
    assert text(content, keep_na=True)[0].frame["zone"].to_list() == ["n/a", "EU", "AS"]


UNFIT = {
    "ref": ([f"{i:03}" for i in range(60)], "identifiers"),
    "n": (np.random.default_rng(0).permutation(60) + 1000, "identifiers"),
    "client_id": (np.random.default_rng(0).integers(1, 10**6, 60), "identifiers"),
    "tel": (np.random.default_rng(0).integers(6 * 10**8, 7 * 10**8, 60), "identifiers"),
    "jour": ([f"{1 + i % 3:02}/01/2024" for i in range(60)], "dates"),
    "entrée": ([f"{1 + i % 3} févr. 2024" for i in range(60)], "dates"),
    "date": (45000 + np.arange(60) % 7, "dates"),
    "avis": ([f"bien ou mal, selon {i}" for i in range(60)], "free text"),
    "vide": ([None] * 60, "empty"),
    "pays": (["FR"] * 60, "one value"),
    "cluster": (np.arange(60) % 2, "earlier result"),
}


@pytest.mark.parametrize("separator", [None, "ou"])
def test_columns_that_describe_nothing_are_left_out_with_a_reason(text, staff, separator):
    content = staff.assign(**{name: cells for name, (cells, _) in UNFIT.items()}).to_csv(
        index=False
    )
    features, _ = text(content, separator=separator)
    assert features.frame.columns == list(staff)
    assert all(reason in features.left_out[name] for name, (_, reason) in UNFIT.items())
    assert text(content, columns=["N,jour"])[0].frame.columns == ["n", "jour"]


def test_masses_that_all_differ_are_not_taken_for_free_text(text):
    content = "p\n" + "".join(f'"F: 0.{i}; M: 0.{100 - i}"\n' for i in range(10, 90))
    assert text(content, ReadOptions(sep=","), separator="ou")[0].options.categorical == ["p"]


def test_any_text_can_name_a_column(text):
    assert text("*,^a$,,*\n1,a,3,1\n2,b,4,1\n9,a,5,2\n")[0].frame.shape == (3, 4)


def test_a_first_row_with_a_dotted_date_is_data(text):
    features, _ = text("03.03.2024,a\n04.03.2024,b\n05.03.2024,a\n")
    assert features.frame["x2"].to_list() == ["a", "b", "a"]


def test_postcodes_are_categories(text):
    features, _ = text("cp,x\n01000,1\n75001,2\n01000,4\n")
    assert features.frame["cp"].to_list() == ["01000", "75001", "01000"]


def test_the_sheet_is_the_first_full_one_or_the_one_named(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = "A cover page"
    for name, value in [("a", 0.1234567890123456), ("b", 7)]:
        sheet = book.create_sheet(name)
        sheet["B3"], sheet["B4"], sheet["B5"], sheet["F3"] = "x", value, 1, "empty"
    book.save(path := tmp_path / "book.xlsx")
    features, notes = read(path)
    assert features.frame["x"].to_list() == [0.1234567890123456, 1]
    assert "--sheet" in notes
    assert read(path, ReadOptions(sheet="b"))[0].frame["x"].to_list() == [7, 1]
    with pytest.raises(ValueError, match="no sheet 'c'"):
        read(path, ReadOptions(sheet="c"))


def save_mat(path, version, **variables):
    if version == "7.3":
        hdf5storage.savemat(str(path), variables, format="7.3", store_python_metadata=False)
    else:
        scipy.io.savemat(path, variables, do_compression=True)
    return path


@pytest.mark.parametrize("version", ["7", "7.3"])
class TestMat:
    def test_the_matrix_is_found_beside_scalars_and_vectors(self, tmp_path, version):
        X = np.random.default_rng(0).normal(size=(5, 3))
        path = save_mat(tmp_path / "a.mat", version, mesures=X, K=3.0, y=X[:, :1], titre="abc")
        assert_array_equal(read(path)[0].frame.to_numpy(), X)

    @pytest.mark.parametrize("shape", [(3, 1), (1, 3)])
    def test_labels_are_read_either_way_round(self, tmp_path, version, shape):
        path = save_mat(tmp_path / "a.mat", version, labels=np.reshape([1.0, 1, 2], shape))
        assert read(path)[0].frame.rows() == [(1,), (1,), (2,)]

    def test_a_cell_array_is_a_mixed_table(self, tmp_path, version):
        cells = np.array([["été", 1.5], ["hiver", np.empty((0, 0))], ["été", 3.0]], dtype=object)
        path = save_mat(tmp_path / "a.mat", version, T=cells)
        assert read(path)[0].frame.rows() == [("été", 1.5), ("hiver", None), ("été", 3)]

    def test_two_matrices_need_a_choice(self, tmp_path, version):
        path = save_mat(tmp_path / "a.mat", version, A=np.eye(2), B=np.eye(3))
        with pytest.raises(ValueError, match=r"B \(3x3 double\).*--variable"):
            read(path)
        assert read(path, ReadOptions(variable="B"))[0].frame.shape == (3, 3)

    @pytest.mark.parametrize("X", [np.eye(2) * 1j, np.ones((2, 2, 2))])
    def test_only_real_matrices_are_taken(self, tmp_path, version, X):
        with pytest.raises(ValueError, match="must be a real matrix"):
            read(save_mat(tmp_path / "a.mat", version, X=X))


def test_files_that_matlab_itself_wrote_in_both_versions_agree():
    samples = Path(scipy.io.matlab.__file__).parent / "tests" / "data"
    for name in ("testhdf5_7.4_GLNX86.mat", "testdouble_7.4_GLNX86.mat"):
        assert_allclose(read(samples / name)[0].frame["x1"], np.arange(9) * np.pi / 4)


def test_a_sparse_matrix_is_filled_in(tmp_path):
    path = save_mat(tmp_path / "a.mat", "7", X=scipy.sparse.csc_matrix(np.eye(3)))
    assert_array_equal(read(path)[0].frame.to_numpy(), np.eye(3))


@pytest.mark.parametrize("dtype", ["<f8", ">f8", "f4", "f2", "i1"])
def test_npy_of_any_real_type_gives_its_values(tmp_path, dtype):
    np.save(tmp_path / "a.npy", np.array([[1, 2], [3, 5], [4, 4]], dtype=dtype, order="F"))
    assert read(tmp_path / "a.npy")[0].frame.rows() == [(1, 2), (3, 5), (4, 4)]


def test_a_pickle_in_npy_is_not_loaded(tmp_path):
    np.save(tmp_path / "a.npy", np.array([[{}, 1]], dtype=object))
    with pytest.raises(ValueError, match="cannot be read as a NumPy array"):
        read(tmp_path / "a.npy")


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet", ".npy", ".mat"])
@pytest.mark.parametrize("kept", [0, 0.25])
def test_a_truncated_file_is_refused_by_name(tmp_path, staff, suffix, kept):
    path = tmp_path / f"cut{suffix}"
    (tmp_path / "whole.csv").write_text(staff[["salaire"]].to_csv(index=False))
    table = formats.read(tmp_path / "whole.csv", ReadOptions())
    table = columns.with_numbers(table, columns.select(table, ColumnOptions()))
    outputs.write(table, np.zeros(60, dtype=int), path)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(ValueError, match=f"cut{suffix} cannot be read as"):
        read(path)
