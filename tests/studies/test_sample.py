import numpy as np
import pytest

import tallybayes as tb
from tallybayes.data.read.memory import source_of
from tallybayes.studies.sample import FEWEST_ROWS, sample_for_study
from tallybayes.training.executor import Threads


def test_a_sample_keeps_each_class_in_proportion_and_knows_its_places():
    y = np.repeat(["a", "b", "rare"], [700, 299, 1])
    X = np.arange(1000.0)[:, None]
    rows = sample_for_study(source_of(X, y), Threads(), 100, seed=3)
    assert np.bincount(rows.actual).tolist() == [70, 30, 1]
    assert rows.counts.tolist() == [700, 299, 1]
    np.testing.assert_array_equal(rows.batch.numeric[:, 0], rows.places)
    np.testing.assert_array_equal(
        rows.places, sample_for_study(source_of(X, y), Threads(1), 100, seed=3).places
    )
    assert rows.places.tolist() != sample_for_study(source_of(X, y), Threads(), 100, seed=4).places.tolist()


def test_the_work_bounds_the_rows_unless_all_are_asked_for():
    source = source_of(np.zeros((4000, 400), np.float32), np.arange(4000) % 10)
    assert sample_for_study(source, Threads()).batch.n_rows == FEWEST_ROWS
    assert sample_for_study(source, Threads(), "all").batch.n_rows == 4000


def test_rows_without_a_label_are_counted_and_left_out():
    rows = sample_for_study(source_of([[1], [2], [3], [4]], ["a", None, "b", "b"]), Threads())
    assert (rows.places.tolist(), rows.unlabelled, rows.n_total) == ([0, 2, 3], 1, 3)


@pytest.mark.parametrize("most", [0, 1, -5, 2.5, "many"])
def test_a_senseless_limit_is_refused(most):
    with pytest.raises(tb.OptionError, match="rows must be"):
        tb.Study([[1], [2]], ["a", "b"], rows=most)
