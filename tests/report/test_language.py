import ast
from pathlib import Path
from string import Formatter

import pytest
from babel.messages.pofile import read_po
from fontTools.ttLib import TTFont

import tallybayes as tb
from tallybayes.report import language, typeface
from tallybayes.report.language import _, speaking

PACKAGE = Path(language.__file__).parent


@pytest.fixture(scope="module")
def chinese():
    with (PACKAGE / "locale/zh/LC_MESSAGES/report.po").open("rb") as file:
        return {entry.id: entry.string for entry in read_po(file) if entry.id}


def test_every_message_has_its_chinese_and_none_is_left_over(chinese):
    trees = (ast.parse(path.read_bytes()) for path in PACKAGE.rglob("*.py"))
    calls = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Call)]
    messages = {call.args[0].value for call in calls if getattr(call.func, "id", "") == "_"}
    assert messages == {message for message, own in chinese.items() if own}, "Run scripts/compile_messages.py"


def test_the_compiled_catalogue_is_the_source(chinese):
    assert {message: language._catalogue("zh").gettext(message) for message in chinese} == chinese


def test_a_translation_keeps_its_messages_fields(chinese):
    def fields(text):
        return sorted((name, form) for _text, name, form, _conversion in Formatter().parse(text) if name)

    assert [message for message, own in chinese.items() if fields(message) != fields(own)] == []


def test_the_font_has_all_of_the_catalogue_and_of_gb2312(chinese):
    with TTFont(typeface.FILE) as font:
        known = set(map(chr, font.getBestCmap()))
    assert {character for own in chinese.values() for character in own if character >= "\u2e80"} <= known
    assert sum("\u4e00" <= character <= "\u9fff" for character in known) >= 6763
    assert "−" in known


def test_a_space_parts_chinese_from_latin_only():
    with speaking("zh"):
        assert [_("{column} is missing", column=name) for name in ("Age", "年龄")] == ["Age 缺失", "年龄缺失"]
    assert _("{column} is missing", column="年龄") == "年龄 is missing"


def test_another_language_is_refused(watermelon):
    with pytest.raises(tb.OptionError, match="en or zh"):
        tb.figure(tb.Study(*watermelon).inspect().ranking, "fr")
