"""The variable of a .mat file that is read, in both of its layouts."""

import io
import struct
import warnings
from pathlib import Path

import h5py
import hdf5storage
import numpy as np
import pytest
import scipy.io
import scipy.sparse
from numpy.testing import assert_array_equal

from ckmeans.files import formats, matfile
from ckmeans.files.table import ReadOptions

pytestmark = pytest.mark.filterwarnings("ignore:Read the variable")
PATH = Path("a.mat")
DATA = np.array([[0, 1.5, 2], [1, 1, 3], [9, 8, 0], [8, 9, 0]])
LABELS = np.array([[1.0], [1], [2], [2]])
ONE_HOT = np.hstack([LABELS == 1, LABELS == 2]) * 1.0


def cell(*values):
    array = np.empty((len(values), 1), dtype=object)
    for i, value in enumerate(values):
        array[i, 0] = value
    return array


def save_classic(**variables):
    scipy.io.savemat(PATH, variables)


def save_hdf5(**variables):
    """hdf5storage has no sparse matrices, so those are laid out here, as MATLAB does it."""
    sparse = {name: value for name, value in variables.items() if scipy.sparse.issparse(value)}
    dense = {name: value for name, value in variables.items() if name not in sparse}
    hdf5storage.savemat(str(PATH), {"k": 2.0, **dense}, store_python_metadata=False)
    with h5py.File(PATH, "a") as file:
        for name, matrix in sparse.items():
            group = file.create_group(name)
            group.attrs.update(MATLAB_class=np.bytes_("double"), MATLAB_sparse=matrix.shape[0])
            group["jc"] = matrix.indptr.astype("u8")
            if matrix.nnz:
                group["ir"], group["data"] = matrix.indices.astype("u8"), matrix.data


@pytest.fixture(params=[save_classic, save_hdf5])
def save(request, shell):
    return request.param


def add_object(name, kind):
    """Append what MATLAB saves for an object: its class, and a reference to its contents."""
    if h5py.is_hdf5(PATH):
        with h5py.File(PATH, "a") as file:
            file[name] = np.ones((1, 6), dtype="u4")
            file[name].attrs.update(MATLAB_class=np.bytes_(kind), MATLAB_object_decode=3)
        return

    def element(code, data):
        return struct.pack("=II", code, len(data)) + data + bytes(-len(data) % 8)

    text, whole, matrix, opaque, header_size = 1, 6, 14, 17, 128
    scipy.io.savemat(reference := io.BytesIO(), {"r": np.ones((6, 1), dtype="u4")})
    names = b"".join(element(text, word.encode()) for word in (name, "MCOS", kind))
    body = (
        element(whole, struct.pack("=II", opaque, 0)) + names + reference.getvalue()[header_size:]
    )
    PATH.write_bytes(PATH.read_bytes() + element(matrix, body))


def test_a_field_is_named_as_in_matlab(save):
    save(study={"wave": {"first": DATA, "second": 2 * DATA}}, X=ONE_HOT)
    assert_array_equal(matfile.load(PATH, "study.wave.second"), 2 * DATA)
    with pytest.raises(ValueError, match=r"no variable study.third.*study.wave.first \(4x3"):
        matfile.load(PATH, "study.third")


def test_the_matrix_in_a_struct_is_read_rather_than_the_labels_beside_it(save):
    save(study={"measures": DATA, "site": "north", "id": LABELS, "arm": LABELS}, y=LABELS)
    with pytest.warns(UserWarning, match="Read the variable study.measures"):
        assert_array_equal(matfile.load(PATH, None), DATA)


def test_the_only_variable_is_named_too(save):
    save(X=DATA)
    with pytest.warns(UserWarning, match="Read the variable X"):
        matfile.load(PATH, None)


@pytest.mark.parametrize("as_array", [False, True])
def test_a_struct_of_vectors_or_an_array_of_structs_is_a_table(save, as_array):
    study = {"size": DATA[:, :1], "city": cell(*map(np.str_, ["été", "b", "b", "c"]))}
    if as_array:
        rows = list(zip(*(column.ravel() for column in study.values()), strict=True))
        study = np.array(rows, dtype=[(name, object) for name in study])
    save(study=study, y=LABELS)
    table = formats.read(PATH, ReadOptions())
    assert table.cells.to_dict(as_series=False) == {"size": [0, 1, 9, 8], "city": ["été", *"bbc"]}
    with pytest.raises(ValueError, match=r"X = \[study.size, study.city\]"):
        matfile.load(PATH, None)


@pytest.mark.parametrize(
    "variables",
    [
        {"study": {"measures": DATA}, "y": ONE_HOT},
        {"study": {"size": DATA[:, :1]}, "y": LABELS},
        {"study": {"site": "north"}, "y": LABELS},
        {"study": cell(DATA, DATA), "y": LABELS},
        {"study": cell(DATA, DATA), "y": ONE_HOT},
        {"study": np.ones((4, 2, 2)), "y": ONE_HOT},
        {"study": np.arange(50.0)[:, None], "centers": DATA},
    ],
)
def test_what_may_not_be_the_data_is_not_read(save, variables):
    save(**variables)
    with pytest.raises(ValueError, match="study"):
        matfile.load(PATH, None)


def test_a_matrix_is_read_beside_objects(save):
    save(data=DATA)
    add_object("title", "string")
    add_object("day", "datetime")
    with warnings.catch_warnings(record=True, action="always") as notes:
        assert_array_equal(matfile.load(PATH, None), DATA)
    assert len(notes) == 1
    add_object("T", "table")
    assert_array_equal(matfile.load(PATH, "data"), DATA)


@pytest.mark.parametrize("asked", [None, "T"])
def test_a_table_is_refused_and_its_labels_are_not_read_instead(save, asked):
    save(y=LABELS)
    add_object("T", "table")
    add_object("title", "string")
    with pytest.raises(ValueError, match=r"T in a.mat is of class table.*writetable"):
        matfile.load(PATH, asked)


@pytest.mark.parametrize("dense", [DATA, 0 * DATA])
def test_a_sparse_matrix_is_filled_in_or_kept(save, dense):
    save(S=scipy.sparse.csc_array(dense), y=LABELS)
    assert_array_equal(matfile.load(PATH, None), dense)
    assert_array_equal(matfile.load_table(PATH, None).toarray(), dense)


def test_a_huge_sparse_matrix_is_not_filled_in(save):
    save(S=scipy.sparse.eye(100_000, format="csc"))
    with pytest.raises(ValueError, match="100,000 x 100,000"):
        matfile.load(PATH, None)
    assert matfile.load_table(PATH, None).nnz == 100_000


def test_a_cell_that_holds_a_vector_is_named(save):
    save(C=cell(1.0, LABELS))
    with pytest.raises(ValueError, match=r"Cell \{2,1\} of C"):
        matfile.load(PATH, None)


def test_a_struct_that_matlab_itself_wrote():
    path = Path(scipy.io.matlab.__file__).parent / "tests/data/teststructnest_7.4_GLNX86.mat"
    assert matfile.load(path, "teststructnest.one").tolist() == [[1]]
