import numpy as np
import pyarrow as pa
import pytest

from tallybayes.data.write.spill import sorted_tables


@pytest.mark.parametrize("edges", [[], [0.3, 0.5, 0.5], np.linspace(0, 1, 30)])
def test_sorting_on_disk_is_a_stable_sort(edges):
    values = np.random.default_rng(0).random(500).round(1)
    table = pa.table({"row": range(500), "p": pa.array(values, mask=values == 0.7)})
    pieces = [table[:0], table[:100], table[100:350], table[350:]]
    assert pa.concat_tables(sorted_tables(pieces, "p", np.array(edges))) == table.sort_by("p")


def test_files_may_store_a_column_in_different_types():
    pieces = [
        pa.table({"id": [1], "p": [0.9]}),
        pa.table({"p": [0.1], "id": pa.array(["a"]).dictionary_encode()}),
    ]
    assert pa.concat_tables(sorted_tables(pieces, "p", np.empty(0)))["id"].to_pylist() == ["a", "1"]
