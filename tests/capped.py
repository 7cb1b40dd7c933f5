"""Small inputs that stand for huge ones, and a way to try them under a cap on memory and time."""

import gzip
import io
import json
import os
import re
import resource
import signal
import struct
import warnings
import zipfile
import zlib
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import damaged_files
import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet
import scipy.io
import scipy.sparse
from damaged_files import MAT_HEADER_BYTES, unzipped, whole, zipped

import ckmeans
from ckmeans.cli.main import main
from ckmeans.columns.text import unique_names  # noqa: F401

HUGE_RANGE = {"type": "range", "value": [0, 10**10, 1]}


def run(calls, most_seconds, folder):
    """Print a line for each call. One that takes too long ends the process."""
    os.chdir(folder)
    warnings.simplefilter("ignore")
    names = globals() | {name: getattr(ckmeans, name) for name in ckmeans.__all__}
    fit(written("a.csv", whole("a.csv")))  # loads the libraries, and starts their threads
    for call, mebibytes in calls.items():
        used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        hard = resource.getrlimit(resource.RLIMIT_AS)[1]
        resource.setrlimit(resource.RLIMIT_AS, (used + (mebibytes << 20), hard))
        signal.setitimer(signal.ITIMER_PROF, most_seconds)
        try:
            print(eval(call, names), flush=True)
        except ValueError as error:
            print("refused:", error, flush=True)
        except MemoryError:
            print("out of memory", flush=True)


def fit(path, *options):
    with redirect_stdout(out := io.StringIO()), redirect_stderr(err := io.StringIO()):
        code = main(["fit", str(path), "-k", "2", "--json", *options])
    if code:
        raise ValueError(err.getvalue().splitlines()[-1])
    return f"{json.loads(out.getvalue())['rows']} rows"


def written(name, data):
    Path(name).write_bytes(data)
    return name


def few_entries(n, d):
    places = np.arange(20)
    return scipy.sparse.coo_array((np.ones(20), (places, places % 2 * (d - 1))), (n, d))


def correlated(n, d):
    rng = np.random.default_rng(0)
    return rng.normal(size=(n, d)) + 3 * rng.normal(size=(n, 1)) + 90 * (np.arange(n) % 2)[:, None]


def mapped_codes(n_values):
    codes = np.memmap("codes.bin", np.int32, "w+", shape=(2 * n_values, 9))
    codes[:, 0] = np.arange(len(codes)) // 2
    return codes


def overlapping(n_sets):
    return {frozenset([i, -1]): 1 / n_sets for i in range(n_sets)}


def all_but_one(n_values):
    """Sources whose sets meet in every subset of the values."""
    return [{frozenset(range(n_values + 1)) - {i}: 0.5, None: 0.5} for i in range(n_values)]


def probabilities(n_rows, n_values, n_sources):
    masses = np.random.default_rng(0).dirichlet(np.ones(n_values), n_rows)
    return [ckmeans.belief.from_probabilities(masses, range(n_values))] * n_sources


def crossing(n_rows, side):
    """The rows and the columns of a square, every pair of which meet in a value of their own."""
    masses = np.random.default_rng(0).dirichlet(np.ones(side), n_rows)
    square = np.arange(side**2).reshape(side, side)
    sets = [list(map(frozenset, lines.tolist())) for lines in (square, square.T)]
    return [ckmeans.belief.from_masses(masses, focal) for focal in sets]


def _claiming(name, members, member, n_bytes):
    """A ZIP file whose directory gives one member a size that it does not have."""
    with zipfile.ZipFile(name, "w") as archive:
        for each, content in members.items():
            archive.writestr(each, content)
        archive.getinfo(member).file_size = n_bytes
    return name


def oversized_model():
    with open("holes.ckm", "wb") as file:
        file.seek(2**34)
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr("model.json", "{}")
    return "holes.ckm"


def model_claiming_json(n_bytes):
    return _claiming("a.ckm", {"model.json": "{}"}, "model.json", n_bytes)


def model_of_long_text(n_bytes):
    """JSON spells this letter in six bytes."""
    return ckmeans.KModes(1, column_weights=[1]).fit([["é" * (n_bytes // 6)], ["a"], ["a"]])


def edited_model(field, value):
    ckmeans.save(ckmeans.AdaptiveKMeans(2).fit(np.eye(3)), "a.ckm")
    members = unzipped(Path("a.ckm").read_bytes())
    text = json.dumps(json.loads(members["model.json"]) | {field: value})
    return _claiming("a.ckm", members | {"model.json": text}, "model.json", len(text))


def packed_text(n_bytes):
    """gzip's streams may follow one another."""
    return written("a.csv.gz", gzip.compress(b"0,0\n" * 2**18) * (n_bytes // 2**20 + 1))


def parquet_claiming(n_groups):
    """A footer that lists the same group of 2**20 rows many times."""
    pyarrow.parquet.write_table(pa.table({"x": np.zeros(2**20, bool)}), "a.parquet")
    footer, group = (pyarrow.parquet.read_metadata("a.parquet") for _ in range(2))
    for _ in range(n_groups - 1):
        footer.append_row_groups(group)
    footer.write_metadata_file("a.parquet")
    return "a.parquet"


def long_cell(n_letters):
    return written("a.csv", whole("a.csv").replace(b"Nice", b"a" * n_letters, 1))


def one_long_row(n):
    return written("a.tsv", b"1\t" * n + b"\n1" * n)


def one_row(n_cells):
    return written("a.tsv", b"\t".join([b"1"] * n_cells))


def npy_claiming(*shape):
    with open("a.npy", "wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
    return "a.npy"


def npz_claiming(n_bytes):
    return _claiming("a.npz", unzipped(whole("a.npz")), "data.npy", n_bytes)


def sparse_npz(n, d):
    scipy.sparse.save_npz("a.npz", few_entries(n, d))
    return "a.npz"


def struct_claiming(n_rows):
    data, first_side = bytearray(whole("struct.mat")), MAT_HEADER_BYTES + 32
    struct.pack_into("=I", data, first_side, n_rows)
    return written("a.mat", data)


def mat_claiming(n_bytes):
    scipy.io.savemat(file := io.BytesIO(), {"X": np.eye(2)})
    header, body = file.getvalue()[:MAT_HEADER_BYTES], file.getvalue()[MAT_HEADER_BYTES:]
    doubles, compressed = 9, 15
    tag, claim = (struct.pack("=II", doubles, size) for size in (32, n_bytes))
    body = zlib.compress(body.replace(tag, claim))
    return written("a.mat", header + struct.pack("=II", compressed, len(body)) + body)


def unwritten_hdf5(*shape):
    with h5py.File(written("a.mat", whole("struct73.mat")), "a") as file:
        file.create_dataset("X", shape, "f8", chunks=True).attrs["MATLAB_class"] = b"double"
    return "a.mat"


def workbook_claiming(n_bytes):
    return _claiming("a.xlsx", unzipped(whole("a.xlsx")), "xl/worksheets/sheet1.xml", n_bytes)


def far_cell(merged="A1:C1"):
    """A cell in the sheet's last corner, which the sheet's stated extent leaves out."""
    members, sheet = unzipped(whole("stray.xlsx")), "xl/worksheets/sheet1.xml"
    xml = re.sub(rb"<dimension[^>]*>", b'<dimension ref="A1"/>', members[sheet])
    xml = xml.replace(b'5000"', b'1048576"').replace(b"A1:C1", merged.encode())
    return written("a.xlsx", zipped(members | {sheet: xml}))


def repeated_cells(n, d):
    return written("a.ods", damaged_files.ods(damaged_files.ods_row([1], n, d)))
