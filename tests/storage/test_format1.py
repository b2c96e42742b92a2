from pathlib import Path

from numpy.testing import assert_allclose

import tallybayes as tb

SAVED = Path(__file__).parent.parent / "saved" / "format-1"


def test_texts_are_cut_by_the_first_rules():
    counter = tb.load(SAVED / "nb.tally").model_.layout["text 0"]
    assert (counter.version, counter.segmented) == (1, False)


def test_a_default_model_with_a_late_class_and_one_without_rows():
    model = tb.load(Path(__file__).with_name("format-1-more-classes.tally"))
    by_the_first_release = [
        [0.138523661343, 0.0, 0.062397483804, 0.799078854853],
        [0.065334304429, 0.0, 0.747546858818, 0.187118836753],
    ]
    proba = model.predict_proba({"a": [1.5, None], "b": [-0.3, 0.4], "c": ["p", "q"]})
    assert_allclose(proba, by_the_first_release, rtol=0, atol=1e-9)
