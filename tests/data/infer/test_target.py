import pytest

from tallybayes.data.infer import target


def labelled(*labels, name="y"):
    return f"x,{name}\n" + "".join(f"{row}.5,{label}\n" for row, label in enumerate(labels))


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["True", "FALSE", "true"], [True, False, True]),
        (["70", "-5", "70.0"], [70, -5, 70]),
        (["+1", "-1", "１"], [1, -1, 1]),
        (["0.000000000000000000e+00", "-1.200000000000000000e+01"], [0, -12]),
        (["1", "01", "1"], ["1", "01", "1"]),
        (["0.5", "1.5", "0.5", "1.5"], ["0.5", "1.5", "0.5", "1.5"]),
        (["1", "?", "0", ""], [1, None, 0, None]),
        (["yes"] * 20 + ["Yes ", "no"], ["yes"] * 21 + ["no"]),
        (["None", "Mild", "None"], ["None", "Mild", "None"]),
        (["a", "a"], ["a", "a"]),
    ],
)
def test_labels_are_distinct_and_of_their_own_type(read, cells, labels):
    found = read(labelled(*cells)).labels
    assert found == labels
    assert list(map(type, found)) == list(map(type, labels))


def test_target_is_the_last_column_or_the_only_possible_one(read):
    assert read("a,b,x\np,r,0\nq,s,1\n").schema.target.name == "x"
    found = read("kind,x,z\na,0.1,0.5\nb,0.2,0.6\na,0.3,0.7\n")
    assert (found.schema.target.name, found.schema.target_at) == ("kind", 0)
    assert "since 'z' is continuous" in found.notes


def test_several_possible_targets_are_listed(refusal):
    assert "--target: 'a', 'b'" in refusal("a,b,z\np,r,0.1\nq,s,0.2\np,s,0.3\n")


def test_column_called_class_is_pointed_out(read):
    assert "--target class" in read("class,x,port\na,1,S\nb,2,C\na,3,S\n").notes


@pytest.mark.parametrize("target", ["Good Melon", "good_melon", "1", 1])
def test_target_by_name_or_number(read, target):
    assert read("Good Melon,x,z\na,1,p\nb,2,q\n", target=target).labels == ["a", "b"]


@pytest.mark.parametrize("values", [[row * 1.37 for row in range(30)], [row * 7 for row in range(30)]])
def test_continuous_target(read, refusal, values):
    text = labelled(*values, name="price")
    assert "the target 'price' is continuous" in refusal(text)
    assert read(text, continuous=True).labels == values
    assert len(set(read(text, kinds={"price": "category"}).labels)) == 30


def test_many_classes(read, refusal, monkeypatch):
    text = labelled(*list(range(500)) * 4, name="person")
    assert len(set(read(text).labels)) == 500
    monkeypatch.setattr(target, "MAX_CLASSES", 100)
    assert "limit of 100 classes" in refusal(text)


def test_empty_target(refusal):
    assert "the target 'label' is empty" in refusal("x,box,label\n1,s,\n2,l,\n")


@pytest.mark.parametrize("n_rows", [20, 5000])
def test_mostly_unlabelled_last_column_is_not_passed_over(read, refusal, n_rows):
    rows = "".join(f"{'uv'[row % 2]},{row}.5,{'ab'[row % 2] if row < 8 else ''}\n" for row in range(n_rows))
    assert "most rows have none. Name the column to predict with --target: 'result', 'box'" in refusal(
        "box,x,result\n" + rows
    )
    assert read("box,x,label\n" + rows).schema.target.name == "label"
    assert read("box,x,\n" + rows).schema.target.name == "box"


def test_a_few_remarks_are_no_target(read):
    rows = [f"{'ab'[row % 2]},{row}.5,{['redo', 'check'][row] if row < 2 else ''}\n" for row in range(5000)]
    assert read("kind,x,remark\n" + "".join(rows)).schema.target.name == "kind"
