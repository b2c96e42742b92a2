import pytest

HEADER = "size,box,weight,ripe\n"
BODY = "1.5,small,10,yes\n2.25,large,30,no\n3,small,20,no\n4.5,large,20,yes\n"

ABOVE = {
    "title": "Melon survey\n",
    "padded title": "Melon survey,,,\n,,,\n",
    "title with a comma": "Melons, spring 2024\n\n",
    "comments": "# written by the scale\n# size, in cm, and more, too\n#v2\n",
    "export details": "Report:,Melons,,\nDate:,2024-03-04,,\n\n",
    "group names": "Fruit,,Measured,Result\n",
    "many titles": "a line of the preface\n" * 20,
    "code fence": "```csv\n",
}
BELOW = {
    "total": "Total,,80,\n",
    "total in a later column": "11.25,合计,80,\n",
    "total and mean": ",,,\nSum,,80,\nAverage,,20,\n",
    "footnote": "\nSource: the market\n",
    "padded footnote": "Source: the market,,,\n",
    "comment": "# end\n",
}


@pytest.mark.parametrize("form", ABOVE)
def test_rows_above_the_header_are_skipped_and_reported(read, form):
    clean, found = read(HEADER + BODY), read(ABOVE[form] + HEADER + BODY)
    assert found.content == clean.content
    assert "above the header" in found.notes
    assert read(ABOVE[form] + HEADER + BODY, schema=clean.schema).content == clean.content


@pytest.mark.parametrize("form", BELOW)
def test_rows_below_the_table_are_skipped_and_reported(read, form):
    found = read(HEADER + BODY + BELOW[form])
    assert found.content == read(HEADER + BODY).content
    assert "below the table" in found.notes


@pytest.mark.parametrize(
    "units", ["cm,,g,", "(cm),,(kg/m2),(yes/no)", "-,,-,", "厘米,,克,", "cm,type,g,answer"]
)
def test_units_row(read, units):
    found = read(f"{HEADER}{units}\n{BODY}")
    assert found.content == read(HEADER + BODY).content
    assert "units" in found.notes


@pytest.mark.parametrize("row", ["?,?,?,?", "?,small,?,yes", ",,,yes", "NA,tiny,NA,maybe"])
def test_first_row_of_missing_cells_is_data(read, row):
    assert len(read(f"{HEADER}{row}\n{BODY}").labels) == 5


def test_value_that_is_called_total_is_data(read):
    assert read("brand,litres,good\nShell,1,yes\nBP,2,no\nTotal,3,yes\n").columns["litres"] == [1, 2, 3]


def test_row_that_starts_with_a_hash_is_data(read):
    text = "# winning again today,pos\nwhat a sad day,neg\nso very happy now,pos\n# losing again today,neg\n"
    assert read(text).labels == ["pos", "neg", "pos", "neg"]


@pytest.mark.parametrize("city", ["Oslo", "New York"])
def test_last_row_with_one_new_value_is_data(read, city):
    assert read("city,size,label\n" + "Rome,1,a\nBern,2,b\n" * 5 + f"{city},,\n").columns["city"][-1] == city


def test_unquoted_decimal_commas_are_not_row_names(refusal):
    assert "has 3 cells, but the table has 2" in refusal("size,label\n7,5,a\n2,25,b\n4,5,a\n")


def test_last_row_without_a_label_is_data(read):
    assert read("body,label\nvery good food,a\nvery bad food,b\nnot yet rated,\n").labels == ["a", "b", None]


