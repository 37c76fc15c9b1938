import gzip
import json
import random
import subprocess
import sys
from datetime import datetime

import openpyxl
import pandas as pd
import pytest

from unanchor.errors import UnanchorError
from unanchor.tables.read import read_table
from unanchor.tables.text import read_text

PLAIN = 'id,text,score\n007,"Naïve, “fine”",-1.5\nNA,None,0.25\nx,"Two\nlines",\n'
GERMAN = 'id;text;score\n007;Naïve, “fine”;-1,5\nNA;None;0,25\nx;"Two\nlines";\n'
ROWS = [["007", "Naïve, “fine”", -1.5], ["NA", "None", 0.25], ["x", "Two\nlines", None]]
NAMES = ["id", "text", "score"]
JSON_LINES = "".join(json.dumps(dict(zip(NAMES, row, strict=True))) + "\n" for row in ROWS)

SAVED = {
    "plain.csv": PLAIN.encode(),
    "CAPITALS.CSV.GZ": gzip.compress(PLAIN.encode()),
    "windows.csv": PLAIN.replace("\n", "\r\n").encode("cp1252"),
    "old-mac.csv": PLAIN.replace("\n", "\r").encode(),
    "bom.csv": PLAIN.encode("utf-8-sig"),
    "unicode.txt": GERMAN.replace(";", "\t").encode("utf-16"),
    "german.csv": GERMAN.encode("cp1252"),
    "hint.csv": ("sep=;\n" + GERMAN).encode(),
    "title.csv": ("Pilot, March 2024;;\n;;\n" + GERMAN).encode(),
    "details.csv": ("Exported by,me\nDate,2024-01-31\n\n" + PLAIN).encode(),
    "header.csv": PLAIN.replace("id,text,score", " ID , Text,SCORE ").encode(),
    "gaps.csv": (PLAIN.replace("\nNA", "\n\n  \n,,\nNA") + ",,\n").encode(),
    "spaced.csv": PLAIN.replace('007,"', '007 , "').encode(),
    "decomposed.csv": PLAIN.replace("ï", "i\u0308").encode(),
    "lines.jsonl": (JSON_LINES + "\n").encode("utf-8-sig"),
    "lines.json.gz": gzip.compress(JSON_LINES.encode()),
    "list.json": json.dumps(list(map(json.loads, JSON_LINES.splitlines())), indent=1).encode(),
}


def values(table):
    ids, texts, scores = map(table.require, NAMES)
    numbers = [None if pd.isna(number) else number for number in table.numbers(scores)]
    return [list(row) for row in zip(table.frame[ids], table.frame[texts], numbers, strict=True)]


