import numpy as np
import pytest
from scipy.io import savemat
from scipy.sparse import csr_array

X = np.array([[1, 0], [0, 2], [3, 4]])
COLUMNS = {"x0": [1, 0, 3], "x1": [0, 2, 4]}


@pytest.fixture(params=["mat", "npz"])
def saved(request, tmp_path):
    def saved(**variables):
        path = tmp_path / f"data.{request.param}"
        savemat(path, variables) if request.param == "mat" else np.savez(path, **variables)
        return path

    return saved


@pytest.mark.parametrize("labels", [[1.0, 2.0, 1.0], ["cat", "horse", "cat"]])
def test_rows_and_labels(read, saved, labels):
    assert read(saved(X=X, y=np.array(labels))).content == (COLUMNS, labels)


def test_options_for_single_columns(read, saved):
    found = read(saved(X=X, Y=np.array([1, 2, 1])), kinds={"x0": "category"}, missing={"x1": 0})
    assert found.content == ({"x0": ["1", "0", "3"], "x1": [None, 2, 4]}, [1, 2, 1])
    assert read(saved(X=X), schema=found.schema, labelled=False).columns == found.columns


def test_labels_under_another_name(read, saved):
    assert read(saved(X=X, kind=np.array([1, 2, 1])), target="kind").labels == [1, 2, 1]


def test_sparse_matrix_holds_counts(read, tmp_path):
    savemat(tmp_path / "data.mat", {"X": csr_array(X * 1.0), "Y": np.array(["a", "b", "a"], object)})
    found = read(tmp_path / "data.mat")
    assert (found.kinds, found.content) == ({"x": "count"}, (COLUMNS, ["a", "b", "a"]))


def test_refusals(refusal, saved):
    assert "needs the variables X and Y" in refusal(saved(A=X))
    assert "Transpose" in refusal(saved(X=X.T, Y=np.array([1, 2, 1])))
    assert "one label for each row" in refusal(saved(X=X, Y=X))
    assert "row 2, column 'x1'" in refusal(saved(X=np.where(X == 2, np.inf, X), Y=np.array([1, 2, 1])))
    path = saved(X=X, Y=np.array([1, 2, 1]))
    assert "cannot be read" in refusal(path.read_bytes()[:150], path.name)


def test_nothing_is_unpickled(refusal, tmp_path):
    np.savez(tmp_path / "data.npz", X=X, Y=np.array([{}, {}, {}]))
    assert "cannot be read" in refusal(tmp_path / "data.npz")
