"""A small table in each format that the command reads, and seeded damage to its bytes."""

import bz2
import gzip
import io
import lzma
import random
import re
import struct
import zipfile
import zlib
from contextlib import redirect_stderr, redirect_stdout
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import h5py
import hdf5storage
import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import scipy.io
import scipy.sparse

from ckmeans.cli.main import main

GROUPS = np.arange(12) % 2
TABLE = pd.DataFrame(
    {
        "size": 10.5 * GROUPS + np.arange(12) * 7 % 5 / 4,
        "age": 30 * GROUPS + np.arange(12) * 5 % 7,
        "city": np.array(["Besançon", "Nice"])[GROUPS],
    }
)
NUMBERS = TABLE[["size", "age"]].to_numpy()
WIDE = scipy.sparse.csc_array(np.kron(np.eye(2)[GROUPS], np.eye(1, 60)) + np.eye(12, 120, 3))
STRUCT = {name: column.to_numpy()[:, None] for name, column in TABLE.items()}
CSV = TABLE.to_csv(index=False).encode()
ARFF = "@relation r\n@attribute size real\n@attribute age integer\n@attribute c {Besançon,Nice}\n"
MAT_HEADER_BYTES = 128
WORDS = 0, 1, 2, 5, 14, 15, 255, 2**16, 2**24, 2**27, 2**31 - 1, 2**31, 2**32 - 1
TOKENS = (
    *(b"", b"0", b"-1", b"1e999", b"1e308", b"1e-320", b"NaN", b"null", b"9" * 30, b"9" * 5000),
    *(b"1048576", b"2000000000", b"XFD", b'"', b"'", b",", b"\n", b"\r", b"\0", b"\xff", b"?"),
    *(b"[", b"]", b"{", b"}", b"[]", b"{}", b"[[1],{}]", b'{"":1}', b"[" * 900, b"\\ud800"),
)


def _sparse_hdf5(path):
    hdf5storage.savemat(str(path), {"k": 2.0}, store_python_metadata=False)
    with h5py.File(path, "a") as file:
        group = file.create_group("X")
        group.attrs.update(MATLAB_class=np.bytes_("double"), MATLAB_sparse=WIDE.shape[0])
        group["jc"], group["ir"] = WIDE.indptr.astype("u8"), WIDE.indices.astype("u8")
        group["data"] = WIDE.data


def zipped(members):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {member: archive.read(member) for member in archive.namelist()}


def ods(rows):
    """An OpenDocument workbook, from the XML of its one sheet's rows."""
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    sheet = f'<office:spreadsheet><table:table table:name="a">{rows}</table:table>'
    content = f"<office:body>{sheet}</office:spreadsheet></office:body>"
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest/>",
            "content.xml": f"<office:document-content {spaces}>{content}</office:document-content>",
        }
    )


def ods_row(cells, times=1, across=1):
    cell = f'<table:table-cell table:number-columns-repeated="{across}" office:value-type="float"'
    filled = "".join(f'{cell} office:value="{value}"/>' for value in cells)
    return f'<table:table-row table:number-rows-repeated="{times}">{filled}</table:table-row>'


def workbook(path, stray=None):
    with pd.ExcelWriter(path, engine="openpyxl") as book:
        TABLE.to_excel(book, sheet_name="a", startrow=2, index=False)
        book.sheets["a"]["A1"] = "A title"
        book.sheets["a"].merge_cells("A1:C1")
        if stray:
            book.sheets["a"][stray] = "oops"


def _sparse_arff(path):
    rows = "".join(f"{{0 {a}, 1 {b}, 2 {c}}}\n" for a, b, c in TABLE.to_numpy())
    path.write_bytes(f"{ARFF}@attribute d date yyyy-MM-dd\n@data\n{rows}".encode())


