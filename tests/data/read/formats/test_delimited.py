import bz2
import gzip
import io
import lzma
import pickle
import sys
import zipfile
from pathlib import Path

import pyarrow as pa
import pytest

from tallybayes.data.read import text as text_module
from tallybayes.data.read.files import open_data
from tallybayes.data.read.formats import csv_dialect as dialect
from tallybayes.data.read.formats import delimited

CLEAN = "size,box,ripe\n1.5,small,yes\n2.25,large,no\n3,small,no\n4.5,large,yes\n"
CONTENT = (
    {"size": [1.5, 2.25, 3, 4.5], "box": ["small", "large", "small", "large"]},
    ["yes", "no", "no", "yes"],
)
CHINESE = "色泽,密度,好瓜\n青绿,0.697,是\n乌黑,0.774,是\n浅白,0.245,否\n青绿,0.343,否\n"

FORMS = {
    "clean": CLEAN,
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "doubled returns": CLEAN.replace("\n", "\r\r\n"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.rstrip(),
    "byte-order mark": "\ufeff" + CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " "),
    "aligned with spaces": "  " + CLEAN.replace(",", "    ").replace("\n", " \n  "),
    "spaces and quotes": CLEAN.replace(",", " ").replace("small", '"small"'),
    "full-width commas": CLEAN.replace(",", "，"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "sep line with an odd separator": "\ufeffsep=~\r\n" + CLEAN.replace(",", "~"),
    "all quoted": '"' + CLEAN.replace(",", '","').replace("\n", '"\n"')[:-1],
    "space after separator": CLEAN.replace(",", ", "),
    "space before quote": CLEAN.replace(",small", ', "small"'),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas and spaces": CLEAN.replace(",", " ").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"').replace("2.25", '"2,25"').replace("4.5", '"4,5"'),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators in the rows": CLEAN.replace("\n", ",,\n").replace("ripe,,", "ripe"),
    "trailing separator in the header": CLEAN.replace("ripe", "ripe,"),
    "trailing separator in one row": CLEAN.replace("large,no", "large,no,"),
    "empty columns": "," + CLEAN.replace(",", ",,").replace("\n", "\n,")[:-1],
    "empty rows": CLEAN.replace("no\n", "no\n\n,,\n   \n"),
    "comment between rows": CLEAN.replace("3,small", "# checked by Li\n3,small"),
    "joined files": CLEAN.replace("3,small", "\ufeffsize,box,ripe\n3,small"),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_clean_result(read, form):
    assert read(FORMS[form]).content == CONTENT


@pytest.mark.parametrize("form", FORMS)
def test_each_form_is_read_for_a_model_of_the_clean_file(read, form):
    assert read(FORMS[form], schema=read(CLEAN).schema).content == CONTENT


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gbk", "gb18030"])
def test_encodings_of_chinese(read, encoding):
    assert read(CHINESE.encode(encoding)).content == read(CHINESE).content


@pytest.mark.parametrize("word", ["Köln", "café", "São Paulo", "Zürich", "£5 – “off”", "niño"])
def test_windows_1252(read, word):
    text = CLEAN.replace("small", word)
    assert read(text.encode("cp1252")).columns["box"][0] == word


@pytest.mark.parametrize(("yes", "no"), [("是", "否"), ("男", "女"), ("患病", "健康"), ("好", "坏")])
def test_gbk_with_little_chinese(read, yes, no):
    assert read(CLEAN.replace("yes", yes).replace("no", no).encode("gbk")).labels == [yes, no, no, yes]


def test_encoding_is_told_from_late_bytes(read):
    text = "x,label\n" + "1,aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa\n" * 40_000 + "2,这是很晚才出现的中文标签\n"
    assert read(text.encode("gbk")).labels[-1] == "这是很晚才出现的中文标签"


@pytest.mark.parametrize("shift", range(3))
def test_sampled_block_that_starts_inside_a_character(read, monkeypatch, shift):
    monkeypatch.setattr(text_module, "_BLOCK", 300)
    monkeypatch.setattr(text_module, "spread", lambda n_blocks: [1])
    found = read("x" * (1 + shift) + ",label\n" + f"1,{'很好的西瓜' * 9}\n2,{'不好的西瓜' * 9}\n" * 20)
    assert found.labels[0] == "很好的西瓜" * 9


def test_named_encoding(read, refusal):
    text = CLEAN.replace("small", "малый")
    assert read(text.encode("cp1251"), encoding="cp1251").columns["box"][0] == "малый"
    assert "line 2 is not utf-8" in refusal(text.encode("cp1251"), encoding="utf-8")
    assert "--encoding" in refusal(text, encoding="klingon")


def zipped(content, *names):
    with io.BytesIO() as file:
        with zipfile.ZipFile(file, "w") as archive:
            for name in names or ["data.csv"]:
                archive.writestr(name, content)
        return file.getvalue()


PACKERS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda content: pa.compress(content, "zstd", asbytes=True),
    "zip": zipped,
}


@pytest.mark.parametrize("suffix", PACKERS)
def test_compressed(read, refusal, suffix):
    packed = PACKERS[suffix](CLEAN.encode("utf-16"))
    assert read(packed, f"data.csv.{suffix}").content == CONTENT
    assert "cannot be unpacked" in refusal(packed[:-12], f"data.csv.{suffix}")


def test_archive_of_several_files(refusal):
    assert "holds 2 files" in refusal(zipped(CLEAN, "a.csv", "b.csv"), "data.zip")


def test_standard_input(monkeypatch, contents):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    source = open_data("-")
    assert contents(source).content == contents(source).content == CONTENT
    assert source.name == "standard input"


def test_stray_quotes_in_a_tsv_are_text(read):
    texts = ['"Hi, he said to me', 'call me at 5" ok', '"Yes" is what I say', 'see you at home"']
    found = read("".join(f"{label}\t{text}\n" for label, text in zip("abab", texts, strict=True)), "sms.tsv")
    assert found.content == ({"column2": texts}, list("abab"))


@pytest.mark.parametrize("separator", [",", "\t", ";"])
def test_line_breaks_and_quotes_inside_quotes(read, separator):
    texts = ['one line\nand "another" one', f"a{separator}b and c\r\nand d", "three more words"]
    rows = [
        '"' + text.replace('"', '""') + f'"{separator}{label}\n'
        for text, label in zip(texts, "aba", strict=True)
    ]
    assert read(f"body{separator}label\n" + "".join(rows)).columns == {"body": texts}


@pytest.mark.parametrize("later", ["", '5,"large",no\n'])
def test_unclosed_quote_swallows_no_rows(refusal, later):
    assert "data.csv: line 3 opens a quote" in refusal(CLEAN.replace("large,no", 'large,"no') + later)


def test_inch_marks_are_text(read):
    assert read(CLEAN.replace("small", 'disk 5"')).columns["box"][0] == 'disk 5"'


@pytest.mark.parametrize(("row", "cells"), [("3,small", "2 cells"), ("3,small,red,no", "4 cells")])
def test_ragged_row(refusal, row, cells):
    message = refusal("Title\n" + CLEAN.replace("3,small,no", row))
    assert f"data.csv: row 3 (line 5) has {cells}, but the table has 3 columns" in message


def test_cut_off_last_row(refusal):
    assert "row 5 (line 6) has 1 cell" in refusal(CLEAN + "7.")


@pytest.mark.parametrize("content", ["", "\n\n", "\ufeff", ",,\n,,\n"])
def test_empty_file(refusal, content):
    assert "data.csv: it is empty" in refusal(content)


def test_header_alone(refusal):
    assert "no rows" in refusal("size,box,ripe\n")


def test_binary_file(refusal):
    assert "data.csv" in refusal(bytes(range(256)) * 20)


def test_one_column(refusal):
    assert "only one column" in refusal("size\n1\n2\n")


def test_plain_list_of_texts_for_a_text_model(read):
    schema = read("ham\tsee you at home\nspam\twin a prize now\nham\tcall me at five\n", "sms.tsv").schema
    texts = ["Ok lar", "win, win, win a prize", "#1 offer for you", '"quoted" start', "see you"]
    assert read("\n".join(texts), "new.txt", schema=schema, labelled=False).columns == {"column2": texts}
    assert read("text\nfree entry now\n", schema=schema, labelled=False).columns == {
        "column2": ["free entry now"]
    }
    assert read("Hi, free entry", schema=schema, labelled=False).columns == {"column2": ["Hi, free entry"]}


def test_columns_past_the_limit(refusal):
    assert "200,001 columns are past the limit" in refusal(("1," * 200_000 + "a\n") * 3)


def test_row_past_the_limit(refusal, monkeypatch):
    monkeypatch.setattr(dialect, "MAX_ROW_BYTES", 1 << 18)
    assert "line 6 is past the limit" in refusal(CLEAN + "5," + "x" * (1 << 20) + ",no\n")


def test_endless_line_is_refused_before_it_is_all_unpacked(refusal):
    assert "past the limit" in refusal(gzip.compress(b"x" * (1 << 20)) * 10_000, "data.csv.gz")


@pytest.fixture
def small_pieces(monkeypatch):
    """Makes a file of 100 kB behave as a large one does."""
    monkeypatch.setattr(dialect, "CHUNK_BYTES", 256)
    monkeypatch.setattr(delimited, "CHUNK_BYTES", 256)


def sorted_file(n_rows=4000, **changed):
    rows = [f'{row}.5,"line {row}\nends ""here""",{"abcd"[4 * row // n_rows]}\n' for row in range(n_rows)]
    for row, text in changed.items():
        rows[int(row.removeprefix("row")) - 1] = text
    return "x,body,label\n" + "".join(rows)


@pytest.mark.usefixtures("small_pieces")
def test_large_file_is_cut_between_rows_and_sampled_throughout(read):
    found = read(sorted_file())
    assert len(found.source.parts) > 3
    assert found.source.n_rows is None
    assert found.columns["x"] == [row + 0.5 for row in range(4000)]
    assert found.columns["body"][2999] == 'line 2999\nends "here"'
    assert found.labels == sorted("abcd" * 1000)


@pytest.mark.usefixtures("small_pieces")
@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ("oops,a b c,d\n", ", column 'x': 'oops' is not a number"),
        ("inf,a b c,d\n", ", column 'x': 'inf' is infinity"),
        ("1,d\n", " has 2 cells"),
    ],
)
def test_late_surprise_has_its_true_row_and_line(refusal, row, problem):
    assert f"row 3500 (line 7000){problem}" in refusal(sorted_file(row3500=row))


