import io

import numpy as np
import pytest

import tallybayes as tb
from tallybayes.data.read import dataset
from tallybayes.data.read.memory import source_of

TEXT = (
    "id;price;zip;region;day;note;ripe\n"
    "1;1.234,5;00501;NA;25/03/2024 10:30;the soup was cold;1\n"
    "2;0;90210;EU;04/03/2024;we will come again;0\n"
    "3;7,5;00501;?;;NA;\n"
)


def test_x_and_y_give_the_batches_of_the_file(read, contents, tmp_path):
    from_file = read(TEXT, missing={"price": 0})
    data = tb.read_data(tmp_path / "data.csv", missing={"price": 0})
    from_memory = contents(source_of(data.X, data.y))
    assert from_memory.content == from_file.content
    assert from_memory.schema.columns == data.schema.columns == from_file.schema.columns
    assert data.X["id"].to_pylist() == ["1", "2", "3"]
    assert data.y.tolist() == [1, 0, None]


def test_kinds_survive_a_choice_of_rows(tmp_path):
    (tmp_path / "data.csv").write_text("grade,x,y\n1,1.5,a\n2,2.5,b\n1,3.5,a\n")
    data = tb.read_data(tmp_path / "data.csv", kinds={"grade": "category"})
    assert source_of(data.X.take([0, 1])).schema.features("category") == ["grade"]


def test_labels_keep_their_type():
    assert tb.read_data("example:pima").y.dtype == np.int64


@pytest.mark.parametrize("most_cells", [1, 1000])
def test_libsvm_stays_numeric_dense_or_sparse(tmp_path, monkeypatch, most_cells):
    monkeypatch.setattr(dataset, "_MOST_WRITTEN_CELLS", most_cells)
    (tmp_path / "data.svm").write_text("1 1:-0.5\n0 2:3\n1 1:2\n")
    data = tb.read_data(tmp_path / "data.svm")
    assert (data.X.shape, isinstance(data.X, np.ndarray)) == ((3, 2), most_cells > 1)
    assert source_of(data.X[[0, 1]]).schema.width("numeric") == 2


@pytest.mark.parametrize("given", [io.StringIO("x,y\n1,a\n"), np.eye(2)])
def test_only_paths_are_read(given):
    with pytest.raises(tb.DataError, match="Give the path of a file"):
        tb.read_data(given)
