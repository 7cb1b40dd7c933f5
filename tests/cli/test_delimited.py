"""Text in any dialect, encoding or wrapping gives its cells, or an error that names the row."""

import bz2
import csv
import gzip
import io
import lzma
import subprocess
import sys
import zipfile

import pytest
from xopen import xopen

from ckmeans.files import delimited
from ckmeans.kernels.row_lengths import row_lengths
from tests.cli.grids import read

TEXT = "x,y,z\n1,a,2.5\n2,b,\n3,a,4.5\n4,b,1.5\n"
CELLS = [("1", "a", "2.5"), ("2", "b", None), ("3", "a", "4.5"), ("4", "b", "1.5")]


@pytest.fixture
def parse(tmp_path):
    def run(content, name="a.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read(tmp_path / name, **options)

    return run


@pytest.mark.parametrize(
    "content",
    [
        TEXT.replace("\n", "\r"),
        TEXT.replace("\n", "\r\r\n"),
        TEXT.replace("\n", "\r\n", 2),
        TEXT.replace(",a,", ', "a", '),
        TEXT.rstrip(),
        TEXT + "\n\n",
        TEXT.replace("z\n", "z\n---,---,---\n"),
        "\n\n" + TEXT + "\n\n",
        TEXT + "\x1a",
        "# made by hand, in a hurry, today, sorry\n" + TEXT + "End of the export\n",
        TEXT.replace("3,a", "# checked, twice\n3,a"),
        TEXT.replace("3,a", "\ufeffx,y,z\n3,a"),
        TEXT.replace("\n", ",\n").replace("z,", "z"),
        TEXT.encode("utf-16-le"),
        TEXT.encode("utf-32"),
    ],
)
def test_irregular_text_gives_the_same_cells(parse, content):
    table, _ = parse(content)
    assert (table.cells.columns, table.cells.rows()) == (["x", "y", "z"], CELLS)


@pytest.mark.parametrize("cell", ['5" nail', "it\x19s", "\x1b[0m", '"a,\nb"', '"say ""hi"""'])
def test_an_awkward_cell_costs_no_row(parse, cell):
    table, _ = parse(TEXT.replace("a", cell))
    expected = cell[1:-1].replace('""', '"') if cell[0] == '"' else cell
    assert table.cells["y"].to_list() == [expected, "b", expected, "b"]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("last", ["d", '"d"', '"d', 'd"'])
def test_a_quote_left_open_is_refused(parse, end, last):
    with pytest.raises(ValueError, match="Row 3 opens a quote"):
        parse(end.join(["x,y", "1,a", '2,"b', "3,c", f"4,{last}", "5,e", ""]))


@pytest.mark.parametrize("line", ["2,b", "2,b,1,", "2,b,1,7", "2"])
def test_a_line_of_another_length_is_named(parse, line):
    content = TEXT.replace("2,b,", line)
    with pytest.raises(ValueError, match=r"Row 3 does not have 3 cells.*--skip 3"):
        parse(content)
    assert parse(content, skip=[range(3, 4)])[0].cells.height == 3
    assert parse(content, keep_rows=[range(3, 4)])[0].cells.height == 4


def test_a_header_one_name_short_stands_over_row_names_only_if_they_all_differ(parse):
    table, _ = parse('"x" "y"\n"a" 1 2\n"b" 3 5\n"c" 4 4\n', "r.txt")
    assert table.cells["y"].to_list() == ["2", "5", "4"]
    with pytest.raises(ValueError, match=r"Row 1 has 2 name.*, but the rows below have 3"):
        parse("x,y\n1,1,2\n1,3,5\n2,4,4\n")


def test_one_column_of_decimal_commas_is_not_split_in_silence(parse):
    content = "x\n1,5\n2,5\n3,25\n"
    with pytest.raises(ValueError, match=r"Row 1 has 1 name.*--sep"):
        parse(content)
    assert parse(content, sep=";")[0].cells["x"].to_list() == ["1,5", "2,5", "3,25"]


def test_one_column_may_have_a_title(parse):
    table, _ = parse("Visits\n\ncity\n" + "Lyon\nNice\n" * 9 + "\nSource: the ledger\n")
    assert table.cells.to_dict(as_series=False) == {"city": ["Lyon", "Nice"] * 9}


def test_one_endless_line_does_not_widen_every_row(parse):
    content = "x,y\n" + "1,2\n" * 300 + "," * 20_000 + "3\n"
    with pytest.raises(ValueError, match=r"Row 302 has 20001 cells.*--skip 302"):
        parse(content)
    assert parse(content, skip=[range(302, 303)])[0].cells.shape == (300, 2)


def test_doubled_tabs_align_full_rows_but_are_gaps_in_a_rectangle(parse):
    assert parse("x\ty\n1\t\t2\n3\t4\n5\t\t\t6\n", "a.txt")[0].cells["y"].to_list() == list("246")
    gaps, _ = parse("Title\nx\ty\tz\n1\t\t2\n3\t4\t5\n6\t7\t\n", "a.txt")
    assert gaps.cells["y"].to_list() == [None, "4", "7"]


@pytest.mark.parametrize(("word", "encoding"), [("Москва", "cp1251"), ("北京", "gbk")])
def test_a_code_page_is_named_with_a_word_to_check_it_by(parse, word, encoding):
    content = TEXT.replace("a", word).encode(encoding)
    assert (
        f"Windows-1252, which gives {word.encode(encoding).decode('cp1252')!r}" in parse(content)[1]
    )
    table, notes = parse(content, encoding=encoding)
    assert (table.cells["y"][0], notes) == (word, "")


def zipped(data, *names):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names or ("data/a.csv", "__MACOSX/data/._a.csv"):
            archive.writestr(name, data)
    return buffer.getvalue()


def zstd(data):
    with xopen(buffer := io.BytesIO(), "wb", format="zst", threads=0) as file:
        file.write(data)
    return buffer.getvalue()


PACKERS = {
    ".gz": gzip.compress,
    ".bz2": bz2.compress,
    ".xz": lzma.compress,
    ".zst": zstd,
    ".zip": zipped,
}


@pytest.mark.parametrize("suffix", PACKERS)
def test_compressed_text_is_read_whole_or_refused(parse, suffix):
    packed = PACKERS[suffix](TEXT.encode())
    assert parse(packed, f"a.csv{suffix}")[0].cells.rows() == CELLS
    with pytest.raises(ValueError, match=f"a.csv{suffix} cannot be read"):
        parse(packed[:-9], f"a.csv{suffix}")


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_titles_notes_and_quotes_need_no_reading_line_by_line(parse, monkeypatch, ending, mark):
    monkeypatch.delattr("ckmeans.files.lines._line_by_line")
    body = TEXT.replace(",b,", ',"b, c ""d""",').replace("3,a", '3,"a\nz"')
    table, _ = parse(mark + f'"Sales, May"\n\n{body}\nSource: me\n'.replace("\n", ending), sep=",")
    assert table.rows.tolist() == [4, 5, 6, 7]
    assert table.cells["y"].to_list() == ["a", 'b, c "d"', f"a{ending}z", 'b, c "d"']


@pytest.mark.parametrize(
    "text",
    ["", "a", "a,b\n\n,\r\n\r\nc,", '"a,""b",c\n""\n5",6"\n', 'a,"b\nc",d\ne', "," * 1000],
)
def test_rows_are_as_long_as_the_csv_module_finds_them(text):
    expected = [len(row) for row in csv.reader(io.StringIO(text, newline=""))]
    assert row_lengths(text.encode(), ord(","), 0).tolist() == expected


@pytest.mark.parametrize("text", [b'a,"', b'a,"b""', b'"a"b,c', b'1,"a\n2,b"\n'])
def test_rows_have_no_lengths_if_a_quote_may_be_open(text):
    assert row_lengths(text, ord(","), 0) is None


@pytest.mark.parametrize("name", ["o.csv", "o.csv.gz", "o.csv.bz2", "o.csv.xz", "o.csv.zst"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_is_written_back_as_it_came(parse, tmp_path, name, encoding):
    content = TEXT.replace("a", "é").encode(encoding)
    delimited.write(parse(content)[0], tmp_path / name)
    with xopen(tmp_path / name, "rb") as file:
        assert file.read() == content


def test_an_archive_of_two_files_is_refused(parse):
    with pytest.raises(ValueError, match="holds 2 files"):
        parse(zipped(TEXT, "a.csv", "b.csv"), "a.zip")


def test_the_standard_input_goes_to_a_compressed_file_without_pyarrow(tmp_path):
    program = "import runpy, sys; sys.modules['pyarrow'] = None; "
    program += "runpy.run_module('ckmeans', run_name='__main__')"
    command = [sys.executable, "-c", program, "fit", "-", "-k", "2", "--out", "out.tsv.gz"]
    subprocess.run(command, input=TEXT.encode(), cwd=tmp_path, check=True, capture_output=True)
    lines = gzip.decompress((tmp_path / "out.tsv.gz").read_bytes()).decode().splitlines()
    assert [line.rsplit("\t", 1)[0] for line in lines] == TEXT.replace(",", "\t").splitlines()


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("x,y\n,\n1,2\n,\n\n3,5\n,\n\n", [2, 3, 4, 6, 7]),
        ("x,y\n1,2\n3,5\n4,4\n,\nSource: me,\n", [2, 3, 4]),
        ("x\n1\n\n2\n\n", [2, 3, 4]),
    ],
)
def test_rows_of_empty_cells_are_kept_when_each_row_needs_a_label(parse, content, rows):
    table, _ = parse(content, empty_rows=True)
    assert table.rows.tolist() == rows
    lines = content.splitlines()
    assert table.cells["x"].to_list() == [lines[row - 1].split(",")[0] or None for row in rows]