WRITERS = {
    "a.csv": lambda path: path.write_bytes(CSV),
    "a.csv.gz": lambda path: path.write_bytes(gzip.compress(CSV, mtime=0)),
    "a.csv.bz2": lambda path: path.write_bytes(bz2.compress(CSV)),
    "a.csv.xz": lambda path: path.write_bytes(lzma.compress(CSV)),
    "a.zip": lambda path: path.write_bytes(zipped({"a.csv": CSV})),
    "a.jsonl": lambda path: TABLE.to_json(path, orient="records", lines=True),
    "columns.json": lambda path: TABLE.to_json(path),
    "split.json": lambda path: TABLE.to_json(path, orient="split"),
    "a.arff": lambda path: path.write_bytes(f"{ARFF}@data\n".encode() + CSV.partition(b"\n")[2]),
    "sparse.arff": _sparse_arff,
    "a.dta": lambda path: pyreadstat.write_dta(
        TABLE, path, variable_value_labels={"age": {0: "Refused"}}
    ),
    "a.sav": lambda path: pyreadstat.write_sav(
        TABLE, path, variable_value_labels={"age": {0: "Refused"}}, row_compress=True
    ),
    "a.zsav": lambda path: pyreadstat.write_sav(TABLE, path, compress=True),
    "a.por": lambda path: pyreadstat.write_por(TABLE[["size", "age"]], path),
    "a.xpt": lambda path: pyreadstat.write_xport(TABLE, path),
    "a.mat": lambda path: scipy.io.savemat(path, {"data": NUMBERS, "k": 2}),
    "v4.mat": lambda path: scipy.io.savemat(path, {"X": WIDE}, format="4"),
    "struct.mat": lambda path: scipy.io.savemat(path, {"study": STRUCT}),
    "packed.mat": lambda path: scipy.io.savemat(path, {"study": STRUCT}),
    "sparse.mat": lambda path: scipy.io.savemat(path, {"X": WIDE}),
    "struct73.mat": lambda path: hdf5storage.savemat(
        str(path), {"study": STRUCT}, store_python_metadata=False
    ),
    "sparse73.mat": _sparse_hdf5,
    "a.npy": lambda path: np.save(path, NUMBERS),
    "a.npz": lambda path: np.savez(path, data=NUMBERS, k=2),
    "csr.npz": lambda path: scipy.sparse.save_npz(path, WIDE.tocsr()),
    "coo.npz": lambda path: scipy.sparse.save_npz(path, WIDE.tocoo()),
    "dia.npz": lambda path: scipy.sparse.save_npz(path, WIDE.todia()),
    "a.xlsx": workbook,
    "stray.xlsx": lambda path: workbook(path, "XFD5000"),
    "a.ods": lambda path: path.write_bytes(ods("".join(map(ods_row, NUMBERS)))),
    "a.parquet": lambda path: TABLE.set_index(np.arange(12) + 5).to_parquet(path, compression=None),
    "a.feather": lambda path: TABLE.to_feather(path, compression="uncompressed"),
    "a.avro": lambda path: pl.from_pandas(TABLE).write_avro(path),
}


@cache
def whole(name):
    with TemporaryDirectory() as folder:
        WRITERS[name](path := Path(folder, name))
        return path.read_bytes()


def _damaged(data, rng):
    """One byte, word or token changed, a stretch repeated, or the end cut off."""
    at, kind = rng.randrange(len(data)), rng.random()
    if kind < 0.05:
        return data[:at]
    if kind < 0.1:
        return data[: at + rng.randrange(80)] + data[at:]
    if kind < 0.3:
        return data[:at] + rng.randbytes(1) + data[at + 1 :]
    if b"\0" in data:
        # Sizes and types are words that hold something.
        at = rng.choice([i for i in range(0, len(data), 4) if any(data[i : i + 4])] or [0])
        return data[:at] + struct.pack("<I", rng.choice(WORDS)) + data[at + 4 :]
    token = rng.choice(list(re.finditer(rb"(?s)[\d.]+|[A-Za-z]+|.", data)))
    return data[: token.start()] + rng.choice(TOKENS) + data[token.end() :]


def damaged(name, seed):
    """Most damage goes under the checksum, which would otherwise catch it all."""
    rng, data = random.Random(f"{name} {seed}"), whole(name)
    if name == "packed.mat":
        body = zlib.compress(_damaged(data[MAT_HEADER_BYTES:], rng))
        return data[:MAT_HEADER_BYTES] + struct.pack("<II", 15, len(body)) + body
    if not data.startswith(b"PK") or rng.random() < 0.2:
        return _damaged(data, rng)
    members = unzipped(data)
    sheets = [member for member in members if re.search("sheet1|content", member)]
    member = rng.choice([*members, *sheets * 10])
    return zipped(members | {member: _damaged(members[member], rng)})


def outcome(path):
    """Cluster a file that is alone in its folder. Return None, or the message that refuses it."""
    labels, out, err = path.with_name("labels.csv"), io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        code = main(["fit", str(path), "-k", "2", "--json", "--out", str(labels)])
    assert set(path.parent.iterdir()) == ({path} if code else {path, labels})
    labels.unlink(missing_ok=True)
    assert not re.search(r": -?(NaN|Infinity)\b", re.sub(r'"(\\.|[^"\\])*"', "", out.getvalue()))
    return err.getvalue().rpartition("ckmeans: error: ")[2] if code else None
