import ast
import pickle
import runpy
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from string import Formatter

import pytest
from fontTools.ttLib import TTFont

import tallybayes as tb
from tallybayes.messages import Message, Setting, _, catalogue, speaking
from tallybayes.report import typeface

SCRIPT = runpy.run_path(str(Path(__file__).parents[1] / "scripts/update_messages.py"))


def test_every_message_has_its_chinese_and_none_is_left_over():
    areas = SCRIPT["templates_by_area"]()
    needed = set().union(*areas.values())
    assert needed - set(catalogue("zh")) == set(), "Run scripts/update_messages.py"
    assert set(catalogue("zh")).difference(*areas.values()) == set(), "Run scripts/update_messages.py"


def test_no_error_or_notice_is_built_before_it_can_be_translated():
    built = [
        f"{path.name}:{node.lineno}"
        for path in SCRIPT["PACKAGE"].rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") in SCRIPT["TEMPLATES"]
        if node.args and isinstance(node.args[0], ast.JoinedStr | ast.BinOp)
    ]
    assert built == []


def test_a_translation_keeps_its_messages_fields():
    def fields(text):
        return sorted((name, form) for _text, name, form, _conversion in Formatter().parse(text) if name)

    assert [text for text, chinese in catalogue("zh").items() if fields(text) != fields(chinese)] == []


def test_the_font_has_all_of_the_catalogue_and_of_gb2312():
    with TTFont(typeface.FILE) as font:
        known = set(map(chr, font.getBestCmap()))
    assert {character for character in "".join(catalogue("zh").values()) if character >= "\u2e80"} <= known
    assert sum("\u4e00" <= character <= "\u9fff" for character in known) >= 6763
    assert "−" in known


def test_a_space_parts_chinese_from_latin_only():
    with speaking("zh"):
        assert [_("always answering {name}", name=name) for name in ("Age", "年龄")] == [
            "总是预测 Age",
            "总是预测年龄",
        ]
    assert _("always answering {name}", name="年龄") == "always answering 年龄"


def test_another_language_is_refused():
    with pytest.raises(tb.OptionError, match="en or zh"):
        tb.set_language("fr")


def test_an_error_is_worded_where_it_is_shown():
    cause = tb.DataError("Say {fix}.", fix=Setting("kinds", {"a{0}": "text"}))
    error = pickle.loads(pickle.dumps(tb.DataError("{file}: {cause}", file="{x}.csv", cause=cause)))
    assert str(error) == "{x}.csv: Say kinds={'a{0}': 'text'}."
    assert error.remedies == [Setting("kinds", {"a{0}": "text"})]
    with speaking(spell=lambda setting: setting.name.upper()):
        assert f"{error}" == "{x}.csv: Say KINDS."
    assert str(tb.DataError("no {template}")) == "no {template}"


def test_the_chosen_language_holds_in_every_thread():
    note = Message("always answering {name}", name="Age")
    try:
        tb.set_language("zh")
        with ThreadPoolExecutor(1) as pool:
            assert pool.submit(str, note).result() == "总是预测 Age"
    finally:
        tb.set_language("en")
    assert str(note) == "always answering Age"
