from itertools import combinations

import matplotlib
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

import tallybayes as tb
from tallybayes.messages import speaking
from tallybayes.report import typeface
from tallybayes.report.documents import document_of
from tallybayes.report.drawing import compose, rendered
from tallybayes.report.marks import folded


def drawn_texts(figure, monkeypatch):
    """Each text that is really drawn, with its box."""
    drawn, draw = {}, Text.draw

    def record(text, renderer):
        if text.get_visible() and text.get_text().strip():
            drawn[text] = text.get_window_extent(renderer)
        draw(text, renderer)

    with monkeypatch.context() as patch:
        patch.setattr(Text, "draw", record)
        FigureCanvasAgg(figure).draw()
    return drawn


def faults(figure, monkeypatch):
    boxes = {text: box.padded(-1) for text, box in drawn_texts(figure, monkeypatch).items()}
    outside = [text for text, box in boxes.items() if figure.bbox.count_contains(box.corners()) < 4]
    upright = [text for text in boxes if text.get_rotation() % 90 == 0]
    return outside + [(a, b) for a, b in combinations(upright, 2) if boxes[a].overlaps(boxes[b])]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_no_text_in_a_report_is_cut_off_or_covers_another(analysis, language, monkeypatch):
    with speaking(language):
        charts = document_of(analysis, "").charts
        found = {chart.name: faults(compose(chart.panels), monkeypatch) for chart in charts}
    assert len(found) == len(charts)
    assert {"confusion", "effects", "importances", "mistakes", "words"} <= set(found)
    assert {name: item for name, item in found.items() if item} == {}


def test_a_long_term_is_folded_and_keeps_its_digits():
    assert folded("DiabetesPedigreeFunction 0.6145-0.6465", 36) == [
        "DiabetesPedigreeFunction",
        "0.6145-0.6465",
    ]
    assert folded("a = 1 and b = 2 and c = 3 and d = 4", 12) == ["a = 1 and b", "= 2 and c =", "3 and d = 4"]


def test_the_check_sees_an_overlap(watermelon, monkeypatch):
    figure = tb.figure(tb.Study(*watermelon).inspect().profile)
    figure.text(0.02, 0.9, "over the title")
    assert faults(figure, monkeypatch)


def test_names_are_drawn_as_text_in_the_packages_font(analysis, monkeypatch):
    texts = drawn_texts(tb.figure(analysis.inspection.ranking), monkeypatch)
    assert {"<b>", "$x$ and $\\y$"} <= {text.get_text() for text in texts}
    assert not any(text.get_parse_math() for text in texts)
    assert {text.get_fontname() for text in texts} == {typeface.FAMILY}


def test_a_character_that_no_font_has_is_spelled_and_not_a_box():
    assert typeface.drawable("好ş\U00013000").startswith("好ş")
    assert typeface.drawable("\U0002fffd") == "U+2FFFD"


def test_svg_text_is_paths_whatever_the_users_settings(analysis):
    with matplotlib.rc_context({"svg.fonttype": "none", "text.usetex": True}):
        svg = rendered(tb.figure(analysis.inspection.profile, "zh"), "svg")
        assert matplotlib.rcParams["svg.fonttype"] == "none"
    assert b"<text" not in svg
    assert b"TallybayesSansSC" in svg


def test_the_regression_grid_takes_any_number_of_columns():
    X = np.random.default_rng(0).normal(size=(30, 17))
    assert len(tb.figure(tb.Study(X, X.sum(axis=1), continuous=True).inspect(17).regressions).axes) == 17


@pytest.mark.parametrize("result", [None, 3])
def test_what_has_no_figure_is_refused(result):
    with pytest.raises(tb.OptionError):
        tb.figure(result)
