import math

import numpy as np
import pytest

import tallybayes as tb
from tallybayes.data.examples import list_examples
from tallybayes.errors import DataError


@pytest.mark.parametrize("example", list_examples(), ids=lambda example: example.name)
def test_examples_are_as_listed(example, request):
    folder = None if example.bundled else request.getfixturevalue("shared_data") / "examples"
    data = tb.read_data(f"example:{example.name}", examples=folder, continuous=True)
    assert data.X.shape == (example.rows, example.columns)
    assert (len(set(data.y)) if data.schema.target.kind == "category" else None) == example.classes
    assert (data.X_test is not None) == (example.name == "mnist")


@pytest.mark.parametrize("name", ["pima", "watermelon"])
def test_bundled_copies_agree_with_independent_ones(read, shared_data, name):
    assert read([f"example:{name}"]).content == read(shared_data / "examples" / f"{name}.csv").content


def test_diabetes_is_not_for_classifying():
    with pytest.raises(DataError, match="'progression' is continuous"):
        tb.read_data("example:diabetes")


def test_synthetic_has_its_stated_bayes_error():
    data, shift = tb.read_data("example:synthetic"), np.array([2, 2, 1, 0])
    bayes_error = math.erfc(np.linalg.norm(shift) / 2 / math.sqrt(2)) / 2
    best = np.where(np.column_stack(data.X.columns) @ shift > shift @ shift / 2, "b", "a")
    assert f"{bayes_error:.2%}" in next(each.about for each in list_examples() if each.name == "synthetic")
    assert np.mean(best != data.y) == pytest.approx(bayes_error, abs=0.015)
