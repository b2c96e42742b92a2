from pathlib import Path

import tallybayes as tb

SAVED = Path(__file__).parent.parent / "saved" / "format-1"


def test_texts_are_cut_by_the_first_rules():
    counter = tb.load(SAVED / "nb.tally").model_.layout["text 0"]
    assert (counter.version, counter.segmented) == (1, False)