@pytest.mark.usefixtures("small_pieces")
def test_late_forms_are_handled(read):
    found = read(sorted_file(row3500="１２,a b c,rare\n", row3600=",,\nN/A,a b c,d\n"))
    assert (found.columns["x"][3499], found.labels[3499], found.columns["x"][3599]) == (12, "rare", None)
    assert len(found.labels) == 4000


@pytest.mark.usefixtures("small_pieces")
def test_late_stray_spelling_joins_a_common_value(read):
    rows = [f"{row % 7},{('no', 'yes')[row % 2]}\n" for row in range(20_000)]
    rows[12_345] = "1,YES\n"
    assert set(read("x,label\n" + "".join(rows)).labels) == {"yes", "no"}


@pytest.mark.usefixtures("small_pieces")
def test_parts_outlive_the_temporary_file_of_a_compressed_source(tmp_path):
    path = tmp_path / "data.csv.gz"
    path.write_bytes(gzip.compress(sorted_file().encode("utf-16")))
    source = open_data(path)
    pickled, unpacked = pickle.dumps(source.parts), source.parts[0].args[0].text.held
    assert isinstance(unpacked, Path)
    assert len(pickled) < 20_000
    del source
    assert not unpacked.exists()
    assert sum(part().n_rows for part in pickle.loads(pickled)) == 4000


