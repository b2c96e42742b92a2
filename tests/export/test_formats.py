import zipfile

import numpy as np
import onnx
import pandas as pd
import pytest

import tallybayes as tb
from tallybayes.export import formats

each_suffix = pytest.mark.parametrize("suffix", formats.SUFFIXES)


@pytest.fixture(scope="module")
def model(watermelon):
    return tb.NaiveBayes().fit(*watermelon)


@each_suffix
def test_free_text_is_refused_and_an_old_file_is_kept(mixed, tmp_path, suffix):
    (path := tmp_path / f"m{suffix}").write_text("old")
    with pytest.raises(tb.ModelError, match=r"note is free text.*kinds={'note': 'category'}"):
        tb.NaiveBayes(kinds=mixed.kinds).fit(*mixed()).export(path)
    assert path.read_text() == "old"


def test_a_workbook_refuses_what_a_sheet_cannot_show(watermelon, tmp_path):
    with pytest.raises(tb.ModelError, match=r"AODE.*Export to SQL or ONNX"):
        tb.AODE().fit(*watermelon).export(tmp_path / "m.xlsx")
    X = np.random.default_rng(0).normal(size=(3000, 3))
    with pytest.raises(tb.ModelError, match=r"more than two columns.*max_order=2"):
        tb.TallyClassifier().fit(X, (X**2).sum(axis=1) * np.sign(X.prod(axis=1)) > 0).export(
            tmp_path / "m.xlsx"
        )


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("m.pmml", {}, r"must end in \.sql, \.onnx or \.xlsx"),
        ("m.onnx", {"dialect": "sqlite"}, r"dialect=\.\.\. is only for a file that ends in \.sql"),
        ("m.sql", {"table": "a..b"}, "no name for a table"),
        ("m.xlsx", {"lang": "fr"}, "en or zh"),
    ],
)
def test_a_bad_option_is_refused(model, tmp_path, name, options, message):
    with pytest.raises(tb.OptionError, match=message):
        model.export(tmp_path / name, **options)


def test_onnx_says_how_to_install_its_package(model, tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "find_spec", lambda name: None)
    with pytest.raises(tb.OptionError, match=r"tallybayes\[onnx\]"):
        model.export(tmp_path / "m.onnx")


def test_onnx_has_an_input_for_each_column_and_standard_operators(model, watermelon, tmp_path):
    model.export(tmp_path / "m.onnx")
    graph = onnx.load(tmp_path / "m.onnx").graph
    assert [one.name for one in graph.input] == list(watermelon[0])
    assert [one.name for one in graph.output] == ["label", "probabilities"]
    assert '"乌黑", "浅白", "青绿"' in graph.input[0].doc_string
    assert all(onnx.defs.has(node.op_type, node.domain) for node in graph.node)


@each_suffix
def test_a_value_of_one_training_row_is_not_in_a_default_models_export(tmp_path, suffix):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"job": rng.choice(["nurse", "baker", "clerk"], 300), "pay": rng.normal(500, 90, 300).round()}
    )
    y = (X.job == "nurse") ^ (rng.random(300) < 0.1) ^ (X.pay > 600)
    X.loc[7] = "astronaut", 987654.0
    tb.TallyClassifier(max_order=2).fit(X, y).export(path := tmp_path / f"m{suffix}")
    content = path.read_bytes()
    if suffix == ".xlsx":
        with zipfile.ZipFile(path) as archive:
            content = b"".join(map(archive.read, archive.namelist()))
    assert b"nurse" in content
    assert not any(
        secret in content for secret in (b"astronaut", b">987654", b" 987654", np.float64(987654).tobytes())
    )
