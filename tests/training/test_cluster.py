"""Training on worker processes, on loopback."""

import os
import socket
import uuid

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal

import tallybayes as tb
from tallybayes.cli import main
from tallybayes.estimators.loading import ESTIMATORS

MIXED = [kind for kind in ESTIMATORS if "ngrams" in kind().get_params()]
pytestmark = pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        LocalCluster(**options, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def pieces(mixed):
    """Sorted by label, so that partitions lack classes. The first and another are empty."""
    X, y = mixed(3000)
    table = X.assign(label=y).sort_values("label", kind="stable", ignore_index=True)
    return table, [table[:0], table[:900], table[900:900], table[900:2500], table[2500:]]


def frame_of(pieces, load=lambda piece: piece):
    return dd.from_delayed([dask.delayed(load)(piece) for piece in pieces], meta=pieces[0][:0])


@pytest.mark.parametrize("kind", MIXED)
def test_a_frame_gives_the_local_model(client, pieces, mixed, kind):
    (table, parts), model = pieces, kind(kinds=mixed.kinds)
    frame = frame_of(parts)
    proba = model.fit(frame.drop(columns="label"), frame["label"]).predict_proba(frame).compute()
    local = kind(kinds=mixed.kinds).fit(table.drop(columns="label"), table["label"])
    assert_allclose(proba, local.predict_proba(table), atol=1e-9 if kind is tb.NaiveBayes else 1e-3)
    assert_array_equal(model.predict(frame).compute(), model.predict(table))


@pytest.mark.parametrize("kind", [tb.NaiveBayes, tb.GaussianNB, tb.CategoricalNB])
def test_an_array_with_labels_and_weights_cut_otherwise(client, kind):
    rng = np.random.default_rng(0)
    y, weights = np.sort(rng.integers(0, 3, 500)), rng.random(500)
    X = rng.poisson(1 + y[:, None], (500, 4))
    lazy = da.from_array(X, chunks=((200, 0, 300), (1, 3)))
    model = kind().fit(lazy, da.from_array(y, chunks=70), weights)
    assert_allclose(
        model.predict_proba(lazy).compute(), kind().fit(X, y, weights).predict_proba(X), atol=1e-9
    )


@pytest.mark.parametrize(
    "labels", [lambda y: y, lambda y: y.values, lambda y: y.repartition(npartitions=3), lambda y: y.compute()]
)
def test_parquet_files_are_fitted_scored_and_explained(tmp_path, labels):
    rng = np.random.default_rng(0)
    table = (
        pd.DataFrame(rng.normal(size=(200, 6))).add_prefix("c").assign(y=lambda t: (t.c0 > t.c1) * 1, w=2.0)
    )
    for part in range(4):
        table[50 * part : 50 * part + 50].to_parquet(tmp_path / f"{part}.parquet", index=False)
    frame, used = dd.read_parquet(tmp_path), ["c0", "c2", "c3", "c4", "c5"]
    model = tb.NaiveBayes().fit(frame[used], labels(frame["y"]), frame["w"])
    local = tb.NaiveBayes().fit(table[used], table["y"], table["w"])
    assert_allclose(model.predict_proba(frame[used]).compute(), local.predict_proba(table))
    assert model.score(frame[used], labels(frame["y"])) == local.score(table, table["y"]) < 1
    assert model.explain(frame[used]).reasons() == model.explain(table).reasons()


def test_numbered_categories_that_differ_by_partition_stay_categories():
    parts = [
        pd.DataFrame({"zone": pd.Categorical(zones), "y": list("aabb")})
        for zones in ([1, 1, 2, 2], [3, 3, 2, 9])
    ]
    frame = dd.from_delayed(list(map(dask.delayed, parts)), meta=parts[0][:0], verify_meta=False)
    assert tb.NaiveBayes().fit(frame[["zone"]], frame["y"]).schema_.columns[0].kind == "category"


def test_a_worker_dies_during_the_fit(client, pieces, mixed, tmp_path):
    table, parts = pieces
    trigger = tmp_path / uuid.uuid4().hex

    def load(piece):
        if len(piece) == 500 and trigger.exists():
            trigger.unlink()
            os._exit(1)
        return piece

    frame, model = frame_of(parts, load), tb.NaiveBayes(kinds=mixed.kinds)
    local = tb.NaiveBayes(kinds=mixed.kinds).fit(table.drop(columns="label"), table["label"])
    trigger.touch()
    model.fit(frame.drop(columns="label"), frame["label"], like=local)
    assert not trigger.exists()
    assert_allclose(model.predict_proba(table), local.predict_proba(table), atol=1e-9)


def train(*arguments):
    with pytest.raises(SystemExit) as ending:
        main(["train", *map(str, arguments)])
    return ending.value.code


@pytest.mark.parametrize("options", [["--model", "nb"], ["--model", "aode", "--calibration", "platt"], []])
def test_the_command_trains_from_files(client, pieces, tmp_path, options):
    table, parts = pieces
    for number, piece in enumerate(parts[1::2]):
        piece.to_csv(tmp_path / f"{number}.csv", index=False)
    for name, more in (("here", []), ("there", ["--scheduler", client.scheduler.address])):
        assert train(tmp_path / "*.csv", "-o", tmp_path / f"{name}.tally", *options, *more) == 0
    assert_allclose(
        *(tb.load(tmp_path / f"{name}.tally").predict_proba(table) for name in ("here", "there")), atol=1e-9
    )


def test_an_unreachable_scheduler_is_a_clear_error(tmp_path, capsys):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        assert train("example:iris", "-o", tmp_path / "m.tally", "--scheduler", address) == 2
    assert "No Dask scheduler answers" in capsys.readouterr().err
