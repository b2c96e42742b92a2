import json

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tallybayes.scoring.description import Tables
from tallybayes.scoring.features import Feature, Features
from tallybayes.storage.file import _narrowed
from tallybayes.storage.names import RECORDS
from tallybayes.storage.records import from_plain, to_plain


def test_parts_come_back_sharing_their_features():
    features = Features.of([Feature("numeric", 0, np.array([1.5])), Feature("category", 0, values=("a",))])
    parts, arrays = tuple(Tables.of_effects(features, np.full((2, 5), x)) for x in (0.5, 2.0)), []
    plain = json.dumps(to_plain(parts, lambda array: arrays.append(array) or len(arrays) - 1, RECORDS))
    first, second = from_plain(json.loads(plain), arrays.__getitem__, RECORDS)
    assert first.features is second.features
    assert first.features[1].values == ("a",)
    assert_array_equal(second.scores, parts[1].scores)


def test_each_class_has_one_name():
    assert len(set(RECORDS.values())) == len(RECORDS)


@pytest.mark.parametrize(
    ("numbers", "size"),
    [
        ([0, 255], 1),
        ([-1, 127], 1),
        ([-1, 128], 2),
        ([-0.5, 0], 8),
        ([0.5], 8),
        ([np.nan], 8),
        ([2.0**40], 8),
    ],
)
def test_only_whole_numbers_are_narrowed(numbers, size):
    narrow = _narrowed(np.array(numbers, float))
    assert narrow.itemsize == size
    assert_array_equal(narrow, numbers)