@pytest.mark.parametrize(
    "text",
    [
        BODY,
        "6,148,0.627,1\n1,85,0.351,0\n8,183,0.672,1\n",
        "?,small,10,yes\n" + BODY,
        "sunny,hot,no\nrainy,hot,yes\nsunny,mild,yes\nrainy,mild,no\n",
        "ham\tsee you at home\nspam\twin a prize now\nham\tcall me at five\n",
        "1,5;2,5;a\n3,5;4,5;b\n5,5;6,5;a\n",
        "2024-03-04,a\n2024-03-05,b\n2024-03-06,a\n",
        "0,1,2,a\n0,1,2,b\n3,1,2,a\n",
        "red,a\nblue,b\n" * 5,
    ],
)
def test_no_header(read, text):
    found = read(text)
    assert len(found.labels) == text.count("\n")
    assert not found.schema.named
    assert "no header" in found.notes


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("outlook,heat,play\nsunny,hot,no\nrainy,mild,yes\n", ["outlook", "heat"]),
        ("2019,2020,2021,grew\n5,3,8,1\n6,2,1,0\n4,4,4,1\n", ["2019", "2020", "2021"]),
        ("0,1,2,3\n0.5,0.1,0.3,1\n0.2,0.7,0.9,0\n0.1,0.1,0.4,1\n", ["0", "1", "2"]),
        ("# a,b,label\n1.5,2,0\n3,4.5,1\n5,6,1\n", ["a", "b"]),
        ("#,size,label\n1,2.5,a\n2,4.5,b\n3,6,a\n", ["#", "size"]),
        (",size,label\n0,2.5,a\n1,4.5,b\n2,6,a\n", ["column1", "size"]),
        ('"size" "label"\n"1" 2.5 "a"\n"2" 4.5 "b"\n"3" 6 "a"\n', ["column1", "size"]),
        (" Size ,size,Size,label\n1,2,3,a\n4,5,6,b\n", ["Size", "size", "Size (2)"]),
        ("1st,2nd,label\n1,2,0\n4,5,1\n7,1,1\n", ["1st", "2nd"]),
        ('"two\nlines",b,label\n1,2,x\n4,5,y\n', ["two lines", "b"]),
        ("a,b,c\n1,a,yes\n2,b,no\n3,b,no\n", ["a", "b"]),
    ],
)
def test_header(read, text, names):
    assert list(read(text).kinds) == names


@pytest.mark.parametrize("body", [BODY, "1.5,a\n2.5,b\n3.5,a\n4.5,b\n"])
@pytest.mark.parametrize("title", ["Melon survey", "Survey", "数据"])
def test_title_above_rows_without_a_header(read, title, body):
    padding = "," * body.splitlines()[0].count(",")
    assert read(f"{title}{padding}\n{body}").content == read(body).content


def test_markdown_table(read):
    lines = [HEADER, "---,:---,---:,:---:\n", *BODY.splitlines(keepends=True)]
    text = "".join(f"| {line.strip().replace(',', ' | ')} |\n" for line in lines)
    assert read(text).content == read(HEADER + BODY).content


def test_average_is_a_value_unless_its_numbers_are_the_means(read):
    text = "rating,price,sold\ngood,10,0\nbad,20,1\ngood,30,0\nbad,20,1\n"
    assert read(text + "average,45,1\n").labels == [0, 1, 0, 1, 1]
    assert read(text + "Total,80,2\nAverage,20,0.5\n").labels == [0, 1, 0, 1]
    new = read("rating,price\ngood,10\naverage,45\n", schema=read(text).schema, labelled=False)
    assert new.columns["rating"] == ["good", "average"]


def test_the_user_has_the_last_word(read):
    assert list(read(BODY, header=True).kinds) == ["1.5", "small", "10"]
    assert read("a,b\nc,d\ne,f\n", header=False).labels == ["b", "d", "f"]


@pytest.mark.parametrize("table", [HEADER + BODY, "box,ripe\nsmall,yes\nlarge,no\nsmall,no\nlarge,yes\n"])
def test_table_that_starts_in_the_second_column(read, table):
    padding = "," * table.splitlines()[0].count(",")
    text = f"Melon survey{padding}\n{table}Weighed on the day{padding}\n"
    assert read("".join(f",{line}\n" for line in text.splitlines())).content == read(table).content


@pytest.mark.parametrize("note", ["Source: the market survey", "注：数据来自市场调查"])
def test_footnote_under_texts(read, note):
    assert read(f"body,label\nvery good food,a\nvery bad food,b\n{note},\n").labels == ["a", "b"]


def test_the_header_that_pandas_gives(read, files):
    found = read(files / "pandas-default-header.csv")
    assert (len(found.labels), found.kinds) == (20, {"column1": "ignore", "0": "numeric", "1": "numeric"})
    assert list(read("0,1,2\n0.5,1.5,0\n0.2,2.5,1\n0.1,3.5,1\n").columns) == ["0", "1"]
    assert list(read("0,1,0\n0.5,1.5,0\n0.2,2.5,1\n0.1,3.5,1\n").columns) == ["0", "1"]
    assert len(read("0,1,2\n1,1,0\n0,2,1\n1,0,1\n").labels) == 4


@pytest.mark.parametrize(
    "note", ["# measured in May 2024", "# in May", "#checked twice", "Source: the lab at Ulm"]
)
def test_note_below_values_separated_by_spaces(read, note):
    found = read(f"a b y\n1.5 2 p\n2.5 3 q\n3.5 4 p\n{note}\n", "data.txt")
    assert found.labels == ["p", "q", "p"]
    assert "Skipped 1 row below" in found.notes


def test_note_as_wide_as_a_table_of_words(read):
    assert read("x z y\nr s a\nt u b\nr u b\n# a note\n", "data.txt").labels == ["a", "b", "b"]
