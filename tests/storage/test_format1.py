import json
import zipfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import tallybayes as tb
from tallybayes.data.read.memory import source_of
from tallybayes.scoring.description import Description
from tallybayes.scoring.scorer import Scorer
from tallybayes.storage import format1
from tallybayes.storage.format1_default import compile_default
from tallybayes.storage.records import from_plain
from tallybayes.training.prior import prior_shares

SAVED = Path(__file__).parent.parent / "saved" / "format-1"


@pytest.mark.parametrize("name", ["tally", "tally-scorecard"])
def test_the_default_model_is_compiled_from_its_bare_records(name):
    with zipfile.ZipFile(SAVED / f"{name}.tally") as archive:
        old = from_plain(
            json.loads(archive.read("model.json")),
            lambda array: np.load(archive.open(array["name"])).astype(array["dtype"]),
            format1.PLAIN_BUILDERS | {"Model": SimpleNamespace},
        )
    compiled, classes, totals = compile_default(old), old.tally.classes, old.tally.totals
    bias = np.log(prior_shares(totals, classes, old.spec.prior, 1.0, old.spec.class_weight)) + compiled.bias
    scorer = Scorer(Description(old.schema, classes, totals, bias, compiled.parts))
    rows = source_of(pd.read_csv(SAVED / "rows.csv"), schema=old.schema).read(0)
    expected = json.loads((SAVED / "expected.json").read_text("utf-8"))[name]
    assert_allclose(scorer.proba(rows), expected, rtol=0, atol=1e-9)


def test_texts_are_cut_by_the_first_rules():
    counter = tb.load(SAVED / "nb.tally").model_.layout["text 0"]
    assert (counter.version, counter.segmented) == (1, False)
