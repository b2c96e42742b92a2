"""The one rule for matching a value or a label to those that a model knows.

A value is the known one that it equals. Failing that, it is the only known one that differs from it in no more
than spaces, letter case, width, a closing full stop or type (`1`, `1.0` and `"1"`). Where the known values are
yes and no, every usual spelling of those matches too. Any other value is new.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from tallybayes.data.batch import Batch, Labels
from tallybayes.data.blocks import Coded, Levels
from tallybayes.data.schema import Label
from tallybayes.data.source import Source
from tallybayes.data.spellings import canonical, is_yes_no, spelling_key, truth


class Matcher:
    """Finds values among known ones. Keep one for as long as the known values last, since it indexes them.

    >>> Matcher(["red", "AA", "aa"]).places(["RED", "aa", "aA", "green"])
    [0, 2, -1, -1]
    >>> Matcher(["False", "True"]).respell(["1", "no", "2"])
    ['True', 'False', '2']
    """

    def __init__(self, known: Iterable[Any], *, yes_no: bool = True) -> None:
        """`yes_no=False` says that there are other values besides, so that `N` need not mean no."""
        self.known, self._yes_no = tuple(known), yes_no
        self._exact = dict(zip(self.known, range(len(self.known)), strict=True))

    def place(self, value: Any) -> int:
        """A value's place among the known ones, or -1."""
        if (place := self._exact.get(value)) is not None:
            return place
        tidy, loose, truths = self._indexes
        text = canonical(value)
        place = tidy.get(text, loose.get(spelling_key(text)))
        return place if place is not None else truths.get(truth(text), -1) if truths else -1

    def places(self, values: Sequence[Any]) -> list[int]:
        """Each value's place among the known ones, or -1."""
        places: list[Any] = list(map(self._exact.get, values))
        if None not in places:
            return places
        return [self.place(value) if at is None else at for value, at in zip(values, places, strict=True)]

    def respell(self, values: Sequence[Any]) -> list[Any]:
        """Each value as the known one that it matches, or else as it is. Two values may become one."""
        places = self.places(values)
        return [value if at < 0 else self.known[at] for value, at in zip(values, places, strict=True)]

    def rename(self, values: Sequence[Any]) -> tuple[Any, ...]:
        """As `respell`, but distinct values stay distinct. For the levels or classes of another model."""
        respelled = self.respell(values)
        shared = {value for value, count in Counter(respelled).items() if count > 1}
        return tuple(old if new in shared else new for old, new in zip(values, respelled, strict=True))

    @cached_property
    def _indexes(self) -> tuple[dict[Any, int], ...]:
        tidy = list(map(canonical, self.known))
        truths = map(truth, tidy) if self._yes_no and is_yes_no(tidy) else ()
        by_tidy = self._exact if tuple(tidy) == self.known and len(self._exact) == len(tidy) else _index(tidy)
        return by_tidy, _index(map(spelling_key, tidy)), _index(truths)


def _index(keys: Iterable[Any]) -> dict[Any, int]:
    """Each key's place, or -1 for a key that occurs twice."""
    index: dict[Any, int] = {}
    for place, key in enumerate(keys):
        index[key] = -1 if key in index else place
    return index


def matched(source: Source, levels: Mapping[str, Levels], classes: Iterable[Label]) -> Source:
    """A source whose categories and labels are spelled as a model knows them.

    `levels` has the known values of each category column, by the column's name.
    """
    known = [levels.get(name, ()) for name in source.schema.features("category")]
    matchers = {at: Matcher(values) for at, values in enumerate(known) if not isinstance(values, range)}
    return source.mapped(partial(_matched, matchers, Matcher(classes)))


def _matched(matchers: Mapping[int, Matcher], classes: Matcher, batch: Batch) -> Batch:
    coded, labels = batch.category, batch.labels
    if coded is not None:
        codes, levels = coded.codes, list(coded.levels)
        for at, matcher in matchers.items():
            if not isinstance(levels[at], range):
                column, levels[at] = renumber(coded.codes[:, at], matcher.respell(levels[at]))
                if len(levels[at]) < len(coded.levels[at]):
                    codes = codes.copy() if codes is coded.codes else codes
                    codes[:, at] = column
        coded = Coded(codes, tuple(levels))
    if labels is not None:
        labels = Labels(*renumber(labels.codes, classes.respell(labels.classes)))
    return replace(batch, category=coded, labels=labels)


def renumber(codes: np.ndarray, values: Sequence[Any]) -> tuple[np.ndarray, tuple[Any, ...]]:
    """Codes and levels in which equal values share a code, and None has the code -1."""
    levels: dict[Any, int] = {}
    places = [-1 if value is None else levels.setdefault(value, len(levels)) for value in values]
    if len(levels) < len(values):
        codes = np.array([*places, -1], np.int32).take(codes)
    return codes, tuple(levels)
