import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tallybayes.models.scorecard.edges import round_edges
from tallybayes.scoring.phrases import spell_time


@given(st.lists(st.floats(-1e100, 1e100), max_size=200), st.booleans())
def test_each_edge_parts_other_numbers(numbers, is_time):
    ordered = np.sort([*numbers, np.nan])
    below = np.searchsorted(ordered, round_edges(ordered, is_time)[0], "right")
    assert (np.diff([0, *below, len(numbers)]) > 0).all() or not numbers
    assert len(below) or len(set(numbers)) < 2


@pytest.mark.parametrize("unit", [1e-9, 0.001, 1, 1e7])
def test_edges_have_few_digits(unit):
    edges = round_edges(np.sort(np.random.default_rng(0).lognormal(3, 1, 5000) * unit))[0]
    assert edges.tolist() == [float(f"{edge:.3g}") for edge in edges]
    assert len(edges) == 50


def test_single_precision_numbers_fall_where_they_read():
    written = np.sort(np.random.default_rng(0).normal(size=5000).round(2))
    edges = round_edges(written.astype(np.float32))[0]
    stored = written.astype(np.float32).astype(np.float64)
    assert np.searchsorted(edges, stored).tolist() == np.searchsorted(edges, written).tolist()


def test_a_common_value_can_stand_alone():
    edges = round_edges(np.sort([*np.linspace(-9, 9, 600), *[0.0] * 400]))[0]
    assert 0 in edges
    assert edges[edges < 0].max() > -0.016


def test_dates_are_cut_where_a_month_ends():
    days = np.arange("2015-01-01", "2024-01-01", dtype="datetime64[D]").astype(float)
    assert {spell_time(edge + 1)[-2:] for edge in round_edges(days, is_time=True)[0]} == {"01"}
