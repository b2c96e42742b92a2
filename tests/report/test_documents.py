"""A report's words and figures agree, and it leaves out what says nothing."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex

import tallybayes as tb
from tallybayes.report.documents import document_of
from tallybayes.report.marks import class_colour
from tallybayes.report.sections import sections_of
from tallybayes.report.views.method import parameters_section
from tallybayes.studies.analysis import analyse
from tallybayes.studies.explanation.parameters import parameters_of


def report(X, y, **options):
    study = tb.Study(X, y, tb.NaiveBayes(), cv=5, **options)
    return document_of(analyse(study._validation, study._spec), "")


def test_a_heat_map_is_not_dark_where_the_text_finds_no_dependence(watermelon):
    found = tb.Study(*watermelon).inspect().correlations
    assert found.dependent == []
    assert "reaches 0.82 within the classes, but" in sections_of(found)[0].blocks[0]
    assert not tb.figure(found).axes[1].collections[0].get_array().any()
    many = tb.Study(pd.concat([pd.DataFrame(watermelon[0])] * 9), np.tile(watermelon[1], 9))
    assert tb.figure(many.inspect().correlations).axes[1].collections[0].get_array().max() > 0.8


def test_having_a_value_at_all_is_information():
    y = np.arange(200) % 2
    X = pd.DataFrame({"cabin": [f"C{n % 60}" if n % 2 and n < 160 else None for n in range(200)]})
    (rank,) = tb.Study(X, y, tb.NaiveBayes(kinds={"cabin": "category"})).inspect().ranking.columns
    assert rank.mutual_information == pytest.approx(0.4228, abs=1e-4)  # H(1/2) - 0.6 H(1/6)
    assert rank.r_squared == pytest.approx(2 / 3)


def test_word_bars_fall_in_order(analysis):
    for axes in tb.figure(analysis.inspection.words).axes:
        widths = [bar.get_width() for bar in axes.patches]
        assert widths == sorted(widths, reverse=True)


def test_a_class_has_one_colour_in_every_figure():
    y = np.arange(500) % 5
    X = np.random.default_rng(0).normal(-3 * y)[:, None]
    inspection, colours = tb.Study(X, y).inspect(), list(map(class_colour, range(5)))
    assert [to_hex(bar.get_facecolor()) for bar in tb.figure(inspection.profile).axes[0].patches] == colours
    curves = tb.figure(inspection.distributions).axes[0].lines
    assert {line.get_label(): line.get_color() for line in curves} == {str(k): colours[k] for k in (0, 2, 4)}
    step = tb.figure(tb.NaiveBayes().fit(X, y).explain([[-12.0]])).axes[0].patches[1]
    assert to_hex(step.get_facecolor()) == colours[4]


def test_a_setting_is_shown_only_where_it_matters_and_a_nameless_target_is_no_title():
    rng, y = np.random.default_rng(0), np.arange(400) % 2
    document = report(rng.normal(size=(400, 2)) + np.outer(y, [3, 0]), y, name="a.csv", target="column1")
    names = {chart.name for chart in document.charts}
    assert "dropped-columns" in names
    assert not names & {"prior", "correlations", "loss-curve", "regressions"}
    assert document.title == "Classifying a.csv"


@pytest.mark.parametrize(("presence", "expected"), [(False, ["2/9", "6/14"]), (True, ["2/3", "4/5"])])
def test_a_lab_report_lists_the_probabilities_of_words_as_mannings_examples_do(presence, expected):
    data = tb.read_data("example:manning")
    model = tb.NaiveBayes(presence=presence).fit(data.X, data.y).model_
    rows = parameters_section(parameters_of(model)).blocks[2].rows
    assert [cell.split(" = ")[0] for row in rows if row[1] == "chinese" for cell in row[2:]] == expected
