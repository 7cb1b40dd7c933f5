"""Files that are not read: those of other formats, by name, and damaged ones."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ckmeans.files.sizes import TooLarge

_EXPORT = "Export the table as CSV or Parquet."
_FORMATS = {
    (".rds", ".rda", ".rdata", ".qs", ".fst"): ("a file of R", "Export it with write.csv."),
    (".pkl", ".pickle", ".joblib", ".pt", ".pth"): (
        "a Python pickle, which can run code when it is opened",
        _EXPORT,
    ),
    (".h5", ".hdf", ".hdf5", ".h5ad", ".loom"): ("an HDF5 file", _EXPORT),
    (".nc", ".nc4"): ("a NetCDF file", _EXPORT),
    (".sqlite", ".sqlite3"): ("an SQLite database", "Export a table with sqlite3 -csv -header."),
    (".db", ".duckdb", ".mdb", ".accdb", ".dbf", ".sql"): ("a database", _EXPORT),
    (".orc",): ("an ORC file", _EXPORT),
    (".mtx",): ("a Matrix Market file", "Save the matrix with scipy.sparse.save_npz."),
    (".libsvm", ".svm", ".svmlight"): ("a LIBSVM file", "Save it with scipy.sparse.save_npz."),
    (".numbers",): ("a spreadsheet of Apple Numbers", "Export it as .xlsx."),
    (".xml", ".xrff", ".fods"): ("an XML file", _EXPORT),
    (".yaml", ".yml"): ("a YAML file", _EXPORT),
    (".html", ".htm", ".pdf", ".doc", ".docx", ".odt", ".rtf"): ("a document", _EXPORT),
}


def refuse(path: Path, suffix: str) -> None:
    """Raise if `suffix` is that of another format, so that it is never mistaken for text."""
    for suffixes, (name, advice) in _FORMATS.items():
        if suffix in suffixes:
            raise ValueError(f"{path} is {name}. ckmeans does not read {suffix} files. {advice}")


@contextmanager
def if_damaged(path: Path, kind: str, advice: str = "") -> Iterator[None]:
    """Name the file when its library fails, which it does with errors of nearly any type."""
    try:
        yield
    except (TooLarge, FileNotFoundError, PermissionError):
        raise
    except MemoryError as error:
        raise TooLarge(
            f"{path} asks for more memory than there is. Unless it is damaged, keep fewer rows, or "
            "save it as a folder of Parquet files, which is read piece by piece."
        ) from error
    except BaseException as error:
        # Each library in Rust has a class of its own for a panic, and none is an Exception.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        raise ValueError(f"{path} cannot be read as {kind} ({error}). {advice}".strip()) from error
