import pytest

HEAD = """% A comment
@RELATION melons
@ATTRIBUTE 'the size' REAL
@attribute grade{1, 2, 'very good'}
@attribute note string  % another comment
@attribute day date "yyyy-MM-dd"
@attribute ripe {no,yes}
@DATA
"""
WORDS = (
    "@relation words\n@attribute class {ham,spam}\n@attribute win numeric\n@attribute home numeric\n@data\n"
)


@pytest.mark.parametrize("name", ["data.arff", "data.txt"])
def test_dense(read, name):
    rows = "1.5,1,'it\\'s a 100%\\nfine, melon',1970-01-02,yes\n% between\n\n"
    rows += "?, 'very good', \"so so so\", ?, no\n"
    found = read(HEAD + rows, name)
    assert found.kinds == {"the size": "numeric", "grade": "category", "note": "text", "day": "date"}
    assert found.columns["note"] == ["it's a 100%\nfine, melon", "so so so"]
    assert (found.columns["the size"], found.columns["grade"]) == ([1.5, None], ["1", "very good"])
    assert found.labels == ["yes", "no"]


def test_sparse_rows_of_mixed_kinds_omit_zero_and_the_first_value(read):
    found = read(HEAD + "{0 2, 4 yes}\n{1 2}\n", "data.arff")
    assert (found.columns["the size"], found.columns["grade"], found.labels) == (
        [2, 0],
        ["1", "2"],
        ["yes", "no"],
    )


def test_sparse_counts_with_the_class_first(read):
    found = read(WORDS + "{0 spam,1 3}\n{2 1}\n{}\n", "data.arff")
    assert found.kinds == {"win": "count", "home": "count"}
    assert found.content == ({"win": [3, 0, 0], "home": [0, 1, 0]}, ["spam", "ham", "ham"])
    swapped = WORDS.replace("win", "?").replace("home", "win").replace("?", "home") + "{1 5}\n"
    assert read(swapped, "new.arff", schema=found.schema).columns == {"win": [0], "home": [5]}
    assert read("home,win\n1,2\n", schema=found.schema, labelled=False).columns == {"win": [2], "home": [1]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (WORDS + "ham,1\n", "line 6 has 2 values, but there are 3 attributes"),
        (WORDS + "{7 1}\n", "line 6: write a sparse row"),
        (WORDS + "{1 many}\n", "line 6, column 'win': 'many' is not a number"),
        (WORDS + "ham,1,2\nspam,many,2\n", "row 2 (line 7), column 'win': 'many' is not a number"),
        (WORDS + "ham,1,2,{5}\n", "weight"),
        (WORDS, "no rows"),
        (WORDS.replace("win numeric", "win relational"), "line 3"),
        ("a,b\n1,2\n", "@attribute"),
    ],
)
def test_refusals(refusal, text, message):
    assert message in refusal(text, "data.arff")


@pytest.mark.parametrize(
    ("declared", "cell", "days"),
    [
        ('"MM.dd.yyyy"', "02.01.1970", 31),
        ("yy/MM/dd", "70/01/03", 2),
        ("yyyy", "1971", 365),
        ("\"yyyy-MM-dd'T'HH:mmZ\"", "1970-01-02T12:00+0800", 1.5),
        ('"d MMM yyyy h a"', "'2 Jan 1970 6 PM'", 1.75),
    ],
)
def test_declared_date_formats(read, refusal, declared, cell, days):
    header = f"@relation r\n@attribute d date {declared}\n@attribute y {{a,b}}\n@data\n"
    assert read(f"{header}{cell},a\n?,b\n", "data.arff").columns["d (time)"] == [days, None]
    assert "does not fit the declared format" in refusal(f"{header}soon,a\n", "data.arff")


def test_declared_values_are_values(read):
    header = "@relation r\n@attribute x {NA,null,red,Red}\n@attribute y {null,b}\n@data\n"
    found = read(header + "NA,null\nnull,b\n?,b\nRed,b\n" + "red,b\n" * 20, "data.arff")
    assert (found.columns["x"][:5], found.labels[0]) == (["NA", "null", None, "Red", "red"], "null")