@pytest.mark.parametrize("encoding", ["utf-16", "utf-32", "utf-8-sig", "utf-16-le"])
def test_encoding_with_a_mark_can_be_named(read, encoding):
    assert read(CLEAN.encode(encoding), encoding=encoding).content == read(CLEAN).content


@pytest.mark.parametrize("mark", ["，", "\u3000", "；"])
def test_full_width_separators(read, mark):
    text = CLEAN.replace(",", mark)
    assert read(text).content == read(text, separator=mark).content == read(CLEAN).content


def test_full_width_comma_in_one_row_is_pointed_out(refusal):
    assert "Write its '，' as ','" in refusal("色泽,密度,好瓜\n青绿,0.5,是\n乌黑，0.7,否\n青绿,0.6,是\n")


@pytest.mark.parametrize("labels", [["是", "否"], ["男", "女"], ["良性", "恶性"]])
def test_gbk_file_whose_only_chinese_is_its_labels(read, labels):
    text = "size,label\n" + "".join(f"{row}.5,{labels[row % 2]}\n" for row in range(30))
    assert read(text.encode("gbk")).labels == labels * 15


def test_two_stray_quotes_swallow_no_rows(read, refusal, files):
    assert len(read(files / "stray-quotes.tsv").labels) == 30
    with_commas = (files / "stray-quotes.tsv").read_text().replace("\t", ",")
    assert "line 6 opens a quote" in refusal(with_commas)


def test_a_quoted_text_with_a_comma_on_each_line(read):
    verse = "Roses, red\nviolets, blue\nand so are you"
    assert (
        read(f'text,label\n"{verse}",a\nhello there,b\nbye now,a\n').columns["text"][0].split()
        == verse.split()
    )


@pytest.mark.parametrize("mark", [",", ";", "\t", "|", ", "])
def test_single_quotes(read, mark):
    rows = [
        ["'town'", "'size'", "'y'"],
        ["'Ay, Lo'", "'1.5'", "'no'"],
        ["'O\\'Hare'", "2", "'yes'"],
        ["'it''s \"B\"'", "?", "no"],
    ]
    found = read("\ufeff" + "".join(mark.join(row) + "\r\n" for row in rows))
    assert found.content == (
        {"town": ["Ay, Lo", "O'Hare", 'it\'s "B"'], "size": [1.5, 2, None]},
        ["no", "yes", "no"],
    )


def test_apostrophes_are_not_quotes(read):
    cells = ["'tis", "'a'", "'b'", "dogs'"]
    assert (
        read("x,y\n" + "".join(f"{cell},{at % 2}\n" for at, cell in enumerate(cells))).columns["x"] == cells
    )


def test_first_row_past_the_limit(refusal, monkeypatch):
    monkeypatch.setattr(delimited, "MAX_ROW_BYTES", 1000)
    assert "line 1 is past the limit" in refusal("a" * 2000 + ",y\n1,2\n")
