import pytest

import tallybayes as tb
from tallybayes.data.read.options import ReadOptions
from tallybayes.models.catalogue import MODELS
from tallybayes.workflows import preview
from tallybayes.workflows.explain import explain
from tallybayes.workflows.monitor import Monitor
from tallybayes.workflows.reading import Files, TypedRow
from tallybayes.workflows.train import train


def table(path, decimal=",", date="{day}/{month}/2024"):
    lines = ["mass;share;day;colour;member;note;y"]
    for n in range(30):
        day = date.format(day=n % 27 + 1, month=n % 12 + 1) if n != 5 else ""
        mass = f"{n % 7 + 0.697:.3f} kg".replace(".", decimal) if n != 4 else ""
        colour, member = ["red", "青绿", ""][n % 3], ["yes", "no"][n % 5 == 0]
        lines.append(f"{mass};{n * 3}%;{day};{colour};{member};word{n % 4} and word{n % 6};{'ab'[n % 2]}")
    path.write_text("\n".join(lines), "utf-8")
    return Files([path], ReadOptions(kinds={"note": "text", "member": "binary"}))


@pytest.mark.parametrize(
    "notation", [{}, {"decimal": ".", "date": "{month}/{day}/2024"}], ids=["same", "other"]
)
def test_a_row_as_typed_values_is_read_as_the_file_was(tmp_path, notation):
    model = train(table(tmp_path / "train.csv"), MODELS["nb"](), Monitor())
    data = Files(table(tmp_path / "new.csv", **notation).paths)
    for row in range(1, 16):
        typed = TypedRow(list(preview.row_values(data.open(model.schema, labelled=False), row).items()))
        expected = explain(model, data, Monitor(), row).worked.log_sum
        assert explain(model, typed, Monitor()).worked.log_sum == pytest.approx(expected, rel=1e-12)


def test_cells_are_shown_where_no_target_can_be_told():
    data = Files(["example:pima"], ReadOptions(target="BMI"))
    with pytest.raises(tb.DataError, match="continuous"):
        preview.summarise_data(data, Monitor())
    top = preview.first_rows(data)
    assert (top.names[1], str(top.rows[0][1]), len(top.rows)) == ("Glucose", "148", preview.FIRST_ROWS)


@pytest.mark.parametrize("name", ["nb", "aode", "tan"])
def test_a_model_names_its_categories_values(name):
    model = train(Files(["example:playtennis"]), MODELS[name](), Monitor())
    assert preview.known_values(model)["Outlook"] == ["Overcast", "Rain", "Sunny"]
