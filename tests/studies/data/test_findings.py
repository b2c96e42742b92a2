import numpy as np
import pytest

import tallybayes as tb


def findings(X, y, **options):
    return {item.kind: item.subjects or item.amount for item in tb.Study(X, y, **options).inspect().findings}


def test_pimas_impossible_zeros_are_found_but_not_its_real_ones():
    pima = tb.read_data("example:pima")
    zeros = {"Glucose": 5, "BloodPressure": 35, "SkinThickness": 227, "Insulin": 374, "BMI": 11}
    assert findings(pima.X, pima.y) == {"zeros": zeros}


@pytest.mark.parametrize("name", ["iris", "synthetic"])
def test_sound_data_has_no_findings(name):
    data = tb.read_data(f"example:{name}")
    assert findings(data.X, data.y) == {}


def test_a_label_is_given_away_by_a_value_a_threshold_or_a_gap():
    rng = np.random.default_rng(0)
    y = (rng.random(300) < 0.15).astype(int)
    X = {
        "status": np.array(["open", "closed"])[y],
        "refund": y * 50 + rng.random(300),
        "left after": np.where(y, rng.random(300), np.nan),
        "pair": [f"p{n // 2}" for n in range(300)],
        "honest": rng.normal(2 * y),
    }
    found = findings(X, y)
    assert found["giveaway"] == {"status": 1, "refund": 1, "left after": 1}
    assert list(found["mostly missing"]) == ["left after"]


def test_a_continuous_target_is_given_away_by_its_copy():
    x, noise = np.random.default_rng(0).normal(size=(2, 200))
    assert list(findings({"inches": x, "noise": noise}, 2.54 * x, continuous=True)["giveaway"]) == ["inches"]


def test_copies_rare_classes_and_constants_are_counted():
    X = np.tile(np.random.default_rng(0).normal(size=(150, 3)) * [1, 1, 0], (2, 1))
    y = np.tile(np.repeat(["a", "b"], [147, 3]), 2)
    expected = {"copies": 0.5, "rare classes": {"b": 6}, "lopsided": {"a": 0.98}, "constant": {"x2": 1}}
    assert findings(X, y) == expected
