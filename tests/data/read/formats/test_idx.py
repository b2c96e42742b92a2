import gzip

import numpy as np
import pytest

from tallybayes.data.read.dataset import read_data
from tallybayes.data.read.files import input_files


def idx(array):
    return (
        bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes() + array.astype("u1").tobytes()
    )


@pytest.fixture
def folder(tmp_path):
    for part, n_rows in (("train", 4), ("t10k", 2)):
        images = np.arange(n_rows * 6).reshape(n_rows, 2, 3)
        (tmp_path / f"{part}-images-idx3-ubyte.gz").write_bytes(gzip.compress(idx(images)))
        (tmp_path / f"{part}-labels-idx1-ubyte").write_bytes(idx(np.arange(n_rows) % 2))
    return tmp_path


def test_folder_has_its_official_split(folder):
    data = read_data(folder)
    assert data.X.tolist() == np.arange(24).reshape(4, 6).tolist()
    assert (data.y.tolist(), data.X_test.shape, data.y_test.tolist()) == ([0, 1, 0, 1], (2, 6), [0, 1])
    assert len(input_files(folder)) == 4


def test_one_pair(folder):
    data = read_data(folder / "t10k-images-idx3-ubyte.gz")
    assert (data.X.shape, data.X_test) == ((2, 6), None)


def test_refusals(refusal, folder):
    labels = folder / "train-labels-idx1-ubyte"
    labels.write_bytes(idx(np.zeros(3)))
    assert "4 rows but 3 labels" in refusal(folder)
    labels.write_bytes(idx(np.zeros(4))[:-1])
    assert "not a whole IDX file" in refusal(folder)
    labels.unlink()
    assert "labels are missing" in refusal(folder)
