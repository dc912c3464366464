import math
import random

import openpyxl
import pandas as pd
import pytest

from wordlearn.errors import InputError
from wordlearn.readers import spreadsheet
from wordlearn.readers.columns import Columns
from wordlearn.readers.spreadsheet import read_sheet
from wordlearn.readers.where import Where

CLEAN = {"word": ["NA", "01", "null"], "target": ["1.0", "a,b", "é"], "n": ["3", "", "12"]}


def read(tmp_path, text, **options):
    path = tmp_path / "table.csv"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_sheet(path, "word|target", **options)


def workbook(tmp_path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        page = book.create_sheet(title)
        for row in rows:
            page.append(row)
    book.save(tmp_path / "book.xlsx")
    return tmp_path / "book.xlsx"


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ('word,target,n\nNA,1.0,3\n01,"a,b",\nnull,é,12\n', [2, 3, 4]),
        ("\ufeffword;target;n\r\nNA;1.0;3\r\n01;a,b\r\nnull;e\u0301;12", [2, 3, 4]),
        ("word\ttarget\tn\rNA\t1.0\t3\r01\ta,b\t\rnull\té\t12\r", [2, 3, 4]),
        ("sep=;\nWord ; TARGET;N;\nNA; 1.0;3;\n;;;\n01;a,b;;\n  \nnull;é;12;\n\n", [3, 5, 7]),
        ('Word\n\n,word,target,n\n1,NA,1.0,3\n2,01, "a,b",\n3,null,é,12\n', [4, 5, 6]),
    ],
)
def test_ways_of_saving_give_the_same_cells(tmp_path, text, rows):
    sheet = read(tmp_path, text)
    assert sheet.cells.to_dict("list") == CLEAN
    assert list(sheet.cells.index) == rows


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("word,target\n\n,\n", "column names but no rows"),
        ("a,b\n1,2\n", "no row names the columns .'word', 'target'."),
        ("word,Word,target\na,b,c\n", "two columns are named 'Word'"),
        ("word,target,accuracy\na,A,0,61\n", "row 2: '61' is in column 4, which has no name"),
        ("word,target\n" + "a,A\n" * 60 + "a,A,1,2,3\n", "row 62: there are more cells"),
        ('word,target\na,A\n"b,B\nc,C\n', "row 3: a quotation mark is never closed"),
        ("word,target\né,A\n".encode("cp1252"), "Save it as 'CSV UTF-8'"),
        ("word,target\na,A\n".encode("utf-16"), "Save it as 'CSV UTF-8'"),
    ],
)
def test_unreadable_tables_name_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_blocks_join_into_the_table_that_was_written(tmp_path, monkeypatch):
    monkeypatch.setattr(spreadsheet, "BLOCK_CELLS", 1)
    draw = random.Random(0)
    rows = [[f"w{draw.randrange(300)}", draw.choice(["", "x", 'y"\nz'])] for _ in range(420)]
    text = pd.DataFrame(rows, columns=["word", "target"]).to_csv(index=False) + "\n" * 200
    sheet = read(tmp_path, text)
    assert sheet.cells.to_numpy().tolist() == rows
    assert list(sheet.cells.index) == list(range(2, 422))


@pytest.mark.parametrize("before", [48, 49, 50, 99])
def test_an_overlong_row_is_caught_at_the_edge_of_a_block(tmp_path, monkeypatch, before):
    monkeypatch.setattr(spreadsheet, "BLOCK_CELLS", 1)
    with pytest.raises(InputError, match=f"row {before + 2}:"):
        read(tmp_path, "word,target\n" + "a,A\n" * before + "a,A,1,2\na,A\n")


def test_only_chosen_columns_are_kept(tmp_path):
    sheet = read(tmp_path, "Word,note,note\na,1,2\n", columns=Columns.of(ignore="note"))
    assert sheet.headings == {"word": "Word"}
    assert list(sheet.cells) == ["word"]


def test_repeated_names_are_kept_apart_on_request(tmp_path):
    sheet = read(tmp_path, "word,essen,Essen,essen\na,1,2,3\n", repeats=True)
    assert list(sheet.headings.values()) == ["word", "essen", "Essen", "essen"]
    assert sheet.cells.to_numpy().tolist() == [["a", "1", "2", "3"]]


def test_a_file_past_the_limit_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds 2 MB; the limit is 1 MB"):
        read(tmp_path, "word\n" + "a\n" * 10**6, max_megabytes=1)


@pytest.mark.parametrize(
    ("text", "high", "value"),
    [
        ("0,61", 1, 0.61),
        ("6.1E-1", 1, 0.61),
        ("61 %", 1, 0.61),
        ("１２", 99, 12),
        ("1,000", 1, 1),
        ("16.125", 99, 16.125),
        ("n/a", 1, math.nan),
    ],
)
def test_numbers(tmp_path, text, high, value):
    sheet = read(tmp_path, f"word;n\na;{text}\n")
    assert sheet.numbers("n", 0, high)[0] == pytest.approx(value, nan_ok=True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,200", "could be 1.2 or 1200"),
        ("1.200", "could be 1.2 or 1200"),
        ("inf", "not a plain number"),
        ("#DIV/0!", "not a plain number"),
        ("1_0", "not a plain number"),
        ("-2", "outside the range 0 to 10,000"),
    ],
)
def test_doubtful_numbers_name_their_row(tmp_path, text, message):
    with pytest.raises(InputError, match=f"table.csv, row 3: N is '{text}', .*{message}"):
        read(tmp_path, f"word;N\na;1\nb;{text}\n").numbers("n", 0, 10_000)


