import errno
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import tallybayes as tb
from tallybayes.models.catalogue import MODELS


@pytest.fixture
def parts(run):
    run("split example:pima -o .")
    return tb.read_data("example:pima").X


def assert_same(first, second, X, atol=1e-9):
    assert_allclose(tb.load(first).predict_proba(X), tb.load(second).predict_proba(X), atol=atol)


def test_update_merge_and_forget_equal_fresh_fits(run, parts):
    for name, data in (("a", "train.csv"), ("b", "test.csv"), ("all", "train.csv test.csv")):
        run(f"train {data} --model nb -o {name}.tally")
    run("merge a.tally b.tally -o merged.tally")
    assert_same("merged.tally", "all.tally", parts)
    assert "254 rows" in run("update a.tally test.csv").err
    assert_same("a.tally", "all.tally", parts)
    run("forget a.tally train.csv -o rest.tally")
    assert_same("rest.tally", "b.tally", parts)
    assert_same("a.tally", "all.tally", parts)


@pytest.mark.parametrize("model", [name for name in MODELS if name not in ("nb", "scorecard")])
def test_like_is_the_remedy_for_a_refused_merge(run, parts, model):
    run(f"train train.csv --model {model} -o a.tally")
    run(f"train test.csv --model {model} -o b.tally")
    assert "--like" in run("merge a.tally b.tally -o c.tally", fails=True).err
    run("train test.csv --like a.tally -o b.tally")
    assert "768 rows" in run("merge a.tally b.tally -o c.tally").err
    run("forget c.tally test.csv")
    # Merging averages the default model's scores, which forgetting undoes only nearly.
    assert_same("c.tally", "a.tally", parts, 0.1 if model == "tally" else 1e-9)
    assert "768 rows" in run("update c.tally test.csv").err


@pytest.mark.parametrize("kind", [tb.NaiveBayes, tb.GaussianNB, tb.CategoricalNB])
def test_a_model_from_python_learns_from_a_file(run, kind):
    table = pd.DataFrame({"u": [0, 1, 2, 3], "v": [1, 1, 0, 2], "y": [1, 1, 2, 3]})
    kind().fit(table[["u", "v"]][:3], table["y"][:3].to_numpy()).save("m.tally")
    table[3:].to_csv("more.csv", index=False)
    assert "New classes: 3" in run("update m.tally more.csv").err
    assert_allclose(
        tb.load("m.tally").predict_proba(table),
        kind().fit(table[["u", "v"]], table["y"]).predict_proba(table),
    )


@pytest.mark.parametrize(
    "trouble", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device"), None]
)
def test_a_command_that_fails_leaves_the_model_whole(run, parts, monkeypatch, trouble):
    def fail(_):
        raise trouble

    run("train test.csv --model nb -o m.tally")
    before = Path("m.tally").read_bytes()
    monkeypatch.setattr(os, "fsync", fail)
    run(f"{'update' if trouble else 'forget'} m.tally train.csv", fails=True)
    assert Path("m.tally").read_bytes() == before
    assert not list(Path().glob("*.part"))


def start(patch, *arguments):
    code = f"import os, time; {patch}; from tallybayes.cli import main; main()"
    return subprocess.Popen([sys.executable, "-c", code, *arguments], stderr=subprocess.DEVNULL)


def test_a_killed_update_leaves_the_model_whole_and_unlocked(run, parts):
    run("train test.csv --model nb -o m.tally")
    assert start("os.fsync = lambda _: os._exit(9)", "update", "m.tally", "train.csv").wait() == 9
    assert "768 rows" in run("update m.tally train.csv").err


def test_two_updates_at_once_lose_neither(run, parts):
    run("train test.csv --model nb -o m.tally")
    slow = [start("os.fsync = lambda _: time.sleep(1.5)", "update", "m.tally", "train.csv") for _ in range(2)]
    assert [process.wait() for process in slow] == [0, 0]
    assert tb.load("m.tally").class_count_.sum() == 254 + 2 * 514


@pytest.mark.parametrize("name", ["BernoulliNB", "CategoricalNB", "GaussianNB", "MultinomialNB"])
def test_a_model_of_an_array_reads_the_file_that_numpy_writes(run, name):
    X, y = np.random.default_rng(0).poisson(1.5, (12, 3)), np.arange(12) % 2
    getattr(tb, name)().fit(X[:6], y[:6]).save("m.tally")
    np.savetxt("rest.csv", np.column_stack([X, y])[6:], delimiter=",")
    run("update m.tally rest.csv")
    assert np.allclose(tb.load("m.tally").predict_proba(X), getattr(tb, name)().fit(X, y).predict_proba(X))


def test_labels_from_a_file_join_the_untidy_classes_of_a_python_model(run):
    tb.NaiveBayes().fit({"x": [1, 2]}, ["1.0", "yes "]).save("m.tally")
    Path("more.csv").write_text("x,y\n3,1.0\n4,yes \n5,yes\n")
    assert "New classes" not in run("update m.tally more.csv").err
    assert tb.load("m.tally").class_count_.tolist() == [2, 3]


def test_update_tells_of_bins_that_few_rows_chose(run):
    run("train example:watermelon --model aode -o m.tally")
    assert "bins were learned from fewer" in run("update m.tally example:watermelon").err


def test_a_read_only_model_is_not_replaced(run):
    run("train example:iris --model nb -o m.tally")
    before = Path("m.tally").read_bytes()
    Path("m.tally").chmod(0o444)
    assert "m.tally is read-only" in run("update m.tally example:iris", fails=True).err
    assert "300 rows" in run("update m.tally example:iris -o n.tally").err
    assert Path("m.tally").read_bytes() == before
