import json

import pytest

ROWS = [{"x": 1, "label": "a"}, {"x": "2.5", "box": "s", "label": "b"}, {"x": None, "box": "l", "label": "a"}]
CONTENT = ({"x": [1, 2.5, None], "box": [None, "s", "l"]}, ["a", "b", "a"])


def lines(rows, end="\n"):
    return "".join(json.dumps(row) + end for row in rows)


@pytest.mark.parametrize(
    "text", [lines(ROWS), "\ufeff" + lines(ROWS, "\r\n\r\n"), json.dumps(ROWS, indent=1)]
)
@pytest.mark.parametrize("name", ["data.jsonl", "data.txt"])
def test_lines_and_lists(read, text, name):
    assert read(text, name).content == CONTENT


@pytest.mark.parametrize("odd", [7, "7", 10**25 + 1])
def test_large_file_gives_the_result_of_a_small_one(read, odd):
    rows = [{"x": 1.5, "label": "a"}, {"x": 2, "code": odd, "label": "b"}, {"x": 3, "code": 7, "label": "a"}]
    small = read(lines(rows), "data.jsonl", kinds={"code": "category"})
    large = read(lines(rows * 1000), "data.jsonl", kinds={"code": "category"})
    assert small.columns["code"] == [None, str(odd), "7"]
    assert large.content == (
        {name: cells * 1000 for name, cells in small.columns.items()},
        small.labels * 1000,
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (lines(ROWS) + "{'x': 1}\n", "line 4 is not JSON"),
        ("[1, 2]", "row 1 is not an object"),
        ("\n", "empty"),
    ],
)
def test_refusals(refusal, text, message):
    assert message in refusal(text, "data.jsonl")


@pytest.mark.parametrize("text", ['{"x": [1, 2], "y": ["a", "b"]}', '{"x": {"0": 1}, "y": {"0": "a"}}'])
def test_object_of_columns_is_not_taken_for_one_row(refusal, text):
    assert "one object of columns" in refusal(text, "data.json")


@pytest.mark.parametrize("n_rows", [4, 4000])
def test_time_zones_at_any_size(read, n_rows):
    text = "".join(
        f'{{"at": "2024-03-01T02:00+08:00", "n": {row % 7}, "y": {row % 2}}}\n' for row in range(n_rows)
    )
    found = read(text, "data.jsonl")
    assert (set(found.columns["at (month)"]), found.labels[:2]) == ({"Mar"}, [0, 1])


def test_a_key_for_each_row(refusal):
    text = "".join(f'{{"key{row}": 1, "y": {row % 2}}}\n' for row in range(15_000))
    assert "15,001 different keys" in refusal(text, "data.jsonl")