@pytest.fixture
def saved(tmp_path):
    def saved(content, name="table.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return saved


@pytest.mark.parametrize("expected", [NAMES, ()])
@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_same_values(name, expected, saved):
    assert values(read_table(saved(SAVED[name], name), expected=expected)) == ROWS


def test_excel_is_read_from_the_sheet_with_the_columns(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    book.create_sheet("Empty")
    sheet = book.create_sheet("Data")
    for row in [[], [None, "My items"], [None, *NAMES], *([None, *row] for row in ROWS)]:
        sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    table = read_table(tmp_path / "book.xlsx", expected=NAMES)
    assert values(table) == ROWS
    assert table.frame.index.tolist() == [4, 5, 6]
    assert 'only the sheet "Data" is read, not Sheet.' in table.notes[-1]


def test_typed_cells_are_spelled_as_people_type_them(tmp_path):
    moment = datetime(2024, 1, 2, 3, 4, 5)  # noqa: DTZ001
    frame = pd.DataFrame({"n": [12.0], "big": [1551393786251.0], "b": [True], "t": [moment]})
    frame.to_excel(tmp_path / "t.xlsx", index=False)
    frame.assign(list=[["a", "b"]]).to_parquet(tmp_path / "t.parquet")
    for name in ("t.xlsx", "t.parquet"):
        table = read_table(tmp_path / name)
        assert table.frame.iloc[0].tolist()[:3] == ["12", "1551393786251", "true"]
        assert table.times("t").tolist() == [pd.Timestamp(moment, tz="UTC")]
    assert table.frame["list"].tolist() == ['["a", "b"]']


def test_json_keys_may_come_and_go(saved):
    lines = ['{"a": 1}'] * 600 + ['{"b": "\\ud83d late", "a": null}']
    frame = read_table(saved("\n".join(lines), "t.jsonl")).frame
    assert frame.loc[[1, 601]].to_numpy().tolist() == [["1", ""], ["", "? late"]]


def test_a_single_column_of_links_is_not_split(saved):
    links = [f"https://example.org/?id={n}&x=1" for n in range(3)]
    assert read_table(saved("\n".join(["link", *links]))).frame["link"].tolist() == links


def test_commas_in_prose_do_not_pass_for_the_separator(saved):
    frame = read_table(saved("id;text\n1;Slow, dull\n2;Fun, short\n"), expected=["text"]).frame
    assert frame["text"].tolist() == ["Slow, dull", "Fun, short"]
    with pytest.raises(UnanchorError, match=r"row 2.*Put quotes around"):
        read_table(saved("text\nSlow, dull\nFun, short\n"), expected=["text"])


@pytest.mark.parametrize("header", ["Price, EUR;text", "A|B,text", '"Size 5""";text'])
def test_other_separators_inside_a_name_do_not_split_it(header, saved):
    table = read_table(saved(f"{header}\n1{header[-5]}a\n"), expected=["text"])
    assert table.frame.to_numpy().tolist() == [["1", "a"]]


@pytest.mark.parametrize("plain_rows", [0, 20_000])
@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Мне не понравился этот роман", "cp1251"),
        ("Zakończenie było zbyt długie, żałuję", "cp1250"),
        ("Bu kitabı çok beğendim, teşekkürler", "cp1254"),
        ("この小説は少し長すぎました", "shift_jis"),
    ],
)
def test_another_code_page_is_refused_and_never_garbled(text, encoding, plain_rows, saved):
    content = "id;text\n" + "0;12345678901234\n" * plain_rows + f"1;{text}\n" * 3000
    for read in (read_table, read_text):
        with pytest.raises(UnanchorError, match=r"table.csv is not text in .* again as UTF-8"):
            read(saved(content.encode(encoding)))


@pytest.mark.parametrize(
    "text", ["Größe", "It cost £3 and wasn’t worth it", "Très bien, déjà lu", "¿Qué pasó, señor?"]
)
def test_a_table_from_a_western_excel_is_read(text, saved):
    table = read_table(saved(f"id;text\r\n1;{text}\r\n".encode("cp1252")))
    assert table.frame["text"].tolist() == [text] and not table.notes


@pytest.mark.parametrize("name", ["Hélène", "Muñoz", "Åsa", "Inês", "£5", "m²"])
def test_a_log_of_numbers_and_one_name_from_a_western_excel_is_read(name, saved):
    rows = [f"{name if n < 20 else f'p{n // 20}'};{n % 20};{n % 2}" for n in range(400)]
    content = "\r\n".join(["rater;trial;decision", *rows]).encode("cp1252")
    assert read_table(saved(content)).frame["rater"].iloc[0] == name


def test_text_that_fits_no_code_page_well_is_refused(saved):
    content = "item,summary,text\n" + "b1,とてもよいものです,とてもよいものですb1\n" * 40
    with pytest.raises(UnanchorError, match="again as UTF-8"):
        read_table(saved(content.encode("shift_jis")))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_any_unicode_text_is_read(encoding, saved):
    rng = random.Random(0)
    for _ in range(40):
        text = "".join(rng.choices("ab 1,\né€ł本😀\x1b~{", k=rng.choice([1, 3, 30, 300])))
        assert read_text(saved(f"# {text}".encode(encoding))) == f"# {text}"


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    "text",
    ["Long, but fine; it's good. " * 150, 'Two; "lines",\nhere. ' * 40, "[0,1,1,0]", "a|b|c|d"],
    ids=lambda text: text[:6],
)
def test_long_or_regular_values_do_not_hide_the_separator(separator, text, saved):
    frame = pd.DataFrame({"id": list(map(str, range(60))), "text": text.strip(), "score": "1"})
    table = read_table(saved(frame.to_csv(sep=separator, index=False)))
    assert table.frame.to_dict("list") == frame.to_dict("list")


