import collections
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tallybayes as tb
from tallybayes.data.blocks import Strings
from tallybayes.tallies.words import bag_of_words


def word_counts(texts, *options, **named):
    bag = bag_of_words(Strings.of(texts), *options, **named)
    words, counts = bag.vocabulary.words.tolist(), bag.rows.to_scipy().toarray()
    return [{words[j]: row[j] for j in np.flatnonzero(row)} for row in counts]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("किताब अच्छी है", ["किताब", "अच्छी", "है"]),
        ("茶很好", ["茶", "很", "好"]),
        ("ＦＲＥＥ Free", ["free", "free"]),
        ("WIN 1000 at http://example.com/x", ["win", "<num4>", "at", "<url>"]),
        ("看www.example.com吧, £1,000.50!", ["看", "<url>", "吧", "£", "<num6>"]),
        ("Don’t STRASSE Straße mp3", ["don't", "strasse", "strasse", "mp3"]),
        ("caf\u00e9 cafe\u0301 co\u00adop", ["café", "café", "coop"]),
        ("?!", []),
        ("\u200bcl\u200baim бе\u200b\u200bда 10\u200b00", ["claim", "беда", "<num4>"]),
        ("ชา\u200bดี", ["ชา", "ดี"]),
        ("Ask Jo.O'Neil+x_1@mail.example-1.co.uk.", ["ask", "<email>"]),
        ("so...a@b.cn,<2@c.org>发给li＠qq.com吧", ["so", "<email>", "<email>", "发", "给", "<email>", "吧"]),
        ("me@home 2@3.50 @jo.x a@.b", ["me", "home", "<num1>", "<num3>", "jo", "x", "a", "b"]),
        ("http://jo@example.com/a/b c", ["<url>", "c"]),
    ],
)
def test_cleaned_words(text, words):
    assert word_counts([text]) == [collections.Counter(words)]


def test_the_first_rules_cut_addresses_and_at_zero_width_spaces():
    assert word_counts(["jo@example.com fr\u200bee"], version=1) == [
        dict.fromkeys(["jo", "example", "com", "fr", "ee"], 1)
    ]


def test_segmented_chinese_keeps_its_words():
    assert word_counts(["这件 T恤 很 好看，好看 100"], segmented=True) == [
        {"这件": 1, "t恤": 1, "很": 1, "好看": 2, "<num3>": 1}
    ]


@pytest.mark.parametrize("kind", [tb.NaiveBayes, tb.TallyClassifier])
@pytest.mark.parametrize(
    ("texts", "segmented"),
    [
        (["中国 北京 中国", "中国 中国 上海", "中国 澳门", "东京 日本 中国"], True),
        (["这 家 店 的 茶 很 好喝 。", "服务 太 差 ， 不会 再 来"] * 2, True),
        (["这家店的茶很好喝 下次还来", "服务太差了 不会再来 真是失望"] * 2, False),
        (["好，很好，谢谢", "差！太差"] * 2, False),
    ],
)
def test_training_decides_once_whether_texts_are_segmented(kind, texts, segmented, tmp_path):
    kind().fit(texts, list("aaab")).save(tmp_path / "m.tally")
    model = tb.load(tmp_path / "m.tally")
    assert model.schema_.columns[0].segmented == segmented
    if kind is tb.NaiveBayes:
        model.partial_fit(["欢迎光临"], ["b"])
        assert ("欢迎光临" in str(model.summary(100))) == segmented


def test_uncleaned_words_lie_between_spaces_and_commas():
    assert word_counts(["Free,free! 茶很好，10"], clean=False) == [
        {"Free": 1, "free!": 1, "茶很好": 1, "10": 1}
    ]


@given(st.lists(st.text("abAB ,-", max_size=60), min_size=1, max_size=8), st.integers(1, 4))
def test_ngrams_beside_a_slow_count(texts, longest):
    def slow(text):
        words = re.findall("[ab]+", text.lower())
        runs = (words[at : at + n] for n in range(1, longest + 1) for at in range(len(words) - n + 1))
        return collections.Counter(map(" ".join, runs))

    assert word_counts(texts, longest) == list(map(slow, texts))


@given(st.lists(st.text(max_size=30), min_size=1, max_size=5), st.booleans())
def test_a_text_has_the_same_words_in_any_company(texts, clean):
    assert word_counts(texts, 2, clean) == [word_counts([text], 2, clean)[0] for text in texts]


@given(*[st.lists(st.text("ab", min_size=1, max_size=20), min_size=1, max_size=30)] * 2)
def test_vocabularies_unite_by_value(first, second):
    a, b = (bag_of_words(Strings.of(words)).vocabulary for words in (first, second))
    both, places = a.unite(b)
    assert both.words.tolist() == list(dict.fromkeys(first + second))
    assert both[places].words.tolist() == b.words.tolist()
