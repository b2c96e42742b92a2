import zipfile

import numpy as np
import pytest


def test_formats_that_are_not_read_are_named(refusal, files):
    assert "Stata" in refusal(files / "stata.dta")
    assert "Stata" in refusal((files / "stata.dta").read_bytes(), "renamed.csv")
    assert "SPSS" in refusal(b"$FL2@(#) IBM\0\0\1", "survey")
    assert "saved model" in refusal(b"PK\3\4", "model.tally")


@pytest.mark.parametrize("extra", [".DS_Store", "data/.DS_Store", "__MACOSX/data/._a.csv", "data/._a.csv"])
def test_zip_from_a_mac(read, tmp_path, extra):
    with zipfile.ZipFile(tmp_path / "data.zip", "w") as archive:
        archive.writestr("data/a.csv", "x,y\n1.5,a\n2.5,b\n")
        archive.writestr(extra, b"\0\1")
    assert read(tmp_path / "data.zip").labels == ["a", "b"]


def test_only_the_last_suffix_counts(read, tmp_path):
    np.savez(tmp_path / "a.matrix.npz", X=np.eye(2), y=[0, 1])
    assert read(tmp_path / "a.matrix.npz").labels == [0, 1]
