import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tallybayes.data.read.files import open_data
from tallybayes.data.read.memory import source_of
from tallybayes.data.read.options import ReadOptions
from tallybayes.data.source import Source
from tallybayes.studies import entities
from tallybayes.studies.entities import find_entities
from tallybayes.training.executor import Threads


def found(source):
    return [column.name for column in find_entities(source, Threads(1))]


def customers(n=300, each=5, seed=0):
    """Each row's customer, and a table in which only the label is the customer's."""
    random = np.random.default_rng(seed)
    who = random.permutation(np.repeat(np.arange(n), each))
    return who, pd.DataFrame({"x": random.normal(size=len(who)), "y": random.integers(0, 2, n)[who]})


@pytest.mark.parametrize("name", ["customer_id", "客户编号", "ref"])
@pytest.mark.parametrize("spell", [lambda i: 1000 + i, "C{}".format, "{:06}".format, "Ann van Berg{}".format])
@pytest.mark.parametrize("is_left_out", [False, True])
def test_an_id_is_found_however_it_is_written(tmp_path, name, spell, is_left_out):
    who, table = customers()
    table.insert(0, name, list(map(spell, who)))
    table.to_csv(tmp_path / "t.csv", index=False)
    options = ReadOptions(kinds={name: "ignore"} if is_left_out else {})
    assert found(open_data(tmp_path / "t.csv", options, keep_cells="ignored")) == [name]


def test_the_cells_show_an_entity_whose_label_varies():
    who, table = customers()
    random = np.random.default_rng(1)
    X = {
        "ref": who,
        "x": table.x,
        "height": random.normal(size=300)[who],
        "born": random.normal(size=300)[who],
    }
    y = random.integers(0, 2, len(who))
    assert found(source_of(X, y)) == ["ref"]
    assert found(source_of({"ref": who, "x": table.x}, y)) == []
    assert found(source_of({"patient": who, "x": table.x}, y)) == ["patient"]


def test_rows_of_an_entity_may_lie_in_different_batches():
    who = np.tile(np.arange(3000), 3)
    batch = source_of(
        {"ref": [f"r{i}" for i in who]},
        np.random.default_rng(0).integers(0, 2, 3000)[who],
        kinds={"ref": "category"},
    ).read(0)
    assert found(Source.of(batch[:3000], batch[3000:6000], batch[6000:])) == ["ref"]


def test_an_entity_with_two_names_is_found_once():
    who, table = customers()
    X = {"customer_id": who, "customer_name": [f"n{i}" for i in who], "x": table.x}
    assert len(found(source_of(X, table.y))) == 1


@pytest.mark.parametrize("seed", range(5))
def test_ordinary_columns_are_not_entities(seed):
    random = np.random.default_rng(seed)
    state, score, job = (
        random.integers(0, 50, 5000),
        random.integers(300, 850, 5000),
        random.integers(0, 400, 5000),
    )
    X = {
        "state": [f"s{i}" for i in state],
        "state_id": state,
        "region": [f"r{i // 10}" for i in state],
        "score": score,
        "band": score // 50,
        "squared": score**2,
        "job": [f"j{i}" for i in job],
        "customer": random.choice(["new", "old"], 5000),
        "device": [f"d{i}" for i in random.integers(0, 25, 5000)],
        "user_id": np.arange(5000),
    }
    by_job = random.random(5000) < random.random(400)[job]
    for y in (score > 600, state % 2, by_job):
        assert found(source_of(X, y)) == []


@pytest.mark.skipif("TALLYBAYES_TEST_DATA" not in os.environ, reason="TALLYBAYES_TEST_DATA is not set")
def test_of_the_public_tables_only_the_ratings_have_entities():
    folder = Path(os.environ["TALLYBAYES_TEST_DATA"])
    paths = [*folder.glob("tables/*.csv*"), *folder.glob("business/*.csv*")]
    entities = {path.name: names for path in paths if (names := found(open_data(path, keep_cells="ignored")))}
    assert entities == {"movie-ratings.csv.gz": ["userId", "movieId"]}


@pytest.mark.parametrize("n_values", [50, 5000, 60_000])
def test_the_sample_has_the_values_with_the_smallest_hashes(n_values):
    keys = np.random.default_rng(0).integers(0, n_values, 60_000).astype(float)
    firsts, _, counts = entities._sample_values(keys, np.ones(len(keys)))
    values, expected = np.unique(keys, return_counts=True)
    smallest = np.argsort(entities.scrambled(values))[: entities.SAMPLED_VALUES]
    assert dict(zip(keys[firsts], counts, strict=True)) == dict(
        zip(values[smallest], expected[smallest], strict=True)
    )
