import collections
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tallybayes.data.blocks import Strings
from tallybayes.tallies.words import bag_of_words


def bags(texts, ngrams=1, clean=True):
    bag = bag_of_words(Strings.of(texts), ngrams, clean)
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
    ],
)
def test_cleaned_words(text, words):
    assert bags([text]) == [collections.Counter(words)]


def test_uncleaned_words_lie_between_spaces_and_commas():
    assert bags(["Free,free! 茶很好，10"], clean=False) == [{"Free": 1, "free!": 1, "茶很好": 1, "10": 1}]


@given(st.lists(st.text("abAB ,-", max_size=60), min_size=1, max_size=8), st.integers(1, 4))
def test_ngrams_beside_a_slow_count(texts, longest):
    def slow(text):
        words = re.findall("[ab]+", text.lower())
        runs = (words[at : at + n] for n in range(1, longest + 1) for at in range(len(words) - n + 1))
        return collections.Counter(map(" ".join, runs))

    assert bags(texts, longest) == list(map(slow, texts))


@given(st.lists(st.text(max_size=30), min_size=1, max_size=5), st.booleans())
def test_a_text_has_the_same_words_in_any_company(texts, clean):
    assert bags(texts, 2, clean) == [bags([text], 2, clean)[0] for text in texts]


@given(*[st.lists(st.text("ab", min_size=1, max_size=20), min_size=1, max_size=30)] * 2)
def test_vocabularies_unite_by_value(first, second):
    a, b = (bag_of_words(Strings.of(words)).vocabulary for words in (first, second))
    both, places = a.unite(b)
    assert both.words.tolist() == list(dict.fromkeys(first + second))
    assert both[places].words.tolist() == b.words.tolist()
