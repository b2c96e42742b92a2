import pickle

import numpy as np
import pytest

from tallybayes.scoring.phrases import Condition, in_bins, number_phrases, spell_value


@pytest.mark.parametrize(
    ("edges", "place", "words"),
    [
        ([1, 2.5], 0, "<= 1"),
        ([1, 2.5], 1, "1-2.5"),
        ([1, 2.5], 2, "> 2.5"),
        ([-2, -1], 1, "-2 to -1"),
        ([1e9, 1e9 + 1], 1, "1000000000-1000000001"),
    ],
)
def test_a_bin_in_words(edges, place, words):
    assert spell_value(in_bins("x", np.array(edges, float), place, place)) == words


def test_a_label_keeps_its_data_when_pickled():
    (label,) = number_phrases("x", np.array([2.5]), shares=np.array([[0.75], [0.25]]))
    label = pickle.loads(pickle.dumps(label))
    assert label == "x = 2.5, higher than most"
    assert label.conditions == (Condition("x", "=", 2.5, standing="higher", percentile=0.75),)
