import json
import pickle
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import tallybayes as tb
from tallybayes.estimators.loading import ESTIMATORS
from tallybayes.storage import file


@pytest.fixture(scope="module")
def saved(mixed, tmp_path_factory):
    X, y = mixed(40)
    path = tmp_path_factory.mktemp("saved") / "model.tally"
    model = tb.AODE(kinds=mixed.kinds, calibration="platt").fit(X, y)
    model.save(path)
    return path, X, model.predict_proba(X)


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_a_model_comes_back_as_its_class(kind, tmp_path):
    X, y = np.random.default_rng(0).poisson(2, (50, 3)), np.arange(50) % 2
    X[:, 0] += 3 * y
    model = kind().fit(X, y)
    model.save(tmp_path / "模型 1.tally")
    loaded = tb.load(tmp_path / "模型 1.tally")
    assert (type(loaded), loaded.get_params()) == (kind, model.get_params())
    assert_allclose(loaded.predict_proba(X), model.predict_proba(X), rtol=1e-12)


def test_the_file_holds_json_and_arrays_alone(saved):
    with zipfile.ZipFile(saved[0]) as archive:
        assert {name.rpartition(".")[2] for name in archive.namelist()} == {"json", "npy"}


@settings(max_examples=300)
@given(st.data())
def test_damage_gives_the_same_model_or_a_clear_error(saved, data):
    path, X, proba = saved
    content = bytearray(path.read_bytes())
    at = data.draw(st.integers(0, len(content) - 1))
    content[at : at + data.draw(st.sampled_from([0, 1, 4, 10**6]))] = data.draw(st.binary(max_size=4))
    damaged = path.with_name("damaged.tally")
    damaged.write_bytes(content)
    try:
        model = tb.load(damaged)
    except tb.ModelError:
        return
    assert_allclose(model.predict_proba(X), proba, rtol=1e-12)


@pytest.mark.parametrize("content", [b"", b"a,b\n1,2\n", pickle.dumps({}), b"PK\x05\x06" + bytes(18)])
def test_a_foreign_file_is_refused(content, tmp_path):
    (tmp_path / "other").write_bytes(content)
    with pytest.raises(tb.ModelError, match="not a tallybayes model"):
        tb.load(tmp_path / "other")


def test_a_newer_file_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "new.tally", "w") as archive:
        archive.writestr(file.HEADER, json.dumps({"format": file.FORMAT + 1}))
    with pytest.raises(tb.ModelError, match="Upgrade tallybayes"):
        tb.load(tmp_path / "new.tally")


def test_a_file_past_the_limit_is_neither_read_nor_written(saved, tmp_path, monkeypatch):
    model = tb.load(saved[0])
    monkeypatch.setattr(file, "MAX_MODEL_BYTES", 100)
    with pytest.raises(tb.ModelError, match="limit"):
        tb.load(saved[0])
    with pytest.raises(tb.ModelError, match="limit"):
        model.save(tmp_path / "large.tally")
    assert not list(tmp_path.iterdir())