def test_a_workbook_is_read_from_the_sheet_with_the_table(tmp_path):
    table = [
        [],
        [None, *CLEAN],
        [None, "NA", "1.0", 3],
        [None, "01", "a,b"],
        [],
        [1, "null", "é", 12],
    ]
    path = workbook(tmp_path, notes=[["About"]], Test=table)
    assert read_sheet(path, "word").cells.to_dict("list") == CLEAN
    assert list(read_sheet(path, "word", sheet="test").cells.index) == [3, 4, 6]
    with pytest.raises(InputError, match="no sheet named 'training', only notes, Test"):
        read_sheet(path, "word", sheet="training")


def test_a_formula_without_a_result_is_not_an_empty_cell(tmp_path):
    with pytest.raises(InputError, match="row 2: a formula has no saved result"):
        read_sheet(workbook(tmp_path, test=[["word", "n"], ["a", "=1+1"]]), "word")


def test_a_broken_workbook_is_refused(tmp_path):
    (tmp_path / "book.xlsx").write_text("word\na\n")
    with pytest.raises(InputError, match="not a readable .xlsx workbook"):
        read_sheet(tmp_path / "book.xlsx", "word")


def test_a_frame_keeps_labels_equal_across_columns():
    frame = pd.DataFrame({"Word 1": [7, 8], "b": [7, None], "c": ["7.0", True], 4: [0.5, pd.NA]})
    cells = read_sheet(frame.rename_axis("trial"), "word").cells
    assert cells.to_dict("list") == {
        "trial": ["0", "1"],
        "word_1": ["7", "8"],
        "b": ["7", ""],
        "c": ["7.0", "TRUE"],
        "4": ["0.5", ""],
    }


def test_a_parquet_file_reads_as_its_frame_does(tmp_path):
    frame = pd.DataFrame(
        {"word": ["NA", None], "ticked": [True, None], "n": [7, None], "seen": [["a", "b"], []]}
    )
    frame.to_parquet(tmp_path / "table.parquet")
    for source in frame, tmp_path / "table.parquet":
        cells = read_sheet(source, "word").cells
        assert cells[["word", "ticked", "n"]].to_numpy().tolist() == [["NA", "TRUE", "7"], [""] * 3]
    (tmp_path / "table.parquet").write_text("word\ndax\n")
    with pytest.raises(InputError, match="not a readable Parquet file"):
        read_sheet(tmp_path / "table.parquet", "word")


SCREENS = "word,Zone Type,n\na,trial,1.0\nb,Blank,1.0\nc,,2.0\nd,quiz,2.0\n"


@pytest.mark.parametrize(
    ("where", "words"),
    [
        (["Zone Type=trial"], "a"),
        ({"zone_type": ["TRIAL", "quiz"]}, "ad"),
        (["Zone Type!=blank", "Zone Type!="], "ad"),
        ({"Zone Type": "", "n": 2}, "c"),
    ],
)
def test_where_keeps_rows_even_by_a_column_that_is_left_out(tmp_path, where, words):
    sheet = read(tmp_path, SCREENS, where=Where(where), columns=Columns.of(ignore="Zone*"))
    assert list(sheet.cells["word"]) == list(sheet.cells["word"].array.categories) == list(words)
    assert list(sheet.cells.index) == [2 + "abcd".index(word) for word in words]


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("zone=trial", "no column has that heading. There are word, Zone Type, n"),
        (["Zone Type=trial", "Zone Type=quizz"], "no row has that value. There are 'trial', "),
        (["word=a", "n=2"], "no row that meets every --where"),
        ("trial", "write COLUMN=VALUE"),
    ],
)
def test_a_slip_in_where_is_refused(tmp_path, where, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, SCREENS, where=Where(where))


def test_a_workbook_is_read_as_it_is_shown(tmp_path):
    path = workbook(tmp_path, Old=[["word"], ["z"]], New=[["n", "word"], [7, "a"], [None, "b"]])
    book = openpyxl.load_workbook(path)
    book["Old"].sheet_state = "hidden"
    book["New"].merge_cells("A2:A3")
    book.active = 1
    book.save(path)
    assert spreadsheet.sheet_names(path) == ["New"]
    assert read_sheet(path, "word").cells.to_dict("list") == {"n": ["7", "7"], "word": ["a", "b"]}
    assert list(read_sheet(path, "word", sheet="old").cells["word"]) == ["z"]


def test_a_column_with_no_heading_may_be_kept_between_others(tmp_path):
    sheet = read(tmp_path, "word,,,target\na,1,,A\n", repeats=True)
    assert list(sheet.headings.values()) == ["word", "column 2", "target"]