@pytest.mark.parametrize(
    "text", ["\x1b[31mred\x1b[0m", "\x1b[1mcafé\x1b(B\x1b[m", "a+AGE-b ~{<:~}"]
)
def test_control_codes_do_not_hide_utf_8(text, saved):
    assert read_table(saved(f"id,text\n1,{text}\n")).frame["text"].tolist() == [text]


def test_row_labels_from_r_or_pandas_get_a_name(saved):
    frame = read_table(saved(",text\n0,a\n1,b\n")).frame
    assert frame.to_dict("list") == {"column 1": ["0", "1"], "text": ["a", "b"]}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "t.csv",
            "id,text\n1,a\n2,b,c\n3,d\n",
            "row 3: the header has 2 columns and this row has 3",
        ),
        ("t.csv", "id,text\n1,a\n2\n3,d\n", "row 3: the header has 2 columns and this row has 1"),
        ("t.csv", 'id,text\n1,"a\n2,b\n3,c\n', "line 2: a quote"),
        ("t.csv", 'id,text\n1,"a\n2,"b"\n3,c\n', "line 2: a quote"),
        ("t.csv", "", "is empty"),
        ("t.csv", "\n,,\n", "is empty"),
        ("t.csv", bytes(range(32)) * 50, "is not text"),
        ("t.csv.gz", gzip.compress(PLAIN.encode())[:-9], "not a complete gzip file"),
        ("t.jsonl", '{"id": 1}\n{"id": \n', "line 2: this is not one whole JSON value"),
        ("t.jsonl", '{"id": 1}\n5\n', "row 2: expected an object"),
        ("t.jsonl", '{"id": ' + "[" * 5000, "nested too deeply"),
        ("t.xlsx", PLAIN, "cannot be read as an Excel workbook"),
        ("t.csv", "id,text\n1,a\0b\n" + "2,plain text\n" * 50, "holds a NUL byte"),
        ("t.dta", PLAIN, "cannot be read as a file of Stata"),
        ("t.sav", PLAIN, "cannot be read as a file of SPSS"),
        ("t.rds", PLAIN, "write.csv"),
        ("t.parquet", PLAIN, "cannot be read as Parquet"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_broken_file_is_refused_with_its_place_and_cause(name, content, message, saved):
    with pytest.raises(UnanchorError, match=message):
        read_table(saved(content, name), expected=NAMES)


def test_columns_are_found_however_they_are_spelled(saved):
    table = read_table(saved("Worker ID,text,Text,note,note\n1,a,b,c,d\n"))
    assert table.find("nobody", "worker_id") == "Worker ID"
    assert table.find("Text") == "Text"
    for name in ("TEXT", "note"):
        with pytest.raises(UnanchorError, match="more than one column"):
            table.find(name)
    with pytest.raises(UnanchorError, match='Did you mean "Worker ID"'):
        table.require("wroker id")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("word", ["€5", "São João", "naïve señor", "it’s"])
def test_text_files_read_the_same_from_any_editor(encoding, word, saved):
    assert read_text(saved(f"# {word}\r\n".encode(encoding))) == f"# {word}\n"


def test_one_accent_at_the_end_of_a_long_file_counts(saved):
    text = "plain\n" * 100_000 + "café\n"
    assert read_text(saved(text.encode("cp1252"))) == read_text(saved(text)) == text


def test_reading_text_does_not_load_pandas():
    code = "import sys, unanchor.tables.text; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_rows_may_leave_out_last_columns_that_no_row_fills(saved):
    frame = read_table(saved("id,text,note\n1,a\n2,b,\n")).frame
    assert frame.to_numpy().tolist() == [["1", "a", ""], ["2", "b", ""]]
